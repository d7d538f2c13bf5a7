/* SPDX-License-Identifier: GPL-2.0 */
/* Memory that is freed all at once, and arrays that grow. */
#ifndef PMET_LANG_ARENA_H
#define PMET_LANG_ARENA_H

#include "port.h"

/* All zeros is an empty arena. */
struct pmet_arena {
	size_t bytes;			/* taken from the system so far */
	struct pmet_chunk *chunks;
	char *next;
	size_t room;
};

/* Zeroed and 8-byte aligned. NULL means failure, even when @n is 0. */
void *pmet_arena_alloc(struct pmet_arena *arena, size_t n, size_t size);
char *pmet_arena_strdup(struct pmet_arena *arena, const char *s);
void pmet_arena_free(struct pmet_arena *arena);

/* All zeros is an empty array. The owner frees @items with kvfree(). */
struct pmet_vec {
	void *items;
	unsigned int len, capacity;
};

/* Appends a zeroed item, which may move the others. NULL on failure. */
void *pmet_vec_push(struct pmet_vec *vec, size_t size);

#endif

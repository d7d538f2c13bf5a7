/* SPDX-License-Identifier: GPL-2.0 */
/* Memory that is freed all at once, and arrays that grow. */
#ifndef PM_LANG_ARENA_H
#define PM_LANG_ARENA_H

#include "port.h"

/* All zeros is an empty arena. */
struct pm_arena {
	size_t bytes;			/* taken from the system so far */
	struct pm_chunk *chunks;
	char *next;
	size_t room;
};

/* Zeroed and 8-byte aligned. NULL means failure, even when @n is 0. */
void *pm_arena_alloc(struct pm_arena *arena, size_t n, size_t size);
char *pm_arena_strdup(struct pm_arena *arena, const char *s);
void pm_arena_free(struct pm_arena *arena);

/* All zeros is an empty array. The owner frees @items with kvfree(). */
struct pm_vec {
	void *items;
	unsigned int len, capacity;
};

/* Appends a zeroed item, which may move the others. NULL on failure. */
void *pm_vec_push(struct pm_vec *vec, size_t size);

#endif

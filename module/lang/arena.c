// SPDX-License-Identifier: GPL-2.0
#include "arena.h"

#define CHUNK_SIZE	4096
#define ALLOC_MAX	(1U << 30)

struct pmet_chunk {
	struct pmet_chunk *next;
	u64 data[] __aligned(8);
};

#ifdef __KERNEL__
/* In one place: the module loader interrupts every CPU three times for each that it patches. */
noinline void pmet_resched(void)
{
	cond_resched();
}
#endif

static void *add_chunk(struct pmet_arena *arena, size_t size)
{
	struct pmet_chunk *chunk = pmet_zalloc(sizeof(*chunk) + size);

	if (!chunk)
		return NULL;
	chunk->next = arena->chunks;
	arena->chunks = chunk;
	arena->bytes += sizeof(*chunk) + size;
	return chunk->data;
}

void *pmet_arena_alloc(struct pmet_arena *arena, size_t n, size_t size)
{
	size_t bytes;
	char *p;

	if (check_mul_overflow(n, size, &bytes) || bytes > ALLOC_MAX)
		return NULL;
	bytes = bytes ? (bytes + 7) & ~(size_t)7 : 8;

	if (bytes > arena->room) {
		/* A large block gets a chunk of its own, so that little room is wasted. */
		if (bytes > CHUNK_SIZE / 4)
			return add_chunk(arena, bytes);
		p = add_chunk(arena, CHUNK_SIZE - sizeof(struct pmet_chunk));
		if (!p)
			return NULL;
		arena->next = p;
		arena->room = CHUNK_SIZE - sizeof(struct pmet_chunk);
	}
	p = arena->next;
	arena->next += bytes;
	arena->room -= bytes;
	return p;
}

char *pmet_arena_strdup(struct pmet_arena *arena, const char *s)
{
	char *copy = pmet_arena_alloc(arena, strlen(s) + 1, 1);

	return copy ? memcpy(copy, s, strlen(s)) : NULL;
}

void pmet_arena_free(struct pmet_arena *arena)
{
	struct pmet_chunk *chunk, *next;

	/* The arena may itself live in one of its chunks. */
	chunk = arena->chunks;
	memset(arena, 0, sizeof(*arena));
	for (; chunk; chunk = next) {
		next = chunk->next;
		kvfree(chunk);
	}
}

void *pmet_vec_push(struct pmet_vec *vec, size_t size)
{
	if (vec->len == vec->capacity) {
		size_t capacity = vec->capacity ? 2 * vec->capacity : 16;
		void *items;

		if (capacity > ALLOC_MAX / size)
			return NULL;
		items = pmet_zalloc(capacity * size);
		if (!items)
			return NULL;
		if (vec->len)
			memcpy(items, vec->items, vec->len * size);
		kvfree(vec->items);
		vec->items = items;
		vec->capacity = capacity;
	}
	return memset((char *)vec->items + vec->len++ * size, 0, size);
}

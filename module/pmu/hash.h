/* SPDX-License-Identifier: GPL-2.0 */
/* 64-bit digests, which stand for events, sets and plans when they are compared. */
#ifndef PMET_PMU_HASH_H
#define PMET_PMU_HASH_H

#include <linux/siphash.h>
#include <linux/string.h>

static inline u64 pmet_hash(u64 hash, const void *data, size_t size)
{
	const siphash_key_t key = { { hash, 0 } };

	return siphash(data, size, &key);
}

static inline u64 pmet_hash_u64(u64 hash, u64 value)
{
	const siphash_key_t key = { { hash, 0 } };

	return siphash_1u64(value, &key);
}

static inline u64 pmet_hash_str(u64 hash, const char *text)
{
	return pmet_hash(hash, text, strlen(text));
}

#endif

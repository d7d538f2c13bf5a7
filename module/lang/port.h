/* SPDX-License-Identifier: GPL-2.0 */
/* The few kernel facilities that lang/ uses, and their twins in user space. */
#ifndef PMET_LANG_PORT_H
#define PMET_LANG_PORT_H

#ifdef __KERNEL__

#include <linux/bitops.h>
#include <linux/err.h>
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/math64.h>
#include <linux/overflow.h>
#include <linux/random.h>
#include <linux/refcount.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/types.h>

static inline void *pmet_zalloc(size_t size)
{
	return kvzalloc(size, GFP_KERNEL | __GFP_NOWARN);
}

void pmet_resched(void);

#else

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef long long s64;
#define refcount_t	unsigned int

#define U32_MAX		UINT_MAX
#define U64_MAX		ULLONG_MAX
#define S64_MIN		LLONG_MIN

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(a)	(sizeof(a) / sizeof(*(a)))
#endif
#ifndef BIT
#define BIT(n)		(1UL << (n))
#endif
#ifndef __printf
#define __printf(a, b)	__attribute((__format__(printf, a, b)))
#endif
#ifndef __aligned
#define __aligned(n)	__attribute((__aligned__(n)))
#endif
#ifndef __always_inline
#define __always_inline	inline
#endif
#define noinline_for_stack __attribute((__noinline__))

#define check_mul_overflow __builtin_mul_overflow

static inline void *pmet_zalloc(size_t size) { return calloc(1, size); }
static inline void kvfree(const void *p) { free((void *)p); }
static inline void pmet_resched(void) { }
/* Seeds hash tables, for which the address of the stack is random enough. */
static inline u32 get_random_u32(void) { return (uintptr_t)__builtin_frame_address(0); }

static inline void *ERR_PTR(long error) { return (void *)error; }
static inline long PTR_ERR(const void *p) { return (long)p; }
static inline bool IS_ERR(const void *p) { return (unsigned long)p >= -4095UL; }

static inline void refcount_set(refcount_t *r, unsigned int n) { *r = n; }
static inline void refcount_inc(refcount_t *r) { ++*r; }
static inline bool refcount_dec_and_test(refcount_t *r) { return !--*r; }

static inline int fls64(u64 x) { return x ? 64 - __builtin_clzll(x) : 0; }
static inline u64 div_u64(u64 a, u32 b) { return a / b; }
static inline u64 div64_u64(u64 a, u64 b) { return a / b; }

#endif /* __KERNEL__ */

/* ASCII only: the kernel's ctype is Latin-1, and libc's follows the locale. */
static inline bool pmet_is_digit(char c) { return c >= '0' && c <= '9'; }
static inline bool pmet_is_blank(char c) { return c == ' ' || c == '\t'; }
static inline bool pmet_is_letter(char c) { return (u8)((c | 0x20) - 'a') < 26; }
static inline char pmet_lower(char c) { return c >= 'A' && c <= 'Z' ? c | 0x20 : c; }

static inline bool pmet_is_name_char(char c)
{
	return pmet_is_letter(c) || pmet_is_digit(c) || c == '_' || c == '.';
}

static inline bool pmet_word_is(const char *s, const char *end, const char *word)
{
	return (size_t)(end - s) == strlen(word) && !memcmp(s, word, strlen(word));
}

static inline u32 pmet_hash_step(u32 hash, u8 c)
{
	hash = (hash ^ c) * 0x9e3779b1;
	return hash ^ hash >> 15;
}

static inline const char *pmet_skip_blanks(const char *s, const char *end)
{
	while (s < end && pmet_is_blank(*s))
		s++;
	return s;
}

#endif

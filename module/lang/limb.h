/* SPDX-License-Identifier: GPL-2.0 */
/* Arithmetic on limbs of 64 bits, and the operations that need no more. */
#ifndef PMET_LANG_LIMB_H
#define PMET_LANG_LIMB_H

#include "num_types.h"

#ifndef likely	/* in the reader */
#define likely(x)	(x)
#define unlikely(x)	(x)
#endif

#define SIX_DIGITS	(1ULL << 20)	/* in steps of the fraction */

/* Returns the low half of @a * @b + @add. */
static inline u64 limb_mul(u64 a, u64 b, u64 add, u64 *high)
{
#if defined(__SIZEOF_INT128__) && (!defined(__KERNEL__) || defined(CONFIG_ARCH_SUPPORTS_INT128))
	__uint128_t product = (__uint128_t)a * b + add;

	*high = product >> 64;
	return product;
#else
	u32 a0 = a, a1 = a >> 32, b0 = b, b1 = b >> 32;
	u64 low = (u64)a0 * b0 + (u32)add;
	u64 mid = (u64)a1 * b0 + (low >> 32) + (add >> 32);
	u64 cross = (u64)a0 * b1 + (u32)mid;

	*high = (u64)a1 * b1 + (mid >> 32) + (cross >> 32);
	return cross << 32 | (u32)low;
#endif
}

/* One 32-bit digit of a quotient. The top bit of @d is set, and *@rest < @d. */
static __always_inline u64 div_digit(u64 *rest, u32 next, u64 d)
{
	u64 q = div_u64(*rest, d >> 32);
	u64 have = (*rest - q * (d >> 32)) << 32 | next;
	u64 need = q * (u32)d;

	/* The estimate from the top half of @d is at most 2 too high. */
	*rest = have - need;
	if (have < need) {
		q--;
		*rest += d;
		if (*rest >= d) {
			q--;
			*rest += d;
		}
	}
	return q;
}

/* Divides *@rest:@low by @d, where *@rest < @d, and leaves the remainder in *@rest. */
static __always_inline u64 div_limb(u64 *rest, u64 low, u64 d)
{
	u64 r = *rest, high, q;
	int shift;

	if (!r) {
		q = div64_u64(low, d);
		*rest = low - q * d;
		return q;
	}
	if (likely(d <= U32_MAX)) {
		r = r << 32 | low >> 32;
		high = div_u64(r, d);
		r = (r - high * d) << 32 | (u32)low;
		q = div_u64(r, d);
		*rest = r - q * d;
		return high << 32 | q;
	}
	shift = 64 - fls64(d);
	r = r << shift | low >> 1 >> (63 - shift);
	low <<= shift;
	d <<= shift;
	high = div_digit(&r, low >> 32, d);
	q = div_digit(&r, low, d);
	*rest = r >> shift;
	return high << 32 | q;
}

/* @a is below 2^64 and @b below 2^63, and neither is negative: nothing can overflow. */
static __always_inline void multiply_small(struct pmet_num *r, const struct pmet_num *a,
					   const struct pmet_num *b)
{
	u64 frac, lo, hi, carry, cross;

	limb_mul(a->frac, b->frac, 1ULL << 63, &frac);
	frac = limb_mul(a->frac, b->lo, frac, &carry);
	frac = limb_mul(a->lo, b->frac, frac, &cross);
	lo = limb_mul(a->lo, b->lo, carry, &hi) + cross;
	*r = (struct pmet_num){ frac, lo, hi + (lo < cross) };
}

/* Divides @rest:@high:@low, in units of 2^-64, by @d, where @rest < @d. */
static __always_inline void divide_by_limb(struct pmet_num *r, u64 rest, u64 high, u64 low, u64 d)
{
	u64 lo = div_limb(&rest, high, d);
	u64 frac = div_limb(&rest, low, d);

	if (rest >= d - rest && unlikely(!++frac))
		lo++;
	*r = (struct pmet_num){ frac, lo };
}

/* Neither is negative, so nothing can overflow. */
static __always_inline void add_small(struct pmet_num *r, const struct pmet_num *a,
				      const struct pmet_num *b, bool subtract)
{
	u64 flip = -(u64)subtract, frac = a->frac + (b->frac ^ flip) + subtract, lo, carry;

	carry = frac < a->frac || (subtract && frac == a->frac);
	lo = a->lo + (b->lo ^ flip) + carry;
	carry = lo < a->lo || (carry && lo == a->lo);
	*r = (struct pmet_num){ frac, lo, flip + carry };
}

/* The most arm64 instructions that these take, dispatch included. */
enum { QUICK_COST = 45, QUICK_MUL_COST = 65, QUICK_DIV_COST = 110 };

/*
 * Most of the work is to add or scale counts, or to divide by a count or by part of a second.
 * This does those as pmet_num_apply() would, with no call. Returns the cost, or 0 if it cannot.
 */
static __always_inline int apply_quickly(struct pmet_num *r, const struct pmet_num *a,
					 const struct pmet_num *b, enum pmet_op op)
{
	int cost = QUICK_DIV_COST;
	struct pmet_num n;

	if (unlikely(a->hi | b->hi))
		return 0;
	if (op == PMET_OP_MUL) {
		if (unlikely((s64)b->lo < 0))
			return 0;
		if (!(a->frac | b->frac)) {
			r->lo = limb_mul(a->lo, b->lo, 0, (u64 *)&r->hi);
			r->frac = 0;
			return QUICK_COST;
		}
		multiply_small(&n, a, b);
		cost = QUICK_MUL_COST;
	} else if (unlikely(op != PMET_OP_DIV && op != PMET_OP_RATIO)) {
		if (op > PMET_OP_SUB)
			return 0;
		add_small(r, a, b, op == PMET_OP_SUB);
		return QUICK_COST;
	} else if (likely(b->lo && !b->frac)) {
		divide_by_limb(&n, 0, a->lo, a->frac, b->lo);
	} else if (!b->lo && a->lo < b->frac) {
		divide_by_limb(&n, a->lo, a->frac, 0, b->frac);
	} else {
		return 0;
	}

	/* It may have underflowed. */
	if (unlikely(n.frac < SIX_DIGITS) && !(n.lo | n.hi) && (a->frac | a->lo))
		return 0;
	r->frac = n.frac;
	r->lo = n.lo;
	r->hi = n.hi;
	return cost;
}

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* Unsigned arithmetic on 64-bit limbs, least significant first. Private to num*.c. */
#ifndef PM_LANG_LIMB_H
#define PM_LANG_LIMB_H

#include "num.h"

#define LIMBS	3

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

/* Divides the @n limbs of @x in place, and returns the remainder. */
u64 pm_limbs_div(u64 *x, int n, u64 divisor);
void pm_limbs_increment(u64 *x, int n);

/* Stores the magnitude of @n, and returns whether it is negative. */
bool pm_num_unpack(u64 *magnitude, const struct pm_num *n);
/* The reverse, from LIMBS + 1 limbs, which may overflow. */
void pm_num_pack(struct pm_num *n, u64 *magnitude, bool negative);

#endif

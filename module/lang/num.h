/* SPDX-License-Identifier: GPL-2.0 */
/* Signed fixed point, Q128.64. Results are rounded to nearest, and never wrap. */
#ifndef PMET_LANG_NUM_H
#define PMET_LANG_NUM_H

#include "num_types.h"

/* A sign, 39 digits, a point, up to 9 decimals and a NUL. */
#define PMET_NUM_TEXT_MAX	52
#define PMET_BILLION		1000000000U

static inline void pmet_num_set_u64(struct pmet_num *n, u64 v)
{
	n->frac = 0;
	n->lo = v;
	n->hi = 0;
}

static inline void pmet_num_set_special(struct pmet_num *n, s64 which)
{
	*n = (struct pmet_num){ .hi = which };
}

static inline bool pmet_num_is_number(const struct pmet_num *n)
{
	return n->hi > PMET_NUM_UNDERFLOW;
}

static inline bool pmet_num_is_nan(const struct pmet_num *n)
{
	return n->hi == PMET_NUM_NAN;
}

static inline bool pmet_num_is_zero(const struct pmet_num *n)
{
	return !(n->frac | n->lo | n->hi);
}

static inline bool pmet_op_scales(enum pmet_op op)
{
	return op >= PMET_OP_MUL && op <= PMET_OP_RATIO;
}

/* Makes @n an underflow if it is not 0, but too small to have six digits: below 5.7e-14. */
void pmet_num_mark_tiny(struct pmet_num *n);

/*
 * Sets @r, which may be an operand, to @a @op @b, with perf's rules for NaN.
 * An overflow is passed on unless the other operand alone decides the result.
 * An underflow is passed on unless its lost digits make no difference.
 */
void pmet_num_apply(struct pmet_num *r, const struct pmet_num *a, const struct pmet_num *b,
		    enum pmet_op op);

/* @a * @b / @c, exact and to nearest. U64_MAX if that is too large, or @c is 0. */
u64 pmet_mul_div(u64 a, u64 b, u64 c);

/*
 * Writes @digits decimals (1 to 9), or more where that many significant digits
 * need them; or "nan" or "overflow". Returns the length. Safe in any context.
 */
size_t pmet_num_format_digits(char *buf, const struct pmet_num *n, unsigned int digits);

static inline size_t pmet_num_format(char *buf, const struct pmet_num *n)
{
	return pmet_num_format_digits(buf, n, 6);
}

/*
 * Both read an unsigned number, decimal or 0x, and return its end: @s if there
 * is none, NULL if it is too large, or so small that it would be read as 0.
 */
const char *pmet_num_parse(struct pmet_num *n, const char *s, const char *end);
const char *pmet_parse_u64(u64 *value, const char *s, const char *end);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* Signed fixed point, Q128.64. Results are rounded to nearest, and never wrap. */
#ifndef PM_LANG_NUM_H
#define PM_LANG_NUM_H

#include "port.h"

/* Two's complement. The three lowest values of @hi stand for what is no number. */
struct pm_num {
	u64 frac;
	u64 lo;
	s64 hi;
};

#define PM_NUM_NAN		S64_MIN
#define PM_NUM_OVERFLOW		(S64_MIN + 1)	/* also an underflow that was scaled up */
#define PM_NUM_UNDERFLOW	(S64_MIN + 2)	/* not 0, but only roughly the signed @frac */

/* A sign, 39 digits, a point, up to 9 decimals and a NUL. */
#define PM_NUM_TEXT_MAX		52

enum pm_op {
	PM_OP_ADD,
	PM_OP_SUB,
	PM_OP_MUL,
	PM_OP_DIV,
	PM_OP_RATIO,	/* d_ratio() */
	PM_OP_MOD,
	PM_OP_LESS,	/* the comparisons, then the logic: these give 0 or 1 */
	PM_OP_GREATER,
	PM_OP_AT_MOST,
	PM_OP_AT_LEAST,
	PM_OP_EQUAL,
	PM_OP_UNEQUAL,
	PM_OP_AND,
	PM_OP_OR,
	PM_OP_XOR,
	PM_OP_MIN,
	PM_OP_MAX,
	PM_OP_IF,	/* a if b else c: the only one with three operands */
	PM_NR_OPS
};

static inline void pm_num_set_u64(struct pm_num *n, u64 v)
{
	*n = (struct pm_num){ .lo = v };
}

static inline void pm_num_set_special(struct pm_num *n, s64 which)
{
	*n = (struct pm_num){ .hi = which };
}

static inline bool pm_num_is_number(const struct pm_num *n)
{
	return n->hi > PM_NUM_UNDERFLOW;
}

static inline bool pm_num_is_nan(const struct pm_num *n)
{
	return n->hi == PM_NUM_NAN;
}

static inline bool pm_num_is_zero(const struct pm_num *n)
{
	return !(n->frac | n->lo | n->hi);
}

static inline bool pm_op_scales(enum pm_op op)
{
	return op >= PM_OP_MUL && op <= PM_OP_RATIO;
}

/* Makes @n an underflow if it is not 0, but too small to have six digits: below 5.7e-14. */
void pm_num_mark_tiny(struct pm_num *n);

/* Sets @n to @ns in seconds. */
void pm_num_set_ns(struct pm_num *n, u64 ns);

/*
 * Sets @r, which may be an operand, to @a @op @b, with perf's rules for NaN.
 * An overflow is passed on unless the other operand alone decides the result.
 * An underflow is passed on unless its lost digits make no difference.
 */
void pm_num_apply(struct pm_num *r, const struct pm_num *a, const struct pm_num *b,
		  enum pm_op op);

/* @a * @b / @c, exact and to nearest. U64_MAX if that is too large, or @c is 0. */
u64 pm_mul_div(u64 a, u64 b, u64 c);

/*
 * Writes @digits decimals (1 to 9), or more where that many significant digits
 * need them; or "nan" or "overflow". Returns the length. Safe in any context.
 */
size_t pm_num_format_digits(char *buf, const struct pm_num *n, unsigned int digits);

static inline size_t pm_num_format(char *buf, const struct pm_num *n)
{
	return pm_num_format_digits(buf, n, 6);
}

/*
 * Both read an unsigned number, decimal or 0x, and return its end: @s if there
 * is none, NULL if it is too large, or so small that it would be read as 0.
 */
const char *pm_num_parse(struct pm_num *n, const char *s, const char *end);
const char *pm_parse_u64(u64 *value, const char *s, const char *end);

#endif

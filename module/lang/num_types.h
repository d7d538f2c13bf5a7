/* SPDX-License-Identifier: GPL-2.0 */
/* A number and its operators, for num.h and for the arithmetic below it in limb.h. */
#ifndef PMET_LANG_NUM_TYPES_H
#define PMET_LANG_NUM_TYPES_H

#include "port.h"

/* Two's complement. The three lowest values of @hi stand for what is no number. */
struct pmet_num {
	u64 frac;
	u64 lo;
	s64 hi;
};

#define PMET_NUM_NAN		S64_MIN
#define PMET_NUM_OVERFLOW	(S64_MIN + 1)	/* also an underflow that was scaled up */
#define PMET_NUM_UNDERFLOW	(S64_MIN + 2)	/* not 0, but only roughly the signed @frac */

enum pmet_op {
	PMET_OP_ADD,
	PMET_OP_SUB,
	PMET_OP_MUL,
	PMET_OP_DIV,
	PMET_OP_RATIO,	/* d_ratio() */
	PMET_OP_MOD,
	PMET_OP_LESS,	/* the comparisons, then the logic: these give 0 or 1 */
	PMET_OP_GREATER,
	PMET_OP_AT_MOST,
	PMET_OP_AT_LEAST,
	PMET_OP_EQUAL,
	PMET_OP_UNEQUAL,
	PMET_OP_AND,
	PMET_OP_OR,
	PMET_OP_XOR,
	PMET_OP_MIN,
	PMET_OP_MAX,
	PMET_OP_IF,	/* a if b else c: the only one with three operands */
	PMET_NR_OPS
};

#endif

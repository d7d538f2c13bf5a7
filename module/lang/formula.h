/* SPDX-License-Identifier: GPL-2.0 */
/* The syntax of perf's metric language. */
#ifndef PM_LANG_FORMULA_H
#define PM_LANG_FORMULA_H

#include "event.h"
#include "num.h"

enum pm_literal {
	PM_LIT_SMT_ON,
	PM_LIT_CORE_WIDE,
	PM_LIT_NUM_CPUS,
	PM_LIT_NUM_CPUS_ONLINE,
	PM_LIT_NUM_CORES,
	PM_LIT_NUM_DIES,
	PM_LIT_NUM_PACKAGES,
	PM_LIT_SLOTS,
	PM_LIT_HAS_PMEM,
	PM_LIT_SYSTEM_TSC_FREQ,
	PM_LIT_TARGET_CPU,
	PM_LIT_GUEST_FILTER,
	PM_NR_LITERALS
};

/* With its '#'. */
const char *pm_literal_name(enum pm_literal literal);

/* An expression is one of enum pm_op, or one of these leaves. */
enum pm_leaf {
	PM_LEAF_NUMBER = PM_NR_OPS,	/* with no text, the 0 in front of a unary operator */
	PM_LEAF_NAN,
	PM_LEAF_LITERAL,
	PM_LEAF_CPUID,
	PM_LEAF_DURATION,
	PM_LEAF_CPU_TIME,
	PM_LEAF_NAME,
	PM_LEAF_SOURCE_COUNT,
	PM_LEAF_HAS_EVENT,
	PM_LEAF_POWER,			/* a '^' that must have been meant as one */
};

struct pm_expr {
	u16 kind;
	union {
		u16 args[3];			/* of an operator: earlier expressions */
		struct {
			u16 offset, len;	/* of a leaf: its text in the formula */
			u16 literal;
		};
	};
};

/* A tree in postfix order, so the root is last. */
struct pm_formula {
	unsigned int nr_exprs;
	struct pm_expr exprs[];
};

/* Returns a tree to free with kvfree(), or an ERR_PTR(). @scratch is overwritten. */
struct pm_formula *pm_formula_parse(const char *s, const char *end, struct pm_event_text *scratch,
				    const struct pm_place *place);

/* Whether a formula would read @s as something other than a name. */
bool pm_formula_reserves(const char *s, const char *end);

#endif

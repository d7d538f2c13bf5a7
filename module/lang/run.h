/* SPDX-License-Identifier: GPL-2.0 */
/* Runs programs. */
#ifndef PMET_LANG_RUN_H
#define PMET_LANG_RUN_H

#include "limb.h"
#include "program.h"

/*
 * Runs from *@pc, 0 at first, to the end (true) or until *@budget is spent
 * (false: call again with the same frame). The budget is an upper estimate of
 * arm64 instructions. Safe in any context.
 */
bool pmet_program_run(const struct pmet_program *program, struct pmet_num *frame, unsigned int *pc,
		      int *budget);

/* Runs to the end, and d_ratio() of nothing is NaN instead of 0. */
void pmet_program_run_strictly(const struct pmet_program *program, struct pmet_num *frame);

static inline const struct pmet_num *pmet_operand(const void *frame, const void *constants, u32 arg)
{
	const void *base = frame;

	if (arg & PMET_ARG_CONSTANT)
		base = constants - PMET_ARG_CONSTANT;
	return base + arg;
}

/* The body of pmet_program_run(). The timer has a copy of its own, which saves 25 instructions. */
static __always_inline bool pmet_program_run_inline(const struct pmet_program *program,
						    struct pmet_num *frame, unsigned int *pc,
						    int *budget)
{
	const struct pmet_insn *insn = program->insns + *pc;
	const struct pmet_insn *end = program->insns + program->nr_insns;
	const struct pmet_num *constants = program->constants;
	int left = *budget;

	for (; insn < end && left > 0; insn++) {
		const struct pmet_num *a = pmet_operand(frame, constants, insn->args[0]);
		const struct pmet_num *b = pmet_operand(frame, constants, insn->args[1]);
		struct pmet_num *result = (void *)frame + insn->result;
		int cost = apply_quickly(result, a, b, insn->op);

		left -= cost;
		if (likely(cost))
			continue;
		left -= insn->cost;
		if (insn->op != PMET_OP_IF)
			pmet_num_apply(result, a, b, insn->op);
		else if (pmet_num_is_zero(b))
			*result = *pmet_operand(frame, constants, insn->args[2]);
		else
			*result = b->hi == PMET_NUM_OVERFLOW ? *b : *a;
	}
	*budget = left;
	if (unlikely(insn < end)) {
		*pc = insn - program->insns;
		return false;
	}
	*pc = program->nr_insns;
	return true;
}

#endif

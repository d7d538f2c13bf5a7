// SPDX-License-Identifier: GPL-2.0
#include "program.h"

static const struct pm_num *fetch_operand(const void *frame, const void *constants, u32 arg)
{
	return arg & PM_ARG_CONSTANT ? constants + (arg - PM_ARG_CONSTANT) : frame + arg;
}

bool pm_program_run(const struct pm_program *program, struct pm_num *frame, unsigned int *pc,
		    int *budget)
{
	const struct pm_insn *insn = program->insns + *pc;
	const struct pm_insn *end = program->insns + program->nr_insns;
	const struct pm_num *constants = program->constants;
	int left = *budget;

	for (; insn < end && left > 0; insn++) {
		const struct pm_num *a = fetch_operand(frame, constants, insn->args[0]);
		const struct pm_num *b = fetch_operand(frame, constants, insn->args[1]);
		struct pm_num *result = (void *)frame + insn->result;

		left -= insn->cost;
		if (insn->op != PM_OP_IF)
			pm_num_apply(result, a, b, insn->op);
		else if (pm_num_is_zero(b))
			*result = *fetch_operand(frame, constants, insn->args[2]);
		else
			*result = b->hi == PM_NUM_OVERFLOW ? *b : *a;
	}
	*pc = insn - program->insns;
	*budget = left;
	return insn == end;
}

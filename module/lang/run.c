// SPDX-License-Identifier: GPL-2.0
#include "run.h"

bool pmet_program_run(const struct pmet_program *program, struct pmet_num *frame, unsigned int *pc,
		      int *budget)
{
	return pmet_program_run_inline(program, frame, pc, budget);
}

void pmet_program_run_strictly(const struct pmet_program *program, struct pmet_num *frame)
{
	const struct pmet_insn *insn;
	unsigned int pc = 0;
	int budget;

	while (pc < program->nr_insns) {
		insn = &program->insns[pc];
		budget = 1;
		if (insn->op == PMET_OP_RATIO &&
		    pmet_num_is_zero(pmet_operand(frame, program->constants, insn->args[1]))) {
			pmet_num_set_special((void *)frame + insn->result, PMET_NUM_NAN);
			pc++;
		} else {
			pmet_program_run(program, frame, &pc, &budget);
		}
	}
}

/* SPDX-License-Identifier: GPL-2.0 */
/* Three-address code over a frame of numbers. It has no loops, and can pause anywhere. */
#ifndef PMET_LANG_PROGRAM_H
#define PMET_LANG_PROGRAM_H

#include "num.h"

/*
 * The caller fills in what is given, and the inputs. A run keeps them. Given are two times,
 * in nanoseconds, and the scope's sizes: how many CPUs, cores, dies and packages it has sampled.
 * Last is the number of counts that make up one of a CPU's events: its CPUs, or 1 for tasks.
 */
#define PMET_NR_SIZES	4

enum {
	PMET_FRAME_DURATION,
	PMET_FRAME_CPU_TIME,
	PMET_FRAME_SIZES,
	PMET_FRAME_COUNTS = PMET_FRAME_SIZES + PMET_NR_SIZES,
	PMET_FRAME_INPUTS
};

/* An operand is a byte offset into the frame or, with this bit, into the constants. */
#define PMET_ARG_CONSTANT	1

struct pmet_insn {
	u16 op;		/* enum pmet_op */
	u16 cost;
	u32 result;
	u32 args[3];
};

/**
 * struct pmet_program - formulas, ready to run
 * @nr_inputs: how many counts it reads
 * @inputs: their event ids, in order of first use. The count of @inputs[i] goes
 *	in frame[PMET_FRAME_INPUTS + i].
 * @outputs: for each node linked, the frame index of its result, after the
 *	unit's factor
 * @frame_size: in numbers
 * @cost: of all operations, in the units of pmet_program_run()'s budget
 * @givens: all that it reads of what is given, as BIT(PMET_FRAME_*)
 * @image: @constants, @insns and @outputs as bytes. Equal for equal formulas,
 *	whatever the event ids.
 * @image_size: how many bytes
 * @constants: operands that are not in the frame
 * @insns: the operations
 * @nr_insns: how many
 */
struct pmet_program {
	unsigned int nr_inputs;
	const u32 *inputs;
	const u32 *outputs;
	unsigned int frame_size;
	unsigned int cost;
	u8 givens;
	const void *image;
	size_t image_size;
	struct pmet_num *constants;
	struct pmet_insn *insns;
	unsigned int nr_insns;
};

#endif

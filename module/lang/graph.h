/* SPDX-License-Identifier: GPL-2.0 */
/* What the compiler hands to the linker: all formulas as one graph. Private to lang/. */
#ifndef PM_LANG_GRAPH_H
#define PM_LANG_GRAPH_H

#include "lookup.h"

/* A vertex is the result of one of enum pm_op, or one of these. */
enum pm_vertex_kind {
	PM_VERTEX_CONSTANT = PM_NR_OPS,
	PM_VERTEX_TIME,
	PM_VERTEX_EVENT,
	PM_VERTEX_UNAVAILABLE,	/* never an operand: it becomes the result instead */
};

/* Vertices are numbered from 1. 0 is none. */
struct pm_vertex {
	union {
		u32 args[3];
		const struct pm_num *constant;
		u32 id;			/* of an event, or the frame index of a time */
		const char *why;
	};
	u32 kind;

	/* For the linker, and valid while @link is the number of the current link. */
	u32 link;
	u32 uses;
	u32 arg;
};

/* A formula that has been compiled, or is being. */
struct pm_unit {
	const struct pm_def *def;
	const char *text;
	struct pm_formula *formula;	/* only while it is being compiled */
	u32 vertex, shown;		/* before and after the unit's factor */
	const struct pm_def **references;
	unsigned int nr_references;
	const struct pm_unit *last_user;
};

struct pm_label {
	struct pm_label *next;
	u32 vertex;
	char text[];
};

struct pm_compiler {
	struct pm_env *env;
	struct pm_lookup *lookup;
	struct pm_arena arena;
	struct pm_error why;
	bool out_of_memory;		/* final, as formulas were left half done */

	struct pm_vec vertices;		/* struct pm_vertex */
	struct pm_vec tasks;		/* the stack of compile.c */
	struct pm_vec references;	/* struct pm_unit *, for the formulas on that stack */

	struct pm_label **labels;	/* hash chains of the events bound so far */
	u32 nr_chains;

	u32 link;
	struct pm_vec stack, order;	/* u32, for the linker */

	/* By node: twice the number of the definition, plus 1 for a clear formula. */
	struct pm_unit *units[];
};

static inline struct pm_vertex *pm_vertex(const struct pm_compiler *c, u32 vertex)
{
	return (struct pm_vertex *)c->vertices.items + vertex;
}

#endif

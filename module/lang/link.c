// SPDX-License-Identifier: GPL-2.0
/* Flattens the part of the graph that some formulas need into a program. */
#include "compile.h"
#include "graph.h"

/* On the stack: this vertex's operands are done, so it is next in order. */
#define OPERANDS_DONE	BIT(31)
#define NUM_SIZE	sizeof(struct pmet_num)

/* The most arm64 instructions that an operation takes, its dispatch included. */
static const u16 op_costs[PMET_NR_OPS] = {
	[PMET_OP_ADD] = 120,	[PMET_OP_SUB] = 120,	[PMET_OP_MUL] = 320,
	[PMET_OP_DIV] = 720,	[PMET_OP_RATIO] = 720,	[PMET_OP_MOD] = 670,
	[PMET_OP_LESS ... PMET_OP_UNEQUAL] = 300,
	[PMET_OP_AND ... PMET_OP_MAX] = 110,			[PMET_OP_IF] = 50,
};

static bool push_index(struct pmet_vec *vec, u32 item)
{
	u32 *slot = pmet_vec_push(vec, sizeof(*slot));

	if (slot)
		*slot = item;
	return slot;
}

static u32 pop_index(struct pmet_vec *vec)
{
	return ((u32 *)vec->items)[--vec->len];
}

/* Appends what @root needs to c->order, operands first, and counts each vertex's uses. */
static int gather_operands(struct pmet_compiler *c, u32 root, struct pmet_program *sizes,
			   unsigned int *nr_constants)
{
	bool ok = push_index(&c->stack, root);
	int i;

	while (ok && c->stack.len) {
		u32 item = pop_index(&c->stack), id = item & ~OPERANDS_DONE;
		struct pmet_vertex *vertex = pmet_vertex(c, id);

		if (item & OPERANDS_DONE) {
			ok = push_index(&c->order, id);
			continue;
		}
		if (vertex->link == c->link) {
			vertex->uses++;
			continue;
		}
		vertex->link = c->link;
		vertex->uses = 1;
		ok = push_index(&c->stack, id | OPERANDS_DONE);

		*nr_constants += vertex->kind == PMET_VERTEX_CONSTANT;
		sizes->nr_inputs += vertex->kind == PMET_VERTEX_EVENT;
		if (vertex->kind >= PMET_NR_OPS)
			continue;
		if (++sizes->nr_insns > PMET_PROGRAM_MAX)
			return -E2BIG;
		for (i = ARRAY_SIZE(vertex->args) - 1; i >= 0; i--)
			if (vertex->args[i])
				ok = ok && push_index(&c->stack, vertex->args[i]);
	}
	return ok ? 0 : -ENOMEM;
}

/* Returns where the result goes. c->stack now holds the temporaries that are free. */
static u32 emit_insn(struct pmet_compiler *c, struct pmet_program *program, enum pmet_op op,
		     const u32 *args)
{
	struct pmet_insn *insn = &program->insns[program->nr_insns++];

	*insn = (struct pmet_insn){ op, op_costs[op], 0, { args[0], args[1], args[2] } };
	insn->result = c->stack.len ? pop_index(&c->stack) : program->frame_size++ * NUM_SIZE;
	program->cost += insn->cost;
	return insn->result;
}

static bool emit_vertices(struct pmet_compiler *c, struct pmet_program *program, u32 *inputs)
{
	unsigned int i, j, nr_constants = 0;
	const u32 *order = c->order.items;

	for (i = 0; i < c->order.len; i++) {
		struct pmet_vertex *vertex = pmet_vertex(c, order[i]);
		u32 args[ARRAY_SIZE(vertex->args)] = { 0 };

		switch (vertex->kind) {
		case PMET_VERTEX_CONSTANT:
			program->constants[nr_constants] = *vertex->constant;
			vertex->arg = nr_constants++ * NUM_SIZE | PMET_ARG_CONSTANT;
			continue;
		case PMET_VERTEX_GIVEN:
			program->givens |= BIT(vertex->id);
			vertex->arg = vertex->id * NUM_SIZE;
			continue;
		case PMET_VERTEX_EVENT:
			vertex->arg = (PMET_FRAME_INPUTS + program->nr_inputs) * NUM_SIZE;
			inputs[program->nr_inputs++] = vertex->id;
			continue;
		}
		/* An output has a use that never ends. */
		for (j = 0; j < ARRAY_SIZE(args) && vertex->args[j]; j++) {
			struct pmet_vertex *operand = pmet_vertex(c, vertex->args[j]);

			args[j] = operand->arg;
			if (operand->kind < PMET_NR_OPS && !--operand->uses &&
			    !push_index(&c->stack, operand->arg))
				return false;
		}
		vertex->arg = emit_insn(c, program, vertex->kind, args);
	}
	return true;
}

const struct pmet_program *pmet_link(struct pmet_compiler *c, const int *nodes,
				     unsigned int nr_nodes, struct pmet_arena *arena)
{
	struct pmet_program *program, sizes = { 0 };
	unsigned int i, nr_constants = 0;
	struct pmet_num *constants;
	u32 *outputs;
	size_t size;
	int ret;

	pmet_resched();
	c->link++;
	c->stack.len = 0;
	c->order.len = 0;
	for (i = 0; i < nr_nodes; i++) {
		u32 root = c->units[nodes[i]]->shown;

		ret = gather_operands(c, root, &sizes, &nr_constants);
		if (ret)
			return ERR_PTR(ret);
		sizes.nr_insns += pmet_vertex(c, root)->kind == PMET_VERTEX_CONSTANT;
	}

	/* One block: the image, which is constants, operations and outputs; then inputs. */
	size = nr_constants * NUM_SIZE + sizes.nr_insns * sizeof(struct pmet_insn) +
	       nr_nodes * sizeof(*outputs);
	program = pmet_arena_alloc(arena, 1, sizeof(*program));
	constants = pmet_arena_alloc(arena, 1, size + sizes.nr_inputs * sizeof(u32));
	if (!program || !constants)
		return ERR_PTR(-ENOMEM);
	outputs = (u32 *)((char *)constants + size) - nr_nodes;

	*program = (struct pmet_program){
		.inputs = outputs + nr_nodes,
		.outputs = outputs,
		.frame_size = PMET_FRAME_INPUTS + sizes.nr_inputs,
		.image = constants,
		.image_size = size,
		.constants = constants,
		.insns = (void *)(constants + nr_constants),
	};
	if (!emit_vertices(c, program, outputs + nr_nodes))
		return ERR_PTR(-ENOMEM);
	for (i = 0; i < nr_nodes; i++) {
		const struct pmet_vertex *vertex = pmet_vertex(c, c->units[nodes[i]]->shown);
		u32 arg = vertex->arg;

		/* Outputs are in the frame, so a constant is copied there, as "x if x else x". */
		if (vertex->kind == PMET_VERTEX_CONSTANT)
			arg = emit_insn(c, program, PMET_OP_IF, (u32 []){ arg, arg, arg });
		outputs[i] = arg / NUM_SIZE;
	}
	return program;
}

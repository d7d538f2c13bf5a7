// SPDX-License-Identifier: GPL-2.0
/* Flattens the part of the graph that some formulas need into a program. */
#include "graph.h"

/* On the stack: this value's operands are done, so it is next in order. */
#define OPERANDS_DONE	BIT(31)

/* The most arm64 instructions that an operation takes, its dispatch included. */
static const u16 op_costs[PM_NR_OPS] = {
	[PM_OP_ADD] = 120,	[PM_OP_SUB] = 120,	[PM_OP_MUL] = 320,
	[PM_OP_DIV] = 720,	[PM_OP_RATIO] = 720,	[PM_OP_MOD] = 670,
	[PM_OP_LESS ... PM_OP_UNEQUAL] = 300,
	[PM_OP_AND ... PM_OP_MAX] = 110,			[PM_OP_IF] = 50,
};

struct linker {
	struct pm_compiler *c;
	struct pm_program *program;
	unsigned int nr_constants, nr_insns, nr_inputs;
	struct pm_insn *next_insn;
};

static bool push(struct pm_vec *vec, u32 item)
{
	u32 *slot = pm_vec_push(vec, sizeof(*slot));

	if (slot)
		*slot = item;
	return slot;
}

static u32 pop(struct pm_vec *vec)
{
	return ((u32 *)vec->items)[--vec->len];
}

/* Appends what @root needs to c->order, operands first, and counts each value's uses. */
static int gather(struct linker *l, u32 root)
{
	struct pm_compiler *c = l->c;
	bool ok = push(&c->stack, root);
	int i;

	while (ok && c->stack.len) {
		u32 item = pop(&c->stack), id = item & ~OPERANDS_DONE;
		struct pm_value *value = pm_value(c, id);

		if (item & OPERANDS_DONE) {
			ok = push(&c->order, id);
			continue;
		}
		if (value->link == c->link) {
			value->uses++;
			continue;
		}
		value->link = c->link;
		value->uses = 1;
		ok = push(&c->stack, id | OPERANDS_DONE);

		l->nr_constants += value->kind == PM_VALUE_CONSTANT;
		l->nr_inputs += value->kind == PM_VALUE_EVENT;
		if (value->kind >= PM_NR_OPS)
			continue;
		if (++l->nr_insns > PM_PROGRAM_MAX)
			return -E2BIG;
		for (i = ARRAY_SIZE(value->args) - 1; i >= 0; i--)
			if (value->args[i])
				ok = ok && push(&c->stack, value->args[i]);
	}
	return ok ? 0 : -ENOMEM;
}

static struct pm_insn *emit(struct linker *l, enum pm_op op)
{
	struct pm_insn *insn = l->next_insn++;
	struct pm_vec *spare = &l->c->stack;

	insn->op = op;
	insn->cost = op_costs[op];
	insn->result = spare->len ? pop(spare) : l->program->frame_size++ * sizeof(struct pm_num);
	l->program->cost += insn->cost;
	return insn;
}

/* c->stack now holds the temporaries that are free. An output has a use that never ends. */
static bool emit_operation(struct linker *l, struct pm_value *value)
{
	u32 args[ARRAY_SIZE(value->args)] = { 0 };
	struct pm_insn *insn;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(args) && value->args[i]; i++) {
		struct pm_value *operand = pm_value(l->c, value->args[i]);

		args[i] = operand->arg;
		if (operand->kind < PM_NR_OPS && !--operand->uses &&
		    !push(&l->c->stack, operand->arg))
			return false;
	}
	insn = emit(l, value->kind);
	memcpy(insn->args, args, sizeof(args));
	value->arg = insn->result;
	return true;
}

/* Outputs are in the frame, so a constant is copied there, as "x if x else x". */
static u32 emit_output(struct linker *l, const struct pm_value *value)
{
	struct pm_insn *insn;
	unsigned int i;

	if (value->kind != PM_VALUE_CONSTANT)
		return value->arg;
	insn = emit(l, PM_OP_IF);
	for (i = 0; i < ARRAY_SIZE(insn->args); i++)
		insn->args[i] = value->arg;
	return insn->result;
}

static bool emit_values(struct linker *l, struct pm_num *constants, u32 *inputs)
{
	struct pm_program *program = l->program;
	const u32 *order = l->c->order.items;
	unsigned int i, nr_constants = 0;

	for (i = 0; i < l->c->order.len; i++) {
		struct pm_value *value = pm_value(l->c, order[i]);

		switch (value->kind) {
		case PM_VALUE_CONSTANT:
			constants[nr_constants] = *value->constant;
			value->arg = nr_constants++ * sizeof(*constants) | PM_ARG_CONSTANT;
			break;
		case PM_VALUE_TIME:
			program->uses_time = true;
			program->times |= BIT(value->id);
			value->arg = value->id * sizeof(*constants);
			break;
		case PM_VALUE_EVENT:
			value->arg = (PM_FRAME_INPUTS + program->nr_inputs) * sizeof(*constants);
			inputs[program->nr_inputs++] = value->id;
			break;
		default:
			if (!emit_operation(l, value))
				return false;
		}
	}
	return true;
}

const struct pm_program *pm_link(struct pm_compiler *c, const int *nodes, unsigned int nr_nodes,
				 struct pm_arena *arena)
{
	struct linker l = { .c = c };
	struct pm_program *program;
	struct pm_num *constants;
	u32 *outputs, *inputs;
	unsigned int i;
	size_t size;
	int ret;

	cond_resched();
	c->link++;
	c->stack.len = 0;
	c->order.len = 0;
	for (i = 0; i < nr_nodes; i++) {
		u32 root = c->units[nodes[i]]->shown;

		ret = gather(&l, root);
		if (ret)
			return ERR_PTR(ret);
		l.nr_insns += pm_value(c, root)->kind == PM_VALUE_CONSTANT;
	}

	/* One block: the image, which is constants, operations and outputs; then inputs. */
	size = l.nr_constants * sizeof(*constants) + l.nr_insns * sizeof(*l.next_insn) +
	       nr_nodes * sizeof(*outputs);
	program = pm_arena_alloc(arena, 1, sizeof(*program));
	constants = pm_arena_alloc(arena, 1, size + l.nr_inputs * sizeof(*inputs));
	if (!program || !constants)
		return ERR_PTR(-ENOMEM);
	l.program = program;
	l.next_insn = (void *)(constants + l.nr_constants);
	outputs = (void *)(l.next_insn + l.nr_insns);
	inputs = outputs + nr_nodes;

	*program = (struct pm_program){
		.inputs = inputs,
		.outputs = outputs,
		.frame_size = PM_FRAME_INPUTS + l.nr_inputs,
		.image = constants,
		.image_size = size,
		.constants = constants,
		.insns = l.next_insn,
		.nr_insns = l.nr_insns,
	};
	if (!emit_values(&l, constants, inputs))
		return ERR_PTR(-ENOMEM);
	for (i = 0; i < nr_nodes; i++)
		outputs[i] = emit_output(&l, pm_value(c, c->units[nodes[i]]->shown)) /
			     sizeof(*constants);
	return program;
}

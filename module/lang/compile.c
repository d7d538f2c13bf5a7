// SPDX-License-Identifier: GPL-2.0
/*
 * Walks formulas from the top, and into the metrics that they name, on a stack
 * in the heap. An operand that can decide an operation is compiled first, so
 * that the events of a dead branch are never bound.
 */
#include "compile.h"
#include "graph.h"

/* After the vertex 0 come the two times, in the order of the frame. */
#define TIME_VALUE(frame_index)	(1 + (frame_index))

/* Not a vertex: the step has pushed a task, and will be taken again after it. */
#define WAITING			U32_MAX

struct task {
	struct pm_unit *unit;
	const struct pm_expr *expr;
	u32 args[3];		/* the operands compiled so far */
	u32 wanted;		/* the one that is being compiled */
	u32 first_reference;	/* the length of c->references when it began */
};

/* These return a vertex, or 0 if memory has run out, also when given a 0. */
static u32 add_vertex(struct pm_compiler *c, const struct pm_vertex *vertex)
{
	struct pm_vertex *slot = pm_vec_push(&c->vertices, sizeof(*slot));

	if (!slot)
		return 0;
	*slot = *vertex;
	return c->vertices.len - 1;
}

static u32 add_constant(struct pm_compiler *c, const struct pm_num *number)
{
	struct pm_num *copy = pm_arena_alloc(&c->arena, 1, sizeof(*copy));

	if (!copy)
		return 0;
	*copy = *number;
	pm_num_mark_tiny(copy);
	return add_vertex(c, &(struct pm_vertex){ .kind = PM_VERTEX_CONSTANT, .constant = copy });
}

static u32 add_integer(struct pm_compiler *c, u64 integer)
{
	struct pm_num number;

	pm_num_set_u64(&number, integer);
	return add_constant(c, &number);
}

/* For a failure with the code @error, described in c->why. */
static u32 add_unavailable(struct pm_compiler *c, int error)
{
	const char *why = error == -ENOMEM ? NULL : pm_arena_strdup(&c->arena, c->why.text);

	if (!why)
		return 0;
	return add_vertex(c, &(struct pm_vertex){ .kind = PM_VERTEX_UNAVAILABLE, .why = why });
}

static bool is_underflow(const struct pm_vertex *vertex)
{
	return vertex->kind == PM_VERTEX_CONSTANT && vertex->constant->hi == PM_NUM_UNDERFLOW;
}

/* Folds constants. The condition of PM_OP_IF is not one, and @third is only for that. */
static u32 add_operation(struct pm_compiler *c, enum pm_op op, u32 first, u32 second, u32 third)
{
	struct pm_vertex vertex = {
		.kind = op,
		.args = { first, second, op == PM_OP_IF ? third : 0 },
	};
	const struct pm_vertex *a = pm_vertex(c, first), *b = pm_vertex(c, second);
	struct pm_num result;
	unsigned int i;

	if (!first || !second)
		return 0;
	for (i = 0; i < ARRAY_SIZE(vertex.args); i++)
		if (pm_vertex(c, vertex.args[i])->kind == PM_VERTEX_UNAVAILABLE)
			return vertex.args[i];
	if (pm_op_scales(op) && (is_underflow(a) || is_underflow(b))) {
		pm_fail(&c->why, 0,
			"a factor below 1e-13 has fewer than six digits; divide by 1e15 rather than multiply by 1e-15");
		return add_unavailable(c, -ENOENT);
	}
	if (a->kind != PM_VERTEX_CONSTANT || b->kind != PM_VERTEX_CONSTANT)
		return add_vertex(c, &vertex);

	pm_num_apply(&result, a->constant, b->constant, op);
	return add_constant(c, &result);
}

/* Where the vertex of a label is kept, which is 0 at first. NULL if memory has run out. */
static u32 *label_vertex(struct pm_compiler *c, const char *text)
{
	struct pm_label **label;

	label = &c->labels[pm_hash_name(text, c->lookup->defs->seed, false) % c->nr_chains];
	while (*label && strcmp((*label)->text, text))
		label = &(*label)->next;
	if (!*label) {
		*label = pm_arena_alloc(&c->arena, 1, sizeof(**label) + strlen(text) + 1);
		if (!*label)
			return NULL;
		memcpy((*label)->text, text, strlen(text));
	}
	return &(*label)->vertex;
}

/* Labels that bind to one id are one input. No label starts with the '#' of these keys. */
static u32 bind_id(struct pm_compiler *c, int id)
{
	char key[12];
	u32 *vertex;

	snprintf(key, sizeof(key), "#%x", id);
	vertex = label_vertex(c, key);
	if (vertex && !*vertex)
		*vertex = add_vertex(c, &(struct pm_vertex){ .kind = PM_VERTEX_EVENT, .id = id });
	return vertex ? *vertex : 0;
}

static u32 bind_label(struct pm_compiler *c, const char *label)
{
	u32 *vertex = label_vertex(c, label);
	struct pm_event_spec spec;
	int id;

	if (!vertex || *vertex)
		return vertex ? *vertex : 0;
	cond_resched();
	id = pm_lookup_expand(c->lookup, label, &spec, &c->why);
	if (!id)
		id = c->env->event(c->env, &spec, &c->why);
	*vertex = id < 0 ? add_unavailable(c, id) : bind_id(c, id);
	return *vertex;
}

struct pm_compiler *pm_compiler_new(const struct pm_defs *defs, struct pm_env *env)
{
	struct pm_vertex time = { .kind = PM_VERTEX_TIME };
	struct pm_compiler *c;

	c = pm_zalloc(sizeof(*c) + 2 * (1 + pm_defs_count(defs)) * sizeof(*c->units));
	if (!c)
		return NULL;
	c->env = env;
	c->lookup = pm_lookup_new(defs, &env->target);
	c->nr_chains = 1 + (defs ? defs->nr_exprs / 4 : 0);
	c->labels = pm_arena_alloc(&c->arena, c->nr_chains, sizeof(*c->labels));
	if (!c->lookup || !c->labels || !pm_vec_push(&c->vertices, sizeof(time)))
		goto fail;
	for (; time.id < PM_FRAME_INPUTS; time.id++)
		if (!add_vertex(c, &time))
			goto fail;
	return c;
fail:
	pm_compiler_free(c);
	return NULL;
}

static struct task *top_task(const struct pm_compiler *c)
{
	return (struct task *)c->tasks.items + c->tasks.len - 1;
}

static bool is_root(const struct task *task)
{
	const struct pm_formula *formula = task->unit->formula;

	return task->expr == &formula->exprs[formula->nr_exprs - 1];
}

void pm_compiler_free(struct pm_compiler *c)
{
	if (!c)
		return;
	for (; c->tasks.len; c->tasks.len--)
		if (is_root(top_task(c)))
			kvfree(top_task(c)->unit->formula);
	kvfree(c->vertices.items);
	kvfree(c->tasks.items);
	kvfree(c->references.items);
	kvfree(c->stack.items);
	kvfree(c->order.items);
	kvfree(c->lookup);
	pm_arena_free(&c->arena);
	kvfree(c);
}

const struct pm_def *pm_compiler_find(const struct pm_compiler *c, enum pm_def_type type,
				      const char *name)
{
	u32 id = pm_lookup_find(c->lookup, type, name);

	return id ? c->lookup->defs->entries[id].def : NULL;
}

static u32 push_task(struct pm_compiler *c, struct pm_unit *unit, unsigned int expr)
{
	struct task *task = pm_vec_push(&c->tasks, sizeof(*task));

	if (!task)
		return 0;
	task->unit = unit;
	task->expr = &unit->formula->exprs[expr];
	task->first_reference = c->references.len;
	return WAITING;
}

static u32 start_unit(struct pm_compiler *c, unsigned int node)
{
	struct pm_unit *unit = pm_arena_alloc(&c->arena, 1, sizeof(*unit));
	bool clear = node & 1;

	cond_resched();
	if (!unit)
		return 0;
	unit->def = c->lookup->defs->entries[node / 2].def;
	unit->text = clear ? unit->def->clear : unit->def->formula;
	unit->formula = pm_def_parse(unit->def, clear, c->lookup->levels, &c->why);
	if (IS_ERR(unit->formula))
		return 0;
	if (!push_task(c, unit, unit->formula->nr_exprs - 1)) {
		kvfree(unit->formula);
		return 0;
	}
	c->units[node] = unit;
	return WAITING;
}

static bool finish_unit(struct pm_compiler *c, const struct task *root, u32 vertex)
{
	struct pm_unit *unit = root->unit, **named = c->references.items;
	const struct pm_num *factor = &unit->def->factor;
	unsigned int i;

	kvfree(unit->formula);
	unit->formula = NULL;
	unit->vertex = vertex;
	if (factor->frac || factor->lo != 1 || factor->hi)
		vertex = add_operation(c, PM_OP_MUL, vertex, add_constant(c, factor), 0);
	unit->shown = vertex;

	unit->references = pm_arena_alloc(&c->arena, c->references.len - root->first_reference,
					  sizeof(*unit->references));
	if (!unit->references)
		return false;
	for (i = root->first_reference; i < c->references.len; i++) {
		if (named[i]->last_user != unit)
			unit->references[unit->nr_references++] = named[i]->def;
		named[i]->last_user = unit;
	}
	c->references.len = root->first_reference;
	return vertex;
}

static u32 compile_reference(struct pm_compiler *c, const struct pm_unit *user, u32 metric)
{
	struct pm_unit *unit = c->units[2 * metric], **reference;

	if (!unit)
		return start_unit(c, 2 * metric);
	if (unit->formula)
		return add_unavailable(c, pm_fail(&c->why, -ELOOP,
						  "metric %s is part of a cycle",
						  unit->def->name));

	reference = pm_vec_push(&c->references, sizeof(*reference));
	if (!reference)
		return 0;
	*reference = unit;
	return user->def->type == PM_DEF_ALARM ? unit->shown : unit->vertex;
}

/* A name alone, or in has_event() or source_count(). */
static u32 compile_name(struct pm_compiler *c, const struct pm_unit *unit, enum pm_leaf kind)
{
	const char *label = c->lookup->label;
	struct pm_env *env = c->env;
	int id = env->counted ? env->counted(env, label) : -1;
	const struct pm_vertex *event;
	unsigned int boxes;
	u32 vertex;

	if (id < 0 && kind == PM_LEAF_NAME) {
		u32 metric = pm_lookup_metric(c->lookup, unit->def, label);

		if (metric)
			return compile_reference(c, unit, metric);
	}
	vertex = id < 0 ? bind_label(c, label) : bind_id(c, id);
	if (!vertex)
		return 0;

	event = pm_vertex(c, vertex);
	if (kind == PM_LEAF_HAS_EVENT)
		return add_integer(c, event->kind == PM_VERTEX_EVENT);
	if (kind == PM_LEAF_NAME || event->kind != PM_VERTEX_EVENT)
		return vertex;

	boxes = env->source_count(env, event->id);
	if (boxes == PM_SOURCES_PENDING)
		return vertex;
	if (boxes)
		return add_integer(c, boxes);
	return add_unavailable(c, pm_fail(&c->why, -ENOENT, "source_count(%s) is not known",
					  label));
}

static u32 compile_leaf(struct pm_compiler *c, const struct pm_unit *unit,
			const struct pm_expr *expr)
{
	const char *text = unit->text + expr->offset;
	struct pm_num number;
	u64 integer;
	int ret;

	switch (expr->kind) {
	case PM_LEAF_NUMBER:
		pm_num_parse(&number, text, text + expr->len);
		return add_constant(c, &number);
	case PM_LEAF_NAN:
		pm_num_set_special(&number, PM_NUM_NAN);
		return add_constant(c, &number);
	case PM_LEAF_LITERAL:
		ret = c->env->literal(c->env, expr->literal, &integer, &c->why);
		return ret < 0 ? add_unavailable(c, ret) : add_integer(c, integer);
	case PM_LEAF_DURATION:
		return TIME_VALUE(PM_FRAME_DURATION);
	case PM_LEAF_CPU_TIME:
		return TIME_VALUE(PM_FRAME_CPU_TIME);
	case PM_LEAF_POWER:
		ret = pm_fail(&c->why, -ENOENT,
			      "in %s, '^' is exclusive or, not a power; multiply it out",
			      unit->def->name);
		return add_unavailable(c, ret);
	}

	pm_unescape(c->lookup->label, text, expr->len);
	if (expr->kind == PM_LEAF_CPUID)
		return add_integer(c, pm_cpuid_is(c->env->target.cpuid, c->lookup->label));
	return compile_name(c, unit, expr->kind);
}

static u32 want_operand(struct pm_compiler *c, struct task *task, unsigned int i)
{
	task->wanted = i;
	return push_task(c, task->unit, task->expr->args[i]);
}

static u32 compile_conditional(struct pm_compiler *c, struct task *task)
{
	const struct pm_vertex *condition = pm_vertex(c, task->args[1]);
	unsigned int i;

	if (!task->args[1])
		return want_operand(c, task, 1);
	if (condition->kind == PM_VERTEX_UNAVAILABLE)
		return task->args[1];
	if (condition->kind == PM_VERTEX_CONSTANT) {
		if (condition->constant->hi == PM_NUM_OVERFLOW)
			return task->args[1];
		i = pm_num_is_zero(condition->constant) ? 2 : 0;
		if (task->args[i])
			return task->args[i];
		return want_operand(c, task, i);
	}
	for (i = 0; i <= 2; i += 2)
		if (!task->args[i])
			return want_operand(c, task, i);
	return add_operation(c, PM_OP_IF, task->args[0], task->args[1], task->args[2]);
}

/* Whether operand @i of @op gives the same result whatever the other is. */
static bool operand_decides(enum pm_op op, unsigned int i, const struct pm_vertex *operand)
{
	if (operand->kind != PM_VERTEX_CONSTANT)
		return false;
	if (pm_num_is_zero(operand->constant))
		return op == PM_OP_AND || (i == 1 && (op == PM_OP_DIV || op == PM_OP_RATIO));
	return op == PM_OP_OR && pm_num_is_number(operand->constant);
}

static u32 compile_binary(struct pm_compiler *c, struct task *task)
{
	enum pm_op op = task->expr->kind;
	unsigned int n, i = op == PM_OP_DIV || op == PM_OP_RATIO;

	for (n = 0; n < 2; n++, i = !i) {
		u32 arg = task->args[i];

		if (!arg)
			return want_operand(c, task, i);
		if (operand_decides(op, i, pm_vertex(c, arg))) {
			c->references.len = task->first_reference;
			return add_operation(c, op, arg, arg, 0);
		}
	}
	return add_operation(c, op, task->args[0], task->args[1], 0);
}

static bool run_tasks(struct pm_compiler *c)
{
	while (c->tasks.len) {
		struct task *task = top_task(c);
		u32 vertex;

		if (task->expr->kind >= PM_NR_OPS)
			vertex = compile_leaf(c, task->unit, task->expr);
		else if (task->expr->kind == PM_OP_IF)
			vertex = compile_conditional(c, task);
		else
			vertex = compile_binary(c, task);
		if (!vertex)
			return false;
		if (vertex == WAITING)
			continue;

		c->tasks.len--;
		if (!is_root(task))
			task[-1].args[task[-1].wanted] = vertex;
		else if (!finish_unit(c, task, vertex))
			return false;
	}
	return true;
}

int pm_compile_event(struct pm_compiler *c, const char *name)
{
	u32 vertex;

	if (!pm_compiler_find(c, PM_DEF_EVENT, name))
		return -ENOENT;
	vertex = bind_label(c, name);
	if (!vertex)
		return -ENOMEM;
	return pm_vertex(c, vertex)->kind == PM_VERTEX_EVENT ? (int)pm_vertex(c, vertex)->id : -ENOENT;
}

int pm_compile(struct pm_compiler *c, const struct pm_def *def, bool clear, struct pm_error *why)
{
	const struct pm_defs *defs = c->lookup->defs;
	u32 id = defs->slots[pm_defs_slot(defs, def->type, def->name)];
	const struct pm_vertex *vertex;
	unsigned int node;

	while (id && defs->entries[id].def != def)
		id = defs->entries[id].older;
	if (!id || def->type == PM_DEF_EVENT || (clear && !def->clear))
		return pm_fail(why, -ENOENT, "%s has no such formula", def->name);

	node = 2 * id + clear;
	if (!c->out_of_memory && !c->units[node])
		c->out_of_memory = !start_unit(c, node) || !run_tasks(c);
	if (c->out_of_memory)
		return pm_fail_memory(why);

	vertex = pm_vertex(c, c->units[node]->shown);
	if (vertex->kind == PM_VERTEX_UNAVAILABLE)
		return pm_fail(why, -ENOENT, "%s", vertex->why);
	return node;
}

const struct pm_def *pm_node_reference(const struct pm_compiler *c, int node, unsigned int i)
{
	const struct pm_unit *unit = c->units[node];

	return i < unit->nr_references ? unit->references[i] : NULL;
}

// SPDX-License-Identifier: GPL-2.0
/*
 * Walks formulas from the top, and into the metrics that they name, on a stack
 * in the heap. An operand that can decide an operation is compiled first, so
 * that the events of a dead branch are never bound.
 */
#include "compile.h"
#include "graph.h"

/* After the vertex 0 comes what is given, in the order of the frame; then 1e9, and the seconds. */
#define GIVEN(frame_index)	(1 + (frame_index))
#define BILLION			GIVEN(PMET_FRAME_INPUTS)
#define SECONDS(frame_index)	(BILLION + 1 + (frame_index))

/* Not a vertex: the step has pushed a task, and will be taken again after it. */
#define WAITING			U32_MAX

struct task {
	struct pmet_unit *unit;
	const struct pmet_expr *expr;
	u32 args[3];		/* the operands compiled so far */
	u32 wanted;		/* the one that is being compiled */
	u32 first_reference;	/* the length of c->references when it began */
};

/* These return a vertex, or 0 if memory has run out, also when given a 0. */
static u32 add_vertex(struct pmet_compiler *c, const struct pmet_vertex *vertex)
{
	struct pmet_vertex *slot = pmet_vec_push(&c->vertices, sizeof(*slot));

	if (!slot)
		return 0;
	*slot = *vertex;
	return c->vertices.len - 1;
}

static u32 add_constant(struct pmet_compiler *c, const struct pmet_num *number)
{
	struct pmet_num *copy = pmet_arena_alloc(&c->arena, 1, sizeof(*copy));

	if (!copy)
		return 0;
	*copy = *number;
	pmet_num_mark_tiny(copy);
	return add_vertex(c, &(struct pmet_vertex){ .kind = PMET_VERTEX_CONSTANT,
			  .constant = copy });
}

static u32 add_integer(struct pmet_compiler *c, u64 integer)
{
	struct pmet_num number;

	pmet_num_set_u64(&number, integer);
	return add_constant(c, &number);
}

/* For a failure with the code @error, described in c->why. */
static u32 add_unavailable(struct pmet_compiler *c, int error)
{
	const char *why = error == -ENOMEM ? NULL : pmet_arena_strdup(&c->arena, c->why.text);

	if (!why)
		return 0;
	return add_vertex(c, &(struct pmet_vertex){ .kind = PMET_VERTEX_UNAVAILABLE, .why = why });
}

static bool is_underflow(const struct pmet_vertex *vertex)
{
	return vertex->kind == PMET_VERTEX_CONSTANT && vertex->constant->hi == PMET_NUM_UNDERFLOW;
}

/* Is @op with @b a scaling by 1e-9? */
static bool takes_billionth(enum pmet_op op, const struct pmet_vertex *b)
{
	const struct pmet_num nano = { .frac = U64_MAX / PMET_BILLION + 1 };
	const struct pmet_num billion = { .lo = PMET_BILLION };

	return b->kind == PMET_VERTEX_CONSTANT && pmet_op_scales(op) &&
	       !memcmp(b->constant, op == PMET_OP_MUL ? &nano : &billion, sizeof(nano));
}

static bool is_rate(const struct pmet_vertex *vertex)
{
	return (vertex->kind == PMET_OP_DIV || vertex->kind == PMET_OP_RATIO) &&
	       vertex->args[1] - SECONDS(0) < PMET_FRAME_SIZES;
}

/* Folds constants. The condition of PMET_OP_IF is not one, and @third is only for that. */
static u32 add_operation(struct pmet_compiler *c, enum pmet_op op, u32 first, u32 second, u32 third)
{
	struct pmet_vertex vertex = {
		.kind = op,
		.args = { first, second, op == PMET_OP_IF ? third : 0 },
	};
	const struct pmet_vertex *a = pmet_vertex(c, first), *b = pmet_vertex(c, second);
	struct pmet_num result;
	unsigned int i;

	if (!first || !second)
		return 0;
	for (i = 0; i < ARRAY_SIZE(vertex.args); i++)
		if (pmet_vertex(c, vertex.args[i])->kind == PMET_VERTEX_UNAVAILABLE)
			return vertex.args[i];
	if (pmet_op_scales(op) && (is_underflow(a) || is_underflow(b))) {
		pmet_fail(&c->why, 0,
			  "a factor below 1e-13 has fewer than six digits; divide by 1e15 rather than multiply by 1e-15");
		return add_unavailable(c, -ENOENT);
	}
	/* A rate in GHz or GB/s is one division by nanoseconds, which saves 115 instructions. */
	if (is_rate(a) && takes_billionth(op, b)) {
		vertex.kind = a->kind;
		vertex.args[0] = a->args[0];
		vertex.args[1] = GIVEN(a->args[1] - SECONDS(0));
	}
	if (a->kind != PMET_VERTEX_CONSTANT || b->kind != PMET_VERTEX_CONSTANT)
		return add_vertex(c, &vertex);

	pmet_num_apply(&result, a->constant, b->constant, op);
	return add_constant(c, &result);
}

/* Where the vertex of a label is kept, which is 0 at first. NULL if memory has run out. */
static u32 *label_vertex(struct pmet_compiler *c, const char *text)
{
	struct pmet_label **label;

	label = &c->labels[pmet_hash_name(text, c->lookup->defs->seed, false) % c->nr_chains];
	while (*label && strcmp((*label)->text, text))
		label = &(*label)->next;
	if (!*label) {
		*label = pmet_arena_alloc(&c->arena, 1, sizeof(**label) + strlen(text) + 1);
		if (!*label)
			return NULL;
		memcpy((*label)->text, text, strlen(text));
	}
	return &(*label)->vertex;
}

/* Labels that bind to one id are one input. No label starts with the '#' of these keys. */
static u32 bind_id(struct pmet_compiler *c, int id)
{
	char key[12];
	u32 *vertex;

	snprintf(key, sizeof(key), "#%x", id);
	vertex = label_vertex(c, key);
	if (vertex && !*vertex)
		*vertex = add_vertex(c,
				     &(struct pmet_vertex){ .kind = PMET_VERTEX_EVENT, .id = id });
	return vertex ? *vertex : 0;
}

static u32 bind_label(struct pmet_compiler *c, const char *label)
{
	u32 *vertex = label_vertex(c, label);
	struct pmet_event_spec spec;
	int id;

	if (!vertex || *vertex)
		return vertex ? *vertex : 0;
	pmet_resched();
	id = pmet_lookup_expand(c->lookup, label, &spec, &c->why);
	if (!id)
		id = c->env->event(c->env, &spec, &c->why);
	*vertex = id < 0 ? add_unavailable(c, id) : bind_id(c, id);
	return *vertex;
}

struct pmet_compiler *pmet_compiler_new(const struct pmet_defs *defs, struct pmet_env *env)
{
	struct pmet_vertex given = { .kind = PMET_VERTEX_GIVEN };
	struct pmet_compiler *c;

	c = pmet_zalloc(sizeof(*c) + 2 * (1 + pmet_defs_count(defs)) * sizeof(*c->units));
	if (!c)
		return NULL;
	c->env = env;
	c->lookup = pmet_lookup_new(defs, &env->target);
	c->nr_chains = 1 + (defs ? defs->nr_exprs / 4 : 0);
	c->labels = pmet_arena_alloc(&c->arena, c->nr_chains, sizeof(*c->labels));
	if (!c->lookup || !c->labels || !pmet_vec_push(&c->vertices, sizeof(given)))
		goto fail;
	for (; given.id < PMET_FRAME_INPUTS; given.id++)
		if (!add_vertex(c, &given))
			goto fail;
	if (add_integer(c, PMET_BILLION) &&
	    add_operation(c, PMET_OP_DIV, GIVEN(PMET_FRAME_DURATION), BILLION, 0) &&
	    add_operation(c, PMET_OP_DIV, GIVEN(PMET_FRAME_CPU_TIME), BILLION, 0))
		return c;
fail:
	pmet_compiler_free(c);
	return NULL;
}

static struct task *top_task(const struct pmet_compiler *c)
{
	return (struct task *)c->tasks.items + c->tasks.len - 1;
}

static bool is_root(const struct task *task)
{
	const struct pmet_formula *formula = task->unit->formula;

	return task->expr == &formula->exprs[formula->nr_exprs - 1];
}

void pmet_compiler_free(struct pmet_compiler *c)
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
	pmet_arena_free(&c->arena);
	kvfree(c);
}

const struct pmet_def *pmet_compiler_find(const struct pmet_compiler *c, enum pmet_def_type type,
					  const char *name)
{
	u32 id = pmet_lookup_find(c->lookup, type, name);

	return id ? c->lookup->defs->entries[id].def : NULL;
}

static u32 push_task(struct pmet_compiler *c, struct pmet_unit *unit, unsigned int expr)
{
	struct task *task = pmet_vec_push(&c->tasks, sizeof(*task));

	if (!task)
		return 0;
	task->unit = unit;
	task->expr = &unit->formula->exprs[expr];
	task->first_reference = c->references.len;
	return WAITING;
}

static u32 start_unit(struct pmet_compiler *c, unsigned int node)
{
	struct pmet_unit *unit = pmet_arena_alloc(&c->arena, 1, sizeof(*unit));
	bool clear = node & 1;

	pmet_resched();
	if (!unit)
		return 0;
	unit->def = c->lookup->defs->entries[node / 2].def;
	unit->levels = PMET_EVERY_LEVEL;
	unit->text = clear ? unit->def->clear : unit->def->formula;
	unit->formula = pmet_def_parse(unit->def, clear, c->lookup->levels, &c->why);
	if (IS_ERR(unit->formula))
		return 0;
	if (!push_task(c, unit, unit->formula->nr_exprs - 1)) {
		kvfree(unit->formula);
		return 0;
	}
	c->units[node] = unit;
	return WAITING;
}

static bool finish_unit(struct pmet_compiler *c, const struct task *root, u32 vertex)
{
	struct pmet_unit *unit = root->unit, **named = c->references.items;
	const struct pmet_num *factor = &unit->def->factor;
	unsigned int i;

	kvfree(unit->formula);
	unit->formula = NULL;
	unit->vertex = vertex;
	if (factor->frac || factor->lo != 1 || factor->hi)
		vertex = add_operation(c, PMET_OP_MUL, vertex, add_constant(c, factor), 0);
	unit->shown = vertex;

	unit->references = pmet_arena_alloc(&c->arena, c->references.len - root->first_reference,
					    sizeof(*unit->references));
	if (!unit->references)
		return false;
	for (i = root->first_reference; i < c->references.len; i++) {
		unit->levels &= named[i]->levels;
		if (named[i]->last_user != unit)
			unit->references[unit->nr_references++] = named[i]->def;
		named[i]->last_user = unit;
	}
	if (unit->def->levels)
		unit->levels = unit->def->levels;
	c->references.len = root->first_reference;
	return vertex;
}

static u32 compile_reference(struct pmet_compiler *c, const struct pmet_unit *user, u32 metric)
{
	struct pmet_unit *unit = c->units[2 * metric], **reference;

	if (!unit)
		return start_unit(c, 2 * metric);
	if (unit->formula)
		return add_unavailable(c, pmet_fail(&c->why, -ELOOP,
						    "metric %s is part of a cycle",
						    unit->def->name));

	reference = pmet_vec_push(&c->references, sizeof(*reference));
	if (!reference)
		return 0;
	*reference = unit;
	return user->def->type == PMET_DEF_ALARM ? unit->shown : unit->vertex;
}

/* source_count() or aggr_nr() */
static u32 count_sources(struct pmet_compiler *c, const struct pmet_sources *sources,
			 enum pmet_leaf kind)
{
	bool boxes = kind == PMET_LEAF_SOURCE_COUNT;
	unsigned int n = boxes ? sources->boxes : sources->counts;

	if (!n || (sources->elsewhere && !boxes))
		return add_unavailable(c, pmet_fail(&c->why, -ENOENT, "%s(%s) is not known",
						    boxes ? "source_count" : "aggr_nr",
						    c->lookup->label));
	if (boxes || sources->level == PMET_NR_SIZES)
		return add_integer(c, n);
	return add_operation(c, PMET_OP_MUL, add_integer(c, n),
			     GIVEN(sources->level ? PMET_FRAME_SIZES + sources->level :
						    PMET_FRAME_COUNTS), 0);
}

/* A name alone, or as the argument of a function. */
static u32 compile_name(struct pmet_compiler *c, const struct pmet_unit *unit, enum pmet_leaf kind)
{
	const char *label = c->lookup->label;
	struct pmet_env *env = c->env;
	int id = env->counted ? env->counted(env, label) : -1;
	struct pmet_sources sources;
	u32 vertex;

	if (id < 0 && kind == PMET_LEAF_NAME) {
		u32 metric = pmet_lookup_metric(c->lookup, unit->def, label);

		if (metric)
			return compile_reference(c, unit, metric);
	}
	vertex = id < 0 ? bind_label(c, label) : bind_id(c, id);
	if (!vertex)
		return 0;
	if (pmet_vertex(c, vertex)->kind != PMET_VERTEX_EVENT)
		return kind == PMET_LEAF_HAS_EVENT ? add_integer(c, 0) : vertex;

	sources = env->sources(env, pmet_vertex(c, vertex)->id);
	if (kind == PMET_LEAF_HAS_EVENT)
		return add_integer(c, !sources.elsewhere);
	if (sources.elsewhere && pmet_filter_has_key(unit->def->filter, PMET_FILTER_PMU))
		return add_unavailable(c, pmet_fail(&c->why, -ENOENT,
						    "%s is an event of another kind of core",
						    label));
	if (kind == PMET_LEAF_NAME || sources.pending)
		return vertex;
	return count_sources(c, &sources, kind);
}

static u32 compile_leaf(struct pmet_compiler *c, struct pmet_unit *unit,
			const struct pmet_expr *expr)
{
	const char *text = unit->text + expr->offset;
	struct pmet_num number;
	u64 integer;
	int ret;

	switch (expr->kind) {
	case PMET_LEAF_NUMBER:
		pmet_num_parse(&number, text, text + expr->len);
		return add_constant(c, &number);
	case PMET_LEAF_NAN:
		pmet_num_set_special(&number, PMET_NUM_NAN);
		return add_constant(c, &number);
	case PMET_LEAF_LITERAL:
		if (expr->literal >= PMET_LIT_SCOPE_CPUS)
			return GIVEN(PMET_FRAME_SIZES + expr->literal - PMET_LIT_SCOPE_CPUS);
		if (expr->literal == PMET_LIT_CORE_WIDE)
			unit->levels &= ~c->env->narrow_levels;
		ret = c->env->literal(c->env, expr->literal, &integer, &c->why);
		return ret < 0 ? add_unavailable(c, ret) : add_integer(c, integer);
	case PMET_LEAF_DURATION:
		return SECONDS(PMET_FRAME_DURATION);
	case PMET_LEAF_CPU_TIME:
		return SECONDS(PMET_FRAME_CPU_TIME);
	case PMET_LEAF_POWER:
		ret = pmet_fail(&c->why, -ENOENT,
				"in %s, '^' is exclusive or, not a power; multiply it out",
				unit->def->name);
		return add_unavailable(c, ret);
	}

	pmet_unescape(c->lookup->label, text, expr->len);
	if (expr->kind == PMET_LEAF_CPUID)
		return add_integer(c, pmet_cpuid_is(c->env->target.cpuid, c->lookup->label));
	return compile_name(c, unit, expr->kind);
}

static u32 want_operand(struct pmet_compiler *c, struct task *task, unsigned int i)
{
	task->wanted = i;
	return push_task(c, task->unit, task->expr->args[i]);
}

static u32 compile_conditional(struct pmet_compiler *c, struct task *task)
{
	const struct pmet_vertex *condition = pmet_vertex(c, task->args[1]);
	unsigned int i;

	if (!task->args[1])
		return want_operand(c, task, 1);
	if (condition->kind == PMET_VERTEX_UNAVAILABLE)
		return task->args[1];
	if (condition->kind == PMET_VERTEX_CONSTANT) {
		if (condition->constant->hi == PMET_NUM_OVERFLOW)
			return task->args[1];
		i = pmet_num_is_zero(condition->constant) ? 2 : 0;
		if (task->args[i])
			return task->args[i];
		return want_operand(c, task, i);
	}
	for (i = 0; i <= 2; i += 2)
		if (!task->args[i])
			return want_operand(c, task, i);
	return add_operation(c, PMET_OP_IF, task->args[0], task->args[1], task->args[2]);
}

/* Whether operand @i of @op gives the same result whatever the other is. */
static bool operand_decides(enum pmet_op op, unsigned int i, const struct pmet_vertex *operand)
{
	if (operand->kind != PMET_VERTEX_CONSTANT)
		return false;
	if (pmet_num_is_zero(operand->constant))
		return op == PMET_OP_AND || (i == 1 && (op == PMET_OP_DIV || op == PMET_OP_RATIO));
	return op == PMET_OP_OR && pmet_num_is_number(operand->constant);
}

static u32 compile_binary(struct pmet_compiler *c, struct task *task)
{
	enum pmet_op op = task->expr->kind;
	unsigned int n, i = op == PMET_OP_DIV || op == PMET_OP_RATIO;

	for (n = 0; n < 2; n++, i = !i) {
		u32 arg = task->args[i];

		if (!arg)
			return want_operand(c, task, i);
		if (operand_decides(op, i, pmet_vertex(c, arg))) {
			c->references.len = task->first_reference;
			return add_operation(c, op, arg, arg, 0);
		}
	}
	return add_operation(c, op, task->args[0], task->args[1], 0);
}

static bool run_tasks(struct pmet_compiler *c)
{
	while (c->tasks.len) {
		struct task *task = top_task(c);
		u32 vertex;

		if (task->expr->kind >= PMET_NR_OPS)
			vertex = compile_leaf(c, task->unit, task->expr);
		else if (task->expr->kind == PMET_OP_IF)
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

int pmet_compile_event(struct pmet_compiler *c, const char *name)
{
	u32 vertex;

	if (!pmet_compiler_find(c, PMET_DEF_EVENT, name))
		return -ENOENT;
	vertex = bind_label(c, name);
	if (!vertex)
		return -ENOMEM;
	return pmet_vertex(c, vertex)->kind == PMET_VERTEX_EVENT ?
	       (int)pmet_vertex(c, vertex)->id : -ENOENT;
}

int pmet_compile(struct pmet_compiler *c, const struct pmet_def *def, bool clear,
		 struct pmet_error *why)
{
	const struct pmet_defs *defs = c->lookup->defs;
	u32 id = defs->slots[pmet_defs_slot(defs, def->type, def->name)];
	const struct pmet_vertex *vertex;
	unsigned int node;

	while (id && defs->entries[id].def != def)
		id = defs->entries[id].older;
	if (!id || !pmet_def_has_formula(def) || (clear && !def->clear))
		return pmet_fail(why, -ENOENT, "%s has no such formula", def->name);

	node = 2 * id + clear;
	if (!c->out_of_memory && !c->units[node])
		c->out_of_memory = !start_unit(c, node) || !run_tasks(c);
	if (c->out_of_memory)
		return pmet_fail_memory(why);

	vertex = pmet_vertex(c, c->units[node]->shown);
	if (vertex->kind == PMET_VERTEX_UNAVAILABLE)
		return pmet_fail(why, -ENOENT, "%s", vertex->why);
	return node;
}

u8 pmet_node_levels(const struct pmet_compiler *c, int node)
{
	return c->units[node]->levels;
}

const struct pmet_def *pmet_node_reference(const struct pmet_compiler *c, int node, unsigned int i)
{
	const struct pmet_unit *unit = c->units[node];

	return i < unit->nr_references ? unit->references[i] : NULL;
}

// SPDX-License-Identifier: GPL-2.0
/* Adds values to the graph: constants are folded, and each event is bound once. */
#include "graph.h"

u32 pm_value_add(struct pm_compiler *c, const struct pm_value *value)
{
	struct pm_value *slot = pm_vec_push(&c->values, sizeof(*slot));

	if (!slot)
		return 0;
	*slot = *value;
	return c->values.len - 1;
}

u32 pm_value_constant(struct pm_compiler *c, const struct pm_num *number)
{
	struct pm_num *copy = pm_arena_alloc(&c->arena, 1, sizeof(*copy));

	if (!copy)
		return 0;
	*copy = *number;
	pm_num_mark_tiny(copy);
	return pm_value_add(c, &(struct pm_value){ .kind = PM_VALUE_CONSTANT, .constant = copy });
}

u32 pm_value_integer(struct pm_compiler *c, u64 integer)
{
	struct pm_num number;

	pm_num_set_u64(&number, integer);
	return pm_value_constant(c, &number);
}

u32 pm_value_unavailable(struct pm_compiler *c, int error)
{
	const char *why = error == -ENOMEM ? NULL : pm_arena_strdup(&c->arena, c->why.text);

	if (!why)
		return 0;
	return pm_value_add(c, &(struct pm_value){ .kind = PM_VALUE_UNAVAILABLE, .why = why });
}

static bool is_underflow(const struct pm_value *value)
{
	return value->kind == PM_VALUE_CONSTANT && value->constant->hi == PM_NUM_UNDERFLOW;
}

u32 pm_value_operation(struct pm_compiler *c, enum pm_op op, u32 first, u32 second, u32 third)
{
	struct pm_value value = {
		.kind = op,
		.args = { first, second, op == PM_OP_IF ? third : 0 },
	};
	const struct pm_value *a = pm_value(c, first), *b = pm_value(c, second);
	struct pm_num result;
	unsigned int i;

	if (!first || !second)
		return 0;
	for (i = 0; i < ARRAY_SIZE(value.args); i++)
		if (pm_value(c, value.args[i])->kind == PM_VALUE_UNAVAILABLE)
			return value.args[i];
	if (pm_op_scales(op) && (is_underflow(a) || is_underflow(b))) {
		pm_fail(&c->why, 0,
			"a factor below 1e-13 has fewer than six digits; divide by 1e15 rather than multiply by 1e-15");
		return pm_value_unavailable(c, -ENOENT);
	}
	if (a->kind != PM_VALUE_CONSTANT || b->kind != PM_VALUE_CONSTANT)
		return pm_value_add(c, &value);

	pm_num_apply(&result, a->constant, b->constant, op);
	return pm_value_constant(c, &result);
}

/* Where the value of a label is kept, which is 0 at first. NULL if memory has run out. */
static u32 *label_value(struct pm_compiler *c, const char *text)
{
	struct pm_label **label;

	label = &c->labels[pm_hash(text, c->view->defs->seed, false) % c->nr_chains];
	while (*label && strcmp((*label)->text, text))
		label = &(*label)->next;
	if (!*label) {
		*label = pm_arena_alloc(&c->arena, 1, sizeof(**label) + strlen(text) + 1);
		if (!*label)
			return NULL;
		memcpy((*label)->text, text, strlen(text));
	}
	return &(*label)->value;
}

/* Labels that bind to one id are one input. No label starts with the '#' of these keys. */
u32 pm_value_of_id(struct pm_compiler *c, int id)
{
	char key[12];
	u32 *value;

	snprintf(key, sizeof(key), "#%x", id);
	value = label_value(c, key);
	if (value && !*value)
		*value = pm_value_add(c, &(struct pm_value){ .kind = PM_VALUE_EVENT, .id = id });
	return value ? *value : 0;
}

u32 pm_value_event(struct pm_compiler *c, const char *label)
{
	u32 *value = label_value(c, label);
	struct pm_event_spec spec;
	int id;

	if (!value || *value)
		return value ? *value : 0;
	cond_resched();
	id = pm_view_expand(c->view, label, &spec, &c->why) ?:
	     c->env->event(c->env, &spec, &c->why);
	*value = id < 0 ? pm_value_unavailable(c, id) : pm_value_of_id(c, id);
	return *value;
}

// SPDX-License-Identifier: GPL-2.0
/*
 * Compiles every definition for every kind of core, which tells what is
 * available, and gives each metric that is to be measured its program.
 */
#include <linux/slab.h>
#include <linux/sort.h>

#include "plan/build.h"
#include "plan/selection.h"
#include "pmu/hash.h"

/* What is not selected by name gets its counters last. */
#define RANK_UNASKED	(UINT_MAX - 1)
#define RANK_ALARM	UINT_MAX

#define BELOW_PACKAGE	(BIT(PMETRICS_SCOPE_PACKAGE) - 1)

static const struct pmet_def *def_for(const struct pmet_build *build, const struct pmet_def *def,
				      unsigned int kind)
{
	return pmet_compiler_find(build->kinds[kind].compiler, def->type, def->name);
}

/* Of the definitions that share a name, one stands for it here, or none. */
bool pmet_stands_for_name(const struct pmet_build *build, const struct pmet_def *def)
{
	const struct pmet_def *found = NULL;
	unsigned int kind;

	for (kind = 0; !found && kind < build->plan->machine.nr_kinds; kind++)
		found = def_for(build, def, kind);
	return found == def;
}

static int set_unavailable(struct pmet_build *build, struct pmet_variant *variant, int error)
{
	if (error == -ENOMEM)
		return error;
	variant->program = NULL;
	variant->why = pmet_arena_strdup(&build->plan->arena, build->why.text);
	return variant->why ? 0 : -ENOMEM;
}

static int compile_formula(struct pmet_build *build, struct pmet_metric *metric,
			   const struct pmet_def *def, unsigned int order, bool clear)
{
	struct pmet_plan *plan = build->plan;
	unsigned int kind;

	*metric = (struct pmet_metric){ .name = def->name, .def = def, .order = order };
	metric->clears = clear;
	metric->variants = pmet_arena_alloc(&plan->arena, plan->machine.nr_kinds,
					    sizeof(*metric->variants));
	if (!metric->variants)
		return -ENOMEM;

	for (kind = 0; kind < plan->machine.nr_kinds; kind++) {
		struct pmet_variant *variant = &metric->variants[kind];

		variant->def = def_for(build, def, kind);
		variant->fitting_reserve = -1;
		if (!variant->def || (clear && !variant->def->clear)) {
			variant->why = "not defined for this kind of core";
			continue;
		}
		variant->node = pmet_compile(build->kinds[kind].compiler, variant->def, clear,
					     &build->why);
		if (variant->node >= 0)
			metric->levels |= pmet_node_levels(build->kinds[kind].compiler, variant->node);
		else if (set_unavailable(build, variant, variant->node))
			return -ENOMEM;
	}
	pmet_resched();
	return 0;
}

static int compile_alarm(struct pmet_build *build, const struct pmet_def *def, unsigned int order)
{
	struct pmet_alarm *alarm = &build->plan->alarms[build->plan->nr_alarms++];
	int ret;

	if (!IS_ENABLED(CONFIG_PMETRICS_ALARMS))
		return pmet_fail(build->err, -EOPNOTSUPP,
				 "%s is an alarm, and pmetrics was built without alarms", def->name);
	ret = compile_formula(build, &alarm->raise, def, order, false);
	if (!ret)
		ret = compile_formula(build, &alarm->clear, def, order, true);
	alarm->raise.rank = RANK_ALARM;
	alarm->clear.rank = def->clear ? RANK_ALARM : 0;
	return ret;
}

/* Sorts alarms too, which start with a metric. */
static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct pmet_metric *)a)->name, ((const struct pmet_metric *)b)->name);
}

static int compile_all(struct pmet_build *build)
{
	unsigned int i, nr_defs, counts[PMET_DEF_TYPES] = {};
	struct pmet_plan *plan = build->plan;
	const struct pmet_def *def;
	int ret = 0;

	nr_defs = pmet_defs_count(plan->config.defs);
	for (i = 0; i < nr_defs; i++)
		counts[pmet_defs_at(plan->config.defs, i)->type]++;
	plan->metrics = pmet_arena_alloc(&plan->arena, counts[PMET_DEF_METRIC],
					 sizeof(*plan->metrics));
	plan->alarms = pmet_arena_alloc(&plan->arena, counts[PMET_DEF_ALARM],
					sizeof(*plan->alarms));
	if (!plan->metrics || !plan->alarms)
		return -ENOMEM;

	for (i = 0; !ret && i < nr_defs; i++) {
		def = pmet_defs_at(plan->config.defs, i);
		if (!pmet_def_has_formula(def) || def->hidden || !pmet_stands_for_name(build, def))
			continue;
		if (def->type == PMET_DEF_ALARM)
			ret = compile_alarm(build, def, i);
		else
			ret = compile_formula(build, &plan->metrics[plan->nr_metrics++], def, i,
					      false);
	}
	sort(plan->metrics, plan->nr_metrics, sizeof(*plan->metrics), by_name, NULL);
	sort(plan->alarms, plan->nr_alarms, sizeof(*plan->alarms), by_name, NULL);
	return ret;
}

static void want_metric(struct pmet_metric *metric, unsigned int rank, const char *group)
{
	if (metric && (!metric->rank || rank < metric->rank)) {
		metric->rank = rank;
		metric->group = group;
	}
}

static int want_selected(struct pmet_plan *plan)
{
	struct pmet_choice *choices = pmet_selection_apply(plan->config.selected,
							   plan->config.defs);
	const struct pmet_variant *variant;
	struct pmet_metric *metric;
	const struct pmet_def *def;
	unsigned int i;

	if (!choices)
		return -ENOMEM;
	for (i = 0; i < pmet_defs_count(plan->config.defs); i++) {
		def = pmet_defs_at(plan->config.defs, i);
		metric = choices[i].rank ? pmet_plan_metric(plan, def->name) : NULL;
		if (!metric)
			continue;
		pmet_for_each_variant(variant, plan, metric)
			if (variant->def == def)
				want_metric(metric, choices[i].rank, choices[i].group);
	}
	kvfree(choices);
	return 0;
}

static void list_named(struct pmet_alarm *alarm, const struct pmet_metric *metric)
{
	unsigned int i = 0;

	while (i < PMET_NAMED_MAX && alarm->named[i] && alarm->named[i] != metric)
		i++;
	if (metric)
		alarm->named[i] = metric;
}

/* What an alarm names gets files and history, to show why it was raised. */
static void want_named_by(struct pmet_build *build, struct pmet_alarm *alarm,
			  const struct pmet_metric *formula)
{
	const struct pmet_def *def;
	struct pmet_metric *metric;
	unsigned int kind, i;

	for (kind = 0; kind < build->plan->machine.nr_kinds; kind++) {
		const struct pmet_variant *variant = &formula->variants[kind];

		for (i = 0; !variant->why; i++) {
			def = pmet_node_reference(build->kinds[kind].compiler, variant->node, i);
			if (!def)
				break;
			metric = pmet_plan_metric(build->plan, def->name);
			want_metric(metric, RANK_UNASKED, NULL);
			if (!formula->clears)
				list_named(alarm, metric);
		}
	}
}

static int link_variant(struct pmet_build *build, struct pmet_metric *metric, unsigned int kind)
{
	struct pmet_variant *variant = &metric->variants[kind];
	const struct pmet_program *program;
	struct pmet_input *input;
	bool counts_here = false, counts_on_others = false;
	int ret;

	program = pmet_env_link(build, kind, &variant->node, 1, &variant->inputs);
	if (program == ERR_PTR(-E2BIG))
		pmet_error_append(build->err, ", at %s", metric->name);
	if (IS_ERR(program))
		return PTR_ERR(program);

	variant->program = program;
	variant->form = pmet_hash(0, program->image, program->image_size);
	variant->levels = pmet_node_levels(build->kinds[kind].compiler, variant->node);
	variant->signature = pmet_hash_u64(variant->form, variant->levels);
	pmet_for_each_input(input, variant) {
		ret = pmet_env_probe(build, pmet_draft_of(input->event), &build->why);
		if (ret)
			return set_unavailable(build, variant, ret);
		variant->signature = pmet_hash_u64(variant->signature, input->event->hash);
		variant->signature = pmet_hash_u64(variant->signature, input->event->root_only);
		variant->levels &= input->event->levels;
		metric->root_only |= input->event->root_only;
		variant->elsewhere |= input->event->elsewhere || input->event->boxes->cpus;
		counts_on_others |= !!input->event->elsewhere;
		counts_here |= !input->event->elsewhere && input->event->class != PMET_PMU_UNCORE;
	}
	/* CPUs that would add nothing but their time are left out. */
	if (counts_on_others && !counts_here)
		return set_unavailable(build, variant,
				       pmet_fail(&build->why, -ENOENT,
						 "its events are those of another kind of core"));
	build->plan->frame_size = max(build->plan->frame_size, program->frame_size);
	return 0;
}

/* The compiler passes on no more of a root cause than its words. */
static void miss_refused_event(struct pmet_plan *plan, const char *why)
{
	struct pmet_refusal *refusal;

	for (refusal = plan->refusals; refusal; refusal = refusal->next)
		refusal->missed |= !strcmp(refusal->why, why);
}

/* When the machine has outgrown a limit, what is new has no place, and what has changed no data. */
static int link_like_before(struct pmet_build *build, struct pmet_metric *metric, unsigned int kind)
{
	const struct pmet_config *config = &build->plan->config;
	const struct pmet_metric *ran = pmet_plan_formula(config->ran, metric);
	struct pmet_variant *variant = &metric->variants[kind];
	const struct pmet_variant *before;
	int ret;

	before = ran && kind < config->ran->machine.nr_kinds ? &ran->variants[kind] : NULL;
	if (!before || !before->program) {
		variant->why = config->outgrown;
		return 0;
	}
	ret = link_variant(build, metric, kind);
	if (before->uncounted || before->signature != variant->signature)
		variant->uncounted = PMETRICS_REASON_NO_COUNTER;
	return ret;
}

static int queue_formula(struct pmet_build *build, struct pmet_metric *metric)
{
	bool outgrown = build->plan->config.outgrown;
	unsigned int kind;
	int ret = 0;

	if (!metric->rank)
		return 0;
	if (build->nr_queued == PMET_MEASURED_MAX && !outgrown)
		return pmet_fail(build->err, -E2BIG,
				 "more than %u metrics and alarm formulas would be measured",
				 PMET_MEASURED_MAX);
	build->queue[build->nr_queued++] = metric;
	for (kind = 0; !ret && kind < build->plan->machine.nr_kinds; kind++) {
		if (!metric->variants[kind].why)
			ret = outgrown ? link_like_before(build, metric, kind) :
					 link_variant(build, metric, kind);
		if (metric->variants[kind].why)
			miss_refused_event(build->plan, metric->variants[kind].why);
	}
	return ret;
}

static void find_alarm_scopes(const struct pmet_plan *plan, struct pmet_alarm *alarm)
{
	const struct pmet_topology *topology = &plan->machine.topology;

	if (alarm->level == PMETRICS_SCOPE_NAMED) {
		alarm->scopes = pmet_plan_named_scope(plan, alarm->raise.def->scope_name);
		alarm->nr_scopes = !!alarm->scopes;
	} else {
		alarm->scopes = &topology->scopes[topology->first[alarm->level]];
		alarm->nr_scopes = topology->first[alarm->level + 1] -
				   topology->first[alarm->level];
	}
}

static void settle_alarm(const struct pmet_plan *plan, struct pmet_alarm *alarm)
{
	unsigned int kind, levels = UINT_MAX;

	for (kind = 0; kind < plan->machine.nr_kinds; kind++) {
		const struct pmet_variant *raise = &alarm->raise.variants[kind];
		const struct pmet_variant *clear = &alarm->clear.variants[kind];

		if (raise->program)
			levels &= raise->levels;
		if (clear->program)
			levels &= clear->levels;
	}

	if (alarm->raise.def->scope != PMET_SCOPE_DEFAULT)
		alarm->level = alarm->raise.def->scope;
	else if (levels & BIT(PMETRICS_SCOPE_CPU))
		alarm->level = PMETRICS_SCOPE_CPU;
	else if (levels & BIT(PMETRICS_SCOPE_PACKAGE))
		alarm->level = PMETRICS_SCOPE_PACKAGE;
	else if (levels & BIT(PMETRICS_SCOPE_SYSTEM) || !(levels & BELOW_PACKAGE))
		alarm->level = PMETRICS_SCOPE_SYSTEM;
	else
		alarm->level = __ffs(levels);

	find_alarm_scopes(plan, alarm);
	alarm->raise.root_only |= alarm->clear.root_only;
	alarm->root_only = alarm->raise.root_only || (alarm->scopes && alarm->scopes->account);
	/* The plan before this one keeps its definitions, so no address is reused. */
	alarm->identity = pmet_hash_u64(alarm->level, (unsigned long)alarm->raise.def);
	if (alarm->scopes)
		alarm->identity = pmet_hash_u64(alarm->identity, (unsigned long)alarm->scopes->def);
	/* What it learnt for root alone must not outlast the guard on its files. */
	alarm->identity = pmet_hash_u64(alarm->identity, alarm->raise.root_only);
}

static int by_rank(const void *a, const void *b)
{
	const struct pmet_metric *x = *(struct pmet_metric *const *)a;
	const struct pmet_metric *y = *(struct pmet_metric *const *)b;

	if (x->rank != y->rank)
		return x->rank < y->rank ? -1 : 1;
	if (x->order != y->order)
		return x->order < y->order ? -1 : 1;
	return x < y ? -1 : x > y;
}

static int queue_measured(struct pmet_build *build)
{
	struct pmet_plan *plan = build->plan;
	unsigned int i;
	int ret = 0;

	plan->measured = pmet_arena_alloc(&plan->arena, plan->nr_metrics, sizeof(*plan->measured));
	build->queue = pmet_arena_alloc(&build->scratch, plan->nr_metrics + 2 * plan->nr_alarms,
					sizeof(*build->queue));
	if (!plan->measured || !build->queue)
		return -ENOMEM;

	for (i = 0; !ret && i < plan->nr_metrics; i++) {
		if (!plan->metrics[i].rank)
			continue;
		plan->metrics[i].id = plan->nr_measured;
		plan->measured[plan->nr_measured++] = &plan->metrics[i];
		ret = queue_formula(build, &plan->metrics[i]);
	}
	for (i = 0; !ret && i < plan->nr_alarms; i++) {
		ret = queue_formula(build, &plan->alarms[i].raise);
		if (!ret)
			ret = queue_formula(build, &plan->alarms[i].clear);
		settle_alarm(plan, &plan->alarms[i]);
	}
	sort(build->queue, build->nr_queued, sizeof(*build->queue), by_rank, NULL);
	return ret;
}

int pmet_bind(struct pmet_build *build, const struct list_head *holds)
{
	struct pmet_plan *plan = build->plan;
	const struct pmet_hold *hold;
	unsigned int i;
	int ret;

	ret = compile_all(build);
	if (!ret)
		ret = want_selected(plan);
	if (ret)
		return ret;

	list_for_each_entry(hold, holds, node)
		want_metric(pmet_plan_metric(plan, hold->name), RANK_UNASKED, NULL);
	for (i = 0; i < plan->nr_alarms; i++) {
		want_named_by(build, &plan->alarms[i], &plan->alarms[i].raise);
		want_named_by(build, &plan->alarms[i], &plan->alarms[i].clear);
	}
	return queue_measured(build);
}

// SPDX-License-Identifier: GPL-2.0
/* Which metric, alarm and total appears in which scope. */
#include "plan/build.h"
#include "pmu/hash.h"

static bool lacks_an_event(const struct pmet_variant *variant, u32 kinds,
			   const struct pmet_scope *scope)
{
	const struct pmet_input *input;
	const struct pmet_event *event;

	pmet_for_each_input(input, variant) {
		event = input->event;
		if ((event->elsewhere && !(event->elsewhere & kinds)) ||
		    event->named_kinds & scope->kinds & ~kinds ||
		    (event->boxes->cpus && !cpumask_intersects(event->boxes->cpus, scope->cpus)))
			return true;
	}
	return false;
}

/*
 * The variant that gives @metric its value in @scope, or NULL if it has none
 * there. CPUs that cannot count it are left out; the others must agree on the
 * formula, or their counts cannot be added up. Each kind of core that one of its
 * events names must be among them, and so must one of the CPUs that it names.
 */
const struct pmet_variant *pmet_metric_in(const struct pmet_metric *metric,
					  const struct pmet_scope *scope)
{
	unsigned int kind, level = scope->level + !!scope->account;
	const struct pmet_variant *found = NULL, *variant;
	u32 counting = 0;

	for (kind = 0; scope->kinds >> kind; kind++) {
		variant = &metric->variants[kind];
		if (!(scope->kinds & BIT(kind)) || !variant->program)
			continue;
		if (!(variant->levels & BIT(level)) || (found && found->form != variant->form))
			return NULL;
		if (!found)
			found = variant;
		counting |= BIT(kind);
	}
	for (kind = 0; counting >> kind; kind++) {
		variant = &metric->variants[kind];
		if (unlikely(variant->elsewhere) && counting & BIT(kind) &&
		    lacks_an_event(variant, counting, scope))
			return NULL;
	}
	return found;
}

/* @scope is one of the alarm's. */
bool pmet_alarm_in(const struct pmet_alarm *alarm, const struct pmet_scope *scope)
{
	return pmet_metric_in(&alarm->raise, scope) &&
	       (!alarm->clear.rank || pmet_metric_in(&alarm->clear, scope));
}

static bool has_value(const struct pmet_plan *plan, unsigned int id, const struct pmet_scope *scope)
{
	return pmet_metric_in(plan->measured[id], scope);
}

/* Each count is in one total only, so that totals can be summed. */
static bool has_total(const struct pmet_plan *plan, unsigned int id, const struct pmet_scope *scope)
{
	const struct pmet_total *total = &plan->totals[id];

	if (total->kinds)
		return scope->level == PMETRICS_SCOPE_CPU && scope->kinds & total->kinds;
	if (total->event->levels & BIT(PMETRICS_SCOPE_PACKAGE))
		return scope->level == PMETRICS_SCOPE_PACKAGE;
	return scope->level == PMETRICS_SCOPE_SYSTEM;
}

typedef bool has_row_fn(const struct pmet_plan *plan, unsigned int id,
			const struct pmet_scope *scope);

/* Fills in @rows unless it is NULL. Stops counting once past the limit. */
static unsigned int find_rows(const struct pmet_plan *plan, struct pmet_row *rows,
			      unsigned int nr_ids, has_row_fn *has)
{
	const struct pmet_topology *topology = &plan->machine.topology;
	unsigned int scope, id, n = 0;

	for (scope = 0; scope < topology->first[PMET_LEVELS] && n <= PMET_ROWS_MAX; scope++) {
		for (id = 0; id < nr_ids; id++) {
			if (!has(plan, id, &topology->scopes[scope]))
				continue;
			if (rows)
				rows[n] = (struct pmet_row){ scope, id };
			n++;
		}
		pmet_resched();
	}
	return n;
}

static int list_rows(struct pmet_build *build, struct pmet_row **rows, unsigned int *n,
		     unsigned int nr_ids, has_row_fn *has)
{
	struct pmet_plan *plan = build->plan;

	*n = find_rows(plan, NULL, nr_ids, has);
	if (*n > PMET_ROWS_MAX)
		return pmet_fail(build->err, -E2BIG, "there would be more than %u values",
				 PMET_ROWS_MAX);
	*rows = pmet_arena_alloc(&plan->arena, *n, sizeof(**rows));
	if (!*rows)
		return -ENOMEM;
	find_rows(plan, *rows, nr_ids, has);
	plan->rows_signature = pmet_hash(plan->rows_signature, *rows, *n * sizeof(**rows));
	return 0;
}

static unsigned int text_records(const char *text)
{
	return DIV_ROUND_UP(strlen(text), PMETRICS_TEXT_BYTES);
}

int pmet_list_rows(struct pmet_build *build)
{
	struct pmet_plan *plan = build->plan;
	const struct pmet_scope *scope;
	unsigned int i;
	int ret;

	plan->rows_signature = pmet_hash(0, plan->machine.topology.first,
					 sizeof(plan->machine.topology.first));
	for (i = 0; i < plan->nr_measured; i++) {
		const struct pmet_def *def = plan->measured[i]->def;

		plan->rows_signature = pmet_hash_str(plan->rows_signature, def->unit);
		plan->nr_name_records += text_records(def->name) + text_records(def->unit);
	}
	pmet_for_each_named_scope(scope, plan) {
		plan->rows_signature = pmet_hash_str(plan->rows_signature, scope->name);
		plan->nr_name_records += text_records(scope->name);
	}
	for (i = 0; i < plan->nr_totals; i++)
		plan->nr_label_records += text_records(plan->totals[i].event->label);

	ret = list_rows(build, &plan->rows, &plan->nr_rows, plan->nr_measured, has_value);
	if (ret)
		return ret;
	return list_rows(build, &plan->total_rows, &plan->nr_total_rows, plan->nr_totals,
			 has_total);
}

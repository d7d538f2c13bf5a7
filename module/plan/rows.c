// SPDX-License-Identifier: GPL-2.0
/* Which metric, alarm and total appears in which scope. */
#include "plan/build.h"
#include "pmu/hash.h"

/*
 * The variant that gives @metric its value in @scope, or NULL if it has none
 * there. CPUs that cannot count it are left out; the others must agree on the
 * formula, or their counts cannot be added up.
 */
const struct pm_variant *pm_metric_in(const struct pm_metric *metric, const struct pm_scope *scope)
{
	const struct pm_variant *found = NULL, *variant = metric->variants;
	u32 kinds;

	for (kinds = scope->kinds; kinds; kinds >>= 1, variant++) {
		if (!(kinds & 1) || !variant->program)
			continue;
		if (!(variant->levels & BIT(scope->level)) ||
		    (found && found->form != variant->form))
			return NULL;
		if (!found)
			found = variant;
	}
	return found;
}

bool pm_alarm_in(const struct pm_alarm *alarm, const struct pm_scope *scope)
{
	return scope->level == alarm->level && pm_metric_in(&alarm->raise, scope) &&
	       (!alarm->clear.rank || pm_metric_in(&alarm->clear, scope));
}

static bool has_value(const struct pm_plan *plan, unsigned int id, const struct pm_scope *scope)
{
	return pm_metric_in(plan->measured[id], scope);
}

/* Each count is in one total only, so that totals can be summed. */
static bool has_total(const struct pm_plan *plan, unsigned int id, const struct pm_scope *scope)
{
	const struct pm_total *total = &plan->totals[id];

	if (total->kinds)
		return scope->level == PMETRICS_SCOPE_CPU && scope->kinds & total->kinds;
	if (total->event->levels & BIT(PMETRICS_SCOPE_PACKAGE))
		return scope->level == PMETRICS_SCOPE_PACKAGE;
	return scope->level == PMETRICS_SCOPE_SYSTEM;
}

typedef bool has_row_fn(const struct pm_plan *plan, unsigned int id, const struct pm_scope *scope);

/* Fills in @rows unless it is NULL. Stops counting once past the limit. */
static unsigned int find_rows(const struct pm_plan *plan, struct pm_row *rows, unsigned int nr_ids,
			      has_row_fn *has)
{
	const struct pm_topology *topology = &plan->machine.topology;
	unsigned int scope, id, n = 0;

	for (scope = 0; scope < topology->first[PM_LEVELS] && n <= PM_ROWS_MAX; scope++) {
		for (id = 0; id < nr_ids; id++) {
			if (!has(plan, id, &topology->scopes[scope]))
				continue;
			if (rows)
				rows[n] = (struct pm_row){ scope, id };
			n++;
		}
		cond_resched();
	}
	return n;
}

static int list_rows(struct pm_build *build, struct pm_row **rows, unsigned int *n,
		     unsigned int nr_ids, has_row_fn *has)
{
	struct pm_plan *plan = build->plan;

	*n = find_rows(plan, NULL, nr_ids, has);
	if (*n > PM_ROWS_MAX)
		return pm_fail(build->err, -E2BIG, "there would be more than %u values",
			       PM_ROWS_MAX);
	*rows = pm_arena_alloc(&plan->arena, *n, sizeof(**rows));
	if (!*rows)
		return -ENOMEM;
	find_rows(plan, *rows, nr_ids, has);
	plan->rows_signature = pm_hash(plan->rows_signature, *rows, *n * sizeof(**rows));
	return 0;
}

static unsigned int text_records(const char *text)
{
	return DIV_ROUND_UP(strlen(text), PMETRICS_TEXT_BYTES);
}

int pm_list_rows(struct pm_build *build)
{
	struct pm_plan *plan = build->plan;
	unsigned int i;
	int ret;

	plan->rows_signature = pm_hash(0, plan->machine.topology.first,
				       sizeof(plan->machine.topology.first));
	for (i = 0; i < plan->nr_measured; i++) {
		const struct pm_def *def = plan->measured[i]->def;

		plan->rows_signature = pm_hash_str(plan->rows_signature, def->unit);
		plan->nr_name_records += text_records(def->name) + text_records(def->unit);
	}
	for (i = 0; i < plan->nr_totals; i++)
		plan->nr_label_records += text_records(plan->totals[i].event->label);

	ret = list_rows(build, &plan->rows, &plan->nr_rows, plan->nr_measured, has_value);
	if (ret)
		return ret;
	return list_rows(build, &plan->total_rows, &plan->nr_total_rows, plan->nr_totals,
			 has_total);
}

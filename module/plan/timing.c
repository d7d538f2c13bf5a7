// SPDX-License-Identifier: GPL-2.0
/* How long a window is, and how it is sliced. Work that does not fit lengthens it. */
#include "plan/build.h"
#include "pmu/hash.h"

#define MIN_SLICE_MS	10U
#define MAX_ROUNDS	32U	/* with fewer, a set can see one phase of a workload all window */
#define POLL_MS		500U
#define FIRST_WINDOW_MS	50U
#define FIRST_SLICE_MS	25U
#define FIRST_LIMIT_MS	200U	/* since a write waits for it */
#define MS_PER_EXPIRY	1U	/* so that a full budget is a few percent of a CPU */

static u64 count_reads(const struct pmet_cells *cells, bool *polled)
{
	unsigned int i;
	u64 reads = 0;

	for (i = 0; i < cells->n; i++) {
		if (cells->at[i].set == PMET_NO_SET)
			continue;
		reads += cells->at[i].event->nr_boxes;
		*polled |= cells->at[i].event->polled;
	}
	return reads;
}

static u64 evaluation_cost(const struct pmet_duty *duty)
{
	const struct pmet_job *job;
	unsigned int i;
	u64 cost = 0;

	for (job = duty->jobs; job < duty->jobs + duty->nr_jobs; job++) {
		cost += job->program->cost + job->program->nr_inputs * PMET_INPUT_COST;
		for (i = 0; i < job->nr_outputs; i++)
			cost += PMET_VALUE_COST +
				job->outputs[i]->program->nr_inputs * PMET_INPUT_COST;
	}
	return cost;
}

/* What the watcher spends on an alarm's formula in all the scopes of a wider level. */
static u64 watching_cost(const struct pmet_plan *plan, const struct pmet_metric *formula,
			 unsigned int level)
{
	const unsigned int *nr_online = plan->machine.topology.nr_online;
	unsigned int nr_scopes = level == PMETRICS_SCOPE_NAMED ? 1 : nr_online[level];
	const struct pmet_variant *variant;
	u64 cost = 0;

	pmet_for_each_variant(variant, plan, formula)
		if (variant->program && level != PMETRICS_SCOPE_CPU)
			cost = max(cost, (u64)nr_scopes * variant->program->cost +
					 (u64)nr_online[PMETRICS_SCOPE_CPU] * PMET_VALUE_COST *
					 (variant->program->nr_inputs + 1));
	return cost;
}

int pmet_time_windows(struct pmet_build *build)
{
	struct pmet_plan *plan = build->plan;
	unsigned int kind, shortest, length, rounds;
	u64 reads, uncore_reads, cost = 0;
	const struct pmet_alarm *alarm;
	bool polled = false;

	/* At worst one CPU owns every box. */
	uncore_reads = count_reads(&plan->uncore, &polled);
	for (kind = 0; kind < plan->machine.nr_kinds; kind++) {
		reads = uncore_reads + count_reads(&plan->duties[kind].cells, &polled);
		if (pmet_check_counters(build, reads))
			return -E2BIG;
		cost = max(cost, reads * PMET_READ_COST + evaluation_cost(&plan->duties[kind]));
	}

	for (alarm = plan->alarms; alarm < plan->alarms + plan->nr_alarms; alarm++)
		cost += watching_cost(plan, &alarm->raise, alarm->level) +
			watching_cost(plan, &alarm->clear, alarm->level);

	shortest = max_t(u64, plan->turns * MIN_SLICE_MS,
			 div_u64(cost, PMET_EXPIRY_BUDGET) * MS_PER_EXPIRY);
	length = max(plan->config.interval_ms, shortest);

	rounds = plan->turns > 1 ? min(length / (plan->turns * MIN_SLICE_MS), MAX_ROUNDS) : 1;
	if (polled)
		rounds = max(rounds, DIV_ROUND_UP(length, plan->turns * POLL_MS));
	plan->window = (struct pmet_timing){ length, rounds * plan->turns };

	length = min(length, clamp(plan->turns * FIRST_SLICE_MS, FIRST_WINDOW_MS, FIRST_LIMIT_MS));
	length = max(length, shortest);
	rounds = polled ? DIV_ROUND_UP(length, plan->turns * POLL_MS) : 1;
	plan->first_window = (struct pmet_timing){ length, rounds * plan->turns };

	/* A CPU that comes or goes can change the length, and then the timers need to know. */
	plan->signature = pmet_hash(plan->signature, &plan->window, sizeof(plan->window));
	return 0;
}

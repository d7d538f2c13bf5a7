/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_CORE_READ_H
#define PM_CORE_READ_H

#include "core/context.h"

/**
 * struct pm_reading - a metric in a scope over a window
 * @value: the value, or why there is none
 * @window: 0 if there is none
 * @end_ns: local_clock() at its end
 * @length_ns: the mean over the scope's CPUs
 * @cpu: the CPU to blame if there is no value; nr_cpu_ids if none is
 * @event: likewise the event, or NULL
 * @failure: if that could not be opened, pm_failure()
 */
struct pm_reading {
	struct pm_value value;
	u64 window;
	u64 end_ns;
	u64 length_ns;
	unsigned int cpu;
	const struct pm_event *event;
	u64 failure;
};

/**
 * struct pm_query - what to read
 * @metric: must have a value in @scope
 * @scope: of the same plan
 * @frame: room for the plan's frame_size. For a CPU it may be NULL, to take the
 *	value that the timer stored, which comes with no event to blame.
 * @period: read the whole period that the window ends; no data if it ends none. Needs @frame.
 */
struct pm_query {
	const struct pm_metric *metric;
	const struct pm_scope *scope;
	struct pm_num *frame;
	bool period;
};

/* The query for a row of @plan. It uses @frame only where it must. */
static inline struct pm_query pm_row_query(const struct pm_plan *plan, const struct pm_row *row,
					   struct pm_num *frame)
{
	const struct pm_scope *scope = pm_row_scope(plan, row);

	return (struct pm_query){
		.metric = plan->measured[row->id],
		.scope = scope,
		.frame = scope->level == PMETRICS_SCOPE_CPU ? NULL : frame,
	};
}

/* These work in any context, take no lock, and interrupt no CPU. */
void pm_read_window(const struct pm_view *view, const struct pm_query *query, u64 window,
		    struct pm_reading *reading);
void pm_read_latest(const struct pm_context *context, const struct pm_query *query,
		    struct pm_reading *reading);

#endif

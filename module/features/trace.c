// SPDX-License-Identifier: GPL-2.0
/* The tracepoints. Their text is made only while they are on. */
#include "core/read.h"
#include "core/watch.h"
#include "features/features.h"
#include "features/trace.h"

#define TRACE_COST	2000	/* in rough instructions, of the timer's budget */

static int pm_trace_values_on(void)
{
	pm_clients_listen(true);
	return 0;
}

static void pm_trace_values_off(void)
{
	pm_clients_listen(false);
}

#define CREATE_TRACE_POINTS
#include "features/trace_events.h"

void pm_trace_alarm(const char *name, unsigned int level, unsigned int id, u64 window, bool raised)
{
	char scope[PM_SCOPE_NAME_MAX];

	if (trace_pmetrics_alarm_enabled())
		trace_pmetrics_alarm(pm_scope_name(scope, level, id), name, window, raised);
}

static void trace_value(unsigned int level, unsigned int id, const struct pm_metric *metric,
			u64 window, const struct pm_value *value)
{
	char scope[PM_SCOPE_NAME_MAX], text[PM_NUM_TEXT_MAX];

	trace_pmetrics_value(pm_scope_name(scope, level, id), metric->name, window,
			     pm_value_text(text, value), value);
}

static bool trace_cpu_values(struct pm_closed *closed, int *budget)
{
	const struct pm_metric *metric;
	const struct pm_value *value;

	if (!trace_pmetrics_value_enabled())
		return true;
	while (closed->cursor < closed->plan->nr_measured && *budget > 0) {
		metric = closed->plan->measured[closed->cursor++];
		value = pm_closed_value(closed, closed->slot, metric);
		if (value)
			trace_value(PMETRICS_SCOPE_CPU, closed->cpu, metric, closed->window, value);
		*budget -= value ? TRACE_COST : PM_INPUT_COST;
	}
	return closed->cursor == closed->plan->nr_measured;
}

/* A watcher that is late skips to the latest window. */
static void trace_wide_values(const struct pm_view *view, u64 window, bool latest,
			      struct pm_num *frame)
{
	const struct pm_plan *plan = view->plan;
	struct pm_reading reading;
	struct pm_query query;
	unsigned int i;

	for (i = 0; latest && trace_pmetrics_value_enabled() && i < plan->nr_rows; i++) {
		query = pm_row_query(plan, &plan->rows[i], frame);
		if (query.scope->level == PMETRICS_SCOPE_CPU)
			continue;
		pm_read_window(view, &query, window, &reading);
		trace_value(query.scope->level, query.scope->id, query.metric, window,
			    &reading.value);
		cond_resched();
	}
}

const struct pm_client pm_trace_client = {
	.cpu_window = trace_cpu_values,
	.window = trace_wide_values,
};

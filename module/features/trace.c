// SPDX-License-Identifier: GPL-2.0
/* The tracepoints. Their text is made only while they are on. */
#include "core/read.h"
#include "core/sleep.h"
#include "core/watch.h"
#include "features/features.h"
#include "features/trace.h"

#define TRACE_COST	2000	/* in rough instructions, of the timer's budget */

static int __maybe_unused pmet_trace_values_on(void)
{
	pmet_clients_listen(true);
	return 0;
}

static void __maybe_unused pmet_trace_values_off(void)
{
	pmet_clients_listen(false);
}

#define CREATE_TRACE_POINTS
#include "features/trace_events.h"

void pmet_trace_alarm(const char *name, const char *scope, u64 window, bool raised)
{
	trace_pmetrics_alarm(scope, name, window, raised);
}

static void trace_value(const struct pmet_scope *scope, const struct pmet_metric *metric,
			u64 window, const struct pmet_value *value)
{
	char text[PMET_NUM_TEXT_MAX];

	trace_pmetrics_value(scope->name, metric->name, window, pmet_value_text(text, value),
			     value);
}

static bool trace_cpu_values(struct pmet_closed *closed, int *budget)
{
	const struct pmet_metric *metric;
	const struct pmet_value *value;

	if (!trace_pmetrics_value_enabled())
		return true;
	while (closed->cursor < closed->plan->nr_measured && *budget > 0) {
		metric = closed->plan->measured[closed->cursor++];
		value = pmet_closed_value(closed, closed->values, metric);
		if (value)
			trace_value(pmet_closed_scope(closed), metric, closed->window, value);
		*budget -= value ? TRACE_COST : PMET_INPUT_COST;
	}
	return closed->cursor == closed->plan->nr_measured;
}

/* A watcher that is late skips to the latest window. */
static void trace_wide_values(const struct pmet_context *context, const struct pmet_view *view,
			      u64 window, bool latest)
{
	const struct pmet_plan *plan = view->plan;
	struct pmet_reading reading;
	struct pmet_query query;
	unsigned int i;

	if (!latest || !trace_pmetrics_value_enabled())
		return;
	pmet_wake_sleepers(view, cpu_possible_mask);
	for (i = 0; i < plan->nr_rows; i++) {
		query = pmet_row_query(plan, &plan->rows[i], context->frame);
		if (query.scope->level == PMETRICS_SCOPE_CPU)
			continue;
		pmet_read_window(view, &query, window, &reading);
		trace_value(query.scope, query.metric, window, &reading.value);
		pmet_resched();
	}
}

const struct pmet_client pmet_trace_client = {
	.cpu_window = trace_cpu_values,
	.window = trace_wide_values,
};

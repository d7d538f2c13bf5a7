/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM pmetrics

#if !defined(PMET_FEATURES_TRACE_EVENTS_H) || defined(TRACE_HEADER_MULTI_READ)
#define PMET_FEATURES_TRACE_EVENTS_H

#include <linux/tracepoint.h>

#include "core/value.h"

/* Not __assign_str(), whose arguments differ between kernels. */
#define pmet_assign_str(field) memcpy(__get_str(field), field, strlen(field) + 1)

TRACE_EVENT_FN(pmetrics_value,
	TP_PROTO(const char *scope, const char *metric, u64 window, const char *value,
		 const struct pmet_value *detail),
	TP_ARGS(scope, metric, window, value, detail),
	TP_STRUCT__entry(
		__field(u64, window)
		__field(s64, millionths)
		__string(scope, scope)
		__string(metric, metric)
		__string(value, value)
		__field(u16, coverage)
		__field(u8, state)
	),
	TP_fast_assign(
		__entry->window = window;
		__entry->millionths = pmet_value_millionths(detail);
		pmet_assign_str(scope);
		pmet_assign_str(metric);
		pmet_assign_str(value);
		__entry->coverage = detail->coverage;
		__entry->state = detail->state;
	),
	TP_printk("scope=%s metric=%s value=%s coverage=%u window=%llu", __get_str(scope),
		  __get_str(metric), __get_str(value), __entry->coverage, __entry->window),
	pmet_trace_values_on, pmet_trace_values_off
);

TRACE_EVENT(pmetrics_alarm,
	TP_PROTO(const char *scope, const char *alarm, u64 window, bool raised),
	TP_ARGS(scope, alarm, window, raised),
	TP_STRUCT__entry(
		__field(u64, window)
		__string(scope, scope)
		__string(alarm, alarm)
		__field(bool, raised)
	),
	TP_fast_assign(
		__entry->window = window;
		pmet_assign_str(scope);
		pmet_assign_str(alarm);
		__entry->raised = raised;
	),
	TP_printk("scope=%s alarm=%s state=%s window=%llu", __get_str(scope), __get_str(alarm),
		  __entry->raised ? "raised" : "cleared", __entry->window)
);

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH features
#define TRACE_INCLUDE_FILE trace_events
#include <trace/define_trace.h>

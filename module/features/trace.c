// SPDX-License-Identifier: GPL-2.0
/* The tracepoints. Their text is made only while they are on. */
#define CREATE_TRACE_POINTS
#include "features/trace.h"

void pm_trace_value(unsigned int level, unsigned int id, const char *metric, u64 window,
		    const struct pm_value *value)
{
	char scope[PM_SCOPE_NAME_MAX], text[PM_NUM_TEXT_MAX];

	trace_pmetrics_value(pm_scope_name(scope, level, id), metric, window,
			     pm_value_text(text, value), value);
}

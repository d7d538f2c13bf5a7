/* SPDX-License-Identifier: GPL-2.0 */
/* The optional parts, each of which has a Kconfig option. */
#ifndef PM_FEATURES_FEATURES_H
#define PM_FEATURES_FEATURES_H

#include "core/client.h"

extern const struct pm_client pm_alarm_client, pm_alarm_files_client, pm_debugfs_client,
			      pm_history_client, pm_panic_client, pm_trace_client;

/* Past its limit, a parameter is an error, and falls back. */
static inline int pm_limit_parameter(const char *name, unsigned int *value, unsigned int most,
				     unsigned int fallback, struct pm_error *err)
{
	if (*value <= most)
		return 0;
	*value = fallback;
	return pm_fail(err, -EINVAL, "%s: must be at most %u", name, most);
}

#endif

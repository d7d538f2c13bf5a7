/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_EXPORT_STATUS_H
#define PM_EXPORT_STATUS_H

#include "core/context.h"

ssize_t pm_status_show(char *page, const struct pm_context *context, const struct pm_metric *metric,
		       const struct pm_metric *second, unsigned int levels);

#endif

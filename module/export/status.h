/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMET_EXPORT_STATUS_H
#define PMET_EXPORT_STATUS_H

#include "core/context.h"

ssize_t pmet_status_show(char *page, const struct pmet_context *context,
			 const struct pmet_metric *metric, const struct pmet_alarm *alarm);
ssize_t pmet_scope_status_show(char *page, const struct pmet_plan *plan,
			       const struct pmet_scope *scope);
const char *pmet_why_unavailable(const struct pmet_plan *plan, const struct pmet_metric *metric);

#endif

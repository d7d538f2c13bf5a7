/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_CORE_FOLLOW_H
#define PM_CORE_FOLLOW_H

#include "core/change.h"

/* What users and other kernel code have asked for. Covered by pm_control_lock. */
extern struct pm_config pm_asked;
extern struct list_head pm_holds;

int pm_follow_init(const char *cpuid);
int pm_follow_start(struct pm_error *err);
void pm_follow_stop(void);
void pm_follow_exit(void);

/* These need the control lock. Before the start, applying does nothing. */
bool pm_follow_has_started(void);
int pm_follow_apply(const struct pm_config *config, struct pm_error *err);
void pm_replan_soon(void);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_CORE_CONTROL_H
#define PM_CORE_CONTROL_H

#include "plan/plan.h"

#define PM_INTERVAL_MIN_MS	10
#define PM_INTERVAL_MAX_MS	60000

/* Definitions, and the file that they are from, or NULL. */
struct pm_text {
	const char *origin;
	const char *bytes;
	size_t len;
};

int pm_control_init(unsigned int least_interval_ms);
void pm_control_exit(void);

/*
 * Each of these takes effect, or changes nothing and fills in @err (which it
 * may leave alone for -ENOMEM). Before the start they only gather settings.
 */
int pm_control_select(const char *text, struct pm_error *err);
int pm_control_set_interval(const char *text, struct pm_error *err);
int pm_control_set_cpus(const char *text, struct pm_error *err);
int pm_control_set_reserve(const char *text, struct pm_error *err);
int pm_control_set_enable(const char *text, struct pm_error *err);
int pm_control_define(const struct pm_text *texts, unsigned int n, struct pm_error *err);
int pm_control_undefine(const char *names, struct pm_error *err);

int pm_control_hold(struct pm_hold *hold, struct pm_error *err);
void pm_control_release(struct pm_hold *hold);

#endif

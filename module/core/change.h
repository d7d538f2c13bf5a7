/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_CORE_CHANGE_H
#define PM_CORE_CHANGE_H

#include <linux/mutex.h>

#include "core/context.h"

/*
 * It serialises every change, and so covers the configuration, the holds, what is
 * known of CPUs and trials, and the making of plans, cpu plans and contexts. It is
 * held while events are created, which can take cpus_read_lock(): so it comes
 * before that lock, and no hotplug callback takes it. No reader does.
 */
extern struct mutex pm_control_lock;

static inline struct pm_context *pm_current_context(void)
{
	return rcu_dereference_protected(pm_published, lockdep_is_held(&pm_control_lock));
}

int pm_change(const struct pm_config *config, const struct list_head *holds, struct pm_error *err);
void pm_change_await_values(void);
void pm_change_pmu_left(void);
bool pm_change_is_due(bool *worth_watching);
void pm_halt(enum pm_halt why, bool spoilt);
void pm_unpublish(void);

#endif

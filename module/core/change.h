/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMET_CORE_CHANGE_H
#define PMET_CORE_CHANGE_H

#include <linux/mutex.h>

#include "core/context.h"

/*
 * It serialises every change, and so covers the configuration, the holds, what is
 * known of CPUs and trials, and the making of plans, cpu plans and contexts. It is
 * held while events are created, which can take cpus_read_lock(): so it comes
 * before that lock, and no hotplug callback takes it. No reader does.
 */
extern struct mutex pmet_control_lock;

static inline struct pmet_context *pmet_current_context(void)
{
	return rcu_dereference_protected(pmet_published, lockdep_is_held(&pmet_control_lock));
}

int pmet_change(const struct pmet_config *config, const struct list_head *holds,
		struct pmet_error *err);
void pmet_change_await_values(void);
void pmet_change_pmu_left(void);
bool pmet_change_is_due(bool *worth_watching);
void pmet_halt(enum pmet_halt why, bool spoilt);
void pmet_unpublish(void);

#endif

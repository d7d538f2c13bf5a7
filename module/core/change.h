/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_REBUILD_H
#define PM_REBUILD_H

#include <linux/mutex.h>

#include "core/watch.h"

/*
 * The one lock. It serialises every change, and so covers the configuration,
 * the holds, what is known of CPUs and trials, and the making of plans, runs and
 * states. It is held while events are created, which can take cpus_read_lock():
 * so it comes before that lock, and no hotplug callback takes it. No reader does.
 */
extern struct mutex pm_control_lock;

/**
 * struct pm_listener - the files, which must change with the plan or not at all
 * @add: make what @plan has and @old (which may be NULL) lacks
 * @remove: take away what @plan has and @kept (which may be NULL) lacks
 * @news: for what happens between changes
 */
struct pm_listener {
	int (*add)(const struct pm_plan *plan, const struct pm_plan *old);
	void (*remove)(const struct pm_plan *plan, const struct pm_plan *kept);
	struct pm_news news;
};

static inline struct pm_state *pm_current_state(void)
{
	return rcu_dereference_protected(pm_published, lockdep_is_held(&pm_control_lock));
}

void pm_rebuild_init(const struct pm_listener *listener, unsigned int history);
int pm_rebuild(const struct pm_config *config, const struct list_head *holds, bool restart,
	       struct pm_error *err);
bool pm_recheck(bool *worth_watching);
void pm_halt(void);
void pm_cpu_going_down(unsigned int cpu);

#endif

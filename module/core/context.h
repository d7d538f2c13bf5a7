/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_SAMPLE_STATE_H
#define PM_SAMPLE_STATE_H

#include <linux/rcupdate.h>
#include <linux/workqueue.h>

#include "features/alarm.h"
#include "core/handover.h"

/* A run, and the latest plan that it served, which says how to read it. */
struct pm_view {
	struct pm_plan *plan;
	struct pm_run *run;
};

/**
 * struct pm_state - all that readers see; replaced as a whole, and never changed
 * @ref: for readers that sleep; others need only rcu_read_lock()
 * @retire: drops the published reference after a grace period
 * @number: changes whenever the binary files' layout does
 * @now: has no run while sampling is off
 * @last_window: the newest before @now's run
 * @alarms: for the plan's alarms
 * @sums: for its totals
 * @frame: for the watcher alone
 * @continues: @past[0] ran until @now's run began
 * @nr_past: the number of @past
 * @past: earlier runs that the history still needs, newest first
 */
struct pm_state {
	struct kref ref;
	struct rcu_work retire;
	u32 number;
	struct pm_view now;
	u64 last_window;
	struct pm_alarm_state **alarms;
	struct pm_sum **sums;
	struct pm_num *frame;
	bool continues;
	unsigned int nr_past;
	struct pm_view past[];
};

/* The runs, newest first, and then NULL. */
static inline const struct pm_view *pm_state_view(const struct pm_state *state, unsigned int i)
{
	if (state->now.run && !i--)
		return &state->now;
	return i < state->nr_past ? &state->past[i] : NULL;
}

extern struct pm_state __rcu *pm_published;

/* For all deferred work but rotation: unbound, so that it keeps off isolated CPUs. */
extern struct workqueue_struct *pm_workqueue;

int pm_state_init(void);
void pm_state_exit(void);

struct pm_state *pm_state_new(struct pm_plan *plan, const struct pm_state *old);
void pm_state_publish(struct pm_state *state, struct pm_state *old, unsigned int history);
struct pm_state *pm_state_get(void);
void pm_state_put(struct pm_state *state);

u64 pm_state_generation(const struct pm_state *state);
u64 pm_state_newest(const struct pm_state *state);
void pm_state_await_first_window(void);

#endif

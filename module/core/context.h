/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_CORE_CONTEXT_H
#define PM_CORE_CONTEXT_H

#include <linux/rcupdate.h>
#include <linux/workqueue.h>

#include "core/ring.h"

/**
 * struct pm_view - the rings of all CPUs, and the plan by which they are read
 * @ref: the last put must be able to sleep
 * @plan: the latest that the rings served
 * @first_window: the first in the rings, or the next to come if there are none
 * @first_counted: that one, or the next if that one only marks a pause
 * @sampling: it has rings
 * @history: how many windows they can show
 * @depth: of the rings
 * @rings: for each CPU that has been sampled
 */
struct pm_view {
	struct kref ref;
	struct pm_plan *plan;
	u64 first_window;
	u64 first_counted;
	bool sampling;
	unsigned int history;
	unsigned int depth;
	struct pm_ring *rings[];
};

/* The @nr_windows from @first_window on that an earlier view adds to the history. */
struct pm_past {
	struct pm_view *view;
	u64 first_window;
	unsigned int nr_windows;
};

enum pm_halt { PM_NOT_HALTED, PM_HALTED, PM_DISABLED };

/**
 * struct pm_context - all that readers see; replaced as a whole
 * @ref: for readers that sleep; others need only rcu_read_lock()
 * @retire: drops the published reference after a grace period
 * @number: see pm_context_number()
 * @halt: the one thing that changes: sampling has stopped, with no new context
 * @now: the current plan and rings
 * @frame_size: enough for any metric of any view
 * @frame: for the watcher alone
 * @nr_past: the number of @past
 * @past: newest first
 */
struct pm_context {
	struct kref ref;
	struct rcu_work retire;
	u32 number;
	enum pm_halt halt;
	struct pm_view *now;
	unsigned int frame_size;
	struct pm_num *frame;
	unsigned int nr_past;
	struct pm_past past[];
};

/* The first ring in @mask from *@cpu on, whose CPU it leaves there; or NULL. */
static inline struct pm_ring *pm_next_ring(const struct pm_view *view, const struct cpumask *mask,
					   unsigned int *cpu)
{
	for_each_set_bit_from(*cpu, cpumask_bits(mask), nr_cpu_ids)
		if (view->rings[*cpu])
			return view->rings[*cpu];
	return NULL;
}

#define pm_for_each_ring(ring, cpu, view, mask)					\
	for ((cpu) = 0; ((ring) = pm_next_ring(view, mask, &(cpu))); (cpu)++)

static inline bool pm_context_samples(const struct pm_context *context)
{
	return context->now->sampling && !READ_ONCE(context->halt);
}

static inline bool pm_context_enabled(const struct pm_context *context)
{
	return context->now->plan->config.enable && READ_ONCE(context->halt) != PM_DISABLED;
}

extern struct pm_context __rcu *pm_published;

/* How many windows to keep. It is set before the first plan. */
extern unsigned int pm_history;

/* For all deferred work but rotation: unbound, so that it keeps off isolated CPUs. */
extern struct workqueue_struct *pm_workqueue;

int pm_contexts_init(void);
void pm_contexts_exit(void);

struct pm_context *pm_context_new(struct pm_plan *plan, const struct pm_context *old,
				  bool same_rings);
void pm_context_publish(struct pm_context *context, struct pm_context *old, bool same_rings);
struct pm_context *pm_context_get(void);
void pm_context_put(struct pm_context *context);

u64 pm_view_newest(const struct pm_view *view);
u64 pm_generation(const struct pm_context *context);
u64 pm_history_top(const struct pm_context *context);
bool pm_context_shows_past(const struct pm_context *context, u64 top);
u32 pm_context_number(const struct pm_context *context, u64 top);
const struct pm_view *pm_context_view_of(const struct pm_context *context, u64 window);

#endif

// SPDX-License-Identifier: GPL-2.0
/* Publishes plans and runs to readers, and carries alarms, totals and history across. */
#include <linux/delay.h>
#include <linux/slab.h>

#include "core/context.h"

#define PAST_BYTES_MAX		(4 << 20)
#define FIRST_WINDOW_WAIT_MS	250

struct pm_state __rcu *pm_published;
struct workqueue_struct *pm_workqueue;

static struct pm_alarm_state *carry_alarm(const struct pm_alarm *alarm, const struct pm_state *old)
{
	const struct pm_alarm *was = old ? pm_plan_alarm(old->now.plan, alarm->raise.name) : NULL;
	struct pm_alarm_state *state;

	if (!was || was->identity != alarm->identity)
		return pm_alarm_state_new(alarm);
	state = old->alarms[was - old->now.plan->alarms];
	kref_get(&state->ref);
	return state;
}

static int fill(struct pm_state *state, const struct pm_state *old)
{
	const struct pm_plan *plan = state->now.plan;
	unsigned int i;

	state->alarms = kvcalloc(plan->nr_alarms, sizeof(*state->alarms), GFP_KERNEL);
	state->sums = kvcalloc(plan->nr_totals, sizeof(*state->sums), GFP_KERNEL);
	state->frame = kvmalloc_array(plan->frame_size, sizeof(*state->frame), GFP_KERNEL);
	if (!state->alarms || !state->sums || !state->frame)
		return -ENOMEM;

	for (i = 0; i < plan->nr_alarms; i++) {
		state->alarms[i] = carry_alarm(&plan->alarms[i], old);
		if (!state->alarms[i])
			return -ENOMEM;
	}
	for (i = 0; i < plan->nr_totals; i++) {
		state->sums[i] = pm_sum_get(plan->totals[i].event);
		if (!state->sums[i])
			return -ENOMEM;
	}
	return 0;
}

/* A state for @plan, with no run yet, that is to follow @old (which may be NULL). */
struct pm_state *pm_state_new(struct pm_plan *plan, const struct pm_state *old)
{
	struct pm_state *state;

	state = kvzalloc(struct_size(state, past, old ? old->nr_past + 1 : 0), GFP_KERNEL);
	if (!state)
		return NULL;
	kref_init(&state->ref);
	state->now.plan = pm_plan_get(plan);
	if (!fill(state, old))
		return state;
	pm_state_put(state);
	return NULL;
}

static void put_view(const struct pm_view *view)
{
	pm_run_put(view->run);
	pm_plan_put(view->plan);
}

static void release(struct kref *ref)
{
	struct pm_state *state = container_of(ref, struct pm_state, ref);
	const struct pm_plan *plan = state->now.plan;
	unsigned int i;

	for (i = 0; state->alarms && i < plan->nr_alarms && state->alarms[i]; i++)
		pm_alarm_state_put(state->alarms[i]);
	for (i = 0; state->sums && i < plan->nr_totals && state->sums[i]; i++)
		pm_sum_put(state->sums[i]);
	for (i = 0; i < state->nr_past; i++)
		put_view(&state->past[i]);
	put_view(&state->now);
	kvfree(state->alarms);
	kvfree(state->sums);
	kvfree(state->frame);
	kvfree(state);
}

void pm_state_put(struct pm_state *state)
{
	might_sleep();
	if (state)
		kref_put(&state->ref, release);
}

/* Returns NULL only before the first state, and after the last. */
struct pm_state *pm_state_get(void)
{
	struct pm_state *state;

	rcu_read_lock();
	state = rcu_dereference(pm_published);
	if (state)
		kref_get(&state->ref);
	rcu_read_unlock();
	return state;
}

/* The latest window that every CPU has finished. */
u64 pm_state_generation(const struct pm_state *state)
{
	return state->now.run ? pm_run_finished(state->now.run) : state->last_window;
}

/* The latest that any has. */
u64 pm_state_newest(const struct pm_state *state)
{
	return state->now.run ? pm_run_newest(state->now.run) : state->last_window;
}

/**
 * struct past_filter - decides which stopped runs to keep, newest first
 * @top: the newest window of the history
 * @history: its length
 * @frozen: it must not shrink
 * @bytes: taken by those looked at so far
 */
struct past_filter {
	u64 top;
	unsigned int history;
	bool frozen;
	size_t bytes;
};

static void keep_past(struct pm_state *state, const struct pm_view *view,
		      struct past_filter *filter, bool regardless)
{
	const struct pm_run *run = view->run;
	u64 last = pm_run_newest(run);

	if (!regardless && (last < run->first_window || run->first_window > filter->top ||
			    last + filter->history <= filter->top))
		return;
	filter->bytes += run->bytes + view->plan->arena.bytes;
	if (state->nr_past && filter->bytes > PAST_BYTES_MAX && !filter->frozen)
		return;
	state->past[state->nr_past].plan = pm_plan_get(view->plan);
	state->past[state->nr_past++].run = pm_run_get(view->run);
}

static void inherit(struct pm_state *state, const struct pm_state *old, unsigned int history)
{
	u64 frozen = atomic64_read(&pm_frozen);
	bool same_run = state->now.run == old->now.run;
	struct past_filter filter = {
		.top = frozen ?: pm_state_generation(state),
		.history = history,
		.frozen = frozen,
	};
	unsigned int i;

	if (!same_run && old->now.run) {
		state->continues = state->now.run && !old->now.run->halted;
		keep_past(state, &old->now, &filter, state->continues);
	}
	for (i = 0; i < old->nr_past; i++)
		keep_past(state, &old->past[i], &filter, false);
	if (same_run)
		state->continues = old->continues && state->nr_past &&
				   state->past[0].run == old->past[0].run;

	state->number = old->number;
	if (!same_run || state->nr_past != old->nr_past ||
	    state->now.plan->signature != old->now.plan->signature ||
	    state->now.plan->rows_signature != old->now.plan->rows_signature)
		state->number++;
}

static void drop_published(struct work_struct *work)
{
	pm_state_put(container_of(to_rcu_work(work), struct pm_state, retire));
}

/*
 * Takes over the caller's reference to @state, and retires @old, which is the
 * published one. Either may be NULL. The caller holds the control lock.
 */
void pm_state_publish(struct pm_state *state, struct pm_state *old, unsigned int history)
{
	if (state && old)
		inherit(state, old, history);
	else if (state)
		state->number = 1;

	rcu_assign_pointer(pm_published, state);
	if (old) {
		INIT_RCU_WORK(&old->retire, drop_published);
		queue_rcu_work(pm_workqueue, &old->retire);
	}
}

static bool is_starting(void)
{
	const struct pm_state *state;
	bool starting;

	rcu_read_lock();
	state = rcu_dereference(pm_published);
	starting = state && state->now.run && !cpumask_empty(state->now.plan->sampled) &&
		   pm_run_finished(state->now.run) < state->now.run->first_window;
	rcu_read_unlock();
	return starting;
}

/* So that a read straight after a load or a write finds a value. */
void pm_state_await_first_window(void)
{
	ktime_t deadline = ktime_add_ms(ktime_get(), FIRST_WINDOW_WAIT_MS);

	while (is_starting() && ktime_before(ktime_get(), deadline))
		usleep_range(5 * USEC_PER_MSEC, 6 * USEC_PER_MSEC);
}

int pm_state_init(void)
{
	pm_workqueue = alloc_workqueue("pmetrics", WQ_UNBOUND | WQ_HIGHPRI, 0);
	return pm_workqueue ? 0 : -ENOMEM;
}

/* Once no state is published. */
void pm_state_exit(void)
{
	rcu_barrier();
	destroy_workqueue(pm_workqueue);
	pm_sums_exit();
}

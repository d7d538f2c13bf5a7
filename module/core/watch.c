// SPDX-License-Identifier: GPL-2.0
/*
 * Two unbound workers for what a timer cannot do. The watcher steps the alarms
 * of wider scopes, traces their values, and wakes those who poll; if it is
 * starved it catches up from the rings. The reporter announces alarms, which can
 * take seconds and must not cost the watcher a window.
 */
#include <linux/delay.h>
#include <linux/ratelimit.h>

#include "core/read.h"
#include "core/watch.h"

#define PATIENCE	3	/* windows for which a CPU that is stuck holds it back */
#define REPORT_BURST	256	/* a second; the rest come a millisecond apart */

atomic64_t pm_awaited;
static const struct pm_news *news;

static void step_wide_alarm(const struct pm_state *state, unsigned int i, u64 window)
{
	const struct pm_plan *plan = state->now.plan;
	const struct pm_alarm *alarm = &plan->alarms[i];
	struct pm_query query = { .frame = state->frame };
	struct pm_reading raise, clear;

	pm_for_each_scope_in(query.scope, &plan->machine.topology, alarm->level, alarm->level) {
		if (!pm_alarm_in(alarm, query.scope))
			continue;
		query.metric = &alarm->raise;
		pm_read_window(&state->now, &query, window, &raise);
		if (alarm->clear.rank) {
			query.metric = &alarm->clear;
			pm_read_window(&state->now, &query, window, &clear);
		}
		pm_alarm_step(state->alarms[i], query.scope->id, window, &raise.value,
			      alarm->clear.rank ? &clear.value : NULL);
		cond_resched();
	}
}

static void trace_wide_values(const struct pm_state *state, u64 window)
{
	const struct pm_plan *plan = state->now.plan;
	struct pm_reading reading;
	struct pm_query query;
	unsigned int i;

	for (i = 0; i < plan->nr_rows; i++) {
		query = pm_row_query(plan, &plan->rows[i], state->frame);
		if (query.scope->level == PMETRICS_SCOPE_CPU)
			continue;
		pm_read_window(&state->now, &query, window, &reading);
		pm_trace_value(query.scope->level, query.scope->id, query.metric->name, window,
			       &reading.value);
		cond_resched();
	}
}

static void watch_windows(const struct pm_state *state, u64 finished)
{
	struct pm_run *run = state->now.run;
	u64 window = atomic64_read(&run->watched_window) + 1;
	unsigned int i;

	if (finished < window)
		return;
	atomic64_set(&run->watched_window, finished);
	if (trace_pmetrics_value_enabled())
		trace_wide_values(state, finished);

	if (finished - window >= run->depth)
		window = finished - run->depth + 1;
	for (; run->watched && window <= finished; window++)
		for (i = 0; i < state->now.plan->nr_alarms; i++)
			if (state->alarms[i]->level != PMETRICS_SCOPE_CPU)
				step_wide_alarm(state, i, window);
}

/*
 * A report costs a uevent, so alarms that flap by the thousand would take a whole
 * CPU. Their changes are merged while they wait. An unload must not have to.
 */
static void pace_reports(const struct pm_state *state)
{
	static struct ratelimit_state burst =
		RATELIMIT_STATE_INIT_FLAGS(burst, HZ, REPORT_BURST, RATELIMIT_MSG_ON_RELEASE);

	if (!__ratelimit(&burst) && state == rcu_access_pointer(pm_published) && state->now.run &&
	    !READ_ONCE(state->now.run->halted))
		usleep_range(USEC_PER_MSEC, 2 * USEC_PER_MSEC);
}

static void report_alarms(const struct pm_state *state)
{
	const struct pm_plan *plan = state->now.plan;
	struct pm_alarm_change change;
	const struct pm_scope *scope;
	unsigned int i, level, n;

	for (i = 0; i < plan->nr_alarms; i++) {
		level = plan->alarms[i].level;
		pm_for_each_scope_in(scope, &plan->machine.topology, level, level) {
			/* A later change brings a later pass, so one alarm cannot hold up the rest. */
			for (n = 0; n < 2 && pm_alarm_next_report(state->alarms[i], scope->id,
								  &change); n++) {
				news->alarm_report(&change, plan->alarms[i].raise.energy);
				pace_reports(state);
			}
		}
		cond_resched();
	}
}

static void report(struct work_struct *work)
{
	struct pm_state *state = pm_state_get();

	if (state)
		report_alarms(state);
	pm_state_put(state);
}

static void watch(struct work_struct *work)
{
	struct pm_state *state = pm_state_get();
	u64 finished, awaited;

	if (!state)
		return;
	finished = pm_state_generation(state);
	if (state->now.run)
		watch_windows(state, finished);

	awaited = atomic64_read(&pm_awaited);
	if (awaited && finished >= awaited) {
		atomic64_set(&pm_awaited, 0);
		news->window_finished();
	}
	pm_state_put(state);
}

static DECLARE_WORK(watcher, watch);
static DECLARE_WORK(reporter, report);

/* For a new state: they may have missed windows or alarms that came before it. */
void pm_watch_catch_up(void)
{
	queue_work(pm_workqueue, &watcher);
	queue_work(pm_workqueue, &reporter);
}

void pm_watch_alarm(const struct pm_alarm_change *change)
{
	news->alarm_changed(change);
	queue_work(pm_workqueue, &reporter);
}

/* The last CPU to finish a window wakes the watcher. */
void pm_watch_check(const struct pm_sampler *sampler, u64 window)
{
	const struct pm_run *run = sampler->run;
	const struct pm_sampler *other;
	unsigned int cpu;

	if (window < atomic64_read(&run->watched_window) + PATIENCE)
		pm_for_each_sampler(other, cpu, run, cpu_possible_mask)
			if (READ_ONCE(other->member) && pm_ring_latest(&other->ring) < window)
				return;
	queue_work(pm_workqueue, &watcher);
}

/* The latest finished window. The next one after it will be announced. */
u64 pm_watch_generation(const struct pm_state *state)
{
	u64 generation = pm_state_generation(state);

	atomic64_cmpxchg(&pm_awaited, 0, generation + 1);
	smp_mb();	/* the waiter, then the windows; pairs with pm_watch_window() */
	if (pm_state_generation(state) != generation)
		queue_work(pm_workqueue, &watcher);
	return generation;
}

void pm_watch_init(const struct pm_news *listener)
{
	news = listener;
}

/* Once the timers are stopped, and no reader is left. */
void pm_watch_exit(void)
{
	cancel_work_sync(&watcher);
	cancel_work_sync(&reporter);
}

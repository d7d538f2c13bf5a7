// SPDX-License-Identifier: GPL-2.0
/*
 * Gives the CPUs their cpu plans, and takes them away. Starting, changing and
 * stopping are one step: the timers are told which window is the last and what
 * follows it, and each makes the swap itself when that window ends.
 */
#include <linux/cpu.h>
#include <linux/delay.h>

#include "core/handover.h"
#include "core/rotation.h"
#include "core/timer.h"

/* So that a cut falls at the same time on all CPUs, though they hear of it one by one. */
#define NOTICE_NS	NSEC_PER_MSEC

struct pm_cpu __percpu *pm_cpus;

/* Written under the control lock and cpus_read_lock(), so either is enough to read them. */
static struct pm_schedule schedule_now;
static bool sampling;

#define for_each_pm_cpu(cpu, i)							\
	for ((i) = 0; (i) < nr_cpu_ids; (i)++)					\
		if (!cpu_possible(i) || !((cpu) = per_cpu_ptr(pm_cpus, i))) {} else

/* Going offline kills a CPU's events, or moves them to another CPU and turns them on. */
static bool is_alive(const struct pm_cpu_plan *cpu_plan)
{
	return cpu_plan && cpu_online(cpu_plan->cpu) &&
	       cpu_plan->epoch == pm_cpu_epoch(cpu_plan->cpu);
}

static void arm_this_cpu(void *unused)
{
	pm_timer_arm(this_cpu_ptr(pm_cpus));
}

static bool is_switching(int cpu, void *unused)
{
	/* Pairs with swap_cpu_plans(). */
	return smp_load_acquire(&per_cpu_ptr(pm_cpus, cpu)->switching);
}

static void await_swap(unsigned int cpu)
{
	while (is_switching(cpu, NULL))
		usleep_range(500, 1000);
}

/* What the CPU has counted so far becomes a window of its own. */
void pm_cpu_leave(unsigned int number)
{
	struct pm_cpu *cpu = per_cpu_ptr(pm_cpus, number);
	struct pm_schedule schedule = schedule_now;
	struct pm_cpu_plan *active;

	pm_rotation_hold(cpu);
	hrtimer_cancel(&cpu->timer);
	pm_timer_follow(cpu, NULL, 0, 0);
	active = cpu->active;
	if (!active)
		return;
	pm_schedule_end(&schedule, cpu->window, ktime_get(), NULL);
	cpu->partial = true;
	pm_timer_end(cpu, &schedule);
	smp_call_function_single(number, arm_this_cpu, NULL, true);
	await_swap(number);
	pm_rotation_switch(active, cpu->turn, NULL, 0);
}

/* Closes the counters of CPUs that have been offline, before they get in a trial's way. */
void pm_cpus_reap(void)
{
	struct pm_cpu *cpu;
	unsigned int i;

	cpus_read_lock();
	for_each_pm_cpu(cpu, i)
		if (!is_alive(cpu->installed))
			swap(cpu->installed, cpu->prepared);
	cpus_read_unlock();
	pm_cpus_abandon();
}

/* Takes our counters off one PMU, for a trial. Windows go on, with less coverage. */
void pm_cpu_make_room(unsigned int number, const struct pm_pmu *pmu)
{
	struct pm_cpu *cpu = per_cpu_ptr(pm_cpus, number);
	const struct pm_cpu_plan *installed = cpu->installed;
	unsigned int i;

	cpus_read_lock();
	for (i = 0; is_alive(installed) && i < installed->nr_counters; i++) {
		if (strcmp(installed->boxes[i]->pmu->name, pmu->name))
			continue;
		if (!cpu->held)
			pm_rotation_hold(cpu);
		pm_counter_disable(installed->counters[i]);
	}
	cpus_read_unlock();
}

/* Turns on what the CPUs that were held should have on, and lets them go on. */
void pm_cpus_resume(void)
{
	struct pm_cpu *cpu;
	unsigned int i;

	cpus_read_lock();
	for_each_pm_cpu(cpu, i) {
		if (!cpu->held || !is_alive(cpu->installed))
			continue;
		pm_rotation_switch(NULL, 0, cpu->installed, cpu->turn);
		pm_rotation_release(cpu);
	}
	cpus_read_unlock();
}

/* Gives CPUs the counters that they were refused. Returns whether some still are. */
bool pm_cpus_mend(void)
{
	bool broken = false;
	struct pm_cpu *cpu;
	unsigned int i;

	for_each_pm_cpu(cpu, i) {
		if (!cpu->installed || !pm_cpu_plan_mend(cpu->installed, &broken))
			continue;
		cpus_read_lock();
		pm_rotation_hold(cpu);
		cpus_read_unlock();
		pm_cpus_resume();
	}
	return broken;
}

/* All that can fail. With @same_rings, only CPUs that have no cpu plan get one. */
int pm_cpus_prepare(const struct pm_view *view, bool same_rings)
{
	struct pm_ring *ring;
	struct pm_cpu *cpu;
	unsigned int i;

	pm_for_each_ring(ring, i, view, view->plan->sampled) {
		cpu = per_cpu_ptr(pm_cpus, i);
		if (same_rings && cpu->installed)
			continue;
		cpu->prepared = pm_cpu_plan_new(view->plan, i, ring, cpu->installed);
		if (!cpu->prepared)
			return -ENOMEM;
	}
	return 0;
}

/* Frees the cpu plans that are not installed: those that were prepared, or were replaced. */
void pm_cpus_abandon(void)
{
	struct pm_cpu *cpu;
	unsigned int i;

	for_each_pm_cpu(cpu, i) {
		pm_cpu_plan_free(cpu->prepared);
		cpu->prepared = NULL;
	}
}

/* One that was prepared across a hotplug is of no use, and another change follows. */
static struct pm_cpu_plan *enable_prepared(struct pm_cpu *cpu)
{
	struct pm_cpu_plan *next = is_alive(cpu->prepared) ? cpu->prepared : NULL;

	if (next) {
		pm_rotation_hold(cpu);
		pm_rotation_switch(cpu->installed, cpu->turn, next, cpu->turn);
		pm_rotation_prime(cpu, next);
	}
	return next;
}

static void give_next(struct pm_cpu *cpu, struct pm_cpu_plan *next, u64 ring_start, u64 window,
		      ktime_t start)
{
	if (next) {
		next->schedule = schedule_now;
		if (atomic64_read(&next->ring->first_window) > ring_start) {
			atomic64_set(&next->ring->latest, ring_start - 1);
			atomic64_set(&next->ring->first_window, ring_start);
		}
	}
	pm_timer_follow(cpu, next, window, start);
}

/* Lets CPUs that were offline into the window under way, unless they have had a part in it. */
void pm_cpus_join(const struct pm_view *view)
{
	struct pm_cpu_plan *next;
	struct pm_cpu *cpu;
	ktime_t now, start;
	unsigned int i;
	u64 window;

	cpus_read_lock();
	for_each_pm_cpu(cpu, i) {
		next = enable_prepared(cpu);
		if (!next)
			continue;
		now = ktime_get();
		window = max(pm_schedule_window_at(&schedule_now, now + PM_MIN_WINDOW_NS),
			     pm_ring_latest(next->ring) + 1);
		start = window > schedule_now.first_window ?
			max(now, pm_window_end(&schedule_now, window - 1)) : now;
		cpu->partial = start == now;
		cpu->period_partial = cpu->partial || window <= schedule_now.whole_window;
		give_next(cpu, next, window, window, start);
		pm_timer_mark_absence(next, window);
		swap(cpu->installed, cpu->prepared);
		pm_rotation_release(cpu);
		smp_call_function_single(i, arm_this_cpu, NULL, true);
	}
	cpus_read_unlock();
	pm_cpus_abandon();
}

/* Cancels the timers, and returns the window under way on the one that is furthest on. */
static u64 cancel_timers(void)
{
	struct pm_cpu *cpu;
	unsigned int i;
	u64 window = 0;

	for_each_pm_cpu(cpu, i) {
		hrtimer_cancel(&cpu->timer);
		/* One that has left has closed its window already. */
		window = max(window, cpu->active ? cpu->window : cpu->closed.window);
	}
	return max(window, pm_schedule_window_at(&schedule_now, ktime_get()));
}

/* With preemption off, so that no task can leave the timers standing. */
static void announce_swap(struct pm_view *view, bool spoilt)
{
	const struct pm_plan *plan = view ? view->plan : NULL;
	ktime_t start = ktime_get() + NOTICE_NS, period_start = start;
	struct pm_schedule old = schedule_now;
	struct pm_cpu *cpu;
	unsigned int i;

	if (sampling) {
		period_start = pm_schedule_end(&old, cancel_timers(), start, plan);
		start = old.last_end;
	}
	if (view) {
		if (sampling)
			view->first_window = old.last_window + 1;
		view->first_counted = view->first_window + (!sampling && view->first_window > 1);
		pm_schedule_start(&schedule_now, plan, view->first_counted, start, period_start);
	}
	sampling = view;

	for_each_pm_cpu(cpu, i) {
		if (cpu->active) {
			cpu->spoilt = spoilt;
			pm_timer_end(cpu, &old);
		} else {
			cpu->partial = false;
			cpu->period_partial = period_start != start;
		}
		if (view && is_alive(cpu->prepared))
			give_next(cpu, cpu->prepared, view->first_window, view->first_counted, start);
		else
			pm_timer_follow(cpu, NULL, 0, 0);
		pm_rotation_release(cpu);
	}
	on_each_cpu_cond(is_switching, arm_this_cpu, NULL, true);
}

static void swap_on_all_cpus(struct pm_view *view, bool spoilt)
{
	struct pm_cpu *cpu;
	unsigned int i;

	cpus_read_lock();
	for_each_pm_cpu(cpu, i)
		if (!enable_prepared(cpu))
			pm_rotation_hold(cpu);

	preempt_disable();
	announce_swap(view, spoilt);
	preempt_enable();

	for_each_pm_cpu(cpu, i) {
		await_swap(i);
		swap(cpu->installed, cpu->prepared);
	}
	cpus_read_unlock();
}

/**
 * pm_cpus_hand_over() - end the window under way, and go on with what was prepared
 * @view: what that was prepared for; it is given its first window
 *
 * Afterwards pm_cpus_abandon() closes what only the old cpu plans needed.
 *
 * Return: when the first window ends.
 */
ktime_t pm_cpus_hand_over(struct pm_view *view)
{
	struct pm_schedule trial = schedule_now;
	ktime_t now = ktime_get();

	/* Sets stop rotating once the counters are switched, so any wait comes first. */
	if (sampling) {
		pm_schedule_end(&trial, pm_schedule_window_at(&trial, now), now, view->plan);
		if (trial.last_end - now > 3 * NOTICE_NS)
			usleep_range(ktime_us_delta(trial.last_end, now) - 3000,
				     ktime_us_delta(trial.last_end, now) - 2000);
	}
	swap_on_all_cpus(view, false);
	return schedule_now.first_end;
}

/* Ends the window under way, as no data if it is @spoilt, and gives back every counter. */
void pm_cpus_stop(bool spoilt)
{
	swap_on_all_cpus(NULL, spoilt);
	pm_cpus_abandon();
}

int pm_cpus_init(void)
{
	struct pm_cpu *cpu;
	unsigned int i;

	pm_cpus = alloc_percpu(struct pm_cpu);
	if (!pm_cpus)
		return -ENOMEM;
	for_each_pm_cpu(cpu, i) {
		cpu->closed.cpu = i;
		pm_timer_init(cpu);
		pm_rotation_init(cpu);
	}
	return 0;
}

/* Once they are stopped. */
void pm_cpus_exit(void)
{
	struct pm_cpu *cpu;
	unsigned int i;

	for_each_pm_cpu(cpu, i) {
		hrtimer_cancel(&cpu->timer);
		cancel_work_sync(&cpu->worker);
	}
	free_percpu(pm_cpus);
}

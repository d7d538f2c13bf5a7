// SPDX-License-Identifier: GPL-2.0
/*
 * When a CPU may sleep through its windows, and when it must stop. After an idle window its
 * timer is put off for an hour. It then has an allowance of work, and while a task runs the
 * timer is set for when that would be used up. So however long a sleep is, the work in it is
 * about a hundredth of one window at most, and its counts can be shared out by time.
 */
#include <linux/delay.h>
#include <linux/smp.h>
#include <linux/tick.h>

#include "core/accounting.h"
#include "core/sleep.h"

#define IDLE_SHARE	100	/* work of less than this part of a window is none */
#define MAX_STIRS	64	/* each moves the timer twice */
#define MAX_SLEEP_NS	(3600LL * NSEC_PER_SEC)	/* a record's length_us ends at 71 minutes */
#define PATIENCE_MS	1000	/* of a reader */

/* Without NO_HZ this stands still, so a CPU that ticks in any case never sleeps. */
static u64 idle_us(unsigned int cpu)
{
	return get_cpu_idle_time_us(cpu, NULL) + get_cpu_iowait_time_us(cpu, NULL);
}

/* Since the last window ended, interrupts included. */
static s64 work_ns(const struct pmet_cpu *cpu, ktime_t now, u64 idle_now_us)
{
	return now - cpu->sleep.since - (idle_now_us - cpu->sleep.idle_us) * NSEC_PER_USEC;
}

/* Our own work must not keep it awake, and waking for that costs about twice as much again. */
static bool was_idle(const struct pmet_cpu *cpu, ktime_t now, u64 idle_now_us)
{
	const struct pmet_cpu_plan *active = cpu->active;
	u64 own = div64_ul(cpu->cost.total_ns, cpu->cost.expiries + 1);
	u64 period = active->schedule.period_ns;

	if (active->rotates)
		own = (own + READ_ONCE(cpu->turn_ns)) * active->plan->window.ticks;
	return now - cpu->sleep.since < 2 * period &&
	       work_ns(cpu, now, idle_now_us) <
	       (s64)(div_u64(period, IDLE_SHARE) + min(3 * own, period / 8));
}

/* Once a window is done with. If it refuses one that is @cpu->asleep, that has to wake up. */
bool pmet_sleep_begin(struct pmet_cpu *cpu)
{
	const struct pmet_cpu_plan *active = cpu->active;
	u64 idle_now_us = idle_us(cpu->closed.cpu);
	ktime_t now = ktime_get();
	bool idle;

	if (cpu->asleep)
		idle = !cpu->sleep.overran;
	else
		idle = cpu->closed.slot->whole && was_idle(cpu, now, idle_now_us);
	cpu->sleep.since = now;
	cpu->sleep.idle_us = idle_now_us;
	cpu->sleep.stirs = 0;
	cpu->sleep.until = now + MAX_SLEEP_NS;
	if (!idle || active->wakeful || now >= cpu->window_end ||
	    !pmet_meters_can_sleep(active->meters, active->nr_meters, active->rotates))
		return false;

	WRITE_ONCE(cpu->asleep, true);
	smp_mb();	/* pairs with pmet_sleep_forbid() */
	/* In this order: @switching is set before @held is cleared. */
	if (smp_load_acquire(&cpu->held) || READ_ONCE(cpu->switching) ||
	    !READ_ONCE(pmet_sleep_allowed))
		return false;
	WRITE_ONCE(active->ring->asleep, true);
	return true;
}

/* Has it done far more than its allowance, in interrupts that no probe sees? */
bool pmet_sleep_overran(const struct pmet_cpu *cpu, ktime_t now)
{
	return work_ns(cpu, now, idle_us(cpu->closed.cpu)) > cpu->active->schedule.period_ns >> 4;
}

void pmet_sleep_end(struct pmet_cpu *cpu)
{
	/* The windows that it slept through come first. Pairs with pmet_ring_is_asleep(). */
	smp_store_release(&cpu->active->ring->asleep, false);
	smp_store_release(&cpu->asleep, false);	/* pairs with pmet_sleep_forbid() */
}

/* When the timer of a sleeping CPU is to expire, if it goes on with a task or without. */
ktime_t pmet_sleep_deadline(struct pmet_cpu *cpu, bool has_task)
{
	const struct pmet_cpu_plan *active = cpu->active;
	ktime_t now = ktime_get(), deadline = cpu->sleep.until;
	s64 left = div_u64(active->schedule.period_ns, IDLE_SHARE) -
		   work_ns(cpu, now, idle_us(cpu->closed.cpu));

	cpu->sleep.stirs += has_task;
	/* What a scope's tasks did belongs to the window in which they did it, however little. */
	if (left <= 0 || cpu->sleep.stirs >= MAX_STIRS ||
	    (active->ledger && active->plan->accounting->has_run(active->ledger)))
		return min(deadline, now);
	if (!has_task)
		return deadline;
	if (cpu->window_end > now)
		deadline = min(deadline, cpu->window_end);
	return min(deadline, now + left);
}

static void move_timer(struct pmet_cpu *cpu, ktime_t deadline)
{
	if (deadline != hrtimer_get_expires(&cpu->timer))
		hrtimer_start(&cpu->timer, deadline, PMET_TIMER_MODE);
}

/* The CPU has begun or ended some work. This may be called under the scheduler's locks. */
void pmet_sleep_stir(struct pmet_cpu *cpu, bool has_task)
{
	lockdep_assert_irqs_disabled();
	if (READ_ONCE(cpu->asleep) && cpu->phase == PMET_PHASE_ASLEEP)
		move_timer(cpu, pmet_sleep_deadline(cpu, has_task));
}

static void wake_this_cpu_by(ktime_t time)
{
	struct pmet_cpu *cpu = this_cpu_ptr(pmet_cpus);

	if (!READ_ONCE(cpu->asleep) || cpu->phase != PMET_PHASE_ASLEEP)
		return;
	cpu->sleep.until = min3(cpu->sleep.until, cpu->window_end, time);
	move_timer(cpu, min(hrtimer_get_expires(&cpu->timer), cpu->sleep.until));
}

static void wake_at_once(void *unused)
{
	wake_this_cpu_by(ktime_get());
}

/* For the first window that it has not published, which may have ended already. */
static void wake_for_window(void *unused)
{
	wake_this_cpu_by(KTIME_MAX);
}

/* For whoever has set @cpu->held. From then on nothing but the timer itself moves the timer. */
void pmet_sleep_forbid(struct pmet_cpu *cpu)
{
	smp_mb();	/* @held, then @asleep; pairs with pmet_sleep_begin() */
	if (!smp_load_acquire(&cpu->asleep))	/* pairs with pmet_sleep_end() */
		return;
	smp_call_function_single(cpu->closed.cpu, wake_at_once, NULL, true);
	while (smp_load_acquire(&cpu->asleep))	/* likewise */
		usleep_range(50, 200);
}

/* Has @cpu publish its next window on time, even if it is asleep. */
void pmet_sleep_limit(unsigned int cpu)
{
	smp_call_function_single(cpu, wake_for_window, NULL, true);
}

struct claim {
	const struct pmet_view *view;
	u64 window;
};

static bool owes_window(int cpu, void *data)
{
	const struct claim *claim = data;
	const struct pmet_ring *ring = claim->view->rings[cpu];

	return ring && pmet_ring_is_asleep(ring) && pmet_ring_latest(ring) < claim->window;
}

/* One that woke just before the window's end was counted as having it, and soon will. */
static bool is_about_to_publish(int cpu, const struct claim *claim)
{
	const struct pmet_ring *ring = claim->view->rings[cpu];

	return ring && pmet_ring_is_live(ring) && pmet_ring_latest(ring) < claim->window &&
	       ktime_get() - pmet_window_end(&claim->view->schedule, claim->window) <
	       PMET_MIN_WINDOW_NS;
}

/* Returns once those of @cpus that are asleep have published the windows that have ended. */
void pmet_wake_sleepers(const struct pmet_view *view, const struct cpumask *cpus)
{
	struct claim claim = { view, pmet_view_due(view) };
	unsigned int cpu;
	ktime_t limit;

	might_sleep();
	if (likely(!claim.window))
		return;
	on_each_cpu_cond_mask(owes_window, wake_for_window, &claim, true, cpus);
	limit = ktime_add_ms(ktime_get(), PATIENCE_MS);
	for_each_cpu(cpu, cpus)
		while ((owes_window(cpu, &claim) || is_about_to_publish(cpu, &claim)) &&
		       ktime_get() < limit)
			usleep_range(50, 200);
}

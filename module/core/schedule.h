/* SPDX-License-Identifier: GPL-2.0 */
/*
 * When a plan's windows end. Time is divided into periods, and a period is one
 * window unless a change falls into it. Then it is cut: the old plan's last
 * window, a short first one of the new plan's, and the rest of the period.
 */
#ifndef PMET_CORE_SCHEDULE_H
#define PMET_CORE_SCHEDULE_H

#include <linux/jiffies.h>
#include <linux/ktime.h>

#include "plan/plan.h"

#define PMET_MIN_WINDOW_NS	(5 * NSEC_PER_MSEC)

/* With ticks further apart than the shortest period, two periods could end at one. */
#define PMET_MAX_TICK_NS	(10 * NSEC_PER_MSEC)

/* The time since the kernel's last tick, which comes at multiples of its length. */
static inline u32 pmet_past_tick(ktime_t time)
{
	u32 rest = 0;

	if (TICK_NSEC <= PMET_MAX_TICK_NS)
		div_u64_rem(time, TICK_NSEC, &rest);
	return rest;
}

/*
 * Periods end at a tick, which spares a busy CPU an interrupt. Slack on the timer would
 * do that too, but then busy and idle CPUs would end their windows at different times.
 */
static inline ktime_t pmet_next_tick(ktime_t time)
{
	if (TICK_NSEC > PMET_MAX_TICK_NS)
		return time;
	return div_u64(time + TICK_NSEC - 1, TICK_NSEC) * TICK_NSEC;
}

/**
 * struct pmet_schedule - the same on every CPU
 * @first_window: the plan's first
 * @whole_window: the first to end a period: that one, or the next
 * @last_window: U64_MAX until the plan is to end
 * @first_end: when the first ends
 * @whole_end: likewise; the others follow at the ticks after multiples of @period_ns
 * @last_end: likewise
 * @period_start: of the period that @whole_window ends
 * @period_ns: a whole period
 * @first_ns: what the plan needs to give every metric a value
 * @cut: @last_window ends before its time
 */
struct pmet_schedule {
	u64 first_window;
	u64 whole_window;
	u64 last_window;
	ktime_t first_end;
	ktime_t whole_end;
	ktime_t last_end;
	ktime_t period_start;
	s64 period_ns;
	s64 first_ns;
	bool cut;
};

static inline ktime_t pmet_window_end(const struct pmet_schedule *schedule, u64 window)
{
	if (unlikely(window == schedule->last_window))
		return schedule->last_end;
	if (unlikely(window < schedule->whole_window))
		return schedule->first_end;
	return pmet_next_tick(schedule->whole_end +
			      (window - schedule->whole_window) * schedule->period_ns);
}

static inline bool pmet_window_ends_period(const struct pmet_schedule *schedule, u64 window)
{
	return window >= schedule->whole_window &&
	       !(window == schedule->last_window && schedule->cut);
}

void pmet_schedule_start(struct pmet_schedule *schedule, const struct pmet_plan *plan,
			 u64 first_window, ktime_t start, ktime_t period_start);
u64 pmet_schedule_window_at(const struct pmet_schedule *schedule, ktime_t time);
u64 pmet_schedule_catch_up(const struct pmet_schedule *schedule, ktime_t now);
ktime_t pmet_schedule_end(struct pmet_schedule *schedule, u64 window, ktime_t earliest,
			  const struct pmet_plan *next);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_SAMPLE_WATCH_H
#define PM_SAMPLE_WATCH_H

#include "core/context.h"
#include "features/trace.h"

/**
 * struct pm_news - how the layers above hear of things
 * @alarm_changed: at once, in the timer or the watcher; must not sleep
 * @alarm_report: afterwards, in the reporter, with whether it is for root alone
 * @window_finished: in the watcher, once for each pm_watch_generation()
 */
struct pm_news {
	void (*alarm_changed)(const struct pm_alarm_change *change);
	void (*alarm_report)(const struct pm_alarm_change *change, bool energy);
	void (*window_finished)(void);
};

/* The window that someone waits for, or 0. */
extern atomic64_t pm_awaited;

void pm_watch_init(const struct pm_news *news);
void pm_watch_exit(void);
void pm_watch_catch_up(void);
void pm_watch_alarm(const struct pm_alarm_change *change);
void pm_watch_check(const struct pm_sampler *sampler, u64 window);
u64 pm_watch_generation(const struct pm_state *state);

/* A wake-up costs several samples, so there is none unless it is wanted. */
static inline void pm_watch_window(const struct pm_sampler *sampler, u64 window)
{
	smp_mb();	/* the window, then the waiter; pairs with pm_watch_generation() */
	if (unlikely(atomic64_read(&pm_awaited) || sampler->run->watched ||
		     trace_pmetrics_value_enabled()))
		pm_watch_check(sampler, window);
}

#endif

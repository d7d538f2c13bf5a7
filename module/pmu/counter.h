/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_PMU_COUNTER_H
#define PM_PMU_COUNTER_H

#include "compat.h"
#include "pmu/encode.h"

/**
 * struct pm_counter - one perf event on one CPU
 * @event: NULL unless it is open
 * @cpu: where it was opened
 * @enabled: by us; perf may still keep it off the hardware
 */
struct pm_counter {
	struct perf_event *event;
	unsigned int cpu;
	bool enabled;
};

/**
 * struct pm_progress - how far a counter has come
 * @count: events since it was opened
 * @running_ns: time on the hardware since then
 * @waiting_ns: time enabled, but off the hardware
 *
 * The times are on perf's clock, which stops while cgroups are switched or a guest
 * has the PMU. Only their ratio can be set against another clock.
 */
struct pm_progress {
	u64 count;
	u64 running_ns;
	u64 waiting_ns;
};

/**
 * struct pm_others - the events of a PMU on one CPU that are not ours
 * @pinned: a digest of what the pinned ones count, or 0 if there are none
 * @flexible: likewise for the rest, and for pinned ones of the task that is running
 * @nr: how many there are
 */
struct pm_others {
	u64 pinned;
	u64 flexible;
	unsigned int nr;
};

static inline bool pm_others_equal(const struct pm_others *a, const struct pm_others *b)
{
	return a->pinned == b->pinned && a->flexible == b->flexible;
}

pm_bus_type *pm_counter_find_bus(void);

/* These two take cpus_read_lock() for some PMUs, so the caller must not hold it. */
int pm_counter_open(struct pm_counter *counter, const struct pm_pmu *pmu,
		    const struct pm_encoding *encoding, unsigned int cpu);
void pm_counter_close(struct pm_counter *counter);

void pm_counter_enable(struct pm_counter *counter);
void pm_counter_disable(struct pm_counter *counter);
bool pm_counters_scheduled(const struct pm_counter *counters, unsigned int n);
struct pm_others pm_counter_others(const struct pm_counter *counter);

/**
 * pm_counter_read() - read a counter on its own CPU, with interrupts off
 * @counter: open and enabled
 * @now: local_clock()
 * @progress: the result
 *
 * perf exports no way to read from an interrupt, so this does what the core does.
 *
 * Return: false if its driver has moved it to another CPU.
 */
static inline bool pm_counter_read(const struct pm_counter *counter, u64 now,
				   struct pm_progress *progress)
{
	struct perf_event *event = counter->event;
	u64 unbooked;

	lockdep_assert_irqs_disabled();

	if (unlikely(READ_ONCE(event->cpu) != counter->cpu))
		return false;

	/* perf brings an event's times up to date only when its state changes. */
	unbooked = pm_event_clock(event, now) - event->tstamp;
	progress->running_ns = event->total_time_running;
	progress->waiting_ns = event->total_time_enabled - event->total_time_running;

	/* In any other state the hardware counter is someone else's. */
	if (likely(event->state == PERF_EVENT_STATE_ACTIVE && event->oncpu == counter->cpu)) {
		event->pmu->read(event);
		progress->running_ns += unbooked;
	} else {
		progress->waiting_ns += unbooked;
	}
	progress->count = local64_read(&event->count);
	return true;
}

#endif

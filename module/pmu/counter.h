/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_PMU_COUNTER_H
#define PM_PMU_COUNTER_H

#include "compat.h"
#include "pmu/encode.h"

/**
 * struct pm_counter - an event on one PMU and CPU, for as long as any plan needs it
 * @event: NULL unless it is open; read under RCU, since its PMU may leave at any time
 * @cpu: where it is opened
 * @error: why it is not open
 * @enabled: by us; perf may still keep it off the hardware
 * @unlimited: its PMU has room for any number
 * @wanted: for whoever is turning this CPU's counters on and off
 * @scratch: for whoever is building its cpu plan
 * @key: equal for counters that count the same
 * @users: covered by the control lock
 * @node: in the list of those that are open
 * @revoked: the event, while its PMU's leaving waits for readers
 */
struct pm_counter {
	struct perf_event *event;
	unsigned int cpu;
	int error;
	bool enabled;
	bool unlimited;
	bool wanted;
	void *scratch;
	u64 key;
	unsigned int users;
	struct list_head node;
	struct perf_event *revoked;
};

/**
 * struct pm_progress - how far a counter has come
 * @count: events since it was opened
 * @running_ns: time on the hardware since then
 * @clock_ns: the time
 *
 * The times are on perf's clock, which stops while cgroups are switched or a guest
 * has the PMU. Only their ratio can be set against another clock.
 */
struct pm_progress {
	u64 count;
	u64 running_ns;
	u64 clock_ns;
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

struct pm_counter *pm_counter_new(unsigned int cpu, u64 key);

static inline struct pm_counter *pm_counter_get(struct pm_counter *counter)
{
	counter->users++;
	return counter;
}

/* One whose PMU has left stays closed. */
static inline bool pm_counter_was_refused(const struct pm_counter *counter)
{
	return READ_ONCE(counter->error) && READ_ONCE(counter->error) != -ESHUTDOWN;
}

/* These take cpus_read_lock() for some PMUs, so the caller must not hold it. */
int pm_counter_connect(struct pm_counter *counter, const struct pm_pmu *pmu,
		       const struct pm_encoding *encoding);
struct pm_counter *pm_counter_open(const struct pm_pmu *pmu, const struct pm_encoding *encoding,
				   unsigned int cpu);
void pm_counter_put(struct pm_counter *counter);
pm_bus_type *pm_counter_find_bus(void);

void pm_counter_enable(struct pm_counter *counter);
void pm_counter_disable(struct pm_counter *counter);
bool pm_counters_scheduled(struct pm_counter *const *counters, unsigned int n);
struct pm_others pm_counter_others(const struct pm_counter *counter);
void pm_counters_revoke(const struct pmu *pmu);

/**
 * pm_counter_read() - read a counter on its own CPU, with interrupts off
 * @counter: need not be enabled
 * @now: local_clock()
 * @progress: the result; all zeros if it is not open, or its driver has moved it
 *
 * perf exports no way to read from an interrupt, so this does what the core does.
 */
static inline void pm_counter_read(const struct pm_counter *counter, u64 now,
				   struct pm_progress *progress)
{
	struct perf_event *event = READ_ONCE(counter->event);

	lockdep_assert_irqs_disabled();

	if (unlikely(!event || READ_ONCE(event->cpu) != counter->cpu)) {
		*progress = (struct pm_progress){};
		return;
	}
	progress->clock_ns = pm_event_clock(event, now);
	progress->running_ns = event->total_time_running;

	/* In any other state the hardware counter is someone else's. */
	if (likely(event->state == PERF_EVENT_STATE_ACTIVE && event->oncpu == counter->cpu)) {
		event->pmu->read(event);
		/* perf brings an event's times up to date only when its state changes. */
		progress->running_ns += progress->clock_ns - event->tstamp;
	}
	progress->count = local64_read(&event->count);
}

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMET_CORE_METER_H
#define PMET_CORE_METER_H

#include <linux/sched/clock.h>

#include "core/total.h"
#include "core/value.h"
#include "pmu/counter.h"

#define PMET_METER_BATCH	16

/* A batch that took longer was held up, by firmware or a host, and has the wrong time. */
#define PMET_BATCH_NS		(200 * NSEC_PER_USEC)
#define PMET_BATCH_TRIES	3

/* Readings that are late by less than this part of a window are as good as on time. */
#define PMET_SHARP		256

/* Occupancy counts reach 1,000 a nanosecond, and 2^-32 J ones 4,300 for each kilowatt. */
#define PMET_RATE_SHIFT		11
#define PMET_ENERGY_RATE_SHIFT	14

/*
 * Drivers mask differences, so a step backwards looks like a leap too. Some counters,
 * such as RAPL's, move only once a millisecond.
 */
static inline bool pmet_count_is_plausible(u64 count, u64 span_ns, unsigned int rate_shift)
{
	return count >> rate_shift <= span_ns + 2 * NSEC_PER_MSEC;
}

/* Of a time as short as this, the reading itself is too large a part to scale it up. */
static inline bool pmet_is_sliver(u64 running_ns, u64 length_ns)
{
	return running_ns <= min_t(u64, NSEC_PER_MSEC, length_ns / 2);
}

/**
 * struct pmet_tally - what a meter has gathered over some time
 * @count: events
 * @running_ns: time on the hardware
 * @open_ns: time for which its set was on
 * @fault: why @count is no good, or 0
 * @guessed: some of it stands for a sleep
 */
struct pmet_tally {
	u64 count;
	u64 running_ns;
	u64 open_ns;
	u8 fault;
	bool guessed;
};

/**
 * struct pmet_meter - reads one counter for one cell
 * @counter: may serve the meters of several sets
 * @total: the event's total on this CPU, if this cell adds to it
 * @reading: the counter while a batch is read; all zeros if that failed
 * @last: likewise at the last reading
 * @last_ns: and the time
 * @window: so far in this window
 * @late_ns: by when, after the window's start, it had been read
 * @owed_ns: the windows since the last in which it ran, which @total has yet to get
 * @cell: the place of its cell among a slot's counts
 * @box: which of its event's boxes it reads
 * @rate_shift: log2 of the most events that a nanosecond could plausibly hold
 * @first_box: of its cell on this CPU; the others follow it
 * @steady: its set is never off
 * @open: its set is on
 * @settled: it is open, any @total is begun and up to date, and it was last read by a sample
 * @borrowed: its counter is for another cpu plan to turn on and off
 * @period: in the earlier windows of a period that was cut
 * @usual: its last window, in which it was on for a turn; @usual.open_ns is that window's length
 * @predecessor: until it has begun, the meter of the plan before that it goes on from
 *
 * Once its cpu plan is handed over, it is touched only on that CPU with interrupts off.
 */
struct pmet_meter {
	struct pmet_counter *counter;
	struct pmet_subtotal *total;
	struct pmet_progress reading;
	struct pmet_progress last;
	u64 last_ns;
	struct pmet_tally window;
	u64 late_ns;
	u64 owed_ns;
	u32 cell;
	u16 box;
	u8 rate_shift;
	bool first_box;
	bool steady;
	bool open;
	bool settled;
	bool borrowed;
	struct pmet_tally period;
	struct pmet_tally usual;
	const struct pmet_meter *predecessor;
};

enum pmet_meter_action {
	PMET_METERS_READ,	/* those that are open */
	PMET_METERS_BEGIN,	/* likewise, for the first time */
	PMET_METERS_OPEN,
	PMET_METERS_CLOSE,
};

bool pmet_meters_can_sleep(const struct pmet_meter *meters, unsigned int n, bool rotating);

/* Each of these takes at most PMET_METER_BATCH meters. */
u64 pmet_meters_read(struct pmet_meter *meters, unsigned int n, enum pmet_meter_action action,
		     u64 *done_ns);
void pmet_meters_inherit(struct pmet_meter *meters, unsigned int n, u64 late_ns, bool mid_period);
void pmet_meters_carry(struct pmet_meter *meters, unsigned int n, u64 period_ns,
		       struct pmet_count *counts);
void pmet_meters_harvest(struct pmet_meter *meters, unsigned int n, u64 length_ns, u64 late_ns,
			 struct pmet_count *counts);
void pmet_meters_end_sleep(struct pmet_meter *meters, unsigned int n, u64 length_ns, u64 rest_ns,
			   bool in_doubt, struct pmet_count *counts);
void pmet_meters_resume_turns(struct pmet_meter *meters, unsigned int n, u64 rest_ns);

void pmet_meter_sample_unevenly(struct pmet_meter *meter, u64 now, u64 length_ns, u64 late_ns,
				struct pmet_count *counts);

/* The rest is the usual sample. It is inlined into the timer, to save a call and its frame. */

/* Reads the open meters' counters, or @all. Returns when it began; the last was read by @done_ns. */
static __always_inline u64 pmet_meters_fetch(struct pmet_meter *meters, unsigned int n, bool all,
					     u64 *done_ns)
{
	u64 now, after = local_clock(), took = 0, took_before;
	unsigned int tries = PMET_BATCH_TRIES;
	struct pmet_meter *meter;

	do {
		now = after;
		for (meter = meters; meter < meters + n; meter++)
			if (likely(meter->open) || all)
				pmet_counter_read(meter->counter, now, &meter->reading);
		after = local_clock();
		took_before = took;
		took = after - now;
		/* Counters that are always this slow gain nothing from another try. */
	} while (unlikely(took > PMET_BATCH_NS) && abs((s64)(took - took_before)) > took / 8 &&
		 --tries);
	*done_ns = after;
	return now;
}

static __always_inline void pmet_meter_store(const struct pmet_meter *meter, u64 value,
					     struct pmet_quality quality, struct pmet_count *counts)
{
	struct pmet_count *cell = &counts[meter->cell];

	if (likely(meter->first_box)) {
		cell->value = value;
		cell->quality = quality;
		return;
	}
	if (quality.reason > cell->quality.reason)
		cell->value = value;
	else if (!cell->quality.reason)
		cell->value += value;
	pmet_quality_add(&cell->quality, quality);
}

/* A counter that was on the hardware throughout needs no tally. That saves 40 instructions. */
static __always_inline void pmet_meter_sample(struct pmet_meter *meter, u64 now, u64 length_ns,
					      u64 late_ns, struct pmet_count *counts)
{
	const struct pmet_progress progress = meter->reading;
	u64 count = progress.count - meter->last.count;

	if (unlikely(!meter->settled ||
		     progress.clock_ns - progress.running_ns !=
		     meter->last.clock_ns - meter->last.running_ns ||
		     progress.running_ns <= meter->last.running_ns ||
		     !pmet_count_is_plausible(count, length_ns, meter->rate_shift) ||
		     (s64)meter->late_ns >= (s64)(length_ns / PMET_SHARP - late_ns))) {
		pmet_meter_sample_unevenly(meter, now, length_ns, late_ns, counts);
		return;
	}

	meter->last = progress;
	meter->last_ns = now;
	meter->late_ns = late_ns;
	if (likely(meter->total))
		pmet_subtotal_raise(meter->total, count);
	pmet_meter_store(meter, count, PMET_PERFECT, counts);
}

/* Reads and harvests all of a CPU's meters, for the window from @start_ns to what it returns. */
static __always_inline u64 pmet_meters_sample(struct pmet_meter *meters, unsigned int n,
					      u64 start_ns, struct pmet_count *counts)
{
	u64 done, now = pmet_meters_fetch(meters, n, false, &done);
	struct pmet_meter *meter;

	for (meter = meters; meter < meters + n; meter++)
		pmet_meter_sample(meter, now, now - start_ns, done - now, counts);
	return now;
}

#endif

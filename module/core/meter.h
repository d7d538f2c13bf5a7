/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMET_CORE_METER_H
#define PMET_CORE_METER_H

#include "core/total.h"
#include "core/value.h"
#include "pmu/counter.h"

#define PMET_METER_BATCH	16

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

#endif

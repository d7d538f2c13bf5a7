/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_CORE_METER_H
#define PM_CORE_METER_H

#include "core/total.h"
#include "core/value.h"
#include "pmu/counter.h"

#define PM_METER_BATCH	16

/**
 * struct pm_tally - what a meter has gathered over some time
 * @count: events
 * @running_ns: time on the hardware
 * @open_ns: time for which its set was on
 * @fault: why @count is no good, or 0
 */
struct pm_tally {
	u64 count;
	u64 running_ns;
	u64 open_ns;
	u8 fault;
};

/**
 * struct pm_meter - reads one counter for one cell
 * @counter: may serve the meters of several sets
 * @total: the event's total on this CPU, if this cell adds to it
 * @last: the counter at the last reading; all zeros if that failed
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
 * @period: in the earlier windows of a period that was cut
 * @predecessor: until it has begun, the meter of the plan before that it goes on from
 *
 * Once its cpu plan is handed over, it is touched only on that CPU with interrupts off.
 */
struct pm_meter {
	struct pm_counter *counter;
	struct pm_subtotal *total;
	struct pm_progress last;
	u64 last_ns;
	struct pm_tally window;
	u64 late_ns;
	u64 owed_ns;
	u32 cell;
	u16 box;
	u8 rate_shift;
	bool first_box;
	bool steady;
	bool open;
	struct pm_tally period;
	const struct pm_meter *predecessor;
};

enum pm_meter_action {
	PM_METERS_READ,		/* those that are open */
	PM_METERS_BEGIN,	/* likewise, for the first time */
	PM_METERS_OPEN,
	PM_METERS_CLOSE,
};

/* Each of these takes at most PM_METER_BATCH meters. */
u64 pm_meters_read(struct pm_meter *meters, unsigned int n, enum pm_meter_action action,
		   u64 *done_ns);
void pm_meters_inherit(struct pm_meter *meters, unsigned int n, u64 late_ns, bool mid_period);
void pm_meters_carry(struct pm_meter *meters, unsigned int n, u64 period_ns,
		     struct pm_count *counts);
void pm_meters_harvest(struct pm_meter *meters, unsigned int n, u64 length_ns, u64 late_ns,
		       struct pm_count *counts);

#endif

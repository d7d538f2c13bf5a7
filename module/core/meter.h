/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_SAMPLE_METER_H
#define PM_SAMPLE_METER_H

#include "pmu/counter.h"
#include "core/total.h"
#include "core/value.h"

#define PM_METER_BATCH	16

/**
 * struct pm_meter - what one counter has gathered for one cell in this window
 * @counter: may serve the meters of several sets
 * @total: the event's total on this CPU, if this cell adds to it
 * @last: the counter at the last reading
 * @last_ns: and the time
 * @count: events so far
 * @running_ns: time on the hardware so far
 * @open_ns: time for which its set was on so far
 * @late_ns: by when, after the window's start, it had been read
 * @cell: the place of its cell among a slot's counts
 * @fault: why @count is no good, or 0
 * @rate_shift: log2 of the most events that a nanosecond could plausibly hold
 * @first_box: of its cell; the others follow it
 * @steady: its set is never off
 * @open: its set is on
 *
 * Touched only on the counter's CPU with interrupts off, or while that CPU's
 * sampler is stopped.
 */
struct pm_meter {
	struct pm_counter *counter;
	struct pm_subtotal *total;
	struct pm_progress last;
	u64 last_ns;
	u64 count;
	u64 running_ns;
	u64 open_ns;
	u64 late_ns;
	u32 cell;
	u8 fault;
	u8 rate_shift;
	bool first_box;
	bool steady;
	bool open;
};

enum pm_meter_action {
	PM_METERS_READ,
	PM_METERS_OPEN,
	PM_METERS_CLOSE,
};

/* The readings of a batch were taken between these two times. */
struct pm_span {
	u64 from_ns;
	u64 to_ns;
};

struct pm_span pm_meters_read(struct pm_meter *meters, unsigned int n, enum pm_meter_action action);
u64 pm_meters_visit(unsigned int cpu, struct pm_meter *meters, unsigned int n,
		    enum pm_meter_action action);
void pm_meters_harvest(struct pm_meter *meters, unsigned int n, u64 length_ns, u64 late_ns,
		       struct pm_count *counts);

#endif

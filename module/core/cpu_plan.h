/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_SAMPLE_SAMPLER_H
#define PM_SAMPLE_SAMPLER_H

#include <linux/hrtimer.h>
#include <linux/workqueue.h>

#include "core/meter.h"
#include "core/ring.h"

struct pm_run;

/**
 * struct pm_source - one box of one event, on one CPU
 * @counter: not open if @error is set, or while the sampler is closed
 * @event: the event
 * @box: the box
 * @error: why it could not be opened
 * @turn: the latest turn whose sets need it
 * @steady: it takes no general counter, and stays on whichever sets have it
 */
struct pm_source {
	struct pm_counter counter;
	const struct pm_event *event;
	const struct pm_box *box;
	int error;
	unsigned int turn;
	bool steady;
};

/* What the timer is in the middle of. Each step can be left for a follow-up expiry. */
enum pm_phase {
	PM_PHASE_IDLE,
	PM_PHASE_POLL,
	PM_PHASE_READ,
	PM_PHASE_LOAD,
	PM_PHASE_RUN,
	PM_PHASE_STORE,
	PM_PHASE_ALARMS,
};

/* For debugfs, which may see it torn. */
struct pm_cost {
	u64 total_ns;
	u64 worst_ns;
	unsigned long expiries;
	unsigned long samples;
	unsigned long missed;
};

/**
 * struct pm_sampler - one CPU's part in a run
 * @run: which owns it
 * @duty: what it evaluates
 * @cpu: the CPU
 * @kind: its kind of core
 * @isolated: it gets the first sets only, and no worker
 * @owner: its slots have the uncore cells
 * @rotates: some of its meters are in sets that take turns
 * @polls: some of its counters could wrap within a window
 * @sources: its counters
 * @nr_sources: their number
 * @meters: by set
 * @set_start: where each set starts in @meters; the last entry is their number
 * @frame: for the duty's programs
 * @ring: its windows
 * @first_window: the first that it ever counted; it has no part in earlier ones
 * @member: wider scopes wait for it; false while its CPU is offline
 * @opened: its counters are open
 * @running: its timer is
 * @epoch: pm_cpu_epoch() before they were opened
 * @timer: closes windows
 * @window: the one being counted
 * @window_end: when that is due
 * @window_start_ns: local_clock() when it began
 * @next_tick: the next turn or poll, or else @window_end
 * @tick_ns: from one of those to the next
 * @polled: when all counters were last read
 * @turn_due: the worker is to be woken, once the counters are read
 * @phase: what is left to do for window @window - 1
 * @slot: that window's
 * @job: the job in hand
 * @covered: all its inputs were counted for the whole window
 * @cursor: the place within the phase
 * @overworked: the last window that ended before the one before was done with
 * @paid_at: when the CPU has had its due for slow expiries
 * @cost: of the timer
 * @worker: switches sets
 * @turn: how often it has; the worker's alone
 *
 * The fields up to @frame never change. @first_window to @epoch are written
 * under the control lock with hotplug excluded, or by a hotplug callback; only
 * @opened and @epoch need no more than the control lock. The rest are the
 * timer's while it runs.
 */
struct pm_sampler {
	struct pm_run *run;
	const struct pm_duty *duty;
	unsigned int cpu;
	u8 kind;
	bool isolated;
	bool owner;
	bool rotates;
	bool polls;
	struct pm_source *sources;
	unsigned int nr_sources;
	struct pm_meter *meters;
	u32 *set_start;
	struct pm_num *frame;

	struct pm_ring ring;
	atomic64_t first_window;
	bool member;
	bool opened;
	bool running;
	unsigned int epoch;

	struct hrtimer timer;
	u64 window;
	ktime_t window_end;
	u64 window_start_ns;
	ktime_t next_tick;
	u64 tick_ns;
	ktime_t polled;
	bool turn_due;
	enum pm_phase phase;
	struct pm_slot *slot;
	const struct pm_job *job;
	bool covered;
	unsigned int cursor;
	atomic64_t overworked;
	ktime_t paid_at;
	struct pm_cost cost;

	struct work_struct worker;
	unsigned int turn;
};

static inline struct pm_count *pm_slot_counts(const struct pm_sampler *sampler,
					      const struct pm_slot *slot)
{
	return (struct pm_count *)&slot->values[sampler->duty->nr_values];
}

/* sampler.c */
size_t pm_slot_size(const struct pm_plan *plan, unsigned int kind, bool owner);
struct pm_sampler *pm_sampler_new(struct pm_run *run, unsigned int cpu, unsigned int kind);
void pm_sampler_free(struct pm_sampler *sampler);
int pm_sampler_open(struct pm_sampler *sampler);
bool pm_sampler_can_mend(const struct pm_sampler *sampler, bool *broken);
void pm_sampler_close(struct pm_sampler *sampler);

/* rotation.c */
void pm_rotation_init(struct pm_sampler *sampler);
void pm_rotation_enable(struct pm_sampler *sampler);
u64 pm_rotation_open(struct pm_sampler *sampler);
void pm_rotation_stop(struct pm_sampler *sampler);

/* timer.c */
void pm_timer_init(struct pm_sampler *sampler);
void pm_timer_start(struct pm_sampler *sampler, u64 window, enum pmetrics_reason gap);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_CORE_CPU_H
#define PM_CORE_CPU_H

#include <linux/hrtimer.h>
#include <linux/workqueue.h>

#include "core/client.h"
#include "core/cpu_plan.h"

/* What the timer is in the middle of. Each step can be left for a follow-up expiry. */
enum pm_phase {
	PM_PHASE_IDLE,
	PM_PHASE_POLL,
	PM_PHASE_READ,
	PM_PHASE_BEGIN,
	PM_PHASE_LOAD,
	PM_PHASE_RUN,
	PM_PHASE_STORE,
	PM_PHASE_CLIENTS,
};

/**
 * struct pm_cpu - a CPU, from load to unload
 * @timer: closes windows
 * @active: what it counts by, or NULL
 * @next: what follows the last window of @active, or NULL
 * @next_window: the first that @next is to count
 * @switching: @active has a last window, or there is a @next; cleared with release
 * @window: the one being counted
 * @window_end: when that is due
 * @window_start_ns: local_clock() when it began
 * @next_tick: the next turn or poll, or else @window_end
 * @tick_ns: from one of those to the next
 * @polled: when all counters were last read
 * @turn_due: the worker is to be woken, once the counters are read
 * @partial: the CPU has come or is going in the middle of the window
 * @period_partial: likewise of the period
 * @spoilt: the window's counts are not to be trusted
 * @carried_ns: the period's earlier windows
 * @phase: what is left to do for @closed
 * @closed: the window before @window
 * @slot: the one of its two that is being filled in
 * @job: the job in hand
 * @covered: all its inputs were counted for the whole window
 * @cursor: the place within the phase
 * @paid_at: when the CPU has had its due for slow expiries
 * @cost: of the timer under @active, for debugfs, which may see it torn
 * @worker: switches sets
 * @turn: how often it has
 * @held: it must not, since someone else is turning counters on and off
 * @installed: the cpu plan that was handed over last
 * @prepared: the one that is about to be
 *
 * The fields up to @cost are the timer's while it runs. @turn and the counters'
 * being enabled are the worker's, unless @held or @switching. Whoever cancels the
 * timer or sets @held has the control lock and cpus_read_lock(), or is a hotplug
 * callback. @installed and @prepared are covered by the control lock.
 */
struct pm_cpu {
	struct hrtimer timer;
	struct pm_cpu_plan *active;
	struct pm_cpu_plan *next;
	u64 next_window;
	bool switching;

	u64 window;
	ktime_t window_end;
	u64 window_start_ns;
	ktime_t next_tick;
	u64 tick_ns;
	ktime_t polled;
	bool turn_due;
	bool partial;
	bool period_partial;
	bool spoilt;
	u64 carried_ns;

	enum pm_phase phase;
	struct pm_closed closed;
	struct pm_slot *slot;
	const struct pm_job *job;
	bool covered;
	unsigned int cursor;
	ktime_t paid_at;
	struct {
		u64 total_ns;
		u64 worst_ns;
		unsigned long expiries;
		unsigned long samples;
		unsigned long missed;
	} cost;

	struct work_struct worker;
	unsigned int turn;
	bool held;

	struct pm_cpu_plan *installed;
	struct pm_cpu_plan *prepared;
} ____cacheline_aligned;

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMET_CORE_CPU_H
#define PMET_CORE_CPU_H

#include <linux/hrtimer.h>
#include <linux/workqueue.h>

#include "core/client.h"
#include "core/cpu_plan.h"

#define PMET_TIMER_MODE	HRTIMER_MODE_ABS_PINNED_HARD	/* or RT makes it soft */

/* What the timer is in the middle of. Each step can be left for a follow-up expiry. */
enum pmet_phase {
	PMET_PHASE_IDLE,
	PMET_PHASE_POLL,
	PMET_PHASE_SAMPLE,
	PMET_PHASE_READ,
	PMET_PHASE_BEGIN,
	PMET_PHASE_POST,
	PMET_PHASE_LOAD,
	PMET_PHASE_RUN,
	PMET_PHASE_STORE,
	PMET_PHASE_PUBLISH,
	PMET_PHASE_CLIENTS,
	PMET_PHASE_DOZE,
	PMET_PHASE_ASLEEP,
	PMET_PHASE_WAKE,
	PMET_PHASE_REPEAT,
};

/**
 * struct pmet_cpu - a CPU, from load to unload
 * @timer: closes windows
 * @active: what it counts by, or NULL
 * @next: what follows the last window of @active, or NULL
 * @next_window: the first that @next is to count
 * @switching: @active has a last window, or there is a @next; cleared with release
 * @window: the one being counted
 * @window_due: when the schedule ends that
 * @window_end: the same, or later if that would leave a sliver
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
 * @values: where that one's values go
 * @job: the job in hand
 * @covered: all its inputs were counted for the whole window
 * @cursor: the place within the phase
 * @budget: the work that this expiry may still do; on the stack it would need a canary
 * @paid_at: when the CPU has had its due for slow expiries
 * @asleep: from the start of a sleep until the CPU is back to closing each window
 * @sleep.since: when the last window was done with, while sleep is allowed
 * @sleep.idle_us: the CPU's idle time then
 * @sleep.stirs: how often it has left its idle task since
 * @sleep.until: the latest that it may wake
 * @sleep.overran: on waking, there was too much work to share out by time
 * @sleep.rest_ns: on waking, how much of the window under way it has slept through
 * @sleep.window: on waking, the next window that is to have a copy of the sleep
 * @sleep: see sleep.c
 * @cost: of the timer under @active, for debugfs, which may see it torn
 * @worker: switches sets
 * @turn: how often it has
 * @turn_ns: what that took last
 * @turns_paid_at: when the CPU has had its due for that
 * @held: it must not, nor may the CPU sleep, since someone else is turning counters on and off
 * @down: it has passed our hotplug state on its way down, though it may still be online
 * @left_at: when it last did so while it was counting
 * @installed: the cpu plan that was handed over last
 * @prepared: the one that is about to be
 *
 * The fields up to @cost are the timer's while it runs; in PMET_PHASE_ASLEEP any code
 * on the CPU may use them with interrupts off, and move the timer. @turn and the counters'
 * being enabled are the worker's, unless @held or @switching. Whoever cancels the
 * timer or sets @held has the control lock and cpus_read_lock(), or is a hotplug
 * callback. @installed and @prepared are covered by the control lock.
 */
struct pmet_cpu {
	struct hrtimer timer;
	struct pmet_cpu_plan *active;
	struct pmet_cpu_plan *next;
	u64 next_window;
	bool switching;

	u64 window;
	ktime_t window_due;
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

	enum pmet_phase phase;
	struct pmet_closed closed;
	struct pmet_slot *slot;
	struct pmet_value *values;
	const struct pmet_job *job;
	bool covered;
	unsigned int cursor;
	int budget;
	ktime_t paid_at;
	bool asleep;
	struct {
		ktime_t since;
		u64 idle_us;
		unsigned int stirs;
		ktime_t until;
		bool overran;
		u64 rest_ns;
		u64 window;
	} sleep;
	struct {
		u64 total_ns;
		u64 worst_ns;
		unsigned long expiries;
		unsigned long samples;
		unsigned long missed;
	} cost;

	struct work_struct worker;
	unsigned int turn;
	u32 turn_ns;
	ktime_t turns_paid_at;
	bool held;
	bool down;
	ktime_t left_at;

	struct pmet_cpu_plan *installed;
	struct pmet_cpu_plan *prepared;
} ____cacheline_aligned;

extern struct pmet_cpu __percpu *pmet_cpus;

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_SAMPLE_RUN_H
#define PM_SAMPLE_RUN_H

#include "core/cpu_plan.h"
#include "core/total.h"

struct pm_alarm_state;

/**
 * struct pm_run - sampling on one timebase, for as long as plans agree on what is counted
 * @ref: the last put must be able to sleep
 * @plan: the one that it was made for; later ones have the same signature
 * @alarms: for the plan's alarms; the published state keeps them alive
 * @sums: likewise for its totals
 * @period_ns: a full window
 * @tick_ns: a slice of it
 * @history: how many windows it can show
 * @depth: of its rings
 * @bytes: what those take
 * @watched: some alarm is wider than a CPU
 * @first_window: its first
 * @first_end: when that ends; the others follow at multiples of @period_ns
 * @watched_window: the last that the watcher has seen
 * @halted: it was stopped with no run to follow it, so its values are stale
 * @samplers: for each CPU that it has sampled; set once, with release
 *
 * Its functions need the control lock, and those that start or stop a sampler
 * cpus_read_lock() as well. Those that open or close counters forbid that one.
 */
struct pm_run {
	struct kref ref;
	struct pm_plan *plan;
	struct pm_alarm_state **alarms;
	struct pm_sum **sums;
	u64 period_ns;
	u64 tick_ns;
	unsigned int history;
	unsigned int depth;
	size_t bytes;
	bool watched;

	u64 first_window;
	ktime_t first_end;
	atomic64_t watched_window;
	bool halted;
	struct pm_sampler *samplers[];
};

static inline ktime_t pm_window_end(const struct pm_run *run, u64 window)
{
	return run->first_end + (window - run->first_window) * run->period_ns;
}

static inline struct pm_sampler *pm_run_sampler(const struct pm_run *run, unsigned int cpu)
{
	return smp_load_acquire(&run->samplers[cpu]);	/* pairs with pm_run_open() */
}

/* The first sampler in @mask from *@cpu on, whose CPU it leaves there; or NULL. */
static inline struct pm_sampler *pm_run_next(const struct pm_run *run, const struct cpumask *mask,
					     unsigned int *cpu)
{
	struct pm_sampler *sampler;

	for_each_set_bit_from(*cpu, cpumask_bits(mask), nr_cpu_ids) {
		sampler = pm_run_sampler(run, *cpu);
		if (sampler)
			return sampler;
	}
	return NULL;
}

#define pm_for_each_sampler(sampler, cpu, run, mask)				\
	for ((cpu) = 0; ((sampler) = pm_run_next(run, mask, &(cpu))); (cpu)++)

struct pm_run *pm_run_new(struct pm_plan *plan, struct pm_alarm_state *const *alarms,
			  struct pm_sum *const *sums, unsigned int history);
struct pm_run *pm_run_get(struct pm_run *run);
void pm_run_put(struct pm_run *run);

bool pm_run_suits(const struct pm_run *run, const struct pm_plan *plan);
int pm_run_open(struct pm_run *run, const struct pm_plan *plan);
bool pm_run_mend(struct pm_run *run, const struct cpumask *cpus);
void pm_run_close_dead(struct pm_run *run);
void pm_run_close(struct pm_run *run);

void pm_run_start(struct pm_run *run, const struct cpumask *cpus, u64 first_window);
void pm_run_resume(struct pm_run *run, const struct cpumask *cpus);
void pm_run_pause(struct pm_run *run, unsigned int cpu);
void pm_run_leave(struct pm_run *run, unsigned int cpu);
void pm_run_stop(struct pm_run *run);

u64 pm_run_newest(const struct pm_run *run);
u64 pm_run_finished(const struct pm_run *run);

#endif

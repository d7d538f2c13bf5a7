// SPDX-License-Identifier: GPL-2.0
/*
 * A run is the samplers of all CPUs on one timebase. CPUs leave and join it as
 * they go off and on line, and the others go on undisturbed.
 */
#include <linux/cpu.h>
#include <linux/log2.h>
#include <linux/slab.h>

#include "core/handover.h"

#define RINGS_BYTES_MAX	(16 << 20)
#define MIN_DEPTH	8U
#define RING_SLACK	2	/* the slot being written, and a CPU that is a window ahead */
#define JOIN_NS		(5 * NSEC_PER_MSEC)	/* the least that is worth a window */
#define MAX_LAG		2	/* windows; a CPU further behind is not waited for */

atomic64_t pm_frozen;

static void size_rings(struct pm_run *run, unsigned int history)
{
	const struct pm_plan *plan = run->plan;
	unsigned int cpu, kind;
	u64 bytes = 0;

	for_each_cpu_and(cpu, plan->config.cpus, cpu_present_mask) {
		kind = plan->machine.kind_of[cpu];
		bytes += pm_slot_size(plan, kind == PM_NO_KIND ? 0 : kind,
				      pm_plan_is_owner(plan, cpu));
	}

	run->depth = roundup_pow_of_two(max(history + RING_SLACK, MIN_DEPTH));
	while (run->depth > MIN_DEPTH && bytes * (run->depth + PM_SPARE_SLOTS) > RINGS_BYTES_MAX)
		run->depth /= 2;
	run->history = min(history, run->depth - RING_SLACK);
	run->bytes = bytes * (run->depth + PM_SPARE_SLOTS);
}

static void *copy_pointers(const void *pointers, unsigned int n)
{
	void *copy = kvmalloc_array(n, sizeof(void *), GFP_KERNEL);

	return copy && n ? memcpy(copy, pointers, n * sizeof(void *)) : copy;
}

struct pm_run *pm_run_new(struct pm_plan *plan, struct pm_alarm_state *const *alarms,
			  struct pm_sum *const *sums, unsigned int history)
{
	struct pm_run *run = kvzalloc(struct_size(run, samplers, nr_cpu_ids), GFP_KERNEL);
	unsigned int i;

	if (!run)
		return NULL;
	kref_init(&run->ref);
	run->plan = pm_plan_get(plan);
	run->period_ns = (u64)plan->window.length_ms * NSEC_PER_MSEC;
	run->tick_ns = div_u64(run->period_ns, plan->window.ticks);
	for (i = 0; i < plan->nr_alarms; i++)
		run->watched |= plan->alarms[i].level != PMETRICS_SCOPE_CPU;
	size_rings(run, history);

	run->alarms = copy_pointers(alarms, plan->nr_alarms);
	run->sums = copy_pointers(sums, plan->nr_totals);
	if (run->alarms && run->sums)
		return run;
	pm_run_put(run);
	return NULL;
}

struct pm_run *pm_run_get(struct pm_run *run)
{
	kref_get(&run->ref);
	return run;
}

static void release(struct kref *ref)
{
	struct pm_run *run = container_of(ref, struct pm_run, ref);
	struct pm_sampler *sampler;
	unsigned int cpu;

	pm_for_each_sampler(sampler, cpu, run, cpu_possible_mask)
		pm_sampler_free(sampler);
	kvfree(run->alarms);
	kvfree(run->sums);
	pm_plan_put(run->plan);
	kvfree(run);
}

void pm_run_put(struct pm_run *run)
{
	if (run)
		kref_put(&run->ref, release);
}

/* Can it go on under @plan? */
bool pm_run_suits(const struct pm_run *run, const struct pm_plan *plan)
{
	struct pm_sampler *sampler;
	unsigned int cpu;

	if (run->halted || run->plan->signature != plan->signature ||
	    !cpumask_equal(run->plan->config.cpus, plan->config.cpus))
		return false;
	pm_for_each_sampler(sampler, cpu, run, cpu_possible_mask)
		if (sampler->kind != plan->machine.kind_of[cpu])
			return false;
	return true;
}

/* Gives each CPU that @plan samples its counters, disabled, unless it has them. */
int pm_run_open(struct pm_run *run, const struct pm_plan *plan)
{
	struct pm_sampler *sampler;
	unsigned int cpu;

	for_each_cpu(cpu, plan->sampled) {
		if (plan->machine.kind_of[cpu] == PM_NO_KIND)
			continue;
		sampler = run->samplers[cpu] ?: pm_sampler_new(run, cpu, plan->machine.kind_of[cpu]);
		if (!sampler)
			return -ENOMEM;
		smp_store_release(&run->samplers[cpu], sampler);	/* see pm_run_sampler() */
		if (!sampler->opened && pm_sampler_open(sampler)) {
			pm_sampler_close(sampler);
			return -ENOMEM;
		}
	}
	return 0;
}

/* Gives CPUs the counters that they were refused. Returns whether it is worth trying again. */
bool pm_run_mend(struct pm_run *run, const struct cpumask *cpus)
{
	struct pm_sampler *sampler;
	bool broken = false;
	unsigned int cpu;

	pm_for_each_sampler(sampler, cpu, run, cpus) {
		if (!pm_sampler_can_mend(sampler, &broken))
			continue;
		cpus_read_lock();
		pm_run_pause(run, cpu);
		cpus_read_unlock();
		pm_sampler_open(sampler);
		cpus_read_lock();
		pm_run_resume(run, cpumask_of(cpu));
		cpus_read_unlock();
	}
	return broken;
}

/*
 * Going offline kills a CPU's events, and moves its uncore events to another
 * CPU, where they are turned on and hold counters.
 */
void pm_run_close_dead(struct pm_run *run)
{
	struct pm_sampler *sampler;
	unsigned int cpu;
	bool dead;

	pm_for_each_sampler(sampler, cpu, run, cpu_possible_mask) {
		cpus_read_lock();
		dead = sampler->epoch != pm_cpu_epoch(cpu);
		cpus_read_unlock();
		if (dead)
			pm_sampler_close(sampler);
	}
}

void pm_run_close(struct pm_run *run)
{
	struct pm_sampler *sampler;
	unsigned int cpu;

	pm_for_each_sampler(sampler, cpu, run, cpu_possible_mask)
		pm_sampler_close(sampler);
}

static bool can_start(const struct pm_sampler *sampler)
{
	return !sampler->running && sampler->opened && cpu_online(sampler->cpu) &&
	       sampler->epoch == pm_cpu_epoch(sampler->cpu);
}

static void start(struct pm_sampler *sampler, u64 window)
{
	pm_timer_start(sampler, window,
		       sampler->member ? PMETRICS_REASON_MISSED : PMETRICS_REASON_OFFLINE);
	sampler->running = true;
	smp_store_release(&sampler->member, true);	/* after the gap is marked */
}

/* Starts all at once, on a short first window. */
void pm_run_start(struct pm_run *run, const struct cpumask *cpus, u64 first_window)
{
	struct pm_sampler *sampler;
	unsigned int cpu;

	pm_for_each_sampler(sampler, cpu, run, cpus)
		if (can_start(sampler))
			pm_rotation_enable(sampler);

	run->first_window = first_window;
	atomic64_set(&run->watched_window, first_window - 1);
	run->first_end = ktime_add_ms(ktime_get(), run->plan->first_window.length_ms);
	pm_for_each_sampler(sampler, cpu, run, cpus)
		if (can_start(sampler))
			start(sampler, first_window);
}

/* Lets CPUs that were paused or offline into the window that is under way. */
void pm_run_resume(struct pm_run *run, const struct cpumask *cpus)
{
	struct pm_sampler *sampler;
	unsigned int cpu;
	u64 window;
	s64 since;

	pm_for_each_sampler(sampler, cpu, run, cpus) {
		if (!can_start(sampler))
			continue;
		pm_rotation_enable(sampler);
		since = ktime_get() + JOIN_NS - run->first_end;
		window = run->first_window + (since < 0 ? 0 : div64_u64(since, run->period_ns) + 1);
		start(sampler, max(window, pm_ring_latest(&sampler->ring) + 1));
	}
}

void pm_run_pause(struct pm_run *run, unsigned int cpu)
{
	struct pm_sampler *sampler = run->samplers[cpu];

	if (!sampler || !sampler->running)
		return;
	hrtimer_cancel(&sampler->timer);
	pm_rotation_stop(sampler);
	sampler->running = false;
}

/* For the hotplug callback, which has no control lock and so may find a sampler half made. */
void pm_run_leave(struct pm_run *run, unsigned int cpu)
{
	struct pm_sampler *sampler = pm_run_sampler(run, cpu);

	if (!sampler)
		return;
	pm_run_pause(run, cpu);
	WRITE_ONCE(sampler->member, false);
}

void pm_run_stop(struct pm_run *run)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		pm_run_pause(run, cpu);
}

/* The latest window that any CPU has finished. */
u64 pm_run_newest(const struct pm_run *run)
{
	u64 newest = run->first_window - 1;
	struct pm_sampler *sampler;
	unsigned int cpu;

	pm_for_each_sampler(sampler, cpu, run, cpu_possible_mask)
		newest = max(newest, pm_ring_latest(&sampler->ring));
	return newest;
}

/* The latest that all have, but for one that is stuck. */
u64 pm_run_finished(const struct pm_run *run)
{
	u64 newest = pm_run_newest(run), finished = newest;
	struct pm_sampler *sampler;
	unsigned int cpu;

	pm_for_each_sampler(sampler, cpu, run, cpu_possible_mask)
		if (smp_load_acquire(&sampler->member))	/* pairs with start() */
			finished = min(finished, pm_ring_latest(&sampler->ring));
	return newest - finished > MAX_LAG ? newest - MAX_LAG : finished;
}

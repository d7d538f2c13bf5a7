/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_CORE_CPU_PLAN_H
#define PM_CORE_CPU_PLAN_H

#include "core/meter.h"
#include "core/ring.h"
#include "core/schedule.h"

/**
 * struct pm_cpu_plan - one CPU's part of a plan
 * @plan: the plan; later ones with the same signature leave this in place
 * @duty: what it evaluates
 * @ring: where its windows go
 * @meters: by set
 * @nr_meters: their number
 * @set_start: where each set starts in @meters; the last entry is their number
 * @frame: for the duty's programs
 * @rotates: some of its meters are in sets that take turns
 * @polls: some of its counters could wrap within a window
 * @tick_ns: a slice of a whole window
 * @schedule: its copy; changed only while the CPU's timer is cancelled
 * @cpu: the CPU
 * @epoch: pm_cpu_epoch() before its counters were opened
 * @counters: a reference to each
 * @boxes: what each of them counts
 * @nr_counters: their number
 */
struct pm_cpu_plan {
	struct pm_plan *plan;
	const struct pm_duty *duty;
	struct pm_ring *ring;
	struct pm_meter *meters;
	unsigned int nr_meters;
	u32 *set_start;
	struct pm_num *frame;
	bool rotates;
	bool polls;
	u64 tick_ns;
	struct pm_schedule schedule;

	unsigned int cpu;
	unsigned int epoch;
	struct pm_counter **counters;
	const struct pm_box **boxes;
	unsigned int nr_counters;
};

#define pm_for_each_meter(meter, cpu_plan, set)					\
	for ((meter) = &(cpu_plan)->meters[(cpu_plan)->set_start[set]];		\
	     (meter) < &(cpu_plan)->meters[(cpu_plan)->set_start[(set) + 1]]; (meter)++)

/* These open and close events, so they need the control lock and forbid cpus_read_lock(). */
struct pm_cpu_plan *pm_cpu_plan_new(struct pm_plan *plan, unsigned int cpu, struct pm_ring *ring,
				    const struct pm_cpu_plan *old);
void pm_cpu_plan_free(struct pm_cpu_plan *cpu_plan);
bool pm_cpu_plan_mend(struct pm_cpu_plan *cpu_plan, bool *broken);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMET_PMU_PMU_H
#define PMET_PMU_PMU_H

#include <linux/cpumask.h>

/* A file of a PMU's format/ or events/ directory, less its newline. */
struct pmet_pmu_file {
	const struct pmet_pmu_file *next;
	const char *name;
	const char *text;
};

enum pmet_pmu_class {
	PMET_PMU_CORE,	/* a CPU's own counters, which others need too */
	PMET_PMU_LOCAL,	/* per CPU and with no limit: software, msr */
	PMET_PMU_UNCORE,	/* shared by CPUs, and read on an owner */
};

/**
 * struct pmet_pmu - a copy of what the kernel says of a PMU; it may outlive the PMU
 * @next: in order of registration
 * @name: as in /sys/bus/event_source/devices
 * @identifier: an SoC's name for its revision, or NULL
 * @cpus: the CPUs that have a core PMU, or own an uncore one; NULL for all
 * @formats: the fields of an event
 * @aliases: named events, with their .unit and like files
 * @slots: caps/slots, or 0
 * @type: perf_event_attr.type
 * @class: how it is shared
 * @no_exclude: it cannot filter by privilege level
 * @no_interrupt: nothing notices when a counter wraps
 * @extended_type: generic events can be addressed to it
 * @energy: it counts Joules, which are for root alone
 * @settling: it has only just come, and more of its family may follow
 */
struct pmet_pmu {
	const struct pmet_pmu *next;
	const char *name;
	const char *identifier;
	const struct cpumask *cpus;
	const struct pmet_pmu_file *formats;
	const struct pmet_pmu_file *aliases;
	u64 slots;
	u32 type;
	enum pmet_pmu_class class;
	bool no_exclude;
	bool no_interrupt;
	bool extended_type;
	bool energy;
	bool settling;
};

/* Our own PMU, "pmetrics", is none of perf's. It has two clocks, which count nanoseconds. */
#define PMET_CLOCKS_TYPE	U32_MAX

enum pmet_clock { PMET_NO_CLOCK, PMET_CLOCK_IDLE, PMET_CLOCK_WINDOW };

static inline bool pmet_pmu_covers(const struct pmet_pmu *pmu, unsigned int cpu)
{
	return !pmu->cpus || cpumask_test_cpu(cpu, pmu->cpus);
}

#endif

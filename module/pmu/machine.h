/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_PMU_MACHINE_H
#define PM_PMU_MACHINE_H

#include "lang/compile.h"
#include "pmu/registry.h"
#include "pmu/topology.h"

#define PM_KINDS_MAX	16
#define PM_NO_KIND	U8_MAX
#define PM_CPUID_MAX	48

/**
 * struct pm_kind - the CPUs that have one core PMU and one cpuid
 * @pmu: that PMU, or NULL if they have none
 * @target: what "for" lines are matched against
 */
struct pm_kind {
	const struct pm_pmu *pmu;
	struct pm_target target;
};

/**
 * struct pm_machine - all that a plan depends on, at one moment
 * @topology: the CPUs
 * @pmus: the PMUs
 * @kinds: in order of their first CPU
 * @nr_kinds: at least 1
 * @kind_of: for each CPU; PM_NO_KIND if it was never online and could be any
 * @smt_on: some core has two threads online
 */
struct pm_machine {
	struct pm_topology topology;
	const struct pm_pmu *pmus;
	struct pm_kind kinds[PM_KINDS_MAX];
	unsigned int nr_kinds;
	u8 *kind_of;
	bool smt_on;
};

int pm_machine_init(const char *cpuid);
void pm_machine_exit(void);
int pm_machine_scan(struct pm_machine *machine, const struct cpumask *sampled,
		    struct pm_arena *arena);
int pm_machine_literal(const struct pm_machine *machine, const struct pm_kind *kind,
		       enum pm_literal literal, u64 *value, struct pm_error *why);

#endif

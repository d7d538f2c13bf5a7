/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_PLAN_TRIAL_H
#define PM_PLAN_TRIAL_H

#include "pmu/counter.h"
#include "pmu/event.h"

#define PM_SET_MAX	32
#define PM_RESERVE_MAX	32

/**
 * struct pm_site - where an event is tried
 * @event: the event
 * @kind: the kind of core that counts it; any for an uncore event
 * @box: the first of its boxes on which it opens
 * @cpu: a CPU that has that box; nr_cpu_ids if no sampled one does
 */
struct pm_site {
	const struct pm_event *event;
	unsigned int kind;
	const struct pm_box *box;
	unsigned int cpu;
};

/**
 * struct pm_trials - the trials of one plan
 * @machine: what they run on
 * @sampled: the CPUs that will count; empty while sampling is off
 * @make_room: called before a CPU's counters are used, to take ours off that PMU
 * @scarce: for each kind of core, an event that only some general counters take, or NULL
 * @in_doubt: some answer may be down to someone else's counting
 * @nr_open: how many of the following are in use, and known to fit together
 * @nr_fillers: how many of those are fillers
 * @sites: what each counter counts; NULL for a filler
 * @counters: kept from one trial to the next, which mostly needs the same
 */
struct pm_trials {
	const struct pm_machine *machine;
	const struct cpumask *sampled;
	void (*make_room)(unsigned int cpu, const struct pm_pmu *pmu);
	const struct pm_event *scarce[PM_KINDS_MAX];
	bool in_doubt;
	unsigned int nr_open;
	unsigned int nr_fillers;
	const struct pm_site *sites[PM_SET_MAX + PM_RESERVE_MAX];
	struct pm_counter *counters[PM_SET_MAX + PM_RESERVE_MAX];
};

/* All of these need the control lock. */
void pm_trials_begin(struct pm_trials *trials);
int pm_trial_probe(struct pm_trials *trials, struct pm_site *site);
int pm_trial_fits(struct pm_trials *trials, const struct pm_site *where,
		  const struct pm_site *const *sites, unsigned int n, unsigned int spare);
void pm_trials_end(struct pm_trials *trials);
void pm_trials_conclude(bool plan_was_taken);

int pm_site_try_open(const struct pm_site *site);
bool pm_trials_outdated(bool *worth_watching);
void pm_trials_forget(void);
void pm_trials_stop(void);

#endif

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
 * @box: the first of its boxes on which it opens
 * @cpu: a sampled CPU that has that box; nr_cpu_ids if there is none
 */
struct pm_site {
	const struct pm_event *event;
	const struct pm_box *box;
	unsigned int cpu;
};

/**
 * struct pm_trials - the trials of one plan
 * @machine: what they run on
 * @sampled: the CPUs that they may disturb; empty while sampling is off
 * @make_room: called before a CPU's counters are used, to pause our own
 * @nr_open: how many of the following are in use, and known to fit together
 * @sites: what each counter counts; NULL for a filler
 * @counters: kept from one trial to the next, which mostly needs the same
 */
struct pm_trials {
	const struct pm_machine *machine;
	const struct cpumask *sampled;
	void (*make_room)(unsigned int cpu);
	unsigned int nr_open;
	const struct pm_site *sites[PM_SET_MAX + PM_RESERVE_MAX];
	struct pm_counter counters[PM_SET_MAX + PM_RESERVE_MAX];
};

int pm_trial_probe(struct pm_trials *trials, struct pm_site *site, unsigned int kind);
int pm_trial_fits(struct pm_trials *trials, const struct pm_site *const *sites, unsigned int n,
		  unsigned int spare);
void pm_trials_end(struct pm_trials *trials);
void pm_trials_forget(void);
void pm_trials_forget_refusals(void);
void pm_trials_trim(void);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMET_PLAN_TRIAL_H
#define PMET_PLAN_TRIAL_H

#include "pmu/counter.h"
#include "pmu/event.h"

#define PMET_SET_MAX	32
#define PMET_RESERVE_MAX	32

/**
 * struct pmet_site - where an event is tried
 * @event: the event
 * @kind: the kind of core that counts it; any for an uncore event
 * @box: the first of its boxes on which it opens
 * @cpu: a CPU that has that box; nr_cpu_ids if no sampled one does
 */
struct pmet_site {
	const struct pmet_event *event;
	unsigned int kind;
	const struct pmet_box *box;
	unsigned int cpu;
};

/**
 * struct pmet_trials - the trials of one plan
 * @machine: what they run on
 * @sampled: the CPUs that will count; empty while sampling is off
 * @make_room: called before a CPU's counters are used, to take ours off that PMU
 * @scarce: for each kind of core, an event that only some general counters take, or NULL
 * @visiting: they are a visitor's, and must not disturb the running plan
 * @host: for a visitor, the CPUs on which the running plan has counters, or NULL
 * @room: see struct pmet_config
 * @most_tried: see struct pmet_plan
 * @in_doubt: some answer may be down to someone else's counting
 * @nr_open: how many of the following are in use, and known to fit together
 * @nr_fillers: how many of those are fillers
 * @sites: what each counter counts; NULL for a filler
 * @counters: kept from one trial to the next, which mostly needs the same
 */
struct pmet_trials {
	const struct pmet_machine *machine;
	const struct cpumask *sampled;
	void (*make_room)(unsigned int cpu, const struct pmet_pmu *pmu);
	const struct pmet_event *scarce[PMET_KINDS_MAX];
	bool visiting;
	const struct cpumask *host;
	unsigned int room;
	unsigned int most_tried;
	bool in_doubt;
	unsigned int nr_open;
	unsigned int nr_fillers;
	const struct pmet_site *sites[PMET_SET_MAX + PMET_RESERVE_MAX];
	struct pmet_counter *counters[PMET_SET_MAX + PMET_RESERVE_MAX];
};

/* All of these need the control lock. */
void pmet_trials_begin(struct pmet_trials *trials);
int pmet_trial_probe(struct pmet_trials *trials, struct pmet_site *site);
int pmet_trial_fits(struct pmet_trials *trials, const struct pmet_site *where,
		    const struct pmet_site *const *sites, unsigned int n, unsigned int spare);
void pmet_trials_end(struct pmet_trials *trials);
void pmet_trials_conclude(bool plan_was_taken);

int pmet_site_try_open(const struct pmet_site *site);
bool pmet_trials_outdated(bool *worth_watching);
void pmet_trials_forget(void);
void pmet_trials_stop(void);

#endif

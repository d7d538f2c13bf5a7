/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMET_PLAN_LOOKOUT_H
#define PMET_PLAN_LOOKOUT_H

#include <linux/list.h>

#include "pmu/counter.h"

/**
 * struct pmet_lookout - a disabled event, from which the other users of a PMU are seen
 * @node: in the list of them all
 * @key: stands for the PMU, on one kind of core
 * @counter: on the CPU where that PMU's trials are run
 * @epoch: pmet_cpu_epoch() before it was opened
 * @others: who else was there when the latest plan began
 * @plan: the number of the latest plan that used it
 * @first_plan: and of the first
 * @core: it is on a core PMU
 * @packed: that plan counts on the PMU
 * @in_doubt: a trial failed while others were counting
 *
 * All are covered by the control lock.
 */
struct pmet_lookout {
	struct list_head node;
	u64 key;
	struct pmet_counter *counter;
	unsigned int epoch;
	struct pmet_others others;
	unsigned int plan;
	unsigned int first_plan;
	bool core;
	bool packed;
	bool in_doubt;
};

/* What a PMU's other users have made of the answers of its trials. */
enum pmet_outdated {
	PMET_NONE_OUTDATED,
	PMET_DOUBTS_OUTDATED,
	PMET_ALL_OUTDATED,
};

/* On a core PMU, pinned users such as the watchdog are part of the machine. */
static inline bool pmet_lookout_sees_rivals(const struct pmet_lookout *lookout)
{
	return lookout->others.flexible || (!lookout->core && lookout->others.pinned);
}

struct pmet_lookout *pmet_lookout_find(u64 key);
struct pmet_lookout *pmet_lookout_new(u64 key, bool core);
int pmet_lookout_move(struct pmet_lookout *lookout, const struct pmet_pmu *pmu,
		      const struct pmet_encoding *encoding, unsigned int cpu, bool only_if_quieter);
bool pmet_lookout_is_dead(const struct pmet_lookout *lookout);
enum pmet_outdated pmet_lookout_compare(const struct pmet_lookout *lookout,
					struct pmet_others *now);
bool pmet_lookouts_see_change(bool *worth_watching);
void pmet_lookouts_sweep(unsigned int plan, bool taken,
			 void (*forget)(u64 key, enum pmet_outdated which));

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_PLAN_LOOKOUT_H
#define PM_PLAN_LOOKOUT_H

#include <linux/list.h>

#include "pmu/counter.h"

/**
 * struct pm_lookout - a disabled event, from which the other users of a PMU are seen
 * @node: in the list of them all
 * @key: stands for the PMU, on one kind of core
 * @counter: on the CPU where that PMU's trials are run
 * @epoch: pm_cpu_epoch() before it was opened
 * @others: who else was there when the latest plan began
 * @plan: the number of the latest plan that used it
 * @core: it is on a core PMU
 * @packed: that plan counts on the PMU
 * @in_doubt: a trial failed while others were counting
 *
 * All are covered by the control lock.
 */
struct pm_lookout {
	struct list_head node;
	u64 key;
	struct pm_counter *counter;
	unsigned int epoch;
	struct pm_others others;
	unsigned int plan;
	bool core;
	bool packed;
	bool in_doubt;
};

/* What a PMU's other users have made of the answers of its trials. */
enum pm_outdated {
	PM_NONE_OUTDATED,
	PM_DOUBTS_OUTDATED,
	PM_ALL_OUTDATED,
};

/* On a core PMU, pinned users such as the watchdog are part of the machine. */
static inline bool pm_lookout_sees_rivals(const struct pm_lookout *lookout)
{
	return lookout->others.flexible || (!lookout->core && lookout->others.pinned);
}

struct pm_lookout *pm_lookout_find(u64 key);
struct pm_lookout *pm_lookout_new(u64 key, bool core);
int pm_lookout_move(struct pm_lookout *lookout, const struct pm_pmu *pmu,
		    const struct pm_encoding *encoding, unsigned int cpu, bool only_if_quieter);
bool pm_lookout_is_dead(const struct pm_lookout *lookout);
enum pm_outdated pm_lookout_compare(const struct pm_lookout *lookout, struct pm_others *now);
bool pm_lookouts_see_change(bool *worth_watching);
void pm_lookouts_sweep(unsigned int plan, void (*forget)(u64 key, enum pm_outdated which));

#endif

// SPDX-License-Identifier: GPL-2.0
/*
 * Watches who else counts on a PMU, which disturbs no one, so that trials need be
 * run again only when that has changed. A core PMU always has a lookout: Intel's
 * driver interrupts every CPU for its first event and its last, and the lookout
 * is both. An uncore PMU keeps one only while its trials are in doubt.
 */
#include <linux/cpu.h>
#include <linux/slab.h>

#include "plan/lookout.h"
#include "pmu/topology.h"

static LIST_HEAD(lookouts);

struct pm_lookout *pm_lookout_find(u64 key)
{
	struct pm_lookout *lookout;

	list_for_each_entry(lookout, &lookouts, node)
		if (lookout->key == key)
			return lookout;
	return NULL;
}

/* It is dead until it has been moved to a CPU. */
struct pm_lookout *pm_lookout_new(u64 key, bool core)
{
	struct pm_lookout *lookout = kzalloc(sizeof(*lookout), GFP_KERNEL);

	if (!lookout)
		return NULL;
	lookout->key = key;
	lookout->core = core;
	list_add(&lookout->node, &lookouts);
	return lookout;
}

bool pm_lookout_is_dead(const struct pm_lookout *lookout)
{
	return !lookout->counter || READ_ONCE(lookout->counter->error) ||
	       lookout->epoch != pm_cpu_epoch(lookout->counter->cpu);
}

/* The new event opens before the old one closes, so that the PMU is never without. */
int pm_lookout_move(struct pm_lookout *lookout, const struct pm_pmu *pmu,
		    const struct pm_encoding *encoding, unsigned int cpu, bool only_if_quieter)
{
	unsigned int epoch = pm_cpu_epoch(cpu);
	struct pm_counter *counter = pm_counter_open(pmu, encoding, cpu);

	if (IS_ERR(counter))
		return PTR_ERR(counter);
	if (!only_if_quieter ||
	    pm_counter_others(counter).nr < pm_counter_others(lookout->counter).nr) {
		swap(counter, lookout->counter);
		lookout->epoch = epoch;
	}
	pm_counter_put(counter);
	return 0;
}

enum pm_outdated pm_lookout_compare(const struct pm_lookout *lookout, struct pm_others *now)
{
	*now = pm_counter_others(lookout->counter);
	if (lookout->core && now->pinned != lookout->others.pinned)
		return PM_ALL_OUTDATED;
	if (lookout->in_doubt && !pm_others_equal(now, &lookout->others))
		return PM_DOUBTS_OUTDATED;
	return PM_NONE_OUTDATED;
}

/* Would the latest plan come out otherwise now? Sets @worth_watching if it ever could. */
bool pm_lookouts_see_change(bool *worth_watching)
{
	struct pm_lookout *lookout;
	struct pm_others now;
	bool changed = false;

	/* Hotplug moves an uncore's events, and brings a new plan of its own. */
	cpus_read_lock();
	list_for_each_entry(lookout, &lookouts, node) {
		if (!lookout->packed || pm_lookout_is_dead(lookout))
			continue;
		*worth_watching = true;
		changed |= pm_lookout_compare(lookout, &now) != PM_NONE_OUTDATED;
	}
	cpus_read_unlock();
	return changed;
}

/* Ends those that the plan of that number does not need, or all if it is 0. */
void pm_lookouts_sweep(unsigned int plan, void (*forget)(u64 key, enum pm_outdated which))
{
	struct pm_lookout *lookout, *next;

	list_for_each_entry_safe(lookout, next, &lookouts, node) {
		if (plan && lookout->plan == plan && (lookout->core || lookout->in_doubt))
			continue;
		forget(lookout->key, lookout->core ? PM_ALL_OUTDATED : PM_DOUBTS_OUTDATED);
		pm_counter_put(lookout->counter);
		list_del(&lookout->node);
		kfree(lookout);
	}
}

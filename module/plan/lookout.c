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

struct pmet_lookout *pmet_lookout_find(u64 key)
{
	struct pmet_lookout *lookout;

	list_for_each_entry(lookout, &lookouts, node)
		if (lookout->key == key)
			return lookout;
	return NULL;
}

/* It is dead until it has been moved to a CPU. */
struct pmet_lookout *pmet_lookout_new(u64 key, bool core)
{
	struct pmet_lookout *lookout = kzalloc(sizeof(*lookout), GFP_KERNEL);

	if (!lookout)
		return NULL;
	lookout->key = key;
	lookout->core = core;
	list_add(&lookout->node, &lookouts);
	return lookout;
}

bool pmet_lookout_is_dead(const struct pmet_lookout *lookout)
{
	return !lookout->counter || READ_ONCE(lookout->counter->error) ||
	       lookout->epoch != pmet_cpu_epoch(lookout->counter->cpu);
}

/* The new event opens before the old one closes, so that the PMU is never without. */
int pmet_lookout_move(struct pmet_lookout *lookout, const struct pmet_pmu *pmu,
		      const struct pmet_encoding *encoding, unsigned int cpu, bool only_if_quieter)
{
	unsigned int epoch = pmet_cpu_epoch(cpu);
	struct pmet_counter *counter = pmet_counter_open(pmu, encoding, cpu);

	if (IS_ERR(counter))
		return PTR_ERR(counter);
	if (!only_if_quieter ||
	    pmet_counter_others(counter).nr < pmet_counter_others(lookout->counter).nr) {
		swap(counter, lookout->counter);
		lookout->epoch = epoch;
	}
	pmet_counter_put(counter);
	return 0;
}

enum pmet_outdated pmet_lookout_compare(const struct pmet_lookout *lookout, struct pmet_others *now)
{
	*now = pmet_counter_others(lookout->counter);
	if (lookout->core && now->pinned != lookout->others.pinned)
		return PMET_ALL_OUTDATED;
	if (lookout->in_doubt && !pmet_others_equal(now, &lookout->others))
		return PMET_DOUBTS_OUTDATED;
	return PMET_NONE_OUTDATED;
}

/* Would the latest plan come out otherwise now? Sets @worth_watching if it ever could. */
bool pmet_lookouts_see_change(bool *worth_watching)
{
	struct pmet_lookout *lookout;
	struct pmet_others now;
	bool changed = false;

	/* Hotplug moves an uncore's events, and brings a new plan of its own. */
	cpus_read_lock();
	list_for_each_entry(lookout, &lookouts, node) {
		if (!lookout->packed || pmet_lookout_is_dead(lookout))
			continue;
		*worth_watching = true;
		changed |= pmet_lookout_compare(lookout, &now) != PMET_NONE_OUTDATED;
	}
	cpus_read_unlock();
	return changed;
}

/* Ends those that the plan of that number does not need, or that it began if it was not @taken. */
void pmet_lookouts_sweep(unsigned int plan, bool taken,
			 void (*forget)(u64 key, enum pmet_outdated which))
{
	struct pmet_lookout *lookout, *next;

	list_for_each_entry_safe(lookout, next, &lookouts, node) {
		if (taken ? lookout->plan == plan && (lookout->core || lookout->in_doubt) :
			    lookout->first_plan != plan)
			continue;
		forget(lookout->key, lookout->core ? PMET_ALL_OUTDATED : PMET_DOUBTS_OUTDATED);
		pmet_counter_put(lookout->counter);
		list_del(&lookout->node);
		kfree(lookout);
	}
}

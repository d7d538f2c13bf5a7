// SPDX-License-Identifier: GPL-2.0
/* Totals are kept by label, so that one goes on from where it was when its event returns. */
#include <linux/hashtable.h>
#include <linux/mutex.h>
#include <linux/slab.h>

#include "pmu/hash.h"
#include "core/total.h"

#define UNUSED_MAX	4096

/* Covers the table, the list, and all of a sum but its counts. */
static DEFINE_MUTEX(sums_lock);
static DEFINE_HASHTABLE(sums, 6);
static LIST_HEAD(unused_sums);
static unsigned int nr_unused;

static struct pm_sum *find_or_add(u64 key)
{
	struct pm_sum *sum;

	lockdep_assert_held(&sums_lock);

	hash_for_each_possible(sums, sum, node, key) {
		if (sum->key != key)
			continue;
		if (!sum->users) {
			list_del(&sum->unused);
			nr_unused--;
		}
		return sum;
	}

	sum = kvzalloc(struct_size(sum, on_cpu, nr_cpu_ids), GFP_KERNEL);
	if (sum) {
		sum->key = key;
		hash_add(sums, &sum->node, key);
	}
	return sum;
}

struct pm_sum *pm_sum_get(const struct pm_event *event)
{
	struct pm_sum *sum;

	mutex_lock(&sums_lock);
	/* Energy stays with root, even if its label is given to another event. */
	sum = find_or_add(pm_hash_str(event->energy, event->label));
	if (sum)
		sum->users++;
	mutex_unlock(&sums_lock);
	return sum;
}

static void trim(unsigned int keep)
{
	struct pm_sum *sum;

	lockdep_assert_held(&sums_lock);

	for (; nr_unused > keep; nr_unused--) {
		sum = list_first_entry(&unused_sums, struct pm_sum, unused);
		list_del(&sum->unused);
		hash_del(&sum->node);
		kvfree(sum);
	}
}

void pm_sum_put(struct pm_sum *sum)
{
	mutex_lock(&sums_lock);
	if (!--sum->users) {
		list_add_tail(&sum->unused, &unused_sums);
		nr_unused++;
		trim(UNUSED_MAX);
	}
	mutex_unlock(&sums_lock);
}

/* Returns false if none of @cpus has ever counted the event. */
bool pm_sum_read(const struct pm_sum *sum, const struct cpumask *cpus, u64 *total)
{
	bool counted = false;
	unsigned int cpu;

	*total = 0;
	for_each_cpu(cpu, cpus) {
		counted |= READ_ONCE(sum->on_cpu[cpu].counted);
		*total += atomic64_read(&sum->on_cpu[cpu].count);
	}
	return counted;
}

void pm_sums_exit(void)
{
	mutex_lock(&sums_lock);
	trim(0);
	mutex_unlock(&sums_lock);
}

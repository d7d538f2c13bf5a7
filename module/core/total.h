/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_SAMPLE_SUM_H
#define PM_SAMPLE_SUM_H

#include "plan/plan.h"

/* One CPU's part. Until @counted is set, its 0 is no measurement. */
struct pm_subtotal {
	atomic64_t count;
	bool counted;
};

static inline void pm_subtotal_add(struct pm_subtotal *subtotal, u64 count)
{
	atomic64_set(&subtotal->count, atomic64_read(&subtotal->count) + count);
	WRITE_ONCE(subtotal->counted, true);
}

/**
 * struct pm_sum - an event's total since load, which outlives plans
 * @node: in the table
 * @unused: in the list of those that no plan counts, oldest first
 * @key: a digest of the event's label
 * @users: states that show it
 * @on_cpu: each written by that CPU's sampler alone
 */
struct pm_sum {
	struct hlist_node node;
	struct list_head unused;
	u64 key;
	unsigned int users;
	struct pm_subtotal on_cpu[];
};

struct pm_sum *pm_sum_get(const struct pm_event *event);
void pm_sum_put(struct pm_sum *sum);
bool pm_sum_read(const struct pm_sum *sum, const struct cpumask *cpus, u64 *total);
void pm_sums_exit(void);

#endif

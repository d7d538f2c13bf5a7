/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_SAMPLE_SUM_H
#define PM_SAMPLE_SUM_H

#include "plan/plan.h"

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
	atomic64_t on_cpu[];
};

struct pm_sum *pm_sum_get(const struct pm_event *event);
void pm_sum_put(struct pm_sum *sum);
u64 pm_sum_read(const struct pm_sum *sum, const struct cpumask *cpus);
void pm_sums_exit(void);

#endif

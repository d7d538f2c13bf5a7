/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_CORE_TOTAL_H
#define PM_CORE_TOTAL_H

#include "plan/plan.h"

/* One CPU's part of a total, written by its timer alone. Until @counted, 0 is no measurement. */
struct pm_subtotal {
	atomic64_t count;
	bool counted;
};

static inline void pm_subtotal_add(struct pm_subtotal *subtotal, u64 count)
{
	atomic64_set(&subtotal->count, atomic64_read(&subtotal->count) + count);
	WRITE_ONCE(subtotal->counted, true);
}

int pm_totals_attach(struct pm_plan *plan);
struct pm_subtotal *pm_total_on(const struct pm_total *total, unsigned int cpu);
bool pm_total_read(const struct pm_total *total, const struct cpumask *cpus, u64 *count);
void pm_totals_exit(void);

#endif

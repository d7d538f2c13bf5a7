/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMET_CORE_TOTAL_H
#define PMET_CORE_TOTAL_H

#include "plan/plan.h"

/* One CPU's part of a total, written by its timer alone. Until @counted, 0 is no measurement. */
struct pmet_subtotal {
	atomic64_t count;
	bool counted;
};

/* For one that is @counted already. */
static inline void pmet_subtotal_raise(struct pmet_subtotal *subtotal, u64 count)
{
	atomic64_set(&subtotal->count, atomic64_read(&subtotal->count) + count);
}

static inline void pmet_subtotal_add(struct pmet_subtotal *subtotal, u64 count)
{
	pmet_subtotal_raise(subtotal, count);
	WRITE_ONCE(subtotal->counted, true);
}

int pmet_totals_attach(struct pmet_plan *plan);
struct pmet_subtotal *pmet_total_on(const struct pmet_total *total, unsigned int cpu);
bool pmet_total_read(const struct pmet_total *total, const struct cpumask *cpus, u64 *count);
void pmet_totals_exit(void);

#endif

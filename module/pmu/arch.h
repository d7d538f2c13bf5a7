/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_PMU_ARCH_H
#define PM_PMU_ARCH_H

#include <linux/types.h>

bool pm_arch_cpuid(unsigned int cpu, bool may_interrupt, char *buf, size_t size);
bool pm_arch_filters_guests(void);
bool pm_arch_has_pmem(void);
u64 pm_arch_tsc_hz(void);

#endif

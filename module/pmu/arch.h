/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMET_PMU_ARCH_H
#define PMET_PMU_ARCH_H

#include <linux/types.h>

bool pmet_arch_cpuid(unsigned int cpu, bool may_interrupt, char *buf, size_t size);
bool pmet_arch_filters_guests(void);
bool pmet_arch_has_pmem(void);
u64 pmet_arch_tsc_hz(void);

#endif

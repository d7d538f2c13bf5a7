/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_CORE_HANDOVER_H
#define PM_CORE_HANDOVER_H

#include "core/context.h"
#include "core/cpu.h"

extern struct pm_cpu __percpu *pm_cpus;

int pm_cpus_init(void);
void pm_cpus_exit(void);

/* For the hotplug callback. */
void pm_cpu_leave(unsigned int cpu);

/* The rest need the control lock, and take cpus_read_lock() themselves. */
void pm_cpus_reap(void);
void pm_cpu_make_room(unsigned int cpu, const struct pm_pmu *pmu);
void pm_cpus_resume(void);
bool pm_cpus_mend(void);

int pm_cpus_prepare(const struct pm_view *view, bool same_rings);
void pm_cpus_abandon(void);
void pm_cpus_join(const struct pm_view *view);
ktime_t pm_cpus_hand_over(struct pm_view *view);
void pm_cpus_stop(bool spoilt);

#endif

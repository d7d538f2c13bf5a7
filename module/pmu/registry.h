/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_PMU_REGISTRY_H
#define PM_PMU_REGISTRY_H

#include "lang/arena.h"
#include "pmu/pmu.h"

int pm_registry_init(void (*changed)(bool removed));
void pm_registry_exit(void);
void pm_registry_settle(void);
int pm_registry_scan(struct pm_arena *arena, const struct pm_pmu **pmus);

#endif

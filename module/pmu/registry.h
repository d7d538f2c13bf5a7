/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMET_PMU_REGISTRY_H
#define PMET_PMU_REGISTRY_H

#include "lang/arena.h"
#include "pmu/pmu.h"

int pmet_registry_init(void (*changed)(bool removed));
void pmet_registry_exit(void);
void pmet_registry_settle(void);
int pmet_registry_scan(struct pmet_arena *arena, const struct pmet_pmu **pmus);

#endif

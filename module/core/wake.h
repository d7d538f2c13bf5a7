/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMET_CORE_WAKE_H
#define PMET_CORE_WAKE_H

#include "core/cpu.h"

/* Each sets the next phase. Those that return something return their cost. */
void pmet_try_to_sleep(struct pmet_cpu *cpu);
void pmet_wake_timer(struct pmet_cpu *cpu, ktime_t now);
int pmet_wake_batch(struct pmet_cpu *cpu);
int pmet_repeat_sleep(struct pmet_cpu *cpu);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMET_CORE_TIMER_H
#define PMET_CORE_TIMER_H

#include "core/cpu.h"

void pmet_timer_init(struct pmet_cpu *cpu);

/* These are for a timer that is cancelled. pmet_timer_arm() runs on its CPU, and starts it. */
void pmet_timer_end(struct pmet_cpu *cpu, const struct pmet_schedule *schedule);
void pmet_timer_follow(struct pmet_cpu *cpu, struct pmet_cpu_plan *next, u64 window, ktime_t start);
void pmet_timer_mark_absence(const struct pmet_cpu_plan *next, u64 window);
void pmet_timer_arm(struct pmet_cpu *cpu);

#endif

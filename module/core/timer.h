/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_CORE_TIMER_H
#define PM_CORE_TIMER_H

#include "core/cpu.h"

void pm_timer_init(struct pm_cpu *cpu);

/* These are for a timer that is cancelled. pm_timer_arm() runs on its CPU, and starts it. */
void pm_timer_end(struct pm_cpu *cpu, const struct pm_schedule *schedule);
void pm_timer_follow(struct pm_cpu *cpu, struct pm_cpu_plan *next, u64 window, ktime_t start);
void pm_timer_mark_absence(const struct pm_cpu_plan *next, u64 window);
void pm_timer_arm(struct pm_cpu *cpu);

#endif

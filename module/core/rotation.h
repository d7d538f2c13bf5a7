/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_CORE_ROTATION_H
#define PM_CORE_ROTATION_H

#include "core/cpu.h"

void pm_rotation_init(struct pm_cpu *cpu);
void pm_rotation_hold(struct pm_cpu *cpu);
void pm_rotation_release(struct pm_cpu *cpu);
void pm_rotation_prime(const struct pm_cpu *cpu, struct pm_cpu_plan *cpu_plan);
void pm_rotation_switch(const struct pm_cpu_plan *from, unsigned int from_turn,
			const struct pm_cpu_plan *to, unsigned int to_turn);

#endif

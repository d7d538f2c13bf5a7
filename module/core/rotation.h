/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMET_CORE_ROTATION_H
#define PMET_CORE_ROTATION_H

#include "core/cpu.h"

void pmet_rotation_init(struct pmet_cpu *cpu);
void pmet_rotation_hold(struct pmet_cpu *cpu);
void pmet_rotation_release(struct pmet_cpu *cpu);
void pmet_rotation_prime(struct pmet_cpu_plan *cpu_plan, unsigned int turn);
void pmet_rotation_advance(const struct pmet_cpu_plan *cpu_plan, unsigned int turn);
void pmet_rotation_switch(const struct pmet_cpu_plan *from, unsigned int from_turn,
			  const struct pmet_cpu_plan *to, unsigned int to_turn);

#endif

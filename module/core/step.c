// SPDX-License-Identifier: GPL-2.0
/* The timer's ticks within a window, at which sets take turns and counters are polled. */
#include "core/step.h"

void pmet_find_next_tick(struct pmet_cpu *cpu, ktime_t now)
{
	do {
		cpu->next_tick += cpu->tick_ns;
	} while (cpu->next_tick <= now && cpu->next_tick < cpu->window_end);

	if (cpu->next_tick + cpu->tick_ns / 2 > cpu->window_end)
		cpu->next_tick = cpu->window_end;
}

/* In a short window, or what a sleep has left of one, every set is to have a turn. */
void pmet_plan_ticks(struct pmet_cpu *cpu, ktime_t now)
{
	const struct pmet_cpu_plan *active = cpu->active;
	s64 length = cpu->window_end - now, period = active->schedule.period_ns;

	cpu->polled = now;
	if (likely(length > period - period / 4 && !cpu->asleep)) {
		cpu->tick_ns = active->tick_ns;
		cpu->next_tick = cpu->window_end - period;
	} else {
		cpu->tick_ns = clamp_t(u64, div_u64(length, active->plan->first_window.ticks),
				       PMET_MIN_WINDOW_NS, active->tick_ns);
		cpu->next_tick = now;
	}
	pmet_find_next_tick(cpu, now);
}

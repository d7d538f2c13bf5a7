/* SPDX-License-Identifier: GPL-2.0 */
/* What the timer's steps share, awake and waking. All of it runs in a CPU's own timer. */
#ifndef PMET_CORE_STEP_H
#define PMET_CORE_STEP_H

#include "core/cpu.h"

/* The CPU gets three times what an expiry took, within these bounds, before the next. */
#define PMET_MIN_PAUSE_NS	(50 * NSEC_PER_USEC)
#define PMET_MAX_PAUSE_NS	(2 * NSEC_PER_MSEC)

void pmet_find_next_tick(struct pmet_cpu *cpu, ktime_t now);
void pmet_plan_ticks(struct pmet_cpu *cpu, ktime_t now);

static __always_inline struct pmet_slot *pmet_begin_slot(struct pmet_cpu *cpu, u64 window)
{
	struct pmet_ring *ring = cpu->active->ring;
	struct pmet_slot *slot;

	atomic64_set(&ring->evaluated, window);	/* before the barrier in the next line */
	slot = pmet_ring_begin(ring, window);
	slot->gap = 0;
	slot->whole = true;
	slot->partial = false;
	cpu->closed.window = window;
	cpu->closed.slot = slot;
	cpu->closed.period = slot;
	cpu->slot = slot;
	cpu->values = pmet_ring_values(ring, window);
	return slot;
}

static __always_inline void pmet_begin_job(struct pmet_cpu *cpu, const struct pmet_job *job)
{
	cpu->job = job;
	cpu->cursor = 0;
	cpu->phase = PMET_PHASE_LOAD;
	if (!job->nr_outputs)
		cpu->phase = PMET_PHASE_PUBLISH;
}

/* No estimate covers counters that are very slow to read. */
static inline int pmet_batch_cost(unsigned int n, u64 took_ns)
{
	return unlikely(took_ns > PMET_MAX_PAUSE_NS) ? PMET_EXPIRY_BUDGET : n * PMET_READ_COST;
}

#endif

// SPDX-License-Identifier: GPL-2.0
/* The timer's steps into a sleep and out of it. sleep.c decides when they are taken. */
#include "core/sleep.h"
#include "core/step.h"
#include "core/wake.h"
#include "core/watch.h"

#define REPEAT_COST	150	/* of the budget */

/* Back to closing each window. The sets share what is left of this one. */
static void stay_awake(struct pmet_cpu *cpu, ktime_t now)
{
	cpu->phase = PMET_PHASE_IDLE;
	if (cpu->active->rotates) {
		pmet_plan_ticks(cpu, now);
		cpu->turn_due = true;
		cpu->slot = NULL;
		cpu->cursor = 0;
		cpu->phase = PMET_PHASE_WAKE;
	}
	pmet_sleep_end(cpu);
}

void pmet_try_to_sleep(struct pmet_cpu *cpu)
{
	cpu->phase = PMET_PHASE_IDLE;
	if (pmet_sleep_begin(cpu)) {
		cpu->phase = PMET_PHASE_ASLEEP;
		cpu->turn_due = false;
		/* If the watcher has just come to rely on this CPU, it must pick another. */
		pmet_watch_window(cpu->active->ring);
	} else if (cpu->asleep) {
		stay_awake(cpu, ktime_get());
	}
}

/*
 * The windows that have ended become one, after which the CPU may sleep on. If none has, it
 * has too much work to sleep. Either way the window under way stays whole, and ends on time.
 */
void pmet_wake_timer(struct pmet_cpu *cpu, ktime_t now)
{
	const struct pmet_schedule *schedule = &cpu->active->schedule;
	u64 window = pmet_schedule_window_at(schedule, now);

	if (window <= cpu->window) {
		stay_awake(cpu, now);
		return;
	}
	pmet_begin_slot(cpu, window - 1)->slept = true;
	cpu->sleep.overran = pmet_sleep_overran(cpu, now);
	cpu->sleep.window = cpu->window;
	cpu->sleep.rest_ns = now - pmet_window_end(schedule, window - 1);
	cpu->window = window;
	cpu->window_due = pmet_window_end(schedule, window);
	cpu->window_end = cpu->window_due;
	cpu->next_tick = cpu->window_end;
	cpu->cursor = 0;
	cpu->phase = PMET_PHASE_WAKE;
}

/* With no slot, no window has ended. */
int pmet_wake_batch(struct pmet_cpu *cpu)
{
	const struct pmet_cpu_plan *active = cpu->active;
	unsigned int n = min_t(unsigned int, active->nr_meters - cpu->cursor, PMET_METER_BATCH);
	struct pmet_meter *meters = &active->meters[cpu->cursor];
	u64 done, now = pmet_meters_read(meters, n, PMET_METERS_READ, &done);
	struct pmet_slot *slot = cpu->slot;

	if (slot && !cpu->cursor) {
		slot->end_ns = now - min(cpu->sleep.rest_ns, now - cpu->window_start_ns);
		slot->length_ns = slot->end_ns - cpu->window_start_ns;
		cpu->window_start_ns = slot->end_ns;
	}
	if (slot)
		pmet_meters_end_sleep(meters, n, slot->length_ns, now - slot->end_ns,
				      cpu->sleep.overran, slot->counts);
	else
		pmet_meters_resume_turns(meters, n, now - cpu->window_start_ns);

	cpu->cursor += n;
	if (cpu->cursor == active->nr_meters)
		cpu->phase = slot ? PMET_PHASE_REPEAT : PMET_PHASE_IDLE;
	return 2 * pmet_batch_cost(n, done - now);
}

/* Each window of a sleep that the ring has room for gets a copy, for wider scopes to share. */
int pmet_repeat_sleep(struct pmet_cpu *cpu)
{
	const struct pmet_schedule *schedule = &cpu->active->schedule;
	u64 frozen = atomic64_read(&pmet_frozen), last = cpu->closed.window;
	u64 window = cpu->sleep.window, top = last;
	struct pmet_ring *ring = cpu->active->ring;
	struct pmet_slot *copy;

	if (frozen >= window)
		top = min(frozen, last);
	window = max(window + ring->depth, top + 1) - ring->depth;
	if (window == last) {
		pmet_begin_job(cpu, cpu->active->duty->jobs);
		return 0;
	}

	copy = pmet_ring_slot(ring, window, frozen && window > frozen);
	if (copy != cpu->slot) {
		memcpy(pmet_slot_begin(copy), cpu->slot, ring->slot_size);
		copy->repeat = true;
		copy->end_ns -= pmet_window_end(schedule, last) - pmet_window_end(schedule, window);
		pmet_slot_finish(copy, window);
	}
	cpu->sleep.window = window + 1;
	return REPEAT_COST + ring->slot_size / 4;
}

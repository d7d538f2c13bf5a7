// SPDX-License-Identifier: GPL-2.0
/* A visit that counts on CPUs. It has cpu plans as the running plan has, but no timers. */
#include <linux/cpu.h>
#include <linux/sched/clock.h>
#include <linux/slab.h>

#include "core/handover.h"
#include "core/rotation.h"
#include "features/stat/visit.h"

/**
 * struct pmet_visited_cpu - a CPU during a visit
 * @cpu_plan: NULL if it has no part in the visit, or has left
 * @start_ns: when its window began; 0 until it has
 * @slot: the window that is ending, or NULL
 * @window: its number
 * @last: it is the last
 * @action: what the next call does to the meters
 * @cursor: from which on
 */
struct pmet_visited_cpu {
	struct pmet_cpu_plan *cpu_plan;
	u64 start_ns;
	struct pmet_slot *slot;
	u64 window;
	bool last;
	enum pmet_meter_action action;
	unsigned int cursor;
};

#define for_each_visited(visited, visit)					\
	for ((visited) = (visit)->cpus; (visited) < (visit)->cpus + nr_cpu_ids; (visited)++)

static void end_ledger_window(struct pmet_visited_cpu *visited, u64 now)
{
	const struct pmet_cpu_plan *cpu_plan = visited->cpu_plan;

	visited->slot->end_ns = now;
	visited->slot->length_ns = now - visited->start_ns;
	visited->start_ns = now;
	if (cpu_plan->ledger)
		cpu_plan->plan->accounting->end_window(cpu_plan->ledger, visited->slot,
						       visited->window, visited->last);
}

static void read_visited_batch(void *data)
{
	struct pmet_visited_cpu *visited = data;
	const struct pmet_cpu_plan *cpu_plan = visited->cpu_plan;
	unsigned int n = min_t(u32, cpu_plan->nr_meters - visited->cursor, PMET_METER_BATCH);
	struct pmet_meter *meters = &cpu_plan->meters[visited->cursor];
	u64 done, now = pmet_meters_read(meters, n, visited->action, &done);

	if (!visited->start_ns) {
		visited->start_ns = now;
		if (cpu_plan->ledger)
			cpu_plan->plan->accounting->begin(cpu_plan->ledger);
	}
	if (visited->slot && !visited->cursor)
		end_ledger_window(visited, now);
	if (visited->slot)
		pmet_meters_harvest(meters, n, visited->slot->length_ns, 0,
				    visited->slot->counts);
	visited->cursor += n;
}

static void read_visited(struct pmet_visited_cpu *visited, enum pmet_meter_action action)
{
	visited->action = action;
	visited->cursor = 0;
	do {
		smp_call_function_single(visited->cpu_plan->cpu, read_visited_batch, visited, true);
	} while (visited->cursor < visited->cpu_plan->nr_meters);
}

static void post_visited(void *data)
{
	struct pmet_visited_cpu *visited = data;
	const struct pmet_cpu_plan *cpu_plan = visited->cpu_plan;
	int budget = PMET_EXPIRY_BUDGET;

	if (cpu_plan->ledger && !cpu_plan->plan->accounting->post(cpu_plan->ledger, &budget))
		return;
	pmet_ring_publish(cpu_plan->ring, visited->slot, visited->window);
	visited->slot = NULL;
}

/* Needs cpus_read_lock(), after which an online CPU stays so. */
static bool is_counting(const struct pmet_visited_cpu *visited)
{
	const struct pmet_cpu_plan *cpu_plan = visited->cpu_plan;

	return cpu_plan && cpu_online(cpu_plan->cpu) &&
	       cpu_plan->epoch == pmet_cpu_epoch(cpu_plan->cpu);
}

/* Takes the ledger of a CPU whose counters have died off that CPU's list. */
static void abandon_ledger(void *data)
{
	struct pmet_slot nothing = { .partial = true };
	struct pmet_visited_cpu *visited = data;

	visited->cpu_plan->plan->accounting->end_window(visited->cpu_plan->ledger, &nothing, 0,
							true);
}

static void end_visited_window(struct pmet_visited_cpu *visited, u64 window, bool last)
{
	const struct pmet_cpu_plan *cpu_plan = visited->cpu_plan;

	if (!is_counting(visited)) {
		if (cpu_plan && last && cpu_plan->ledger && visited->start_ns &&
		    smp_call_function_single(cpu_plan->cpu, abandon_ledger, visited, true)) {
			local_irq_disable();
			abandon_ledger(visited);
			local_irq_enable();
		}
		return;
	}
	if (!visited->start_ns)
		return;
	visited->window = window;
	visited->last = last;
	visited->slot = pmet_ring_begin(cpu_plan->ring, window);
	visited->slot->whole = true;
	read_visited(visited, PMET_METERS_READ);
}

void pmet_visit_cpus_end_window(struct pmet_visit *visit)
{
	struct pmet_visited_cpu *visited;

	/* All are read first, so that their windows end together. */
	cpus_read_lock();
	for_each_visited(visited, visit)
		end_visited_window(visited, visit->window, false);
	for_each_visited(visited, visit)
		while (visited->slot)
			smp_call_function_single(visited->cpu_plan->cpu, post_visited, visited,
						 true);
	cpus_read_unlock();
}

/* A last window, which nobody reads, takes the ledgers off their CPUs. */
void pmet_visit_cpus_end(struct pmet_visit *visit)
{
	struct pmet_visited_cpu *visited;

	cpus_read_lock();
	for_each_visited(visited, visit)
		end_visited_window(visited, visit->window + 1, true);
	cpus_read_unlock();
	for_each_visited(visited, visit)
		pmet_cpu_plan_free(visited->cpu_plan);
	kvfree(visit->cpus);
}

static bool host_has_counter(unsigned int cpu, const struct pmet_counter *counter)
{
	const struct pmet_cpu_plan *host = per_cpu_ptr(pmet_cpus, cpu)->installed;
	unsigned int i;

	for (i = 0; host && i < host->nr_counters; i++)
		if (host->counters[i] == counter)
			return true;
	return false;
}

/* Our own counters, and borrowed ones that the running plan has let go of since. */
static void claim_counters(struct pmet_cpu_plan *cpu_plan)
{
	struct pmet_meter *meter;

	for (meter = cpu_plan->meters; meter < cpu_plan->meters + cpu_plan->nr_meters; meter++) {
		if (meter->borrowed && host_has_counter(cpu_plan->cpu, meter->counter))
			continue;
		pmet_counter_disown(meter->counter);
		if (meter->borrowed)
			pmet_counter_enable(meter->counter);
	}
}

void pmet_visit_cpus_turn(struct pmet_visit *visit)
{
	struct pmet_visited_cpu *visited;

	cpus_read_lock();
	for_each_visited(visited, visit) {
		if (!is_counting(visited))
			continue;
		claim_counters(visited->cpu_plan);
		if (visited->cpu_plan->polls)
			read_visited(visited, PMET_METERS_READ);
		if (visited->cpu_plan->rotates)
			pmet_rotation_advance(visited->cpu_plan, visit->turn);
	}
	cpus_read_unlock();
	visit->turn++;
}

int pmet_visit_cpus_begin(struct pmet_visit *visit)
{
	const struct pmet_view *view = visit->context->now;
	const struct pmet_cpu_plan *host;
	struct pmet_visited_cpu *visited;
	const struct pmet_ring *ring;
	unsigned int cpu;

	visit->cpus = kvcalloc(nr_cpu_ids, sizeof(*visit->cpus), GFP_KERNEL);
	if (!visit->cpus)
		return -ENOMEM;
	pmet_for_each_ring(ring, cpu, view, view->plan->sampled) {
		host = per_cpu_ptr(pmet_cpus, cpu)->installed;
		if (host && host->epoch != pmet_cpu_epoch(cpu))
			host = NULL;
		visit->cpus[cpu].cpu_plan = pmet_cpu_plan_new(view, cpu, host);
		if (!visit->cpus[cpu].cpu_plan)
			return -ENOMEM;
	}

	cpus_read_lock();
	for_each_visited(visited, visit) {
		if (!is_counting(visited))
			continue;
		claim_counters(visited->cpu_plan);
		pmet_rotation_switch(NULL, 0, visited->cpu_plan, 0);
		pmet_rotation_prime(visited->cpu_plan, 0);
	}
	for_each_visited(visited, visit)
		if (is_counting(visited))
			read_visited(visited, PMET_METERS_BEGIN);
	cpus_read_unlock();
	return 0;
}

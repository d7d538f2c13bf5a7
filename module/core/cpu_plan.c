// SPDX-License-Identifier: GPL-2.0
/* Builds one CPU's meters from a plan, on the counters that it has already where it can. */
#include <linux/bsearch.h>
#include <linux/slab.h>
#include <linux/sort.h>

#include "core/accounting.h"
#include "core/cpu_plan.h"

/**
 * struct wiring - two passes over the cells: to count, then to fill in
 * @cpu_plan: being built
 * @first_counter: for each of the plan's events, one more than the place of its first counter
 * @next_meter: for each set
 * @old: the counters of the cpu plan before, by key
 * @nr_old: their number
 */
struct wiring {
	struct pmet_cpu_plan *cpu_plan;
	u32 *first_counter;
	u32 *next_meter;
	struct pmet_counter **old;
	unsigned int nr_old;
};

static bool has_box(const struct pmet_cpu_plan *cpu_plan, const struct pmet_box *box)
{
	return box->pmu->class != PMET_PMU_UNCORE || pmet_pmu_covers(box->pmu, cpu_plan->cpu);
}

/* An isolated CPU gets the first set of each PMU, and no worker. */
static bool has_set(const struct pmet_cpu_plan *cpu_plan, u32 set)
{
	const struct pmet_plan *plan = cpu_plan->plan;
	unsigned int i;

	if (set == PMET_STEADY_SET || !pmet_cpu_is_isolated(cpu_plan->cpu))
		return set != PMET_NO_SET;
	for (i = 0; i < plan->nr_lanes; i++)
		if (plan->lanes[i].first_set == set)
			return true;
	return false;
}

static int count_cell(struct wiring *wiring, const struct pmet_cell *cell, unsigned int place)
{
	struct pmet_cpu_plan *cpu_plan = wiring->cpu_plan;
	unsigned int i, boxes = 0;

	for (i = 0; i < cell->event->nr_boxes; i++)
		boxes += has_box(cpu_plan, &cell->event->boxes[i]);
	if (!boxes)
		return 0;

	wiring->next_meter[cell->set] += boxes;
	cpu_plan->nr_meters += boxes;
	if (!wiring->first_counter[cell->counter]) {
		wiring->first_counter[cell->counter] = cpu_plan->nr_counters + 1;
		cpu_plan->nr_counters += boxes;
	}
	cpu_plan->rotates |= cell->set != PMET_STEADY_SET && !pmet_cpu_is_isolated(cpu_plan->cpu);
	cpu_plan->polls |= cell->event->polled;
	cpu_plan->wakeful |= cell->event->polled || cell->event->class == PMET_PMU_UNCORE;
	return 0;
}

static int has_key(const void *key, const void *element)
{
	u64 a = *(const u64 *)key, b = (*(struct pmet_counter *const *)element)->key;

	return a < b ? -1 : a > b;
}

static int by_key(const void *a, const void *b)
{
	return has_key(&(*(struct pmet_counter *const *)a)->key, b);
}

/*
 * Arm's counters interrupt their CPU every 2^31 counts, unless they are asked to be long. Older
 * cores then chain two of them, which no trial has made room for, except for one of cycles.
 */
static bool can_be_long(const struct pmet_cpu_plan *cpu_plan, const struct pmet_box *box)
{
	const struct pmet_cells *cells = &cpu_plan->duty->cells;
	const struct pmet_box *other;
	unsigned int i;

	if (box->pmu->class != PMET_PMU_CORE || !pmet_cpu_is_isolated(cpu_plan->cpu))
		return false;
	if (!pmet_counters_chain())
		return true;
	for (i = 0; i < cells->n; i++) {
		other = cells->at[i].event->boxes;
		if (has_set(cpu_plan, cells->at[i].set) &&
		    pmet_encoding_is(&other->encoding, other->pmu, "cycles") != (other == box))
			return false;
	}
	return true;
}

static struct pmet_box box_to_open(const struct pmet_cpu_plan *cpu_plan, const struct pmet_box *box)
{
	const struct pmet_term term = { .name = "long", .value = 1 };
	const struct pmet_event_spec spec = {
		.label = term.name, .pmu = box->pmu->name, .terms = &term, .nr_terms = 1,
	};
	struct pmet_box opened = *box;
	struct pmet_encoding bits;
	struct pmet_error ignored;

	if (box->cpus && !cpumask_test_cpu(cpu_plan->cpu, box->cpus)) {
		opened.pmu = box->stand_in->pmu;
		opened.encoding = box->stand_in->encoding;
	} else if (can_be_long(cpu_plan, box) && !pmet_encode(&bits, box->pmu, &spec, &ignored)) {
		opened.encoding.config[1] |= bits.config[1];
	}
	return opened;
}

/* One that its driver refuses only makes its metrics no-data. */
static struct pmet_counter *reuse_or_open(const struct wiring *wiring, const struct pmet_box *box,
					  bool may_reuse)
{
	struct pmet_box opened = box_to_open(wiring->cpu_plan, box);
	u64 key = pmet_box_key(&opened);
	struct pmet_counter **old = bsearch(&key, wiring->old, wiring->nr_old, sizeof(*old),
					    has_key);
	struct pmet_counter *counter;

	if (old && may_reuse && !READ_ONCE((*old)->error))
		return pmet_counter_get(*old);
	pmet_resched();
	counter = pmet_counter_new(wiring->cpu_plan->cpu, key);
	if (!counter || pmet_counter_connect(counter, opened.pmu, &opened.encoding) != -ENOMEM)
		return counter;
	pmet_counter_put(counter);
	return NULL;
}

static int wire_cell(struct wiring *wiring, const struct pmet_cell *cell, unsigned int place)
{
	struct pmet_cpu_plan *cpu_plan = wiring->cpu_plan;
	unsigned int i, first = wiring->first_counter[cell->counter] - 1, next = first;
	const struct pmet_event *event = cell->event;
	bool resident = cpu_plan->plan->config.role == PMET_RESIDENT;
	struct pmet_subtotal *total = NULL;

	if (cell->total != PMET_NO_TOTAL && resident)
		total = pmet_total_on(&cpu_plan->plan->totals[cell->total], cpu_plan->cpu);
	for (i = 0; i < event->nr_boxes; i++) {
		if (!has_box(cpu_plan, &event->boxes[i]))
			continue;
		cpu_plan->boxes[next] = &event->boxes[i];
		if (!cpu_plan->counters[next])
			cpu_plan->counters[next] = reuse_or_open(wiring, &event->boxes[i],
								 resident || event->borrowed);
		if (!cpu_plan->counters[next])
			return -ENOMEM;
		cpu_plan->meters[wiring->next_meter[cell->set]++] = (struct pmet_meter){
			.counter = cpu_plan->counters[next],
			.total = total,
			.cell = place,
			.box = i,
			.rate_shift = event->boxes->pmu->energy ? PMET_ENERGY_RATE_SHIFT :
								  PMET_RATE_SHIFT,
			.first_box = next == first,
			.steady = cell->set == PMET_STEADY_SET,
			.borrowed = !resident && cpu_plan->counters[next]->users > 1,
		};
		next++;
	}
	return 0;
}

static int walk_cells(struct wiring *wiring,
		      int (*visit)(struct wiring *, const struct pmet_cell *, unsigned int))
{
	const struct pmet_cpu_plan *cpu_plan = wiring->cpu_plan;
	const struct pmet_cells *uncore = &cpu_plan->plan->uncore, *own = &cpu_plan->duty->cells;
	unsigned int i;
	int ret = 0;

	for (i = 0; !ret && i < own->n + uncore->n; i++) {
		const struct pmet_cell *cell = i < own->n ? &own->at[i] : &uncore->at[i - own->n];

		if (has_set(cpu_plan, cell->set))
			ret = visit(wiring, cell, i);
	}
	return ret;
}

/* In whole cache lines, so that no two CPUs write to one. */
static void *allocate_on(unsigned int cpu, size_t size)
{
	return kvzalloc_node(ALIGN(size, SMP_CACHE_BYTES), GFP_KERNEL, cpu_to_node(cpu));
}

/* One block holds all the arrays, and starts with the meters. */
static int allocate_arrays(struct pmet_cpu_plan *cpu_plan)
{
	unsigned int frame_size = cpu_plan->duty->frame_size, n = cpu_plan->nr_counters;

	cpu_plan->meters = allocate_on(cpu_plan->cpu,
				       cpu_plan->nr_meters * sizeof(*cpu_plan->meters) +
				       frame_size * sizeof(*cpu_plan->frame) +
				       n * (sizeof(*cpu_plan->boxes) + sizeof(*cpu_plan->counters)) +
				       (cpu_plan->plan->nr_sets + 1) * sizeof(*cpu_plan->set_start));
	if (!cpu_plan->meters)
		return -ENOMEM;
	cpu_plan->frame = (void *)(cpu_plan->meters + cpu_plan->nr_meters);
	cpu_plan->boxes = (void *)(cpu_plan->frame + frame_size);
	cpu_plan->counters = (void *)(cpu_plan->boxes + n);
	cpu_plan->set_start = (void *)(cpu_plan->counters + n);
	return 0;
}

static int wire_meters(struct wiring *wiring)
{
	struct pmet_cpu_plan *cpu_plan = wiring->cpu_plan;
	unsigned int set;

	walk_cells(wiring, count_cell);
	if (allocate_arrays(cpu_plan))
		return -ENOMEM;
	for (set = 0; set < cpu_plan->plan->nr_sets; set++) {
		cpu_plan->set_start[set + 1] = cpu_plan->set_start[set] + wiring->next_meter[set];
		wiring->next_meter[set] = cpu_plan->set_start[set];
	}
	return walk_cells(wiring, wire_cell);
}

static int wire_cpu_plan(struct pmet_cpu_plan *cpu_plan, const struct pmet_cpu_plan *old)
{
	const struct pmet_plan *plan = cpu_plan->plan;
	struct wiring wiring = { .cpu_plan = cpu_plan, .nr_old = old ? old->nr_counters : 0 };
	int ret = -ENOMEM;

	wiring.next_meter = kvcalloc(plan->nr_sets + plan->nr_counters, sizeof(u32), GFP_KERNEL);
	wiring.old = kvcalloc(wiring.nr_old, sizeof(*wiring.old), GFP_KERNEL);
	if (wiring.next_meter && wiring.old) {
		wiring.first_counter = wiring.next_meter + plan->nr_sets;
		if (wiring.nr_old)
			memcpy(wiring.old, old->counters, wiring.nr_old * sizeof(*wiring.old));
		sort(wiring.old, wiring.nr_old, sizeof(*wiring.old), by_key, NULL);
		ret = wire_meters(&wiring);
	}
	kvfree(wiring.old);
	kvfree(wiring.next_meter);
	return ret;
}

/* A change mostly leaves events in their sets, so the meter in the same set comes first. */
static void find_predecessors(struct pmet_cpu_plan *cpu_plan, const struct pmet_cpu_plan *old)
{
	struct pmet_meter *meter;
	unsigned int set;

	for (meter = old->meters + old->nr_meters; meter-- > old->meters;)
		meter->counter->scratch = meter;
	for (set = 0; set < cpu_plan->plan->nr_sets; set++) {
		if (set < old->plan->nr_sets)
			pmet_for_each_meter(meter, old, set)
				meter->counter->scratch = meter;
		pmet_for_each_meter(meter, cpu_plan, set)
			meter->predecessor = meter->counter->scratch;
	}
}

/* Its new counters are disabled. @old is what the CPU has now, or NULL. */
struct pmet_cpu_plan *pmet_cpu_plan_new(const struct pmet_view *view, unsigned int cpu,
					const struct pmet_cpu_plan *old)
{
	struct pmet_cpu_plan *cpu_plan = allocate_on(cpu, sizeof(*cpu_plan));
	struct pmet_ring *ring = view->rings[cpu];
	struct pmet_plan *plan = view->plan;
	unsigned int i;

	if (!cpu_plan)
		return NULL;
	cpu_plan->plan = pmet_plan_get(plan);
	cpu_plan->duty = &plan->duties[ring->kind];
	cpu_plan->ring = pmet_ring_get(ring);
	cpu_plan->shared = pmet_ring_get(view->shared);
	cpu_plan->tick_ns = div_u64((u64)plan->window.length_ms * NSEC_PER_MSEC,
				    plan->window.ticks);
	cpu_plan->cpu = cpu;
	cpu_plan->epoch = old ? old->epoch : pmet_cpu_epoch(cpu);
	if (wire_cpu_plan(cpu_plan, old))
		goto free;
	/* A CPU is one CPU in one core, one die and one package. */
	for (i = PMET_FRAME_SIZES; cpu_plan->duty->frame_size && i < PMET_FRAME_INPUTS; i++)
		pmet_num_set_u64(&cpu_plan->frame[i], 1);
	if (plan->accounting) {
		cpu_plan->ledger = plan->accounting->open(cpu_plan);
		if (!cpu_plan->ledger)
			goto free;
	}
	if (old && plan->config.role == PMET_RESIDENT)
		find_predecessors(cpu_plan, old);
	return cpu_plan;

free:
	pmet_cpu_plan_free(cpu_plan);
	return NULL;
}

void pmet_cpu_plan_free(struct pmet_cpu_plan *cpu_plan)
{
	unsigned int i;

	if (!cpu_plan)
		return;
	if (cpu_plan->ledger)
		cpu_plan->plan->accounting->close(cpu_plan->ledger);
	for (i = 0; cpu_plan->counters && i < cpu_plan->nr_counters; i++) {
		pmet_counter_put(cpu_plan->counters[i]);
		pmet_resched();
	}
	kvfree(cpu_plan->meters);
	pmet_ring_put(cpu_plan->ring);
	pmet_ring_put(cpu_plan->shared);
	pmet_plan_put(cpu_plan->plan);
	kvfree(cpu_plan);
}

/* Tries again to open what was refused. Returns whether any did; sets @broken if any did not. */
bool pmet_cpu_plan_mend(struct pmet_cpu_plan *cpu_plan, bool *broken)
{
	struct pmet_box opened;
	bool mended = false;
	unsigned int i;

	for (i = 0; i < cpu_plan->nr_counters; i++) {
		if (!pmet_counter_was_refused(cpu_plan->counters[i]))
			continue;
		opened = box_to_open(cpu_plan, cpu_plan->boxes[i]);
		if (pmet_counter_connect(cpu_plan->counters[i], opened.pmu, &opened.encoding))
			*broken = true;
		else
			mended = true;
		pmet_resched();
	}
	return mended;
}

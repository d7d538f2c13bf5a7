// SPDX-License-Identifier: GPL-2.0
/* Builds one CPU's counters, meters and ring from the plan. */
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "core/handover.h"

/* Occupancy counts reach 1,000 a nanosecond, and 2^-32 J ones 4,300 for each kilowatt. */
#define RATE_SHIFT		11
#define ENERGY_RATE_SHIFT	14

/**
 * struct wiring - one of two passes over the cells: to count, then to fill in
 * @sampler: being built
 * @sources: for each of the plan's counters, one more than its first source
 * @next: for each set, its next meter
 */
struct wiring {
	struct pm_sampler *sampler;
	u32 *sources;
	u32 *next;
};

size_t pm_slot_size(const struct pm_plan *plan, unsigned int kind, bool owner)
{
	const struct pm_duty *duty = &plan->duties[kind];

	return sizeof(struct pm_slot) + duty->nr_values * sizeof(struct pm_value) +
	       (duty->cells.n + (owner ? plan->uncore.n : 0)) * sizeof(struct pm_count);
}

static bool has_box(const struct pm_sampler *sampler, const struct pm_box *box)
{
	return box->pmu->class != PM_PMU_UNCORE || pm_pmu_covers(box->pmu, sampler->cpu);
}

static bool has_set(const struct pm_sampler *sampler, u32 set)
{
	const struct pm_plan *plan = sampler->run->plan;
	unsigned int i;

	if (!sampler->isolated || set == PM_STEADY_SET)
		return set != PM_NO_SET;
	for (i = 0; i < plan->nr_lanes; i++)
		if (plan->lanes[i].first_set == set)
			return true;
	return false;
}

static void count_cell(struct wiring *wiring, const struct pm_cell *cell, unsigned int place)
{
	struct pm_sampler *sampler = wiring->sampler;
	unsigned int i, boxes = 0;

	for (i = 0; i < cell->event->nr_boxes; i++)
		boxes += has_box(sampler, &cell->event->boxes[i]);
	if (!boxes)
		return;

	wiring->next[cell->set] += boxes;
	if (!wiring->sources[cell->counter]) {
		wiring->sources[cell->counter] = sampler->nr_sources + 1;
		sampler->nr_sources += boxes;
	}
	sampler->rotates |= cell->set != PM_STEADY_SET && !sampler->isolated;
	sampler->polls |= cell->event->polled;
}

static void wire_cell(struct wiring *wiring, const struct pm_cell *cell, unsigned int place)
{
	struct pm_sampler *sampler = wiring->sampler;
	const struct pm_event *event = cell->event;
	struct pm_source *source;
	unsigned int i, boxes = 0;

	for (i = 0; i < event->nr_boxes; i++) {
		if (!has_box(sampler, &event->boxes[i]))
			continue;
		source = &sampler->sources[wiring->sources[cell->counter] - 1 + boxes];
		source->event = event;
		source->box = &event->boxes[i];
		source->steady |= cell->set == PM_STEADY_SET || event->class == PM_PMU_LOCAL;
		sampler->meters[wiring->next[cell->set]++] = (struct pm_meter){
			.counter = &source->counter,
			.total = cell->total == PM_NO_TOTAL ? NULL :
				 &sampler->run->sums[cell->total]->on_cpu[sampler->cpu],
			.cell = place,
			.rate_shift = event->energy ? ENERGY_RATE_SHIFT : RATE_SHIFT,
			.first_box = !boxes,
			.steady = cell->set == PM_STEADY_SET,
		};
		boxes++;
	}
}

static void walk_cells(struct wiring *wiring,
		       void (*visit)(struct wiring *, const struct pm_cell *, unsigned int))
{
	const struct pm_sampler *sampler = wiring->sampler;
	const struct pm_cells *uncore = &sampler->run->plan->uncore, *own = &sampler->duty->cells;
	unsigned int i;

	for (i = 0; i < own->n + (sampler->owner ? uncore->n : 0); i++) {
		const struct pm_cell *cell = i < own->n ? &own->at[i] : &uncore->at[i - own->n];

		if (has_set(sampler, cell->set))
			visit(wiring, cell, i);
	}
}

static void *allocate(const struct pm_sampler *sampler, size_t n, size_t size)
{
	return kvzalloc_node(array_size(n, size), GFP_KERNEL, cpu_to_node(sampler->cpu));
}

static int wire(struct pm_sampler *sampler)
{
	const struct pm_plan *plan = sampler->run->plan;
	struct wiring wiring = { .sampler = sampler };
	unsigned int set;

	sampler->set_start = allocate(sampler, plan->nr_sets + 1, sizeof(u32));
	if (!sampler->set_start)
		return -ENOMEM;
	wiring.next = kvcalloc(plan->nr_sets + plan->nr_counters, sizeof(u32), GFP_KERNEL);
	if (!wiring.next)
		return -ENOMEM;
	wiring.sources = wiring.next + plan->nr_sets;

	walk_cells(&wiring, count_cell);
	for (set = 0; set < plan->nr_sets; set++) {
		sampler->set_start[set + 1] = sampler->set_start[set] + wiring.next[set];
		wiring.next[set] = sampler->set_start[set];
	}
	sampler->sources = allocate(sampler, sampler->nr_sources, sizeof(struct pm_source));
	sampler->meters = allocate(sampler, sampler->set_start[set], sizeof(struct pm_meter));
	if (sampler->sources && sampler->meters)
		walk_cells(&wiring, wire_cell);
	kvfree(wiring.next);
	return sampler->sources && sampler->meters ? 0 : -ENOMEM;
}

struct pm_sampler *pm_sampler_new(struct pm_run *run, unsigned int cpu, unsigned int kind)
{
	struct pm_sampler *sampler = kzalloc_node(sizeof(*sampler), GFP_KERNEL, cpu_to_node(cpu));

	if (!sampler)
		return NULL;
	sampler->run = run;
	sampler->duty = &run->plan->duties[kind];
	sampler->cpu = cpu;
	sampler->kind = kind;
	sampler->isolated = pm_cpu_is_isolated(cpu);
	sampler->owner = pm_plan_is_owner(run->plan, cpu);
	atomic64_set(&sampler->first_window, S64_MAX);
	pm_timer_init(sampler);
	pm_rotation_init(sampler);

	sampler->ring.depth = run->depth;
	sampler->ring.slot_size = pm_slot_size(run->plan, kind, sampler->owner);
	/* kvzalloc() would round it up to a power of two, and so past the cap on rings. */
	sampler->ring.slots = vzalloc_node(array_size(run->depth + PM_SPARE_SLOTS,
						      sampler->ring.slot_size), cpu_to_node(cpu));
	sampler->frame = allocate(sampler, sampler->duty->frame_size, sizeof(struct pm_num));
	if (sampler->ring.slots && sampler->frame && !wire(sampler))
		return sampler;
	pm_sampler_free(sampler);
	return NULL;
}

void pm_sampler_free(struct pm_sampler *sampler)
{
	pm_sampler_close(sampler);
	vfree(sampler->ring.slots);
	kvfree(sampler->frame);
	kvfree(sampler->meters);
	kvfree(sampler->sources);
	kvfree(sampler->set_start);
	kfree(sampler);
}

#define for_each_source(source, sampler)					\
	for ((source) = (sampler)->sources;					\
	     (source) < (sampler)->sources + (sampler)->nr_sources; (source)++)

/*
 * Opens those of a stopped sampler's counters that are not open, disabled. One
 * that a driver refuses only makes its metrics no-data.
 */
int pm_sampler_open(struct pm_sampler *sampler)
{
	struct pm_source *source;
	int ret;

	if (!sampler->opened)
		sampler->epoch = pm_cpu_epoch(sampler->cpu);
	sampler->opened = true;
	for_each_source(source, sampler) {
		if (source->counter.event)
			continue;
		ret = pm_counter_open(&source->counter, source->box->pmu, &source->box->encoding,
				      sampler->cpu);
		WRITE_ONCE(source->error, ret);
		if (ret == -ENOMEM)
			return ret;
		cond_resched();
	}
	return 0;
}

/* Would a counter that was refused open now? Sets @broken if any was refused. */
bool pm_sampler_can_mend(const struct pm_sampler *sampler, bool *broken)
{
	const struct pm_source *source;

	for_each_source(source, sampler) {
		if (!sampler->opened || source->counter.event)
			continue;
		*broken = true;
		if (!pm_site_try_open(&(struct pm_site){ .box = source->box, .cpu = sampler->cpu }))
			return true;
		cond_resched();
	}
	return false;
}

void pm_sampler_close(struct pm_sampler *sampler)
{
	unsigned int i;

	WARN_ON_ONCE(sampler->running);
	for (i = 0; sampler->opened && i < sampler->nr_sources; i++) {
		pm_counter_close(&sampler->sources[i].counter);
		cond_resched();
	}
	sampler->opened = false;
}

// SPDX-License-Identifier: GPL-2.0
/*
 * Reads values out of the rings. A CPU's are there as its timer left them. A
 * wider scope's are worked out here, from one window's counts on all its CPUs:
 * scaled to their mean length, summed, and only then put through the formula.
 */
#include <linux/sched/clock.h>

#include "core/read.h"

#define TRIES		3
#define STALE_GRACE_NS	(250 * NSEC_PER_MSEC)	/* on top of two windows */

static void set_missing(struct pm_reading *reading, enum pmetrics_reason reason, unsigned int cpu)
{
	pm_value_set_missing(&reading->value, reason);
	reading->cpu = cpu;
}

static enum pmetrics_reason why_absent(const struct pm_plan *plan, unsigned int cpu)
{
	return cpumask_test_cpu(cpu, plan->config.cpus) ? PMETRICS_REASON_OFFLINE :
							  PMETRICS_REASON_NOT_SAMPLED;
}

static bool is_member(const struct pm_sampler *sampler)
{
	return smp_load_acquire(&sampler->member);	/* pairs with start() in run.c */
}

/*
 * The sampler's slot for @window. If there is none, @gap says why:
 * PMETRICS_REASON_OFFLINE if the CPU has no part in that window.
 */
static const struct pm_slot *find_slot(const struct pm_sampler *sampler, u64 window,
				       enum pmetrics_reason *gap)
{
	const struct pm_slot *slot = pm_ring_find(&sampler->ring, window);

	if (likely(slot)) {
		*gap = READ_ONCE(slot->gap);
		if (unlikely(*gap) && !pm_slot_intact(slot, window))
			*gap = PMETRICS_REASON_NOT_RECORDED;
	} else if (window < atomic64_read(&sampler->first_window) ||
		   (!is_member(sampler) && window > pm_ring_latest(&sampler->ring))) {
		*gap = PMETRICS_REASON_OFFLINE;
	} else {
		*gap = PMETRICS_REASON_NOT_RECORDED;
	}
	return slot;
}

static void read_stored(const struct pm_view *view, const struct pm_query *query,
			struct pm_reading *reading)
{
	unsigned int cpu = query->scope->id;
	const struct pm_sampler *sampler = pm_run_sampler(view->run, cpu);
	const struct pm_slot *slot = NULL;
	enum pmetrics_reason gap;

	if (sampler)
		slot = find_slot(sampler, reading->window, &gap);
	else
		gap = why_absent(view->plan, cpu);

	if (slot) {
		reading->value = slot->values[query->metric->variants[sampler->kind].value];
		reading->end_ns = slot->end_ns;
		reading->length_ns = slot->length_ns;
		if (!pm_slot_intact(slot, reading->window)) {
			gap = PMETRICS_REASON_NOT_RECORDED;
			reading->end_ns = 0;
			reading->length_ns = 0;
		}
	}
	if (gap)
		set_missing(reading, gap, cpu);
}

/**
 * struct tally - a scope's counts, as they are added up
 * @variant: whose program is run
 * @inputs: the sums, in its frame
 * @quality: of them all
 * @nr_counting: CPUs that count the metric
 * @nr_present: CPUs that have a part in the window
 */
struct tally {
	const struct pm_variant *variant;
	struct pm_num *inputs;
	struct pm_quality quality;
	unsigned int nr_counting;
	unsigned int nr_present;
};

static bool owns(const struct pm_input *input, unsigned int cpu)
{
	return input->event->class == PM_PMU_UNCORE && cpumask_test_cpu(cpu, input->event->owners);
}

/* An uncore box is never left out: that would give a number that is too low. */
static bool can_do_without(const struct tally *tally, unsigned int cpu, struct pm_reading *reading)
{
	unsigned int i;

	for (i = 0; i < tally->variant->program->nr_inputs; i++) {
		if (owns(&tally->variant->inputs[i], cpu)) {
			set_missing(reading, PMETRICS_REASON_NO_OWNER, cpu);
			reading->event = tally->variant->inputs[i].event;
			return false;
		}
	}
	return true;
}

static bool all_boxes_have_owners(const struct tally *tally, const struct pm_scope *scope,
				  struct pm_reading *reading)
{
	unsigned int i;

	for (i = 0; scope->offline_levels && i < tally->variant->program->nr_inputs; i++) {
		if (tally->variant->inputs[i].event->spans & scope->offline_levels) {
			set_missing(reading, PMETRICS_REASON_NO_OWNER, nr_cpu_ids);
			reading->event = tally->variant->inputs[i].event;
			return false;
		}
	}
	return true;
}

/* Finds the window's end and mean length. Returns false if the scope has no value. */
static bool measure_window(const struct pm_view *view, const struct pm_scope *scope,
			   struct tally *tally, struct pm_reading *reading)
{
	const struct pm_sampler *sampler;
	enum pmetrics_reason gap;
	const struct pm_slot *slot;
	unsigned int cpu;
	u64 length = 0;

	for_each_cpu(cpu, scope->cpus) {
		sampler = pm_run_sampler(view->run, cpu);
		gap = PMETRICS_REASON_OFFLINE;
		slot = sampler ? find_slot(sampler, reading->window, &gap) : NULL;
		if (gap == PMETRICS_REASON_OFFLINE) {
			if (!can_do_without(tally, cpu, reading))
				return false;
			continue;
		}
		if (slot)
			reading->end_ns = max(reading->end_ns, slot->end_ns);
		if (gap) {
			set_missing(reading, gap, cpu);
			return false;
		}
		length += slot->length_ns;
		tally->nr_present++;
	}

	if (tally->nr_present > 1)
		length = div_u64(length, tally->nr_present);
	reading->length_ns = length;
	return all_boxes_have_owners(tally, scope, reading);
}

static void add_counts(struct tally *tally, const struct pm_sampler *sampler,
		       const struct pm_slot *slot, const struct pm_variant *own,
		       struct pm_reading *reading)
{
	const struct pm_count *counts = pm_slot_counts(sampler, slot), *count;
	u64 value, length = READ_ONCE(slot->length_ns) ?: 1;
	unsigned int i;

	for (i = 0; i < tally->variant->program->nr_inputs; i++) {
		const struct pm_input *input = &(own ?: tally->variant)->inputs[i];

		if (owns(input, sampler->cpu))
			count = &counts[sampler->duty->cells.n + input->cell];
		else if (own && input->event->class != PM_PMU_UNCORE)
			count = &counts[input->cell];
		else
			continue;

		if (!count->quality.coverage &&
		    (!reading->event || count->quality.reason > tally->quality.reason)) {
			reading->event = input->event;
			reading->cpu = sampler->cpu;
		}
		pm_quality_add(&tally->quality, count->quality);

		value = count->value;
		if (length != reading->length_ns)
			value = pm_mul_div(value, reading->length_ns, length);
		tally->inputs[i].lo += value;
		tally->inputs[i].hi += tally->inputs[i].lo < value;
	}

	/* It joined late, and is scaled up further than a late timer would explain. */
	if (unlikely(length < reading->length_ns - reading->length_ns / 4) && i)
		pm_quality_add(&tally->quality, (struct pm_quality){
			.coverage = pm_mul_div(length, PMETRICS_FULL_COVERAGE, reading->length_ns) ?: 1,
			.disturbed = true,
		});

	if (own) {
		tally->nr_counting++;
		/* On a hybrid it is no better than on the kind of core where it fits worst. */
		if (own->uncounted || (!own->together && !tally->variant->uncounted))
			tally->variant = own;
	}
}

static bool sum_counts(const struct pm_view *view, const struct pm_query *query,
		       struct tally *tally, struct pm_reading *reading)
{
	const struct pm_sampler *sampler;
	const struct pm_variant *own;
	const struct pm_slot *slot;
	unsigned int cpu, found = 0;

	memset(tally->inputs, 0, tally->variant->program->nr_inputs * sizeof(*tally->inputs));
	pm_for_each_sampler(sampler, cpu, view->run, query->scope->cpus) {
		slot = pm_ring_find(&sampler->ring, reading->window);
		if (!slot || READ_ONCE(slot->gap))
			continue;
		own = &query->metric->variants[sampler->kind];
		add_counts(tally, sampler, slot, own->program ? own : NULL, reading);
		found += pm_slot_intact(slot, reading->window);
	}

	/* A slot was written over since the window was measured. */
	if (found != tally->nr_present) {
		set_missing(reading, PMETRICS_REASON_NOT_RECORDED, nr_cpu_ids);
		return false;
	}
	if (!tally->nr_counting) {
		cpu = cpumask_first(query->scope->cpus);
		set_missing(reading, why_absent(view->plan, cpu), cpu);
		return false;
	}
	return true;
}

static void evaluate(const struct pm_view *view, const struct pm_query *query,
		     struct pm_reading *reading)
{
	struct pm_num *frame = query->frame;
	struct tally tally = {
		.variant = pm_metric_in(query->metric, query->scope),
		.inputs = &frame[PM_FRAME_INPUTS],
		.quality = PM_PERFECT,
	};
	const struct pm_program *program = tally.variant->program;
	int budget = INT_MAX;
	unsigned int pc = 0;

	if (!measure_window(view, query->scope, &tally, reading) ||
	    !sum_counts(view, query, &tally, reading))
		return;

	if (program->uses_time) {
		pm_num_set_ns(&frame[PM_FRAME_DURATION], reading->length_ns);
		pm_num_set_ns(&frame[PM_FRAME_CPU_TIME], reading->length_ns * tally.nr_counting);
	}
	if (tally.quality.coverage)
		pm_program_run(program, frame, &pc, &budget);
	pm_value_set(&reading->value, tally.variant, tally.quality, &frame[program->outputs[0]]);
}

void pm_read_window(const struct pm_view *view, const struct pm_query *query, u64 window,
		    struct pm_reading *reading)
{
	*reading = (struct pm_reading){ .window = window, .cpu = nr_cpu_ids };
	if (query->frame)
		evaluate(view, query, reading);
	else
		read_stored(view, query, reading);
}

/* The newest window that all the scope's members have finished, and the last to do so. */
static u64 common_window(const struct pm_run *run, const struct pm_scope *scope,
			 unsigned int *slowest)
{
	const struct pm_sampler *sampler;
	u64 latest, window = U64_MAX;
	unsigned int cpu;

	*slowest = nr_cpu_ids;
	if (scope->level == PMETRICS_SCOPE_CPU) {
		sampler = pm_run_sampler(run, scope->id);
		*slowest = scope->id;
		return sampler && is_member(sampler) ? pm_ring_latest(&sampler->ring) : window;
	}

	pm_for_each_sampler(sampler, cpu, run, scope->cpus) {
		if (!is_member(sampler))
			continue;
		latest = pm_ring_latest(&sampler->ring);
		if (latest < window) {
			window = latest;
			*slowest = cpu;
		}
	}
	return window;
}

static bool is_stale(const struct pm_run *run, u64 end_ns)
{
	return READ_ONCE(run->halted) ||
	       (s64)(local_clock() - end_ns) > (s64)(2 * run->period_ns + STALE_GRACE_NS);
}

static void read_newest(const struct pm_view *view, const struct pm_query *query,
			struct pm_reading *reading)
{
	const struct pm_run *run = view->run;
	unsigned int slowest, tries, back = 0;
	u64 window;

	for (tries = 0; tries < TRIES; tries++) {
		window = common_window(run, query->scope, &slowest);
		if (window == U64_MAX) {
			/* With no member this finds no slot, but does find whom to blame. */
			pm_read_window(view, query, S64_MAX - 1, reading);
			reading->window = 0;
			return;
		}
		if (window < run->first_window + back) {
			*reading = (struct pm_reading){};
			set_missing(reading, PMETRICS_REASON_STARTING, slowest);
			return;
		}

		pm_read_window(view, query, window - back, reading);
		if (reading->value.reason == PMETRICS_REASON_MISSED &&
		    window - back > run->first_window)
			back++;
		else if (reading->value.reason != PMETRICS_REASON_NOT_RECORDED)
			break;
	}

	/* Its members are all back online, and have yet to finish a window. */
	if (reading->value.reason == PMETRICS_REASON_OFFLINE && reading->cpu == slowest)
		set_missing(reading, PMETRICS_REASON_STARTING, slowest);
	else if (reading->end_ns && is_stale(run, reading->end_ns))
		set_missing(reading, PMETRICS_REASON_STALE, slowest);
}

/* The same metric in the run before, if it was the same in every respect. */
static bool translate(const struct pm_state *state, const struct pm_query *query,
		      struct pm_query *before)
{
	const struct pm_plan *now = state->now.plan, *then = state->past[0].plan;
	unsigned int kind;

	before->metric = pm_plan_metric(then, query->metric->name);
	before->scope = pm_scope_at(&then->machine.topology, query->scope->level, query->scope->id);
	before->frame = query->frame;
	if (!before->metric || !before->scope || before->scope->kinds != query->scope->kinds ||
	    now->machine.nr_kinds != then->machine.nr_kinds ||
	    !cpumask_equal(now->config.cpus, then->config.cpus))
		return false;

	for (kind = 0; kind < now->machine.nr_kinds; kind++) {
		const struct pm_variant *a = &query->metric->variants[kind];
		const struct pm_variant *b = &before->metric->variants[kind];

		if (!a->program != !b->program || (a->program && a->signature != b->signature))
			return false;
	}
	return pm_metric_in(before->metric, before->scope);
}

/* Until a new run has its first window, the last one of the run before is the latest. */
static void bridge_restart(const struct pm_state *state, const struct pm_query *query,
			   struct pm_reading *reading)
{
	const struct pm_run *run = state->now.run;
	struct pm_reading earlier;
	struct pm_query before;

	if (!state->continues || READ_ONCE(run->halted) ||
	    pm_run_finished(run) >= run->first_window || !translate(state, query, &before))
		return;
	read_newest(&state->past[0], &before, &earlier);
	if (pm_value_has_number(&earlier.value))
		*reading = earlier;
}

void pm_read_latest(const struct pm_state *state, const struct pm_query *query,
		    struct pm_reading *reading)
{
	if (!state->now.run) {
		*reading = (struct pm_reading){
			.value.state = PMETRICS_STATE_IDLE,
			.cpu = nr_cpu_ids,
		};
		return;
	}
	read_newest(&state->now, query, reading);
	if (unlikely(reading->value.reason == PMETRICS_REASON_STARTING))
		bridge_restart(state, query, reading);
}

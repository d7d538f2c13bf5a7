// SPDX-License-Identifier: GPL-2.0
/*
 * Reads values out of the rings. A CPU's latest are there as its timer left them. The
 * others are worked out here, from one window's counts on all the scope's CPUs:
 * scaled to their mean length, summed, and only then put through the formula.
 */
#include <linux/sched/clock.h>

#include "core/accounting.h"
#include "core/read.h"
#include "core/sleep.h"
#include "lang/run.h"

#define TRIES		3
#define STALE_GRACE_NS	(250 * NSEC_PER_MSEC)	/* on top of two windows */

static void set_missing(struct pmet_reading *reading, enum pmetrics_reason reason, unsigned int cpu)
{
	pmet_value_set_missing(&reading->value, reason);
	reading->cpu = cpu;
}

static enum pmetrics_reason why_absent(const struct pmet_plan *plan, unsigned int cpu)
{
	return cpumask_test_cpu(cpu, plan->config.cpus) ? PMETRICS_REASON_OFFLINE :
							  PMETRICS_REASON_NOT_SAMPLED;
}

static const struct pmet_slot *slot_for(const struct pmet_ring *ring,
					const struct pmet_query *query, u64 window)
{
	if (unlikely(query->period) && pmet_slot_holds(pmet_ring_period_slot(ring), window))
		return pmet_ring_period_slot(ring);
	return pmet_ring_find(ring, window);
}

/* To its own CPU a sleep is one long window. Anything wider takes its share of it. */
static bool shares_sleep(const struct pmet_query *query)
{
	return query->scope->level != PMETRICS_SCOPE_CPU || query->span;
}

/*
 * The ring's slot for @window. If it has no counts, @gap says why:
 * PMETRICS_REASON_OFFLINE if the CPU has no part in that window.
 */
static const struct pmet_slot *find_slot(const struct pmet_ring *ring,
					 const struct pmet_query *query,
					 u64 window, enum pmetrics_reason *gap)
{
	const struct pmet_slot *slot = slot_for(ring, query, window);

	if (likely(slot)) {
		*gap = READ_ONCE(slot->gap);
		if (unlikely(READ_ONCE(slot->repeat)) && !shares_sleep(query))
			*gap = PMETRICS_REASON_MISSED;
		if (unlikely(*gap) && !pmet_slot_intact(slot, window))
			*gap = PMETRICS_REASON_NOT_RECORDED;
	} else if (window < atomic64_read(&ring->first_window) ||
		   (!pmet_ring_is_live(ring) && window > pmet_ring_latest(ring))) {
		*gap = PMETRICS_REASON_OFFLINE;
	} else {
		*gap = PMETRICS_REASON_NOT_RECORDED;
	}
	return slot;
}

/* Returns false if the counts could tell more: the value is gone, or has an event to blame. */
static bool read_stored(const struct pmet_view *view, const struct pmet_query *query,
			struct pmet_reading *reading)
{
	unsigned int cpu = query->scope->id;
	const struct pmet_ring *ring = view->rings[cpu];
	const struct pmet_slot *slot = NULL;
	u64 window = reading->window;
	enum pmetrics_reason gap;

	if (ring)
		slot = find_slot(ring, query, window, &gap);
	else
		gap = why_absent(view->plan, cpu);

	if (slot) {
		if (!gap && pmet_ring_has_values(ring, window))
			reading->value = pmet_ring_values(ring, window)
					 [query->metric->variants[ring->kind].value];
		reading->end_ns = slot->end_ns;
		reading->length_ns = slot->repeat ? 0 : slot->length_ns;
		if (!pmet_slot_intact(slot, window) || (!gap && !pmet_ring_has_values(ring, window))) {
			*reading = (struct pmet_reading){ .window = window };
			set_missing(reading, PMETRICS_REASON_NOT_RECORDED, cpu);
			return false;
		}
	}
	if (gap)
		set_missing(reading, gap, cpu);
	return gap || pmet_value_has_number(&reading->value);
}

static bool owns_box_of(const struct pmet_input *input, unsigned int cpu)
{
	return input->event->class == PMET_PMU_UNCORE &&
	       cpumask_test_cpu(cpu, input->event->owners);
}

/* An uncore box is never left out: that would give a number that is too low. */
static bool can_do_without(const struct pmet_sum *sum, unsigned int cpu,
			   struct pmet_reading *reading)
{
	unsigned int i;

	for (i = 0; i < sum->variant->program->nr_inputs; i++) {
		if (owns_box_of(&sum->variant->inputs[i], cpu)) {
			set_missing(reading, PMETRICS_REASON_NO_OWNER, cpu);
			reading->event = sum->variant->inputs[i].event;
			return false;
		}
	}
	return true;
}

static bool all_boxes_have_owners(const struct pmet_sum *sum, const struct pmet_scope *scope,
				  struct pmet_reading *reading)
{
	unsigned int i;

	for (i = 0; scope->offline_levels && i < sum->variant->program->nr_inputs; i++) {
		if (sum->variant->inputs[i].event->spans & scope->offline_levels) {
			set_missing(reading, PMETRICS_REASON_NO_OWNER, nr_cpu_ids);
			reading->event = sum->variant->inputs[i].event;
			return false;
		}
	}
	return true;
}

/*
 * Finds the window's end, and its mean length on the CPUs that were there for all
 * of it. Returns false if the scope has no value.
 */
static bool measure_window(const struct pmet_view *view, const struct pmet_query *query,
			   struct pmet_sum *sum, struct pmet_reading *reading)
{
	u64 length = 0, longest_part = 0;
	unsigned int cpu, nr_throughout = 0;
	const struct pmet_slot *slot;
	enum pmetrics_reason gap;

	for_each_cpu(cpu, query->scope->cpus) {
		gap = PMETRICS_REASON_OFFLINE;
		slot = NULL;
		if (view->rings[cpu])
			slot = find_slot(view->rings[cpu], query, reading->window, &gap);
		/* A sum that lacks what a CPU counted before it left could raise an alarm. */
		if (query->period && reading->window == view->deserted_window &&
		    (slot ? READ_ONCE(slot->partial) : gap == PMETRICS_REASON_OFFLINE))
			gap = PMETRICS_REASON_NOT_RECORDED;
		if (gap == PMETRICS_REASON_OFFLINE) {
			if (!can_do_without(sum, cpu, reading))
				return false;
			continue;
		}
		if (slot)
			reading->end_ns = max(reading->end_ns, READ_ONCE(slot->end_ns));
		if (!gap && query->period && !READ_ONCE(slot->whole) && !READ_ONCE(slot->partial))
			gap = PMETRICS_REASON_STARTING;
		if (gap) {
			if (gap == PMETRICS_REASON_NOT_SAMPLED)
				reading->length_ns = READ_ONCE(slot->length_ns);
			set_missing(reading, gap, cpu);
			return false;
		}
		if (READ_ONCE(slot->partial)) {
			longest_part = max(longest_part, READ_ONCE(slot->length_ns));
		} else if (READ_ONCE(slot->slept) && shares_sleep(query)) {
			sum->nr_asleep++;
		} else {
			length += READ_ONCE(slot->length_ns);
			nr_throughout++;
		}
		sum->nr_present++;
	}

	if (sum->nr_asleep && !nr_throughout) {
		length = pmet_window_end(&view->schedule, reading->window) -
			 pmet_window_end(&view->schedule, reading->window - 1);
		nr_throughout = 1;
	}
	if (query->period && !nr_throughout) {
		set_missing(reading, PMETRICS_REASON_OFFLINE, nr_cpu_ids);
		return false;
	}
	reading->length_ns = nr_throughout ? div_u64(length, nr_throughout) : longest_part;
	return all_boxes_have_owners(sum, query->scope, reading);
}

/* A window's share of a sleep can be less than one event. */
static noinline void add_share(struct pmet_num *input, u64 count, u64 part, u64 whole)
{
	struct pmet_num share = { .lo = count };

	pmet_num_apply(&share, &share, &(struct pmet_num){ .lo = part }, PMET_OP_MUL);
	pmet_num_apply(&share, &share, &(struct pmet_num){ .lo = whole }, PMET_OP_DIV);
	pmet_num_apply(input, input, &share, PMET_OP_ADD);
}

/* A CPU that came or went adds what it counted. Its boxes went on, and are scaled up. */
static void add_counts(struct pmet_sum *sum, const struct pmet_ring *ring, unsigned int cpu,
		       const struct pmet_slot *slot, const struct pmet_variant *own,
		       const struct pmet_query *query, struct pmet_reading *reading)
{
	const struct pmet_count *counts = slot->counts;
	u64 length = max_t(u64, READ_ONCE(slot->length_ns), 1), full = reading->length_ns;
	bool partial = READ_ONCE(slot->partial), slept = READ_ONCE(slot->slept);
	struct pmet_count count;
	unsigned int i;

	for (i = 0; i < sum->variant->program->nr_inputs; i++) {
		const struct pmet_input *input = &(own ? own : sum->variant)->inputs[i];
		bool uncore = input->event->class == PMET_PMU_UNCORE;

		if (uncore ? !owns_box_of(input, cpu) : !own)
			continue;
		/* The caller finds out if it was written over. */
		count = data_race(counts[(uncore ? ring->nr_own_counts : 0) + input->cell]);
		if (unlikely(count.quality.guessed) && shares_sleep(query))
			count.quality = (struct pmet_quality){ .coverage = 1, .blurred = true };
		if (!count.quality.coverage &&
		    (!reading->event || count.quality.reason > sum->quality.reason)) {
			reading->event = input->event;
			reading->failure = count.value;
			reading->cpu = cpu;
		}
		pmet_quality_add(&sum->quality, count.quality);

		if (unlikely(slept)) {
			add_share(&sum->inputs[i], count.value, full, length);
			continue;
		}
		if (length != full && (uncore || !partial))
			count.value = pmet_mul_div(count.value, full, length);
		sum->inputs[i].lo += count.value;
		sum->inputs[i].hi += sum->inputs[i].lo < count.value;
	}

	/* It is shorter than a late timer would explain. */
	if (unlikely(length < full - (partial ? 0 : full / 4)) && i)
		pmet_quality_add(&sum->quality, (struct pmet_quality){
			.coverage = max_t(u64, pmet_mul_div(length, PMETRICS_FULL_COVERAGE, full),
					  1),
			.blurred = true,
		});

	if (own) {
		sum->cpu_time_ns += partial ? length : full;
		/* On a hybrid it is no better than on the kind of core where it fits worst. */
		if (own->uncounted || (!own->together && !sum->variant->uncounted))
			sum->variant = own;
	}
}

static bool sum_counts(const struct pmet_view *view, const struct pmet_query *query,
		       struct pmet_sum *sum, struct pmet_reading *reading)
{
	const struct pmet_variant *own;
	const struct pmet_ring *ring;
	const struct pmet_slot *slot;
	unsigned int cpu, found = 0;

	memset(sum->inputs, 0, sum->variant->program->nr_inputs * sizeof(*sum->inputs));
	pmet_for_each_ring(ring, cpu, view, query->scope->cpus) {
		slot = slot_for(ring, query, reading->window);
		if (!slot || READ_ONCE(slot->gap))
			continue;
		own = &query->metric->variants[ring->kind];
		add_counts(sum, ring, cpu, slot, own->program ? own : NULL, query, reading);
		found += pmet_slot_intact(slot, reading->window);
	}

	/* A slot was written over since the window was measured. */
	if (found != sum->nr_present) {
		set_missing(reading, PMETRICS_REASON_NOT_RECORDED, nr_cpu_ids);
		return false;
	}
	if (!sum->cpu_time_ns) {
		cpu = cpumask_first(query->scope->cpus);
		set_missing(reading, why_absent(view->plan, cpu), cpu);
		return false;
	}
	return true;
}

/* Has @part a CPU in the query's scope that counted the metric in @window? */
static bool was_sampled(const struct pmet_view *view, const struct pmet_query *query,
			const struct pmet_scope *part, u64 window)
{
	const struct pmet_ring *ring;
	enum pmetrics_reason gap;
	unsigned int cpu;

	for_each_cpu_and(cpu, part->cpus, query->scope->cpus) {
		ring = view->rings[cpu];
		/* Counters that follow tasks have no ring on any CPU. */
		if (view->plan->config.role == PMET_VISITS_TASKS &&
		    cpumask_test_cpu(cpu, view->plan->sampled))
			return true;
		if (!ring || !query->metric->variants[ring->kind].program)
			continue;
		find_slot(ring, query, window, &gap);
		if (gap != PMETRICS_REASON_OFFLINE)
			return true;
	}
	return false;
}

static unsigned int size_of_scope(const struct pmet_view *view, const struct pmet_query *query,
				  unsigned int level, u64 window)
{
	const struct pmet_scope *part;
	unsigned int size = 0;

	if (query->scope->level <= level)
		return 1;
	pmet_for_each_scope_in(part, &view->plan->machine.topology, level, level)
		size += part->cpus && was_sampled(view, query, part, window);
	return size;
}

static void measure_scope(const struct pmet_view *view, const struct pmet_query *query,
			  struct pmet_sum *sum, u64 window)
{
	unsigned int level, givens = sum->variant->program->givens;

	for (level = 0; level < PMET_NR_SIZES; level++)
		if (givens & BIT(PMET_FRAME_SIZES + level))
			sum->sizes[level] = size_of_scope(view, query, level, window);
	if (givens & BIT(PMET_FRAME_COUNTS))
		sum->sizes[PMET_NR_SIZES] = query->scope->account ? 1 :
			size_of_scope(view, query, PMETRICS_SCOPE_CPU, window);
}

/* Adds up the counts of @reading->window. Returns false if the scope has no value. */
bool pmet_sum_window(const struct pmet_view *view, const struct pmet_query *query,
		     struct pmet_sum *sum, struct pmet_reading *reading)
{
	*sum = (struct pmet_sum){
		.variant = pmet_metric_in(query->metric, query->scope),
		.inputs = &query->frame[PMET_FRAME_INPUTS],
		.quality = PMET_PERFECT,
	};
	if (!measure_window(view, query, sum, reading))
		return false;
	if (unlikely(sum->variant->program->givens >> PMET_FRAME_SIZES))
		measure_scope(view, query, sum, reading->window);
	if (!query->scope->account)
		return sum_counts(view, query, sum, reading);
	if (query->period)
		return false;
	if (view->shared && view->plan->accounting->sum(view, query, sum, reading))
		return true;
	set_missing(reading, PMETRICS_REASON_NOT_RECORDED, nr_cpu_ids);
	return false;
}

/* The inputs are in the query's frame. */
void pmet_sum_evaluate(const struct pmet_query *query, const struct pmet_sum *sum,
		       struct pmet_reading *reading)
{
	const struct pmet_program *program = sum->variant->program;
	struct pmet_num *frame = query->frame;
	bool ran = sum->cpu_time_ns;
	int budget = INT_MAX;
	unsigned int i, pc = 0;

	pmet_num_set_u64(&frame[PMET_FRAME_DURATION], reading->length_ns);
	pmet_num_set_u64(&frame[PMET_FRAME_CPU_TIME], sum->cpu_time_ns);
	for (i = 0; program->givens >> (PMET_FRAME_SIZES + i); i++)
		pmet_num_set_u64(&frame[PMET_FRAME_SIZES + i], sum->sizes[i]);
	/* The 0 of d_ratio() would have a sleeping service raise "ipc < 0.3". */
	if (!ran)
		pmet_program_run_strictly(program, frame);
	else if (sum->quality.coverage)
		pmet_program_run(program, frame, &pc, &budget);
	pmet_value_set(&reading->value, sum->variant, sum->quality, &frame[program->outputs[0]]);
	if (!ran && reading->value.reason == PMETRICS_REASON_UNDEFINED)
		reading->value.reason = PMETRICS_REASON_NOT_RUN;
}

void pmet_read_window(const struct pmet_view *view, const struct pmet_query *query, u64 window,
		      struct pmet_reading *reading)
{
	struct pmet_sum sum;

	*reading = (struct pmet_reading){ .window = window, .cpu = nr_cpu_ids };
	if (query->scope->level == PMETRICS_SCOPE_CPU) {
		if (read_stored(view, query, reading) || !query->frame)
			return;
		*reading = (struct pmet_reading){ .window = window, .cpu = nr_cpu_ids };
	}
	if (pmet_sum_window(view, query, &sum, reading))
		pmet_sum_evaluate(query, &sum, reading);
}

/* The newest window that all the scope's live CPUs have finished, and the last to do so. */
static u64 common_window(const struct pmet_view *view, const struct pmet_scope *scope,
			 unsigned int *slowest)
{
	const struct pmet_ring *ring;
	u64 latest, window = U64_MAX;
	unsigned int cpu;

	*slowest = nr_cpu_ids;
	if (scope->level == PMETRICS_SCOPE_CPU) {
		ring = view->rings[scope->id];
		*slowest = scope->id;
		return ring && pmet_ring_is_live(ring) ? pmet_ring_latest(ring) : window;
	}

	pmet_for_each_ring(ring, cpu, view, scope->cpus) {
		if (!pmet_ring_is_live(ring))
			continue;
		latest = pmet_ring_latest(ring);
		if (latest < window) {
			window = latest;
			*slowest = cpu;
		}
	}
	return window;
}

static bool is_stale(const struct pmet_view *view, u64 end_ns)
{
	return (s64)(local_clock() - end_ns) >
	       2LL * view->plan->window.length_ms * NSEC_PER_MSEC + STALE_GRACE_NS;
}

/* A window that a change cut short may have ended before the metric's set had a turn. */
static bool was_cut_too_short(const struct pmet_view *view, const struct pmet_reading *reading)
{
	return reading->value.reason == PMETRICS_REASON_NOT_SCHEDULED &&
	       reading->length_ns < (u64)view->plan->window.length_ms * NSEC_PER_MSEC / 4 * 3;
}

static void read_newest(const struct pmet_view *view, const struct pmet_query *query,
			struct pmet_reading *reading)
{
	unsigned int slowest, tries, back = 0;
	u64 window;

	for (tries = 0; tries < TRIES; tries++) {
		window = common_window(view, query->scope, &slowest);
		if (window == U64_MAX) {
			/* With no live CPU this finds no slot, but does find whom to blame. */
			pmet_read_window(view, query, S64_MAX - 1, reading);
			reading->window = 0;
			return;
		}
		if (window < view->first_counted + back) {
			*reading = (struct pmet_reading){};
			set_missing(reading, PMETRICS_REASON_STARTING, slowest);
			return;
		}

		pmet_read_window(view, query, window - back, reading);
		if (likely(!reading->value.reason))
			break;
		if ((reading->value.reason == PMETRICS_REASON_MISSED ||
		     (!back && was_cut_too_short(view, reading))) &&
		    window - back > view->first_counted)
			back++;
		else if (reading->value.reason != PMETRICS_REASON_NOT_RECORDED)
			break;
	}

	/* Its CPUs are all back online, and have yet to finish a window. */
	if (reading->value.reason == PMETRICS_REASON_OFFLINE && reading->cpu == slowest)
		set_missing(reading, PMETRICS_REASON_STARTING, slowest);
	else if (reading->end_ns && is_stale(view, reading->end_ns))
		set_missing(reading, PMETRICS_REASON_STALE, slowest);
}

/* Finds a query of the plan @now in the plan @then, if it was the same in every respect. */
bool pmet_query_in_plan(const struct pmet_plan *now, const struct pmet_query *query,
			const struct pmet_plan *then, struct pmet_query *before)
{
	unsigned int kind;

	*before = *query;
	before->metric = pmet_plan_formula(then, query->metric);
	before->scope = pmet_plan_scope(then, query->scope);
	if (!before->metric || !before->scope || before->scope->kinds != query->scope->kinds ||
	    before->scope->def != query->scope->def ||
	    now->machine.nr_kinds != then->machine.nr_kinds ||
	    !cpumask_equal(now->config.cpus, then->config.cpus))
		return false;

	for (kind = 0; kind < now->machine.nr_kinds; kind++) {
		const struct pmet_variant *a = &query->metric->variants[kind];
		const struct pmet_variant *b = &before->metric->variants[kind];

		if (!a->program != !b->program || (a->program && a->signature != b->signature))
			return false;
	}
	return pmet_metric_in(before->metric, before->scope);
}

/* Until a plan has its first window, the last one of the plan before is the latest. */
static void bridge_change(const struct pmet_context *context, const struct pmet_query *query,
			  struct pmet_reading *reading)
{
	const struct pmet_view *view = context->now;
	struct pmet_reading earlier;
	struct pmet_query before;

	if (!context->nr_past || view->first_counted != view->first_window ||
	    pmet_generation(context) >= view->first_window ||
	    !pmet_query_in_plan(view->plan, query, context->past[0].view->plan, &before))
		return;
	read_newest(context->past[0].view, &before, &earlier);
	if (pmet_value_has_number(&earlier.value))
		*reading = earlier;
}

void pmet_peek_latest(const struct pmet_context *context, const struct pmet_query *query,
		      struct pmet_reading *reading)
{
	if (unlikely(!pmet_context_samples(context))) {
		*reading = (struct pmet_reading){ .value.state = PMETRICS_STATE_IDLE,
						  .cpu = nr_cpu_ids };
		if (pmet_context_enabled(context))
			set_missing(reading, PMETRICS_REASON_STALE, nr_cpu_ids);
		return;
	}
	read_newest(context->now, query, reading);
	if (unlikely(reading->value.reason == PMETRICS_REASON_STARTING))
		bridge_change(context, query, reading);
}

void pmet_read_latest(const struct pmet_context *context, const struct pmet_query *query,
		      struct pmet_reading *reading)
{
	if (unlikely(READ_ONCE(pmet_sleep_allowed)))	/* a snapshot comes here for each value */
		pmet_wake_sleepers(context->now, query->scope->cpus);
	pmet_peek_latest(context, query, reading);
}

// SPDX-License-Identifier: GPL-2.0
/*
 * The timer: one pinned hard hrtimer a CPU. At a window's end it reads the
 * counters, evaluates the metrics, publishes them and steps the alarms. It
 * allocates nothing, takes no lock, and interrupts no other CPU. An expiry does
 * a bounded amount of that, and leaves the rest to the next after a pause.
 */
#include <linux/sched/clock.h>

#include "features/alarm.h"
#include "core/handover.h"
#include "features/trace.h"
#include "core/watch.h"

#define TIMER_MODE	HRTIMER_MODE_ABS_PINNED_HARD	/* or RT makes it soft */
#define POLL_NS		(500 * NSEC_PER_MSEC)
#define MIN_WINDOW_NS	(5 * NSEC_PER_MSEC)
#define MAX_MARKED	1024	/* missed windows, in one expiry */

/* The CPU gets three times what an expiry took, within these bounds, before the next. */
#define MIN_PAUSE_NS	(50 * NSEC_PER_USEC)
#define MAX_PAUSE_NS	(2 * NSEC_PER_MSEC)

/* Slow expiries are paid for later. The credit covers a few that a host held up. */
#define MAX_CHARGE_NS	(100 * NSEC_PER_MSEC)
#define CREDIT_NS	(500 * NSEC_PER_MSEC)

#define ALARM_COST	100
#define TRACE_COST	2000

/* Records why the @limit windows before @window, or as many as are not there, have no counts. */
static void mark_gap(struct pm_sampler *sampler, u64 window, enum pmetrics_reason gap, u64 limit)
{
	u64 n = min(window - 1 - pm_ring_latest(&sampler->ring), limit);
	u64 due_ns = local_clock() + (pm_window_end(sampler->run, window) - ktime_get());
	struct pm_slot *slot;

	for (; n; n--) {
		slot = pm_ring_begin(&sampler->ring, window - n);
		slot->gap = gap;
		slot->end_ns = due_ns - n * sampler->run->period_ns;
		slot->length_ns = 0;
		pm_ring_publish(&sampler->ring, slot, window - n);
	}
}

static void find_next_tick(struct pm_sampler *sampler, ktime_t now)
{
	do {
		sampler->next_tick += sampler->tick_ns;
	} while (sampler->next_tick <= now && sampler->next_tick < sampler->window_end);

	if (sampler->next_tick + sampler->tick_ns / 2 > sampler->window_end)
		sampler->next_tick = sampler->window_end;
}

static void begin_window(struct pm_sampler *sampler, u64 window, ktime_t now)
{
	const struct pm_run *run = sampler->run;

	sampler->window = window;
	sampler->window_end = pm_window_end(run, window);
	sampler->next_tick = sampler->window_end;
	if (sampler->rotates || sampler->polls) {
		sampler->tick_ns = run->tick_ns;
		sampler->next_tick -= run->period_ns;
		sampler->polled = now;
		find_next_tick(sampler, now);
	}
}

static void end_window(struct pm_sampler *sampler, ktime_t now)
{
	u64 window = sampler->window, period = sampler->run->period_ns;
	/* Rounded up at three quarters, so that the next window is never a sliver. */
	u64 late = now - pm_window_end(sampler->run, window) + period / 4;

	if (unlikely(late >= period)) {
		window += div64_u64(late, period);
		sampler->cost.missed += window - sampler->window;
		mark_gap(sampler, window, PMETRICS_REASON_MISSED, MAX_MARKED);
	}

	sampler->slot = pm_ring_begin(&sampler->ring, window);
	sampler->phase = PM_PHASE_READ;
	sampler->cursor = 0;
	sampler->turn_due = sampler->rotates;
	begin_window(sampler, window + 1, now);
}

static void tick(struct pm_sampler *sampler, ktime_t now)
{
	if (likely(now >= sampler->window_end)) {
		if (likely(sampler->phase <= PM_PHASE_POLL))
			end_window(sampler, now);
		else
			atomic64_set(&sampler->overworked, sampler->window);
		return;
	}

	find_next_tick(sampler, now);
	sampler->turn_due = sampler->rotates;
	if (sampler->polls && sampler->phase == PM_PHASE_IDLE &&
	    sampler->next_tick - sampler->polled > POLL_NS) {
		sampler->polled = now;
		sampler->phase = PM_PHASE_POLL;
		sampler->cursor = 0;
	}
}

static void publish(struct pm_sampler *sampler)
{
	sampler->slot->gap = 0;
	pm_ring_publish(&sampler->ring, sampler->slot, sampler->window - 1);
	sampler->cost.samples++;
	sampler->phase = sampler->run->plan->nr_alarms ? PM_PHASE_ALARMS : PM_PHASE_IDLE;
	pm_watch_window(sampler, sampler->window - 1);
}

static void begin_job(struct pm_sampler *sampler, const struct pm_job *job)
{
	sampler->job = job;
	sampler->cursor = 0;
	if (job < sampler->duty->jobs + sampler->duty->nr_jobs)
		sampler->phase = PM_PHASE_LOAD;
	else
		publish(sampler);
}

static int read_batch(struct pm_sampler *sampler)
{
	unsigned int left = sampler->set_start[sampler->run->plan->nr_sets] - sampler->cursor;
	unsigned int n = min_t(unsigned int, left, PM_METER_BATCH);
	struct pm_meter *meters = &sampler->meters[sampler->cursor];
	struct pm_span span = pm_meters_read(meters, n, PM_METERS_READ);
	struct pm_slot *slot = sampler->slot;

	if (sampler->phase == PM_PHASE_READ) {
		if (!sampler->cursor) {
			slot->end_ns = span.from_ns;
			slot->length_ns = span.from_ns - sampler->window_start_ns;
			sampler->window_start_ns = span.from_ns;
		}
		pm_meters_harvest(meters, n, slot->length_ns, span.to_ns - slot->end_ns,
				  pm_slot_counts(sampler, slot));
	}

	sampler->cursor += n;
	if (n == left && sampler->phase == PM_PHASE_READ)
		begin_job(sampler, sampler->duty->jobs);
	else if (n == left)
		sampler->phase = PM_PHASE_IDLE;
	else if (local_clock() - span.from_ns > MAX_PAUSE_NS)
		return PM_EXPIRY_BUDGET;	/* no estimate covers counters this slow */
	return n * PM_READ_COST;
}

static int load_inputs(struct pm_sampler *sampler)
{
	const struct pm_count *counts = pm_slot_counts(sampler, sampler->slot);
	const struct pm_job *job = sampler->job;
	const struct pm_input *inputs = job->inputs;
	unsigned int i, n = job->program->nr_inputs;
	struct pm_num *frame = sampler->frame;
	u64 coverage = 0;

	for (i = 0; i < n; i++) {
		const struct pm_count *count = &counts[inputs[i].cell];

		coverage += count->quality.coverage;
		pm_num_set_u64(&frame[PM_FRAME_INPUTS + i], count->value);
	}
	if (job->program->uses_time) {
		pm_num_set_ns(&frame[PM_FRAME_DURATION], sampler->slot->length_ns);
		frame[PM_FRAME_CPU_TIME] = frame[PM_FRAME_DURATION];
	}
	sampler->covered = coverage == (u64)n * PMETRICS_FULL_COVERAGE;

	/* A set that had no turn is not worth evaluating, but for a constant in it. */
	sampler->phase = coverage || !n || job->set == PM_STEADY_SET ? PM_PHASE_RUN : PM_PHASE_STORE;
	return n * PM_INPUT_COST;
}

static struct pm_quality quality_of(const struct pm_sampler *sampler,
				    const struct pm_variant *variant)
{
	const struct pm_count *counts = pm_slot_counts(sampler, sampler->slot);
	struct pm_quality quality = PM_PERFECT;
	unsigned int i;

	for (i = 0; i < variant->program->nr_inputs; i++)
		pm_quality_add(&quality, counts[variant->inputs[i].cell].quality);
	return quality;
}

static int store_values(struct pm_sampler *sampler, int budget)
{
	const struct pm_job *job = sampler->job;
	const u32 *results = job->program->outputs;
	struct pm_value *values = sampler->slot->values;
	const struct pm_num *frame = sampler->frame;
	unsigned int output;
	int cost = 0;

	for (output = sampler->cursor; output < job->nr_outputs && cost < budget; output++) {
		const struct pm_variant *variant = job->outputs[output];
		struct pm_value *value = &values[variant->value];

		if (likely(sampler->covered)) {
			pm_value_set(value, variant, PM_PERFECT, &frame[results[output]]);
		} else {
			pm_value_set(value, variant, quality_of(sampler, variant),
				     &frame[results[output]]);
			cost += variant->program->nr_inputs * PM_INPUT_COST;
		}
		cost += PM_VALUE_COST;

		if (trace_pmetrics_value_enabled() && variant->def->type == PM_DEF_METRIC) {
			pm_trace_value(PMETRICS_SCOPE_CPU, sampler->cpu, variant->def->name,
				       sampler->window - 1, value);
			cost += TRACE_COST;
		}
	}

	sampler->cursor = output;
	if (output == job->nr_outputs)
		begin_job(sampler, job + 1);
	return cost;
}

static const struct pm_value *value_of(const struct pm_sampler *sampler,
				       const struct pm_metric *formula)
{
	const struct pm_variant *variant = &formula->variants[sampler->kind];

	if (!variant->program || !(variant->levels & BIT(PMETRICS_SCOPE_CPU)))
		return NULL;
	return &sampler->slot->values[variant->value];
}

static int step_alarm(struct pm_sampler *sampler)
{
	const struct pm_plan *plan = sampler->run->plan;
	unsigned int i = sampler->cursor++;
	const struct pm_alarm *alarm = &plan->alarms[i];
	const struct pm_value *raise = value_of(sampler, &alarm->raise);
	const struct pm_value *clear = value_of(sampler, &alarm->clear);

	if (sampler->cursor == plan->nr_alarms)
		sampler->phase = PM_PHASE_IDLE;
	if (alarm->level != PMETRICS_SCOPE_CPU || !raise || (alarm->clear.rank && !clear))
		return ALARM_COST;
	if (!pm_alarm_step(sampler->run->alarms[i], sampler->cpu, sampler->window - 1, raise,
			   clear))
		return ALARM_COST;
	return ALARM_COST + TRACE_COST;
}

static void work(struct pm_sampler *sampler)
{
	int budget = PM_EXPIRY_BUDGET;

	while (budget > 0) {
		switch (sampler->phase) {
		case PM_PHASE_IDLE:
			return;
		case PM_PHASE_POLL:
		case PM_PHASE_READ:
			budget -= read_batch(sampler);
			break;
		case PM_PHASE_LOAD:
			budget -= load_inputs(sampler);
			break;
		case PM_PHASE_RUN:
			if (pm_program_run(sampler->job->program, sampler->frame, &sampler->cursor,
					   &budget)) {
				sampler->phase = PM_PHASE_STORE;
				sampler->cursor = 0;
			}
			break;
		case PM_PHASE_STORE:
			budget -= store_values(sampler, budget);
			break;
		case PM_PHASE_ALARMS:
			budget -= step_alarm(sampler);
			break;
		}
	}
}

/* When the next expiry may come, if slow ones are to take only a quarter of the CPU. */
static ktime_t pay_for_slow_expiry(struct pm_sampler *sampler, ktime_t start, u64 spent)
{
	sampler->paid_at = max(sampler->paid_at, start) + 4 * min_t(u64, spent, MAX_CHARGE_NS);
	if (sampler->paid_at - CREDIT_NS > max(sampler->window_end, start + (s64)spent))
		atomic64_set(&sampler->overworked, sampler->window);
	return sampler->paid_at - CREDIT_NS;
}

static enum hrtimer_restart expire(struct hrtimer *timer)
{
	struct pm_sampler *sampler = container_of(timer, struct pm_sampler, timer);
	ktime_t start = ktime_get(), end, earliest;
	u64 spent;

	if (start >= sampler->next_tick)
		tick(sampler, start);
	work(sampler);

	if (sampler->turn_due && sampler->phase != PM_PHASE_READ) {
		sampler->turn_due = false;
		queue_work_on(sampler->cpu, system_highpri_wq, &sampler->worker);
	}

	end = ktime_get();
	spent = end - start;
	sampler->cost.expiries++;
	sampler->cost.total_ns += spent;
	sampler->cost.worst_ns = max(sampler->cost.worst_ns, spent);

	earliest = end + clamp_t(u64, 3 * spent, MIN_PAUSE_NS, MAX_PAUSE_NS);
	if (unlikely(3 * spent > MAX_PAUSE_NS))
		earliest = max(earliest, pay_for_slow_expiry(sampler, start, spent));
	hrtimer_set_expires(timer, sampler->phase == PM_PHASE_IDLE ?
				   max(sampler->next_tick, earliest) : earliest);
	return HRTIMER_RESTART;
}

void pm_timer_init(struct pm_sampler *sampler)
{
	hrtimer_setup(&sampler->timer, expire, CLOCK_MONOTONIC, TIMER_MODE);
}

static void arm(void *data)
{
	struct pm_sampler *sampler = data;

	hrtimer_start(&sampler->timer, sampler->next_tick, TIMER_MODE);
}

/**
 * pm_timer_start() - start counting, with the sets already enabled
 * @sampler: is stopped; hotplug is excluded
 * @window: the earliest window to count
 * @gap: why it has no counts for the windows since its last
 */
void pm_timer_start(struct pm_sampler *sampler, u64 window, enum pmetrics_reason gap)
{
	const struct pm_run *run = sampler->run;
	unsigned int ticks = run->plan->first_window.ticks;
	u64 frozen = atomic64_read(&pm_frozen);
	ktime_t now;

	if (window < atomic64_read(&sampler->first_window)) {
		atomic64_set(&sampler->ring.latest, window - 1);
		atomic64_set(&sampler->first_window, window);
	}
	/* A frozen history needs its part of the gap marked, however long ago that was. */
	if (frozen && frozen < window && frozen > pm_ring_latest(&sampler->ring))
		mark_gap(sampler, frozen + 1, gap, run->depth);
	mark_gap(sampler, window, gap, run->depth);

	sampler->phase = PM_PHASE_IDLE;
	sampler->turn_due = false;
	sampler->window_start_ns = pm_rotation_open(sampler);
	now = ktime_get();
	begin_window(sampler, window, now);

	/* This window is short, and still every set is to have a turn in it. */
	sampler->window_end = max(sampler->window_end, now + MIN_WINDOW_NS);
	sampler->next_tick = sampler->window_end;
	if (sampler->rotates || sampler->polls) {
		sampler->tick_ns = clamp_t(u64, div_u64(sampler->window_end - now, ticks),
					   MIN_WINDOW_NS, run->tick_ns);
		sampler->next_tick = now;
		find_next_tick(sampler, now);
	}
	smp_call_function_single(sampler->cpu, arm, sampler, true);
}

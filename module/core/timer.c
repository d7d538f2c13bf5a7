// SPDX-License-Identifier: GPL-2.0
/*
 * The timer: one pinned hard hrtimer a CPU. At a window's end it reads the
 * counters, evaluates the metrics, publishes them and tells the clients. After a
 * cpu plan's last window it swaps in the next. It allocates nothing, interrupts
 * no other CPU, and takes a lock only to post the counts of tasks. An expiry does a
 * bounded amount of that, and leaves the rest to the next after a pause.
 */
#include "core/accounting.h"
#include "core/sleep.h"
#include "core/step.h"
#include "core/timer.h"
#include "core/wake.h"
#include "core/watch.h"
#include "lang/run.h"

#define POLL_NS		(500 * NSEC_PER_MSEC)
#define GOOD_VALUE_COST	20	/* of the budget; PMET_VALUE_COST is the most that one takes */
#define MAX_MARKED	1024	/* missed windows, in one expiry */

/* Slow expiries are paid for later. The credit covers a few that a host held up. */
#define MAX_CHARGE_NS	(100 * NSEC_PER_MSEC)
#define CREDIT_NS	(500 * NSEC_PER_MSEC)

static void publish_gap(struct pmet_ring *ring, u64 window, enum pmetrics_reason why, u64 end_ns,
			u64 length_ns)
{
	struct pmet_slot *slot = pmet_ring_begin(ring, window);

	slot->gap = why;
	slot->end_ns = end_ns;
	slot->length_ns = length_ns;
	pmet_ring_publish(ring, slot, window);
}

/* Records why the @limit windows before @window, or as many as are not there, have no counts. */
static noinline void mark_gap(const struct pmet_cpu_plan *active, u64 window,
			      enum pmetrics_reason why, u64 limit)
{
	u64 n = min(window - 1 - pmet_ring_latest(active->ring), limit);
	u64 clock_offset = local_clock() - ktime_get();

	for (; n; n--)
		publish_gap(active->ring, window - n, why,
			    pmet_window_end(&active->schedule, window - n) + clock_offset, 0);
}

static __always_inline void begin_window(struct pmet_cpu *cpu, u64 window, ktime_t now)
{
	const struct pmet_cpu_plan *active = cpu->active;

	cpu->window = window;
	cpu->window_due = pmet_window_end(&active->schedule, window);
	cpu->window_end = cpu->window_due;
	if (unlikely(cpu->window_end - now < PMET_MIN_WINDOW_NS / 2))
		cpu->window_end = now + PMET_MIN_WINDOW_NS;
	cpu->next_tick = cpu->window_end;
	if (unlikely(active->rotates || active->polls))
		pmet_plan_ticks(cpu, now);
}

/* For a window that may not be a whole period: if it ends one, that gets a slot too. */
static void end_odd_window(struct pmet_cpu *cpu, u64 window)
{
	struct pmet_slot *slot = cpu->closed.slot, *period;
	const struct pmet_cpu_plan *active = cpu->active;
	bool ends_period = pmet_window_ends_period(&active->schedule, window);

	cpu->period_partial |= cpu->partial;
	slot->partial = cpu->partial;
	slot->whole = ends_period && !cpu->carried_ns && !cpu->period_partial;
	slot->gap = cpu->spoilt ? PMETRICS_REASON_IMPLAUSIBLE : 0;
	cpu->partial = false;
	cpu->spoilt = false;
	if (slot->whole)
		return;

	cpu->closed.period = NULL;
	if (!ends_period)
		return;
	period = pmet_slot_begin(pmet_ring_period_slot(active->ring));
	period->gap = slot->gap;
	period->partial = cpu->period_partial;
	period->whole = !period->partial;
	cpu->period_partial = false;
	cpu->closed.period = period;
}

static void end_window(struct pmet_cpu *cpu, ktime_t now)
{
	const struct pmet_schedule *schedule = &cpu->active->schedule;
	u64 window = cpu->window;
	struct pmet_slot *slot;

	if (unlikely(now - cpu->window_due > schedule->first_ns >> 1)) {
		window = max(window, pmet_schedule_catch_up(schedule, now));
		cpu->cost.missed += window - cpu->window;
		mark_gap(cpu->active, window, PMETRICS_REASON_MISSED, MAX_MARKED);
	}

	slot = pmet_begin_slot(cpu, window);
	cpu->phase = PMET_PHASE_SAMPLE;
	if (unlikely(cpu->window <= schedule->whole_window || cpu->switching ||
		     cpu->period_partial)) {
		end_odd_window(cpu, window);
		if (!slot->whole || cpu->switching)
			cpu->phase = PMET_PHASE_READ;
	}
	if (unlikely(cpu->active->ledger || cpu->active->nr_meters > PMET_METER_BATCH))
		cpu->phase = PMET_PHASE_READ;
	cpu->cursor = 0;
	cpu->turn_due = cpu->active->rotates;
	if (likely(window != schedule->last_window))
		begin_window(cpu, window + 1, now);
	else
		cpu->next_tick = KTIME_MAX;
}

static void handle_tick(struct pmet_cpu *cpu, ktime_t now)
{
	if (likely(now >= cpu->window_end)) {
		if (likely(cpu->phase <= PMET_PHASE_POLL))
			end_window(cpu, now);
		else
			atomic64_set(&cpu->active->ring->overworked, cpu->window);
		return;
	}

	pmet_find_next_tick(cpu, now);
	cpu->turn_due = cpu->active->rotates;
	if (cpu->active->polls && cpu->phase == PMET_PHASE_IDLE &&
	    cpu->next_tick - cpu->polled > POLL_NS) {
		cpu->polled = now;
		cpu->phase = PMET_PHASE_POLL;
		cpu->cursor = 0;
	}
}

/* With no next cpu plan, the CPU leaves its ring, and wider scopes stop waiting for it. */
static noinline void swap_cpu_plans(struct pmet_cpu *cpu)
{
	if (!cpu->next)
		WRITE_ONCE(cpu->active->ring->live, false);
	else if (!cpu->active && cpu->next->ledger)
		cpu->next->plan->accounting->begin(cpu->next->ledger);
	cpu->active = cpu->next;
	cpu->next = NULL;
	cpu->turn_due = false;
	if (cpu->active) {
		memset(&cpu->cost, 0, sizeof(cpu->cost));
		cpu->closed.plan = cpu->active->plan;
		/* Pairs with pmet_ring_is_live(). */
		smp_store_release(&cpu->active->ring->live, true);
		begin_window(cpu, cpu->next_window, ktime_get());
	}
	smp_store_release(&cpu->switching, false);	/* the old one may now be freed */
}

static void finish_window(struct pmet_cpu *cpu)
{
	cpu->phase = PMET_PHASE_IDLE;
	if (unlikely(cpu->closed.window == cpu->active->schedule.last_window))
		swap_cpu_plans(cpu);
	else if (unlikely(READ_ONCE(pmet_sleep_allowed)))
		cpu->phase = PMET_PHASE_DOZE;
}

static __always_inline void publish_window(struct pmet_cpu *cpu)
{
	const struct pmet_cpu_plan *active = cpu->active;
	struct pmet_closed *closed = &cpu->closed;

	/* After the last job of a window come those of the period that it ends, if that is more. */
	if (unlikely(closed->period != closed->slot) && closed->period) {
		if (cpu->slot != closed->period) {
			cpu->slot = closed->period;
			cpu->values = pmet_ring_period_values(active->ring);
			pmet_begin_job(cpu, active->duty->jobs);
			return;
		}
		pmet_slot_finish(closed->period, closed->window);
	}
	pmet_ring_publish(active->ring, closed->slot, closed->window);
	cpu->cost.samples++;
	pmet_watch_window(active->ring);

	if (likely(!active->plan->cpu_clients && !atomic_read(&pmet_listeners)) || cpu->slot->gap) {
		finish_window(cpu);
		return;
	}
	if (!cpu->slot->whole)
		closed->period = NULL;
	closed->values = pmet_ring_values(active->ring, closed->window);
	closed->period_values = closed->period ? cpu->values : NULL;
	closed->cursor = 0;
	cpu->phase = PMET_PHASE_CLIENTS;
}

static void tell_clients(struct pmet_cpu *cpu, int *budget)
{
	const struct pmet_client *client = pmet_clients[cpu->cursor];

	if (!client) {
		finish_window(cpu);
	} else if (!client->cpu_window || client->cpu_window(&cpu->closed, budget)) {
		cpu->closed.cursor = 0;
		cpu->cursor++;
	}
}

/* Once the counts are in. Those of tasks must be posted before the window is published. */
static void begin_evaluation(struct pmet_cpu *cpu)
{
	if (cpu->active->ledger)
		cpu->phase = PMET_PHASE_POST;
	else
		pmet_begin_job(cpu, cpu->active->duty->jobs);
}

/* The next cpu plan's ledger takes over at the moment when the last window ends. */
static void turn_ledgers(struct pmet_cpu *cpu)
{
	const struct pmet_cpu_plan *active = cpu->active, *next = cpu->next;
	bool last = cpu->closed.window == active->schedule.last_window;

	if (active->ledger)
		active->plan->accounting->end_window(active->ledger, cpu->slot, cpu->closed.window,
						     last);
	if (last && next && next->ledger)
		next->plan->accounting->begin(next->ledger);
}

static void carry_batch(struct pmet_cpu *cpu, struct pmet_meter *meters, unsigned int n)
{
	struct pmet_slot *slot = cpu->slot, *period = cpu->closed.period;

	if (!cpu->cursor)
		cpu->carried_ns += slot->length_ns;
	if (!cpu->cursor && period) {
		period->end_ns = slot->end_ns;
		period->length_ns = cpu->carried_ns;
		cpu->carried_ns = 0;
	}
	pmet_meters_carry(meters, n, period ? period->length_ns : 0,
			  period ? period->counts : NULL);
}

static noinline int read_batch(struct pmet_cpu *cpu)
{
	const struct pmet_cpu_plan *active = cpu->active;
	unsigned int n = min_t(unsigned int, active->nr_meters - cpu->cursor, PMET_METER_BATCH);
	struct pmet_meter *meters = &active->meters[cpu->cursor];
	u64 done, now = pmet_meters_read(meters, n, PMET_METERS_READ, &done);
	struct pmet_slot *slot = cpu->slot;

	if (cpu->phase == PMET_PHASE_READ) {
		if (!cpu->cursor) {
			slot->end_ns = now;
			slot->length_ns = now - cpu->window_start_ns;
			cpu->window_start_ns = now;
			if (unlikely(active->ledger || cpu->next))
				turn_ledgers(cpu);
		}
		if (unlikely(!slot->whole))
			carry_batch(cpu, meters, n);
		pmet_meters_harvest(meters, n, slot->length_ns, done - slot->end_ns,
				    slot->counts);
	}

	cpu->cursor += n;
	if (cpu->cursor < active->nr_meters)
		return pmet_batch_cost(n, done - now);
	if (cpu->phase == PMET_PHASE_POLL) {
		cpu->phase = PMET_PHASE_IDLE;
	} else if (unlikely(cpu->next) && cpu->closed.window == active->schedule.last_window) {
		cpu->phase = PMET_PHASE_BEGIN;
		cpu->cursor = 0;
	} else {
		begin_evaluation(cpu);
	}
	return n * PMET_READ_COST;
}

/* What read_batch() does for the usual window, in a few hundred instructions fewer. */
static int sample_at_once(struct pmet_cpu *cpu)
{
	u64 now = pmet_meters_sample(cpu->active->meters, cpu->active->nr_meters,
				     cpu->window_start_ns, cpu->slot->counts);
	const struct pmet_cpu_plan *active = cpu->active;
	struct pmet_slot *slot = cpu->slot;

	slot->length_ns = now - cpu->window_start_ns;
	slot->end_ns = now;
	cpu->window_start_ns = now;
	pmet_begin_job(cpu, active->duty->jobs);
	return active->nr_meters * PMET_READ_COST;
}

/* After a pause in sampling, a window of its own stands for the time that was not counted. */
static void begin_from_rest(struct pmet_cpu *cpu, u64 now)
{
	struct pmet_ring *ring = cpu->next->ring;
	u64 pause = cpu->next->schedule.first_window - 1;

	if (pmet_ring_latest(ring) < pause)
		publish_gap(ring, pause, PMETRICS_REASON_NOT_SAMPLED, now,
			    cpu->window_start_ns ? now - cpu->window_start_ns : 0);
	cpu->window_start_ns = now;
	cpu->carried_ns = 0;
}

/* The next cpu plan's first readings come straight after the old one's last. */
static noinline int begin_batch(struct pmet_cpu *cpu)
{
	unsigned int n = min_t(unsigned int, cpu->next->nr_meters - cpu->cursor, PMET_METER_BATCH);
	struct pmet_meter *meters = &cpu->next->meters[cpu->cursor];
	u64 done, now = pmet_meters_read(meters, n, PMET_METERS_BEGIN, &done);

	if (!cpu->cursor && !cpu->active)
		begin_from_rest(cpu, now);
	pmet_meters_inherit(meters, n, done - cpu->window_start_ns, cpu->carried_ns);

	cpu->cursor += n;
	if (cpu->cursor < cpu->next->nr_meters)
		return pmet_batch_cost(n, done - now);
	if (cpu->active) {
		begin_evaluation(cpu);
	} else {
		cpu->phase = PMET_PHASE_IDLE;
		swap_cpu_plans(cpu);
	}
	return n * PMET_READ_COST;
}

static int load_inputs(struct pmet_cpu *cpu)
{
	const struct pmet_count *counts = cpu->slot->counts;
	struct pmet_num *frame = cpu->active->frame, *next = &frame[PMET_FRAME_INPUTS];
	const struct pmet_job *job = cpu->job;
	unsigned int n = job->program->nr_inputs;
	const struct pmet_input *input = job->inputs, *end = input + n;
	u64 length_ns = cpu->slot->length_ns;
	const struct pmet_count *count;
	u32 coverage = 0;

	for (; input < end; input++) {
		count = &counts[input->cell];
		coverage += count->quality.coverage;
		pmet_num_set_u64(next++, count->value);
	}
	/* No job writes to what is given, so the other limbs stay 0. */
	frame[PMET_FRAME_DURATION].lo = length_ns;
	frame[PMET_FRAME_CPU_TIME].lo = length_ns;
	cpu->covered = coverage == n * PMETRICS_FULL_COVERAGE;

	/* A set that had no turn is not worth evaluating, but for a constant in it. */
	cpu->phase = PMET_PHASE_RUN;
	if (unlikely(!coverage) && n && job->set != PMET_STEADY_SET)
		cpu->phase = PMET_PHASE_STORE;
	return n * PMET_INPUT_COST;
}

/* One that is no number, or lacks some coverage. Returns the cost. */
static noinline int store_poor_value(const struct pmet_cpu *cpu, const struct pmet_variant *variant,
				     const struct pmet_num *result)
{
	const struct pmet_count *counts = cpu->slot->counts;
	struct pmet_quality quality = PMET_PERFECT;
	unsigned int i;

	for (i = 0; i < variant->program->nr_inputs; i++)
		pmet_quality_add(&quality, counts[variant->inputs[i].cell].quality);
	pmet_value_set(&cpu->values[variant->value], variant, quality, result);
	return PMET_VALUE_COST + i * PMET_INPUT_COST;
}

/* Returns what is left of the @budget. */
static int store_values(struct pmet_cpu *cpu, int budget)
{
	const struct pmet_job *job = cpu->job;
	const struct pmet_variant *const *variant = job->outputs + cpu->cursor;
	const struct pmet_variant *const *end = job->outputs + job->nr_outputs;
	const u32 *output = job->program->outputs + cpu->cursor;
	const struct pmet_num *frame = cpu->active->frame, *result;
	struct pmet_value *values = cpu->values;
	bool covered = cpu->covered;

	for (; variant < end && budget > 0; variant++) {
		result = &frame[*output++];
		if (likely(covered && pmet_num_is_number(result))) {
			pmet_value_set(&values[(*variant)->value], NULL, PMET_PERFECT, result);
			budget -= GOOD_VALUE_COST;
		} else {
			budget -= store_poor_value(cpu, *variant, result);
		}
	}

	if (likely(variant == end))
		pmet_begin_job(cpu, job + 1);
	else
		cpu->cursor = variant - job->outputs;
	return budget;
}

/* The phases that the usual sample does not have. */
static noinline void take_rare_step(struct pmet_cpu *cpu)
{
	int *budget = &cpu->budget;

	switch (cpu->phase) {
	case PMET_PHASE_POLL:
	case PMET_PHASE_READ:
		*budget -= read_batch(cpu);
		break;
	case PMET_PHASE_BEGIN:
		*budget -= begin_batch(cpu);
		break;
	case PMET_PHASE_POST:
		if (cpu->active->plan->accounting->post(cpu->active->ledger, budget))
			pmet_begin_job(cpu, cpu->active->duty->jobs);
		break;
	case PMET_PHASE_CLIENTS:
		tell_clients(cpu, budget);
		break;
	case PMET_PHASE_DOZE:
		pmet_try_to_sleep(cpu);
		break;
	case PMET_PHASE_ASLEEP:
		*budget = 0;
		break;
	case PMET_PHASE_WAKE:
		*budget -= pmet_wake_batch(cpu);
		break;
	case PMET_PHASE_REPEAT:
		*budget -= pmet_repeat_sleep(cpu);
		break;
	default:
		break;
	}
}

/* Each step names the next, and the usual sample gets through them in one pass. */
static void work_off(struct pmet_cpu *cpu)
{
	cpu->budget = PMET_EXPIRY_BUDGET;
	do {
		if (likely(cpu->phase == PMET_PHASE_SAMPLE))
			cpu->budget -= sample_at_once(cpu);
		if (likely(cpu->phase == PMET_PHASE_LOAD))
			cpu->budget -= load_inputs(cpu);
		if (likely(cpu->phase == PMET_PHASE_RUN) &&
		    pmet_program_run_inline(cpu->job->program, cpu->active->frame, &cpu->cursor,
					    &cpu->budget)) {
			cpu->phase = PMET_PHASE_STORE;
			cpu->cursor = 0;
		}
		if (likely(cpu->phase == PMET_PHASE_STORE))
			cpu->budget = store_values(cpu, cpu->budget);
		if (likely(cpu->phase == PMET_PHASE_PUBLISH))
			publish_window(cpu);
		if (likely(cpu->phase == PMET_PHASE_IDLE))
			return;
		if (cpu->budget > 0)
			take_rare_step(cpu);
	} while (cpu->budget > 0);
}

/* When the next expiry may come, if slow ones are to take only a quarter of the CPU. */
static ktime_t pay_for_slow_expiry(struct pmet_cpu *cpu, ktime_t start, u64 spent)
{
	cpu->paid_at = max(cpu->paid_at, start) + 4 * min_t(u64, spent, MAX_CHARGE_NS);
	if (cpu->active && cpu->paid_at - CREDIT_NS > max(cpu->window_end, start + (s64)spent))
		atomic64_set(&cpu->active->ring->overworked, cpu->window);
	return cpu->paid_at - CREDIT_NS;
}

static noinline ktime_t end_of_pause(struct pmet_cpu *cpu, ktime_t start, ktime_t end)
{
	u64 spent = end - start;
	ktime_t earliest = end + clamp_t(u64, 3 * spent, PMET_MIN_PAUSE_NS, PMET_MAX_PAUSE_NS);

	if (3 * spent > PMET_MAX_PAUSE_NS)
		earliest = max(earliest, pay_for_slow_expiry(cpu, start, spent));
	if (cpu->phase == PMET_PHASE_IDLE)
		return max(earliest, cpu->next_tick);
	if (cpu->phase == PMET_PHASE_ASLEEP)
		return max(earliest,
			   pmet_sleep_deadline(cpu, pmet_is_work(current) || in_serving_softirq()));
	return earliest;
}

static enum hrtimer_restart timer_expired(struct hrtimer *timer)
{
	struct pmet_cpu *cpu = container_of(timer, struct pmet_cpu, timer);
	ktime_t start = ktime_get(), end, earliest;
	u64 spent;

	if (unlikely(cpu->phase == PMET_PHASE_ASLEEP))
		pmet_wake_timer(cpu, start);
	else if (start >= cpu->next_tick)
		handle_tick(cpu, start);
	work_off(cpu);
	if (unlikely(!cpu->active && !cpu->next))
		return HRTIMER_NORESTART;

	if (unlikely(cpu->turn_due) && cpu->phase != PMET_PHASE_READ && cpu->phase != PMET_PHASE_WAKE) {
		cpu->turn_due = false;
		queue_work_on(cpu->closed.cpu, system_highpri_wq, &cpu->worker);
	}

	end = ktime_get();
	spent = end - start;
	cpu->cost.expiries++;
	cpu->cost.total_ns += spent;
	cpu->cost.worst_ns = max(cpu->cost.worst_ns, spent);

	earliest = cpu->next_tick;
	if (unlikely(cpu->phase != PMET_PHASE_IDLE || 3 * spent > PMET_MAX_PAUSE_NS ||
		     earliest - end < PMET_MAX_PAUSE_NS))
		earliest = end_of_pause(cpu, start, end);
	hrtimer_set_expires(timer, earliest);
	return HRTIMER_RESTART;
}

void pmet_timer_init(struct pmet_cpu *cpu)
{
	hrtimer_setup(&cpu->timer, timer_expired, CLOCK_MONOTONIC, PMET_TIMER_MODE);
}

/* The active cpu plan is to end as @schedule does. */
void pmet_timer_end(struct pmet_cpu *cpu, const struct pmet_schedule *schedule)
{
	cpu->active->schedule = *schedule;
	if (cpu->window == schedule->last_window) {
		cpu->window_due = schedule->last_end;
		cpu->window_end = schedule->last_end;
		cpu->next_tick = min(cpu->next_tick, cpu->window_end);
	}
	WRITE_ONCE(cpu->switching, true);
}

/*
 * @next, whose counters are enabled, is to count from @window on: straight after
 * the active one if there is one, and else from @start. It may be NULL.
 */
void pmet_timer_follow(struct pmet_cpu *cpu, struct pmet_cpu_plan *next, u64 window, ktime_t start)
{
	cpu->next = next;
	cpu->next_window = window;
	if (cpu->active)
		return;
	cpu->phase = PMET_PHASE_BEGIN;
	cpu->cursor = 0;
	cpu->window_end = start;
	cpu->next_tick = KTIME_MAX;
	WRITE_ONCE(cpu->switching, !!next);
}

/* A CPU that is back from being offline shows as such in the windows before @window. */
void pmet_timer_mark_absence(const struct pmet_cpu_plan *next, u64 window)
{
	u64 frozen = atomic64_read(&pmet_frozen);

	/* A frozen history needs its part of the gap marked, however long ago that was. */
	if (frozen && frozen < window && frozen > pmet_ring_latest(next->ring))
		mark_gap(next, frozen + 1, PMETRICS_REASON_OFFLINE, next->ring->depth);
	mark_gap(next, window, PMETRICS_REASON_OFFLINE, next->ring->depth);
}

void pmet_timer_arm(struct pmet_cpu *cpu)
{
	ktime_t due = cpu->phase == PMET_PHASE_IDLE ? cpu->next_tick : ktime_get() + PMET_MIN_PAUSE_NS;

	hrtimer_start(&cpu->timer, cpu->active ? due : cpu->window_end, PMET_TIMER_MODE);
}

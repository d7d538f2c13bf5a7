// SPDX-License-Identifier: GPL-2.0
/* The timer's steps, to the nanosecond. A test moves the clock, and calls each expiry itself. */
#include <kunit/test.h>
#include <linux/jiffies.h>
#include <linux/sched/clock.h>

/* Whatever HZ is. */
#undef TICK_NSEC
#define TICK_NSEC	(5 * NSEC_PER_MSEC)

#include "core/sleep.h"
#include "core/timer.h"
#include "core/watch.h"

#define US		((s64)NSEC_PER_USEC)
#define MS		((s64)NSEC_PER_MSEC)

/* Window FIRST runs from START to END, and the others last PERIOD. */
#define FIRST		10
#define START		(950 * MS)
#define END		(1000 * MS)
#define PERIOD		(100 * MS)
#define SKEW		(7000 * MS)	/* of local_clock(), so that a mix of clocks shows */

#define COUNT		1000		/* of each meter, in each window */
#define INSN_COST	1000
#define ADDEND		(-1)		/* negative, so that adding it has INSN_COST */
#define MANY		1000
#define NR_JOBS		2

#define METERS_PER_EXPIRY \
	roundup(DIV_ROUND_UP(PMET_EXPIRY_BUDGET, PMET_READ_COST), PMET_METER_BATCH)

/*
 * A test may change what it likes before start(). Each job gives each of its
 * outputs the sum of its input and, once for each instruction, ADDEND.
 */
static struct rig {
	struct pmet_plan plan;
	struct pmet_duty duty;
	struct pmet_cpu cpu;
	struct pmet_cpu_plan cpu_plan, next;
	struct pmet_ring ring, next_ring;
	struct pmet_meter meters[MANY];
	struct pmet_def def;
	struct pmet_job jobs[NR_JOBS + 1];
	struct pmet_input input;
	struct pmet_program program;
	struct pmet_insn insns[MANY];
	struct pmet_num addend;
	struct pmet_num frame[PMET_FRAME_INPUTS + 2];
	u32 results[MANY];
	struct pmet_variant variants[MANY];
	const struct pmet_variant *outputs[MANY];

	unsigned int nr_outputs;	/* of each job */
	struct pmet_quality quality;
	s64 stall_ns;			/* what the next batch takes to read */
	bool idle;			/* it may sleep */
	unsigned int client_steps;	/* what the client has to do for each window */

	ktime_t now;
	unsigned int reads, harvests, turns, steps, periods;
	u64 announced, period_ns;
} *rig;

static u64 fake_read(const struct pmet_meter *meters, unsigned int n, enum pmet_meter_action action,
		     u64 *done_ns)
{
	u64 began = rig->now + SKEW;

	rig->reads += action == PMET_METERS_READ ? n : 0;
	rig->now += rig->stall_ns;
	rig->stall_ns = 0;
	*done_ns = rig->now + SKEW;
	return began;
}

static void fake_carry(const struct pmet_meter *meters, unsigned int n, u64 period_ns,
		       struct pmet_count *counts)
{
	while (counts && n--)
		counts[meters + n - rig->meters] = (struct pmet_count){ COUNT, rig->quality };
}

static void fake_harvest(const struct pmet_meter *meters, unsigned int n, u64 length_ns,
			 u64 late_ns, struct pmet_count *counts)
{
	rig->harvests += n;
	fake_carry(meters, n, 0, counts);
}

static void fake_end_sleep(const struct pmet_meter *meters, unsigned int n, u64 length_ns,
			   u64 rest_ns, bool in_doubt, struct pmet_count *counts)
{
	fake_harvest(meters, n, length_ns, 0, counts);
}

static u64 fake_sample(const struct pmet_meter *meters, unsigned int n, u64 start_ns,
		       struct pmet_count *counts)
{
	u64 done_ns;

	fake_harvest(meters, n, 0, 0, counts);
	return fake_read(meters, n, PMET_METERS_READ, &done_ns);
}

static bool fake_client_step(struct pmet_closed *closed, int *budget)
{
	for (; closed->cursor < rig->client_steps && *budget > 0; closed->cursor++, rig->steps++)
		*budget -= INSN_COST;
	if (closed->cursor < rig->client_steps)
		return false;
	if (closed->period) {
		rig->periods++;
		rig->period_ns = closed->period->length_ns;
	}
	return true;
}

static const struct pmet_client fake_client = { .cpu_window = fake_client_step };
const struct pmet_client *const pmet_clients[] = { &fake_client, NULL };
atomic_t pmet_listeners;
bool pmet_sleep_allowed = true;

#define ktime_get()				(rig->now)
#define local_clock()				((u64)(rig->now + SKEW))
#define hrtimer_start(timer, when, ...)		hrtimer_set_expires(timer, when)
#define queue_work_on(...)			(rig->turns++)
#define pmet_meters_read			fake_read
#define pmet_meters_inherit(meters, ...)	((void)(meters))
#define pmet_meters_carry			fake_carry
#define pmet_meters_harvest			fake_harvest
#define pmet_meters_sample			fake_sample
#define pmet_meters_end_sleep			fake_end_sleep
#define pmet_sleep_overran(...)			false
#define pmet_meters_resume_turns(meters, ...)	((void)(meters))
#define pmet_sleep_begin(cpu)			((cpu)->asleep |= rig->idle, rig->idle)
#define pmet_sleep_end(cpu)			((cpu)->asleep = false)
#define pmet_sleep_deadline(...)		KTIME_MAX
#define pmet_watch_window(ring)			(rig->announced = pmet_ring_latest(ring))

#include "core/schedule.c"
#include "core/step.c"
#include "core/timer.c"
#include "core/wake.c"

static int rig_init(struct kunit *test)
{
	const u32 in = PMET_FRAME_INPUTS * sizeof(struct pmet_num);
	const u32 out = in + sizeof(struct pmet_num);
	unsigned int i;

	rig = kvzalloc(sizeof(*rig), GFP_KERNEL);
	if (!rig)
		return -ENOMEM;

	for (i = 0; i < MANY; i++) {
		rig->insns[i] = (struct pmet_insn){
			PMET_OP_ADD, INSN_COST, out, { i ? out : in, PMET_ARG_CONSTANT },
		};
		rig->results[i] = PMET_FRAME_INPUTS + 1;
		rig->variants[i] = (struct pmet_variant){
			.def = &rig->def, .program = &rig->program, .inputs = &rig->input,
			.value = i, .levels = BIT(PMETRICS_SCOPE_CPU), .together = true,
		};
		rig->outputs[i] = &rig->variants[i];
	}
	rig->def.type = PMET_DEF_METRIC;
	rig->program = (struct pmet_program){
		.nr_inputs = 1, .outputs = rig->results, .insns = rig->insns, .nr_insns = 1,
		.constants = &rig->addend,
	};
	rig->addend = (struct pmet_num){ .lo = ADDEND, .hi = -1 };
	rig->duty.jobs = rig->jobs;
	rig->duty.nr_jobs = 1;
	rig->plan.nr_sets = 1;
	rig->plan.first_window.ticks = 1;
	rig->plan.first_window.length_ms = (END - START) / MS;
	rig->plan.window.length_ms = PERIOD / MS;
	rig->nr_outputs = 1;
	rig->quality = PMET_PERFECT;
	rig->now = START;
	rig->ring.depth = 8;
	rig->cpu_plan = (struct pmet_cpu_plan){
		.plan = &rig->plan, .duty = &rig->duty, .ring = &rig->ring, .meters = rig->meters,
		.nr_meters = 1, .frame = rig->frame, .tick_ns = PERIOD,
	};
	atomic64_set(&pmet_frozen, 0);
	return 0;
}

static void rig_exit(struct kunit *test)
{
	kvfree(rig);
}

static ktime_t due(void)
{
	return hrtimer_get_expires(&rig->cpu.timer);
}

static void fire_late(s64 late_ns)
{
	rig->now = due() + late_ns;
	timer_expired(&rig->cpu.timer);
}

static void fire(void)
{
	fire_late(0);
}

static void fill_ring(struct kunit *test, struct pmet_ring *ring, u64 first_window)
{
	ring->nr_values = rig->duty.nr_values;
	ring->slot_size = pmet_slot_bytes(rig->cpu_plan.nr_meters);
	ring->slots = kunit_kzalloc(test, pmet_ring_bytes(ring->depth, ring->slot_size),
				    GFP_KERNEL);
	ring->values = kunit_kcalloc(test, (PMET_VALUE_ROWS + 1) * ring->nr_values,
				     sizeof(*ring->values), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, ring->slots);
	KUNIT_ASSERT_NOT_NULL(test, ring->values);
	atomic64_set(&ring->latest, first_window - 1);
}

static void begin_counting(u64 window)
{
	pmet_timer_follow(&rig->cpu, &rig->cpu_plan, window, rig->now);
	pmet_timer_arm(&rig->cpu);
	while (!rig->cpu.active)
		timer_expired(&rig->cpu.timer);
}

static void start(struct kunit *test)
{
	unsigned int i;

	for (i = 0; i < rig->duty.nr_jobs; i++)
		rig->jobs[i] = (struct pmet_job){
			&rig->program, &rig->input, &rig->outputs[i * rig->nr_outputs],
			rig->nr_outputs, PMET_NO_SET,
		};
	rig->duty.nr_values = rig->duty.nr_jobs * rig->nr_outputs;
	fill_ring(test, &rig->ring, FIRST);
	pmet_schedule_start(&rig->cpu_plan.schedule, &rig->plan, FIRST, START,
			    END - rig->plan.window.length_ms * MS);
	begin_counting(FIRST);
}

static u64 latest(void)
{
	return pmet_ring_latest(&rig->ring);
}

/* Returns how many expiries it took to publish the next window. */
static unsigned int fire_until_done(struct kunit *test)
{
	unsigned int expiries;
	u64 before = latest();

	for (expiries = 0; latest() == before; expiries++) {
		KUNIT_ASSERT_LT(test, expiries, MANY);
		fire();
	}
	return expiries;
}

static const struct pmet_slot *slot_of(struct kunit *test, u64 window)
{
	const struct pmet_slot *slot = pmet_ring_find(&rig->ring, window);

	if (!slot && rig->next_ring.slots)
		slot = pmet_ring_find(&rig->next_ring, window);
	KUNIT_ASSERT_NOT_NULL_MSG(test, slot, "window %llu", window);
	return slot;
}

static void expect_window(struct kunit *test, u64 window, ktime_t from, ktime_t to)
{
	const struct pmet_ring *ring = &rig->ring;
	const struct pmet_slot *slot = slot_of(test, window);
	const struct pmet_value *values;
	unsigned int i;

	KUNIT_EXPECT_EQ(test, slot->gap, 0);
	KUNIT_EXPECT_EQ(test, slot->end_ns, to + SKEW);
	KUNIT_EXPECT_EQ(test, slot->length_ns, to - from);
	KUNIT_EXPECT_EQ(test, slot->counts->value, COUNT);
	if (!pmet_ring_find(ring, window))
		ring = &rig->next_ring;
	if (window < pmet_ring_latest(ring) && !pmet_ring_has_values(ring, window))
		return;
	values = pmet_ring_values(ring, window);
	for (i = 0; i < rig->duty.nr_values; i++) {
		KUNIT_ASSERT_EQ(test, values[i].state, PMETRICS_STATE_OK);
		KUNIT_ASSERT_EQ(test, values[i].num.lo, COUNT + rig->program.nr_insns * ADDEND);
	}
}

/* The @n windows from @window on have no counts, and end when they were due. */
static void expect_gap(struct kunit *test, u64 window, unsigned int n, enum pmetrics_reason why)
{
	const struct pmet_slot *slot;

	for (; n; n--, window++) {
		slot = slot_of(test, window);
		KUNIT_ASSERT_EQ(test, slot->gap, why);
		KUNIT_ASSERT_EQ(test, slot->end_ns, END + (window - FIRST) * PERIOD + SKEW);
		KUNIT_ASSERT_EQ(test, slot->length_ns, 0);
	}
}

static void windows_end_at_multiples_of_the_period(struct kunit *test)
{
	unsigned int i;

	start(test);
	KUNIT_EXPECT_EQ(test, latest(), FIRST - 1);
	fire();
	expect_window(test, FIRST, START, END);

	for (i = 1; i <= 20; i++) {
		fire();
		expect_window(test, FIRST + i, END + (i - 1) * PERIOD, END + i * PERIOD);
		KUNIT_EXPECT_EQ(test, rig->announced, FIRST + i);
	}
	KUNIT_EXPECT_EQ(test, rig->turns, 0);
}

static void a_window_ends_at_the_tick_after_its_time(struct kunit *test)
{
	static const unsigned int ends_ms[] = { 0, 105, 205, 310, 410, 510, 615 };
	const struct pmet_schedule *schedule = &rig->cpu_plan.schedule;
	unsigned int i;

	rig->plan.window.length_ms = 102;
	start(test);
	fire();
	for (i = 1; i < ARRAY_SIZE(ends_ms); i++) {
		KUNIT_EXPECT_EQ(test, pmet_schedule_window_at(schedule, due() - 1), FIRST + i);
		KUNIT_EXPECT_EQ(test, pmet_schedule_window_at(schedule, due()), FIRST + i + 1);
		fire();
		expect_window(test, FIRST + i, END + ends_ms[i - 1] * MS, END + ends_ms[i] * MS);
	}
}

static const struct lateness {
	s64 ns;
	unsigned int missed;
} latenesses[] = {
	{ 1, 0 },
	{ 75 * MS - 1, 0 },
	{ 75 * MS, 1 },
	{ 175 * MS - 1, 1 },
	{ 175 * MS, 2 },
	{ 450 * MS, 4 },
};

static void describe_lateness(const struct lateness *late, char *text)
{
	scnprintf(text, KUNIT_PARAM_DESC_SIZE, "%lld ns late", late->ns);
}

KUNIT_ARRAY_PARAM(latenesses, latenesses, describe_lateness);

static void three_quarters_of_a_window_late_misses_it(struct kunit *test)
{
	const struct lateness *late = test->param_value;

	start(test);
	fire_late(late->ns);
	KUNIT_EXPECT_EQ(test, rig->cpu.cost.missed, late->missed);
	expect_gap(test, FIRST, late->missed, PMETRICS_REASON_MISSED);
	expect_window(test, FIRST + late->missed, START, END + late->ns);

	fire();
	expect_window(test, FIRST + late->missed + 1, END + late->ns,
		      END + (late->missed + 1) * PERIOD);
}

static void a_slot_that_held_a_gap_is_used_again(struct kunit *test)
{
	start(test);
	fire_late(PERIOD);
	while (latest() < FIRST + 8)
		fire_until_done(test);
	expect_window(test, FIRST + 8, END + 7 * PERIOD, END + 8 * PERIOD);
}

static void marking_a_long_absence_is_bounded(struct kunit *test)
{
	const u64 window = FIRST + 5000;

	rig->ring.depth = 2 * MAX_MARKED;
	start(test);
	fire_late(5000 * PERIOD);
	KUNIT_EXPECT_EQ(test, rig->cpu.cost.missed, 5000);
	expect_window(test, window, START, END + 5000 * PERIOD);
	expect_gap(test, window - MAX_MARKED, MAX_MARKED, PMETRICS_REASON_MISSED);
	KUNIT_EXPECT_NULL(test, pmet_ring_find(&rig->ring, window - MAX_MARKED - 1));
}

static void a_start_just_before_the_end_makes_no_sliver(struct kunit *test)
{
	rig->now = END - MS;
	start(test);
	fire();
	expect_window(test, FIRST, END - MS, END + 4 * MS);
	KUNIT_EXPECT_EQ(test, due(), END + PERIOD);
}

/* Counts window FIRST, is away, and starts again halfway through FIRST + @n. */
static void return_after(struct kunit *test, unsigned int n)
{
	start(test);
	fire();
	rig->now = END + n * PERIOD - PERIOD / 2;
	rig->cpu.active = NULL;
	pmet_timer_mark_absence(&rig->cpu_plan, FIRST + n);
	begin_counting(FIRST + n);
	fire();
	expect_window(test, FIRST + n, END + n * PERIOD - PERIOD / 2, END + n * PERIOD);
}

static void a_restart_marks_the_windows_between(struct kunit *test)
{
	return_after(test, 4);
	expect_window(test, FIRST, START, END);
	expect_gap(test, FIRST + 1, 3, PMETRICS_REASON_OFFLINE);
}

static void a_restart_marks_a_history_that_froze_long_ago(struct kunit *test)
{
	atomic64_set(&pmet_frozen, FIRST + 3);
	return_after(test, 100);
	expect_window(test, FIRST, START, END);
	expect_gap(test, FIRST + 1, 3, PMETRICS_REASON_OFFLINE);
}

/* Counts window FIRST, and sleeps until halfway through FIRST + @n. */
static void wake_after(struct kunit *test, unsigned int n)
{
	rig->idle = true;
	start(test);
	fire();
	KUNIT_EXPECT_EQ(test, due(), KTIME_MAX);
	rig->idle = false;
	hrtimer_set_expires(&rig->cpu.timer, END + n * PERIOD - PERIOD / 2);
	fire_until_done(test);
	expect_window(test, FIRST + n - 1, END, END + (n - 1) * PERIOD);
}

static void expect_repeats(struct kunit *test, u64 first, u64 last, u64 length_ns)
{
	const struct pmet_slot *slot;

	for (; first <= last; first++) {
		slot = slot_of(test, first);
		KUNIT_ASSERT_TRUE(test, slot->slept && slot->repeat);
		KUNIT_ASSERT_EQ(test, slot->end_ns, END + (first - FIRST) * PERIOD + SKEW);
		KUNIT_ASSERT_EQ(test, slot->length_ns, length_ns);
		KUNIT_ASSERT_EQ(test, slot->counts->value, COUNT);
	}
}

static void a_sleep_is_one_window_and_the_next_is_whole(struct kunit *test)
{
	wake_after(test, 5);
	expect_repeats(test, FIRST + 1, FIRST + 3, 4 * PERIOD);
	KUNIT_EXPECT_FALSE(test, slot_of(test, FIRST + 4)->repeat);
	KUNIT_EXPECT_EQ(test, rig->cpu.cost.missed, 0);
	fire();
	expect_window(test, FIRST + 5, END + 4 * PERIOD, END + 5 * PERIOD);
	KUNIT_EXPECT_FALSE(test, slot_of(test, FIRST + 5)->slept);
}

static void a_long_sleep_fills_the_ring_a_part_at_a_time(struct kunit *test)
{
	rig->ring.depth = 1024;
	wake_after(test, 5001);
	KUNIT_EXPECT_GT(test, rig->cpu.cost.expiries, 1024 * REPEAT_COST / PMET_EXPIRY_BUDGET);
	expect_repeats(test, FIRST + 5000 - 1023, FIRST + 4999, 5000 * PERIOD);
}

static void a_sleep_fills_a_history_that_froze_during_it(struct kunit *test)
{
	atomic64_set(&pmet_frozen, FIRST + 50);
	wake_after(test, 101);
	expect_repeats(test, FIRST + 43, FIRST + 50, 100 * PERIOD);
	expect_repeats(test, FIRST + 97, FIRST + 99, 100 * PERIOD);
}

static const struct slicing {
	const char *claim;
	unsigned int tick_ms, late_ms;	/* the first tick is the late one */
	unsigned int due_ms[5];
} slicings[] = {
	{ "even slices", 25, 0, { 25, 50, 75, 100 } },
	{ "less than half a slice joins the last", 30, 0, { 30, 60, 100 } },
	{ "half a slice stands alone", 40, 0, { 40, 80, 100 } },
	{ "a late tick moves no other", 25, 24, { 25, 50, 75, 100 } },
	{ "a tick that has passed is dropped", 25, 25, { 25, 75, 100 } },
	{ "the window's end is never dropped", 25, 74, { 25, 100 } },
};

static void describe_slicing(const struct slicing *slicing, char *text)
{
	strscpy(text, slicing->claim, KUNIT_PARAM_DESC_SIZE);
}

KUNIT_ARRAY_PARAM(slicings, slicings, describe_slicing);

static void each_tick_gives_the_next_set_a_turn(struct kunit *test)
{
	const struct slicing *slicing = test->param_value;
	unsigned int i;

	rig->cpu_plan.rotates = true;
	rig->cpu_plan.tick_ns = slicing->tick_ms * MS;
	start(test);
	fire_until_done(test);
	rig->turns = 0;
	rig->reads = 0;

	for (i = 0; slicing->due_ms[i]; i++) {
		KUNIT_EXPECT_EQ(test, rig->reads, 0);
		KUNIT_EXPECT_EQ(test, due(), END + slicing->due_ms[i] * MS);
		fire_late(i ? 0 : slicing->late_ms * MS);
		KUNIT_EXPECT_EQ(test, rig->turns, i + 1);
	}
	expect_window(test, FIRST + 1, END, END + PERIOD);
}

static void a_short_first_window_has_short_slices(struct kunit *test)
{
	rig->cpu_plan.rotates = true;
	rig->cpu_plan.tick_ns = 20 * MS;
	rig->plan.first_window.ticks = 5;
	start(test);
	KUNIT_EXPECT_EQ(test, due(), START + 10 * MS);
	KUNIT_EXPECT_EQ(test, fire_until_done(test), 5);
	KUNIT_EXPECT_EQ(test, due(), END + 20 * MS);
}

static void after_a_sleep_every_set_has_a_turn(struct kunit *test)
{
	rig->cpu_plan.rotates = true;
	rig->cpu_plan.tick_ns = 25 * MS;
	rig->plan.first_window.ticks = 4;
	rig->idle = true;
	start(test);
	fire_until_done(test);
	hrtimer_set_expires(&rig->cpu.timer, END + 24 * MS);
	fire();
	KUNIT_EXPECT_EQ(test, due(), END + (24 + 76 / 4) * MS);
}

static void counters_that_wrap_are_read_every_half_second(struct kunit *test)
{
	unsigned int i;

	rig->cpu_plan.polls = true;
	rig->plan.window.length_ms = 2000;
	rig->cpu_plan.tick_ns = 250 * MS;
	start(test);
	fire_until_done(test);

	for (i = 1; i <= 8; i++) {
		fire();
		KUNIT_EXPECT_EQ(test, rig->reads, 1 + i / 2);
		KUNIT_EXPECT_EQ(test, rig->harvests, 1 + i / 8);
	}
	expect_window(test, FIRST + 1, END, END + 2000 * MS);
	KUNIT_EXPECT_EQ(test, rig->turns, 0);
}

static void reading_is_split_and_sets_wait_for_it(struct kunit *test)
{
	unsigned int i;

	rig->cpu_plan.rotates = true;
	rig->cpu_plan.nr_meters = 2 * METERS_PER_EXPIRY + 1;
	start(test);
	for (i = 1; i <= 2; i++) {
		fire();
		KUNIT_EXPECT_EQ(test, rig->reads, i * METERS_PER_EXPIRY);
		KUNIT_EXPECT_EQ(test, rig->turns, 0);
		KUNIT_EXPECT_EQ(test, latest(), FIRST - 1);
	}
	fire();
	KUNIT_EXPECT_EQ(test, rig->harvests, rig->cpu_plan.nr_meters);
	KUNIT_EXPECT_EQ(test, rig->turns, 1);
	expect_window(test, FIRST, START, END);
}

static void a_slow_batch_ends_the_expiry(struct kunit *test)
{
	rig->cpu_plan.nr_meters = 2 * PMET_METER_BATCH;
	start(test);
	rig->stall_ns = 2 * MS + 1;
	fire();
	KUNIT_EXPECT_EQ(test, rig->reads, PMET_METER_BATCH);
	KUNIT_EXPECT_EQ(test, fire_until_done(test), 1);
}

/* How many steps of one cost are work for three and a half expiries */
#define TO_FILL(cost)	(7 * PMET_EXPIRY_BUDGET / 2 / (cost))

static void a_long_formula_goes_on_where_it_stopped(struct kunit *test)
{
	rig->program.nr_insns = TO_FILL(INSN_COST);
	start(test);
	KUNIT_EXPECT_EQ(test, fire_until_done(test), 4);
	expect_window(test, FIRST, START, END);
	KUNIT_EXPECT_EQ(test, due(), END + PERIOD);
}

static void jobs_share_the_budget(struct kunit *test)
{
	rig->duty.nr_jobs = NR_JOBS;
	rig->program.nr_insns = TO_FILL(NR_JOBS * INSN_COST);
	start(test);
	KUNIT_EXPECT_EQ(test, fire_until_done(test), 4);
	expect_window(test, FIRST, START, END);
}

static void many_values_are_stored_a_few_at_a_time(struct kunit *test)
{
	rig->nr_outputs = MANY;
	rig->program.nr_insns = (PMET_EXPIRY_BUDGET - MANY / 2 * GOOD_VALUE_COST) / INSN_COST;
	start(test);
	KUNIT_EXPECT_EQ(test, fire_until_done(test), 2);
	expect_window(test, FIRST, START, END);
}

static void clients_follow_the_publishing(struct kunit *test)
{
	unsigned int i;

	rig->plan.cpu_clients = true;
	rig->client_steps = 5 * PMET_EXPIRY_BUDGET / 2 / INSN_COST;
	start(test);
	for (i = 0; i < 3; i++) {
		KUNIT_EXPECT_LT(test, due(), END + PERIOD);
		fire();
		KUNIT_EXPECT_EQ(test, latest(), FIRST);
	}
	KUNIT_EXPECT_EQ(test, rig->steps, rig->client_steps);
	KUNIT_EXPECT_EQ(test, due(), END + PERIOD);
}

/* A new plan is handed over @at_ms into the period after END. The ends are from END too. */
static const struct cut {
	const char *claim;
	unsigned int at_ms;
	unsigned int ends_ms[4];
} cuts[] = {
	{ "a period is cut in three", 10, { 10, 30, 100 } },
	{ "no sliver is cut off its start", 1, { 5, 25, 100 } },
	{ "a short rest joins the first window", 70, { 70, 100 } },
	{ "a change waits for a period that is all but over", 85, { 100 } },
};

static void describe_cut(const struct cut *cut, char *text)
{
	strscpy(text, cut->claim, KUNIT_PARAM_DESC_SIZE);
}

KUNIT_ARRAY_PARAM(cuts, cuts, describe_cut);

static void a_change_loses_no_time_and_clients_see_one_period(struct kunit *test)
{
	const struct cut *cut = test->param_value;
	struct pmet_schedule old;
	ktime_t from = END, period_start;
	unsigned int i;

	rig->plan.cpu_clients = true;
	start(test);
	fire();
	rig->periods = 0;

	rig->now = END + cut->at_ms * MS;
	rig->plan.first_window.length_ms = 20;
	rig->next = rig->cpu_plan;
	rig->next.ring = &rig->next_ring;
	rig->next_ring.depth = 8;
	fill_ring(test, &rig->next_ring, FIRST + 2);
	old = rig->cpu_plan.schedule;
	period_start = pmet_schedule_end(&old, FIRST + 1, rig->now, &rig->plan);
	pmet_schedule_start(&rig->next.schedule, &rig->plan, FIRST + 2, old.last_end, period_start);
	pmet_timer_end(&rig->cpu, &old);
	pmet_timer_follow(&rig->cpu, &rig->next, FIRST + 2, old.last_end);
	pmet_timer_arm(&rig->cpu);

	for (i = 0; cut->ends_ms[i]; i++) {
		KUNIT_EXPECT_EQ(test, rig->periods, 0);
		fire();
		KUNIT_EXPECT_FALSE(test, rig->cpu.switching);
		expect_window(test, FIRST + 1 + i, from, END + cut->ends_ms[i] * MS);
		from = END + cut->ends_ms[i] * MS;
	}
	KUNIT_EXPECT_EQ(test, rig->periods, 1);
	KUNIT_EXPECT_EQ(test, rig->period_ns, PERIOD);
}

static void a_set_that_had_no_turn_is_not_evaluated(struct kunit *test)
{
	const struct pmet_value *value;

	rig->program.nr_insns = TO_FILL(INSN_COST);
	rig->quality.coverage = 0;
	start(test);
	KUNIT_EXPECT_EQ(test, fire_until_done(test), 1);
	value = pmet_ring_values(&rig->ring, FIRST);
	KUNIT_EXPECT_EQ(test, value->state, PMETRICS_STATE_NO_DATA);
	KUNIT_EXPECT_EQ(test, value->reason, PMETRICS_REASON_NOT_SCHEDULED);

	rig->quality.coverage = 2500;
	KUNIT_EXPECT_EQ(test, fire_until_done(test), 4);
	value = pmet_ring_values(&rig->ring, FIRST + 1);
	KUNIT_EXPECT_EQ(test, value->state, PMETRICS_STATE_SCALED);
	KUNIT_EXPECT_EQ(test, value->coverage, 2500);
}

static void the_pause_is_three_times_the_expiry_within_bounds(struct kunit *test)
{
	static const s64 pauses[][2] = { { US, 50 * US }, { 100 * US, 300 * US }, { MS, 2 * MS } };
	unsigned int i;

	rig->cpu_plan.nr_meters = (ARRAY_SIZE(pauses) + 1) * METERS_PER_EXPIRY;
	start(test);
	for (i = 0; i < ARRAY_SIZE(pauses); i++) {
		rig->stall_ns = pauses[i][0];
		fire();
		KUNIT_EXPECT_EQ(test, due() - rig->now, pauses[i][1]);
	}
}

static void unfinished_work_holds_the_next_window_open(struct kunit *test)
{
	ktime_t end;

	rig->program.nr_insns = TO_FILL(INSN_COST);
	start(test);
	fire();
	KUNIT_EXPECT_EQ(test, atomic64_read(&rig->ring.overworked), 0);
	fire_late(PERIOD);
	KUNIT_EXPECT_EQ(test, atomic64_read(&rig->ring.overworked), FIRST + 1);
	KUNIT_EXPECT_EQ(test, fire_until_done(test), 2);
	expect_window(test, FIRST, START, END);

	/* Four pauses have passed since the first expiry. */
	end = END + PERIOD + 4 * 50 * US;
	fire_until_done(test);
	expect_window(test, FIRST + 1, END, end);
}

static void one_stall_is_forgiven(struct kunit *test)
{
	start(test);
	rig->stall_ns = 90 * MS;
	fire();
	KUNIT_EXPECT_EQ(test, due(), END + PERIOD);
	KUNIT_EXPECT_EQ(test, atomic64_read(&rig->ring.overworked), 0);
}

static void slow_expiries_get_a_quarter_of_the_cpu(struct kunit *test)
{
	unsigned int i;

	start(test);
	for (i = 0; i < 20; i++) {
		rig->stall_ns = 90 * MS;
		fire();
	}
	/* Half a second of it was on credit. */
	KUNIT_EXPECT_EQ(test, due(), END + 4 * 20 * 90 * MS - 500 * MS);
	KUNIT_EXPECT_EQ(test, atomic64_read(&rig->ring.overworked), latest() + 1);
}

static struct kunit_case timer_cases[] = {
	KUNIT_CASE(windows_end_at_multiples_of_the_period),
	KUNIT_CASE(a_window_ends_at_the_tick_after_its_time),
	KUNIT_CASE_PARAM(three_quarters_of_a_window_late_misses_it, latenesses_gen_params),
	KUNIT_CASE(a_slot_that_held_a_gap_is_used_again),
	KUNIT_CASE(marking_a_long_absence_is_bounded),
	KUNIT_CASE(a_start_just_before_the_end_makes_no_sliver),
	KUNIT_CASE(a_restart_marks_the_windows_between),
	KUNIT_CASE(a_restart_marks_a_history_that_froze_long_ago),
	KUNIT_CASE(a_sleep_is_one_window_and_the_next_is_whole),
	KUNIT_CASE(a_long_sleep_fills_the_ring_a_part_at_a_time),
	KUNIT_CASE(a_sleep_fills_a_history_that_froze_during_it),
	KUNIT_CASE_PARAM(each_tick_gives_the_next_set_a_turn, slicings_gen_params),
	KUNIT_CASE(a_short_first_window_has_short_slices),
	KUNIT_CASE(after_a_sleep_every_set_has_a_turn),
	KUNIT_CASE(counters_that_wrap_are_read_every_half_second),
	KUNIT_CASE(reading_is_split_and_sets_wait_for_it),
	KUNIT_CASE(a_slow_batch_ends_the_expiry),
	KUNIT_CASE(a_long_formula_goes_on_where_it_stopped),
	KUNIT_CASE(jobs_share_the_budget),
	KUNIT_CASE(many_values_are_stored_a_few_at_a_time),
	KUNIT_CASE(clients_follow_the_publishing),
	KUNIT_CASE_PARAM(a_change_loses_no_time_and_clients_see_one_period, cuts_gen_params),
	KUNIT_CASE(a_set_that_had_no_turn_is_not_evaluated),
	KUNIT_CASE(the_pause_is_three_times_the_expiry_within_bounds),
	KUNIT_CASE(unfinished_work_holds_the_next_window_open),
	KUNIT_CASE(one_stall_is_forgiven),
	KUNIT_CASE(slow_expiries_get_a_quarter_of_the_cpu),
	{}
};

static struct kunit_suite timer_suite = {
	.name = "pmetrics_timer",
	.init = rig_init,
	.exit = rig_exit,
	.test_cases = timer_cases,
};

kunit_test_suite(timer_suite);

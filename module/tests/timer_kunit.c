// SPDX-License-Identifier: GPL-2.0
/* The timer's steps, to the nanosecond. A test moves the clock, and calls each expiry itself. */
#include <kunit/test.h>
#include <linux/sched/clock.h>

#include "sample/alarm.h"
#include "sample/run.h"
#include "sample/watch.h"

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
#define MANY		1000
#define NR_JOBS		2

#define METERS_PER_EXPIRY	roundup(DIV_ROUND_UP(PM_EXPIRY_BUDGET, PM_READ_COST), PM_METER_BATCH)

/*
 * A test may change what it likes before start(). Each job gives each of its
 * outputs the sum of its input and, once for each instruction, that input again.
 */
static struct rig {
	struct pm_plan plan;
	struct pm_duty duty;
	struct pm_sampler sampler;
	struct pm_run *run;
	u32 set_start[2];
	struct pm_meter meters[MANY];
	struct pm_def def;
	struct pm_job jobs[NR_JOBS];
	struct pm_input input;
	struct pm_program program;
	struct pm_insn insns[MANY];
	struct pm_num frame[PM_FRAME_INPUTS + 2];
	u32 results[MANY];
	struct pm_variant variants[MANY];
	const struct pm_variant *outputs[MANY];
	struct pm_alarm alarms[MANY];
	struct pm_alarm_state *alarm_states[MANY];

	unsigned int nr_meters;
	unsigned int nr_outputs;	/* of each job */
	struct pm_quality quality;
	s64 stall_ns;			/* what the next batch takes to read */
	bool tracing;

	ktime_t now;
	unsigned int reads, harvests, turns, traces, alarm_steps;
	u64 announced, alarm_window;
} *rig;

static struct pm_span fake_read(const struct pm_meter *meters, unsigned int n)
{
	u64 began = rig->now + SKEW;

	rig->reads += n;
	rig->now += rig->stall_ns;
	rig->stall_ns = 0;
	return (struct pm_span){ began, rig->now + SKEW };
}

static void fake_harvest(const struct pm_meter *meters, unsigned int n)
{
	struct pm_count *counts = pm_slot_counts(&rig->sampler, rig->sampler.slot);

	rig->harvests += n;
	while (n--)
		counts[meters + n - rig->meters] = (struct pm_count){ COUNT, rig->quality };
}

static void fake_call(unsigned int cpu, smp_call_func_t call, void *data, bool wait)
{
	call(data);
}

static void fake_announce(const struct pm_sampler *sampler, u64 window)
{
	rig->announced = window;
}

static bool fake_alarm_step(const struct pm_alarm_state *alarm, unsigned int id, u64 window)
{
	rig->alarm_steps++;
	rig->alarm_window = window;
	return false;
}

#define ktime_get()				(rig->now)
#define local_clock()				((u64)(rig->now + SKEW))
#define hrtimer_start(timer, when, ...)		hrtimer_set_expires(timer, when)
#define smp_call_function_single(...)		fake_call(__VA_ARGS__)
#define queue_work_on(...)			(rig->turns++)
#define trace_pmetrics_value_enabled()		(rig->tracing)
#define pm_trace_value(...)			(rig->traces++)
#define pm_meters_read(meters, n, ...)		fake_read(meters, n)
#define pm_meters_harvest(meters, n, ...)	fake_harvest(meters, n)
#define pm_rotation_open(...)			local_clock()
#define pm_watch_window(...)			fake_announce(__VA_ARGS__)
#define pm_alarm_step(alarm, id, window, ...)	fake_alarm_step(alarm, id, window)

#include "sample/timer.c"

static int rig_init(struct kunit *test)
{
	const u32 in = PM_FRAME_INPUTS * sizeof(struct pm_num), out = in + sizeof(struct pm_num);
	struct pm_run *run = kunit_kzalloc(test, sizeof(*run), GFP_KERNEL);
	unsigned int i;

	rig = run ? kvzalloc(sizeof(*rig), GFP_KERNEL) : NULL;
	if (!rig)
		return -ENOMEM;

	for (i = 0; i < MANY; i++) {
		rig->insns[i] = (struct pm_insn){ PM_OP_ADD, INSN_COST, out, { i ? out : in, in } };
		rig->results[i] = PM_FRAME_INPUTS + 1;
		rig->variants[i] = (struct pm_variant){
			.def = &rig->def, .program = &rig->program, .inputs = &rig->input,
			.value = i, .levels = BIT(PMETRICS_SCOPE_CPU), .together = true,
		};
		rig->outputs[i] = &rig->variants[i];
		rig->alarms[i].raise.variants = rig->variants;
		rig->alarms[i].clear.variants = rig->variants;
		rig->alarms[i].level = PMETRICS_SCOPE_CPU;
	}
	rig->def.type = PM_DEF_METRIC;
	rig->program = (struct pm_program){
		.nr_inputs = 1, .outputs = rig->results, .insns = rig->insns, .nr_insns = 1,
	};
	rig->duty.jobs = rig->jobs;
	rig->duty.nr_jobs = 1;
	rig->plan.nr_sets = 1;
	rig->plan.first_window.ticks = 1;
	rig->plan.alarms = rig->alarms;
	rig->nr_meters = 1;
	rig->nr_outputs = 1;
	rig->quality = PM_PERFECT;
	rig->now = START;

	run->plan = &rig->plan;
	run->alarms = rig->alarm_states;
	run->period_ns = PERIOD;
	run->tick_ns = PERIOD;
	run->depth = 8;
	run->first_window = FIRST;
	run->first_end = END;
	rig->run = run;

	rig->sampler.run = run;
	rig->sampler.duty = &rig->duty;
	rig->sampler.meters = rig->meters;
	rig->sampler.set_start = rig->set_start;
	rig->sampler.frame = rig->frame;
	atomic64_set(&rig->sampler.first_window, S64_MAX);
	atomic64_set(&pm_frozen, 0);
	return 0;
}

static void rig_exit(struct kunit *test)
{
	kvfree(rig);
}

static void start(struct kunit *test)
{
	struct pm_ring *ring = &rig->sampler.ring;
	unsigned int i;

	for (i = 0; i < rig->duty.nr_jobs; i++)
		rig->jobs[i] = (struct pm_job){
			&rig->program, &rig->input, &rig->outputs[i * rig->nr_outputs],
			rig->nr_outputs, PM_NO_SET,
		};
	rig->duty.nr_values = rig->duty.nr_jobs * rig->nr_outputs;
	rig->set_start[1] = rig->nr_meters;

	ring->depth = rig->run->depth;
	ring->slot_size = sizeof(struct pm_slot) + rig->duty.nr_values * sizeof(struct pm_value) +
			  rig->nr_meters * sizeof(struct pm_count);
	ring->slots = kunit_kcalloc(test, ring->depth + PM_SPARE_SLOTS, ring->slot_size,
				    GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, ring->slots);
	pm_timer_start(&rig->sampler, FIRST, PMETRICS_REASON_OFFLINE);
}

static ktime_t due(void)
{
	return hrtimer_get_expires(&rig->sampler.timer);
}

static void fire_late(s64 late_ns)
{
	rig->now = due() + late_ns;
	expire(&rig->sampler.timer);
}

static void fire(void)
{
	fire_late(0);
}

static u64 latest(void)
{
	return pm_ring_latest(&rig->sampler.ring);
}

/* Returns how many expiries it took to publish the next window. */
static unsigned int finish_window(struct kunit *test)
{
	unsigned int expiries;
	u64 before = latest();

	for (expiries = 0; latest() == before; expiries++) {
		KUNIT_ASSERT_LT(test, expiries, MANY);
		fire();
	}
	return expiries;
}

static const struct pm_slot *slot_of(struct kunit *test, u64 window)
{
	const struct pm_slot *slot = pm_ring_find(&rig->sampler.ring, window);

	KUNIT_ASSERT_NOT_NULL_MSG(test, slot, "window %llu", window);
	return slot;
}

static void expect_window(struct kunit *test, u64 window, ktime_t from, ktime_t to)
{
	const struct pm_slot *slot = slot_of(test, window);
	unsigned int i;

	KUNIT_EXPECT_EQ(test, slot->gap, 0);
	KUNIT_EXPECT_EQ(test, slot->end_ns, to + SKEW);
	KUNIT_EXPECT_EQ(test, slot->length_ns, to - from);
	for (i = 0; i < rig->duty.nr_values; i++) {
		KUNIT_ASSERT_EQ(test, slot->values[i].state, PMETRICS_STATE_OK);
		KUNIT_ASSERT_EQ(test, slot->values[i].num.lo, (rig->program.nr_insns + 1) * COUNT);
	}
}

/* The @n windows from @window on have no counts, and end when they were due. */
static void expect_gap(struct kunit *test, u64 window, unsigned int n, enum pmetrics_reason why)
{
	const struct pm_slot *slot;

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
	KUNIT_EXPECT_EQ(test, rig->sampler.cost.missed, late->missed);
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
		finish_window(test);
	expect_window(test, FIRST + 8, END + 7 * PERIOD, END + 8 * PERIOD);
}

static void marking_a_long_absence_is_bounded(struct kunit *test)
{
	const u64 window = FIRST + 5000;

	rig->run->depth = 2 * MAX_MARKED;
	start(test);
	fire_late(5000 * PERIOD);
	KUNIT_EXPECT_EQ(test, rig->sampler.cost.missed, 5000);
	expect_window(test, window, START, END + 5000 * PERIOD);
	expect_gap(test, window - MAX_MARKED, MAX_MARKED, PMETRICS_REASON_MISSED);
	KUNIT_EXPECT_NULL(test, pm_ring_find(&rig->sampler.ring, window - MAX_MARKED - 1));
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
	pm_timer_start(&rig->sampler, FIRST + n, PMETRICS_REASON_OFFLINE);
	fire();
	expect_window(test, FIRST + n, END + n * PERIOD - PERIOD / 2, END + n * PERIOD);
}

static void a_restart_marks_the_windows_between(struct kunit *test)
{
	return_after(test, 4);
	expect_window(test, FIRST, START, END);
	expect_gap(test, FIRST + 1, 3, PMETRICS_REASON_OFFLINE);
	KUNIT_EXPECT_EQ(test, atomic64_read(&rig->sampler.first_window), FIRST);
}

static void a_restart_marks_a_history_that_froze_long_ago(struct kunit *test)
{
	atomic64_set(&pm_frozen, FIRST + 3);
	return_after(test, 100);
	expect_window(test, FIRST, START, END);
	expect_gap(test, FIRST + 1, 3, PMETRICS_REASON_OFFLINE);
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

	rig->sampler.rotates = true;
	rig->run->tick_ns = slicing->tick_ms * MS;
	start(test);
	finish_window(test);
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
	rig->sampler.rotates = true;
	rig->run->tick_ns = 20 * MS;
	rig->plan.first_window.ticks = 5;
	start(test);
	KUNIT_EXPECT_EQ(test, due(), START + 10 * MS);
	KUNIT_EXPECT_EQ(test, finish_window(test), 5);
	KUNIT_EXPECT_EQ(test, due(), END + 20 * MS);
}

static void counters_that_wrap_are_read_every_half_second(struct kunit *test)
{
	unsigned int i;

	rig->sampler.polls = true;
	rig->run->period_ns = 2000 * MS;
	rig->run->tick_ns = 250 * MS;
	start(test);
	finish_window(test);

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

	rig->sampler.rotates = true;
	rig->nr_meters = 2 * METERS_PER_EXPIRY + 1;
	start(test);
	for (i = 1; i <= 2; i++) {
		fire();
		KUNIT_EXPECT_EQ(test, rig->reads, i * METERS_PER_EXPIRY);
		KUNIT_EXPECT_EQ(test, rig->turns, 0);
		KUNIT_EXPECT_EQ(test, latest(), FIRST - 1);
	}
	fire();
	KUNIT_EXPECT_EQ(test, rig->harvests, rig->nr_meters);
	KUNIT_EXPECT_EQ(test, rig->turns, 1);
	expect_window(test, FIRST, START, END);
}

static void a_slow_batch_ends_the_expiry(struct kunit *test)
{
	rig->nr_meters = 2 * PM_METER_BATCH;
	start(test);
	rig->stall_ns = 2 * MS + 1;
	fire();
	KUNIT_EXPECT_EQ(test, rig->reads, PM_METER_BATCH);
	KUNIT_EXPECT_EQ(test, finish_window(test), 1);
}

/* How many steps of one cost are work for three and a half expiries */
#define TO_FILL(cost)	(7 * PM_EXPIRY_BUDGET / 2 / (cost))

static void a_long_formula_goes_on_where_it_stopped(struct kunit *test)
{
	rig->program.nr_insns = TO_FILL(INSN_COST);
	start(test);
	KUNIT_EXPECT_EQ(test, finish_window(test), 4);
	expect_window(test, FIRST, START, END);
	KUNIT_EXPECT_EQ(test, due(), END + PERIOD);
}

static void jobs_share_the_budget(struct kunit *test)
{
	rig->duty.nr_jobs = NR_JOBS;
	rig->program.nr_insns = TO_FILL(NR_JOBS * INSN_COST);
	start(test);
	KUNIT_EXPECT_EQ(test, finish_window(test), 4);
	expect_window(test, FIRST, START, END);
}

static void traced_values_are_stored_a_few_at_a_time(struct kunit *test)
{
	rig->tracing = true;
	rig->nr_outputs = TO_FILL(PM_VALUE_COST + TRACE_COST);
	start(test);
	KUNIT_EXPECT_EQ(test, finish_window(test), 4);
	KUNIT_EXPECT_EQ(test, rig->traces, rig->nr_outputs);
	expect_window(test, FIRST, START, END);
}

static void alarms_follow_the_publishing(struct kunit *test)
{
	unsigned int i;

	rig->plan.nr_alarms = 5 * PM_EXPIRY_BUDGET / 2 / ALARM_COST;
	KUNIT_ASSERT_LE(test, rig->plan.nr_alarms, MANY);
	rig->alarms[1].level = PMETRICS_SCOPE_SYSTEM;	/* is the watcher's */
	start(test);
	for (i = 0; i < 3; i++) {
		KUNIT_EXPECT_LT(test, due(), END + PERIOD);
		fire();
		KUNIT_EXPECT_EQ(test, latest(), FIRST);
	}
	KUNIT_EXPECT_EQ(test, rig->alarm_steps, rig->plan.nr_alarms - 1);
	KUNIT_EXPECT_EQ(test, rig->alarm_window, FIRST);
	KUNIT_EXPECT_EQ(test, due(), END + PERIOD);
}

static void a_set_that_had_no_turn_is_not_evaluated(struct kunit *test)
{
	const struct pm_value *value;

	rig->program.nr_insns = TO_FILL(INSN_COST);
	rig->quality.coverage = 0;
	start(test);
	KUNIT_EXPECT_EQ(test, finish_window(test), 1);
	value = slot_of(test, FIRST)->values;
	KUNIT_EXPECT_EQ(test, value->state, PMETRICS_STATE_NO_DATA);
	KUNIT_EXPECT_EQ(test, value->reason, PMETRICS_REASON_NOT_SCHEDULED);

	rig->quality.coverage = 2500;
	KUNIT_EXPECT_EQ(test, finish_window(test), 4);
	value = slot_of(test, FIRST + 1)->values;
	KUNIT_EXPECT_EQ(test, value->state, PMETRICS_STATE_SCALED);
	KUNIT_EXPECT_EQ(test, value->coverage, 2500);
}

static void the_pause_is_three_times_the_expiry_within_bounds(struct kunit *test)
{
	static const s64 pauses[][2] = { { US, 50 * US }, { 100 * US, 300 * US }, { MS, 2 * MS } };
	unsigned int i;

	rig->nr_meters = (ARRAY_SIZE(pauses) + 1) * METERS_PER_EXPIRY;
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
	KUNIT_EXPECT_EQ(test, atomic64_read(&rig->sampler.overworked), 0);
	fire_late(PERIOD);
	KUNIT_EXPECT_EQ(test, atomic64_read(&rig->sampler.overworked), FIRST + 1);
	KUNIT_EXPECT_EQ(test, finish_window(test), 2);
	expect_window(test, FIRST, START, END);

	/* Four pauses have passed since the first expiry. */
	end = END + PERIOD + 4 * 50 * US;
	finish_window(test);
	expect_window(test, FIRST + 1, END, end);
}

static void one_stall_is_forgiven(struct kunit *test)
{
	start(test);
	rig->stall_ns = 90 * MS;
	fire();
	KUNIT_EXPECT_EQ(test, due(), END + PERIOD);
	KUNIT_EXPECT_EQ(test, atomic64_read(&rig->sampler.overworked), 0);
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
	KUNIT_EXPECT_EQ(test, atomic64_read(&rig->sampler.overworked), latest() + 1);
}

static struct kunit_case timer_cases[] = {
	KUNIT_CASE(windows_end_at_multiples_of_the_period),
	KUNIT_CASE_PARAM(three_quarters_of_a_window_late_misses_it, latenesses_gen_params),
	KUNIT_CASE(a_slot_that_held_a_gap_is_used_again),
	KUNIT_CASE(marking_a_long_absence_is_bounded),
	KUNIT_CASE(a_start_just_before_the_end_makes_no_sliver),
	KUNIT_CASE(a_restart_marks_the_windows_between),
	KUNIT_CASE(a_restart_marks_a_history_that_froze_long_ago),
	KUNIT_CASE_PARAM(each_tick_gives_the_next_set_a_turn, slicings_gen_params),
	KUNIT_CASE(a_short_first_window_has_short_slices),
	KUNIT_CASE(counters_that_wrap_are_read_every_half_second),
	KUNIT_CASE(reading_is_split_and_sets_wait_for_it),
	KUNIT_CASE(a_slow_batch_ends_the_expiry),
	KUNIT_CASE(a_long_formula_goes_on_where_it_stopped),
	KUNIT_CASE(jobs_share_the_budget),
	KUNIT_CASE(traced_values_are_stored_a_few_at_a_time),
	KUNIT_CASE(alarms_follow_the_publishing),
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

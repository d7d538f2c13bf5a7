// SPDX-License-Identifier: GPL-2.0
/* Scaling, coverage and totals, exactly, from readings of a made-up counter. */
#include <kunit/test.h>

#include "core/meter.c"

/* These meters have no clocks among their counters. */
void pmet_counter_read_clock(const struct pmet_counter *counter, u64 now,
			     struct pmet_progress *progress)
{
	*progress = (struct pmet_progress){};
}

#define MS	((u64)NSEC_PER_MSEC)

struct rig {
	struct perf_event event;
	struct pmet_counter counter;
	struct pmet_meter meter;
	struct pmet_subtotal total;
	u64 late_ns;
};

static int rig_init(struct kunit *test)
{
	struct rig *rig = kunit_kzalloc(test, sizeof(*rig), GFP_KERNEL);

	if (!rig)
		return -ENOMEM;
	rig->counter.event = &rig->event;
	rig->meter = (struct pmet_meter){
		.counter = &rig->counter,
		.total = &rig->total,
		.rate_shift = 11,
		.first_box = true,
		.steady = true,
		.open = true,
		.last.clock_ns = 1,
	};
	test->priv = rig;
	return 0;
}

/* A window in which the counter moves by @events while it runs for @running_ns. */
static struct pmet_count window(struct kunit *test, u64 length_ns, s64 events, u64 running_ns)
{
	struct pmet_meter *meter = &((struct rig *)test->priv)->meter;
	struct pmet_count count;

	meter->reading = (struct pmet_progress){
		meter->last.count + events, meter->last.running_ns + running_ns,
		meter->last.clock_ns + length_ns,
	};
	pmet_meter_sample(meter, meter->last_ns + length_ns, length_ns,
			  ((struct rig *)test->priv)->late_ns, &count);
	return count;
}

static u64 total(struct kunit *test)
{
	return atomic64_read(&((struct rig *)test->priv)->total.count);
}

static void each_count_is_scaled_by_its_own_time(struct kunit *test)
{
	struct pmet_count a = window(test, 100 * MS, 1000000, 25 * MS);
	struct pmet_count b = window(test, 100 * MS, 1000000, 50 * MS);

	KUNIT_EXPECT_EQ(test, a.value, 4000000);
	KUNIT_EXPECT_EQ(test, b.value, 2000000);
	pmet_quality_add(&b.quality, a.quality);
	KUNIT_EXPECT_EQ(test, b.quality.coverage, 2500);
	KUNIT_EXPECT_TRUE(test, b.quality.disturbed);
}

static void count_times_time_may_pass_64_bits(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, window(test, 10000 * MS, 4000000000, 5000 * MS).value, 8000000000);
}

static void a_total_is_the_sum_of_scaled_windows(struct kunit *test)
{
	window(test, 100 * MS, 1000, 25 * MS);
	KUNIT_EXPECT_EQ(test, total(test), 4000);
	window(test, 100 * MS, 1000, 100 * MS);
	KUNIT_EXPECT_EQ(test, total(test), 5000);
}

static void never_running_differs_from_counting_nothing(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct pmet_count zero;

	KUNIT_EXPECT_EQ(test, window(test, 100 * MS, 0, 0).quality.coverage, 0);
	KUNIT_EXPECT_FALSE(test, rig->total.counted);

	zero = window(test, 100 * MS, 0, 100 * MS);
	KUNIT_EXPECT_EQ(test, zero.value, 0);
	KUNIT_EXPECT_EQ(test, zero.quality.coverage, PMETRICS_FULL_COVERAGE);
	KUNIT_EXPECT_TRUE(test, rig->total.counted);
}

static void a_sliver_is_not_scaled_up(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, window(test, 100 * MS, 1000, MS / 10).quality.coverage, 0);
	KUNIT_EXPECT_EQ(test, window(test, 100 * MS, 1000, 2 * MS).value, 50000);
}

static void time_that_perfs_clock_skips_is_not_scaled_for(struct kunit *test)
{
	struct pmet_meter *meter = &((struct rig *)test->priv)->meter;

	meter->reading = (struct pmet_progress){ 1000, 60 * MS, 1 + 60 * MS };
	advance_meter(meter, 100 * MS);
	KUNIT_EXPECT_EQ(test, meter->window.running_ns, 100 * MS);
	meter->window.running_ns = 0;
	meter->reading = (struct pmet_progress){ 1000, 15 * MS, 1 + 60 * MS };
	advance_meter(meter, 100 * MS);
	KUNIT_EXPECT_EQ(test, meter->window.running_ns, 25 * MS);
}

static void a_step_back_or_a_leap_spoils_one_window(struct kunit *test)
{
	static const s64 steps[] = { -1000, BIT_ULL(48), BIT_ULL(48) - 1000 };
	struct pmet_count count;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(steps); i++) {
		count = window(test, 60000 * MS, steps[i], 60000 * MS);
		KUNIT_EXPECT_EQ(test, count.quality.coverage, 0);
		KUNIT_EXPECT_EQ(test, count.quality.reason, PMETRICS_REASON_IMPLAUSIBLE);
		KUNIT_EXPECT_EQ(test, window(test, 100 * MS, 5000, 100 * MS).value, 5000);
	}
	KUNIT_EXPECT_EQ(test, total(test), 3 * 5000);
}

static void a_count_that_is_read_late_does_not_cover_the_window(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct pmet_count count;

	rig->late_ns = 3 * MS;
	count = window(test, 100 * MS, 1000, 100 * MS);
	KUNIT_EXPECT_EQ(test, count.quality.coverage, 9700);
	KUNIT_EXPECT_TRUE(test, count.quality.blurred);

	/* That reading began the next window too. */
	rig->late_ns = MS / 10;
	KUNIT_EXPECT_EQ(test, window(test, 100 * MS, 1000, 100 * MS).quality.coverage, 9690);
	count = window(test, 100 * MS, 1000, 100 * MS);
	KUNIT_EXPECT_EQ(test, count.quality.coverage, PMETRICS_FULL_COVERAGE);
	KUNIT_EXPECT_FALSE(test, count.quality.blurred);
	KUNIT_EXPECT_EQ(test, total(test), 3000);
}

static void a_sleep_leaves_the_window_under_way_its_share(struct kunit *test)
{
	struct pmet_meter *meter = &((struct rig *)test->priv)->meter;
	struct pmet_count count;

	meter->window = (struct pmet_tally){ 4300, 430 * MS, 430 * MS };
	pmet_meters_end_sleep(meter, 1, 400 * MS, 30 * MS, false, &count);
	KUNIT_EXPECT_EQ(test, count.value, 4000);
	KUNIT_EXPECT_EQ(test, count.quality.coverage, PMETRICS_FULL_COVERAGE);
	KUNIT_EXPECT_EQ(test, meter->window.count, 300);
	KUNIT_EXPECT_EQ(test, meter->window.running_ns, 30 * MS);
	KUNIT_EXPECT_EQ(test, total(test), 4000);
}

static void a_step_back_in_a_long_sleep_is_seen_and_ends_it(struct kunit *test)
{
	struct pmet_meter *meter = &((struct rig *)test->priv)->meter;
	struct pmet_count count;

	meter->window = (struct pmet_tally){ BIT_ULL(48) - 1000, 600000 * MS, 600000 * MS };
	pmet_meters_end_sleep(meter, 1, 599990 * MS, 10 * MS, false, &count);
	KUNIT_EXPECT_EQ(test, count.quality.reason, PMETRICS_REASON_IMPLAUSIBLE);
	KUNIT_EXPECT_EQ(test, total(test), 0);
	KUNIT_EXPECT_FALSE(test, pmet_meters_can_sleep(meter, 1, false));
}

static void a_sleep_with_too_much_work_is_an_estimate(struct kunit *test)
{
	struct pmet_meter *meter = &((struct rig *)test->priv)->meter;
	struct pmet_count count;

	meter->window = (struct pmet_tally){ 4300, 430 * MS, 430 * MS };
	pmet_meters_end_sleep(meter, 1, 400 * MS, 30 * MS, true, &count);
	KUNIT_EXPECT_TRUE(test, count.quality.blurred);
	meter->window.running_ns += 70 * MS;
	meter->window.open_ns += 70 * MS;
	pmet_meters_harvest(meter, 1, 100 * MS, 0, &count);
	KUNIT_EXPECT_TRUE(test, count.quality.blurred);
	KUNIT_EXPECT_EQ(test, total(test), 4300);
}

/* It has every fourth turn, and 10 events a millisecond on the idle CPU. */
static void a_set_that_was_off_in_a_sleep_is_a_guess(struct kunit *test)
{
	struct pmet_meter *meter = &((struct rig *)test->priv)->meter;
	struct pmet_count count;

	meter->steady = false;
	KUNIT_EXPECT_FALSE(test, pmet_meters_can_sleep(meter, 1, true));
	window(test, 100 * MS, 250, 25 * MS);
	KUNIT_EXPECT_TRUE(test, pmet_meters_can_sleep(meter, 1, true));
	meter->open = false;
	pmet_meters_end_sleep(meter, 1, 900 * MS, 60 * MS, false, &count);
	KUNIT_EXPECT_EQ(test, count.value, 9000);
	KUNIT_EXPECT_EQ(test, count.quality.coverage, 0);
	KUNIT_EXPECT_TRUE(test, count.quality.guessed);
	KUNIT_EXPECT_EQ(test, total(test), 1000);

	/* The last 40 ms of the window have 1,000 a millisecond. */
	pmet_meters_resume_turns(meter, 1, 60 * MS);
	meter->window.count += 10000;
	meter->window.running_ns += 10 * MS;
	pmet_meters_harvest(meter, 1, 100 * MS, 0, &count);
	KUNIT_EXPECT_EQ(test, count.value, 600 + 40000);
	KUNIT_EXPECT_TRUE(test, count.quality.blurred);
	KUNIT_EXPECT_EQ(test, total(test), 1000 + 600 + 40000);
}

static struct kunit_case meter_cases[] = {
	KUNIT_CASE(each_count_is_scaled_by_its_own_time),
	KUNIT_CASE(count_times_time_may_pass_64_bits),
	KUNIT_CASE(a_total_is_the_sum_of_scaled_windows),
	KUNIT_CASE(never_running_differs_from_counting_nothing),
	KUNIT_CASE(a_sliver_is_not_scaled_up),
	KUNIT_CASE(time_that_perfs_clock_skips_is_not_scaled_for),
	KUNIT_CASE(a_step_back_or_a_leap_spoils_one_window),
	KUNIT_CASE(a_count_that_is_read_late_does_not_cover_the_window),
	KUNIT_CASE(a_sleep_leaves_the_window_under_way_its_share),
	KUNIT_CASE(a_set_that_was_off_in_a_sleep_is_a_guess),
	KUNIT_CASE(a_step_back_in_a_long_sleep_is_seen_and_ends_it),
	KUNIT_CASE(a_sleep_with_too_much_work_is_an_estimate),
	{}
};

static struct kunit_suite meter_suite = {
	.name = "pmetrics_meter",
	.init = rig_init,
	.test_cases = meter_cases,
};

kunit_test_suite(meter_suite);

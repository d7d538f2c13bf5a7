// SPDX-License-Identifier: GPL-2.0
/* Which windows a ring holds, and what a reader sees at each step of the writer. */
#include <kunit/test.h>

#include "core/value.h"

/* No x86 guest reorders stores, so these note what a barrier would have held in order. */
static const unsigned long *watched;
static unsigned long stamp_at_write_barrier;
static unsigned int read_barriers;

#undef smp_wmb
#undef smp_rmb
#define smp_wmb()	(stamp_at_write_barrier = watched ? *watched : 0)	/* stand-in */
#define smp_rmb()	(read_barriers++)					/* likewise */

#include "core/ring.c"

bool pmet_plan_is_owner(const struct pmet_plan *plan, unsigned int cpu)
{
	return false;
}

#define DEPTH		8
#define NR_COUNTS	3

static int ring_init(struct kunit *test)
{
	struct pmet_ring *ring = kunit_kzalloc(test, sizeof(*ring), GFP_KERNEL);

	if (!ring)
		return -ENOMEM;
	ring->depth = DEPTH;
	ring->slot_size = pmet_slot_bytes(NR_COUNTS);
	ring->slots = kunit_kcalloc(test, 1, pmet_ring_bytes(DEPTH, ring->slot_size), GFP_KERNEL);
	atomic64_set(&pmet_frozen, 0);
	test->priv = ring;
	return ring->slots ? 0 : -ENOMEM;
}

/* Each slot gets its window's number at both ends, so that an overlap shows. */
static void write_windows(struct pmet_ring *ring, u64 first, u64 last)
{
	struct pmet_slot *slot;
	u64 window;

	for (window = first; window <= last; window++) {
		slot = pmet_ring_begin(ring, window);
		slot->end_ns = window;
		slot->counts[NR_COUNTS - 1].value = window;
		pmet_ring_publish(ring, slot, window);
	}
}

static void expect_held(struct kunit *test, u64 first, u64 last)
{
	const struct pmet_slot *slot;
	u64 window;

	for (window = first; window <= last; window++) {
		slot = pmet_ring_find(test->priv, window);
		KUNIT_ASSERT_NOT_NULL_MSG(test, slot, "window %llu", window);
		KUNIT_EXPECT_EQ(test, slot->end_ns, window);
		KUNIT_EXPECT_EQ(test, slot->counts[NR_COUNTS - 1].value, window);
		KUNIT_EXPECT_TRUE(test, pmet_slot_intact(slot, window));
	}
}

static void expect_absent(struct kunit *test, u64 first, u64 last)
{
	u64 window;

	for (window = first; window <= last; window++)
		KUNIT_EXPECT_NULL_MSG(test, pmet_ring_find(test->priv, window), "window %llu",
				      window);
}

static void a_new_ring_holds_nothing_not_even_window_0(struct kunit *test)
{
	expect_absent(test, 0, 2 * DEPTH);
}

static void a_window_shows_only_once_it_is_published(struct kunit *test)
{
	struct pmet_ring *ring = test->priv;
	struct pmet_slot *slot;

	write_windows(ring, 1, 1);
	slot = pmet_ring_begin(ring, 2);
	expect_absent(test, 2, 2);
	KUNIT_EXPECT_EQ(test, pmet_ring_latest(ring), 1);

	pmet_ring_publish(ring, slot, 2);
	KUNIT_EXPECT_TRUE(test, pmet_ring_find(ring, 2) == slot);
	KUNIT_EXPECT_EQ(test, pmet_ring_latest(ring), 2);
}

static const struct lap {
	const char *claim;
	u64 first, last, oldest;
} laps[] = {
	{ "one short of full", 1, DEPTH - 1, 1 },
	{ "just full", 1, DEPTH, 1 },
	{ "one more than full", 1, DEPTH + 1, 2 },
	{ "many times round", 1, 5 * DEPTH + 3, 4 * DEPTH + 4 },
	{ "across 2^31", BIT_ULL(31) - 20, BIT_ULL(31) + 2, BIT_ULL(31) + 3 - DEPTH },
	{ "across 2^32", BIT_ULL(32) - 20, BIT_ULL(32) + 2, BIT_ULL(32) + 3 - DEPTH },
};

static void describe_lap(const struct lap *lap, char *text)
{
	strscpy(text, lap->claim, KUNIT_PARAM_DESC_SIZE);
}

KUNIT_ARRAY_PARAM(laps, laps, describe_lap);

static void it_holds_as_many_windows_as_it_is_deep(struct kunit *test)
{
	const struct lap *lap = test->param_value;

	write_windows(test->priv, lap->first, lap->last);
	expect_absent(test, lap->first - 1, lap->oldest - 1);
	expect_held(test, lap->oldest, lap->last);
	expect_absent(test, lap->last + 1, lap->last + DEPTH);
	KUNIT_EXPECT_EQ(test, pmet_ring_latest(test->priv), lap->last);
}

static void a_reader_learns_that_its_slot_was_overwritten(struct kunit *test)
{
	struct pmet_ring *ring = test->priv;
	const struct pmet_slot *held;
	struct pmet_slot *slot;

	write_windows(ring, 1, DEPTH);
	held = pmet_ring_find(ring, 1);
	KUNIT_ASSERT_NOT_NULL(test, held);

	slot = pmet_ring_begin(ring, DEPTH + 1);
	KUNIT_EXPECT_FALSE(test, pmet_slot_intact(held, 1));
	expect_absent(test, 1, 1);

	pmet_ring_publish(ring, slot, DEPTH + 1);
	KUNIT_EXPECT_FALSE(test, pmet_slot_intact(held, 1));
	expect_held(test, 2, DEPTH);
}

static void barriers_part_the_stamp_from_the_contents(struct kunit *test)
{
	struct pmet_slot *slot = pmet_ring_slot(test->priv, 1, false);

	write_windows(test->priv, 1, 1);
	read_barriers = 0;
	KUNIT_EXPECT_TRUE(test, pmet_slot_intact(slot, 1));
	KUNIT_EXPECT_EQ(test, read_barriers, 1);

	watched = &slot->stamp;
	stamp_at_write_barrier = ULONG_MAX;
	pmet_ring_begin(test->priv, 1 + DEPTH);
	watched = NULL;
	KUNIT_EXPECT_EQ(test, stamp_at_write_barrier, 0);
}

static void a_skipped_window_is_not_mistaken_for_an_old_one(struct kunit *test)
{
	write_windows(test->priv, 1, DEPTH);
	write_windows(test->priv, DEPTH + 3, DEPTH + 3);
	expect_absent(test, DEPTH + 1, DEPTH + 2);
	expect_held(test, 1, 2);
}

static void a_frozen_history_stays_while_new_windows_go_round(struct kunit *test)
{
	u64 window;

	write_windows(test->priv, 1, 20);
	atomic64_set(&pmet_frozen, 20);
	write_windows(test->priv, 21, 20 + PMET_SPARE_SLOTS - 1);
	for (window = 20 + PMET_SPARE_SLOTS; window < 20 + 3 * DEPTH; window++) {
		write_windows(test->priv, window, window);
		expect_held(test, 21 - DEPTH, 20);
		expect_absent(test, 21, window - PMET_SPARE_SLOTS);
		expect_held(test, window - PMET_SPARE_SLOTS + 1, window);
		KUNIT_EXPECT_EQ(test, pmet_ring_latest(test->priv), window);
	}
}

static void a_cpu_that_lags_still_adds_the_frozen_window(struct kunit *test)
{
	write_windows(test->priv, 1, 18);
	atomic64_set(&pmet_frozen, 20);
	write_windows(test->priv, 19, 40);
	expect_held(test, 21 - DEPTH, 20);
}

static void a_window_stays_where_it_was_begun(struct kunit *test)
{
	struct pmet_ring *ring = test->priv;
	struct pmet_slot *slot = pmet_ring_begin(ring, 21);

	atomic64_set(&pmet_frozen, 20);
	pmet_ring_publish(ring, slot, 21);
	KUNIT_EXPECT_TRUE(test, pmet_ring_find(ring, 21) == slot);

	slot = pmet_ring_begin(ring, 22);
	atomic64_set(&pmet_frozen, 0);
	pmet_ring_publish(ring, slot, 22);
	KUNIT_EXPECT_TRUE(test, pmet_ring_find(ring, 22) == slot);
}

static void after_a_thaw_the_history_fills_again(struct kunit *test)
{
	write_windows(test->priv, 1, 20);
	atomic64_set(&pmet_frozen, 20);
	write_windows(test->priv, 21, 50);
	atomic64_set(&pmet_frozen, 0);

	write_windows(test->priv, 51, 50 + DEPTH);
	expect_absent(test, 1, 50 - PMET_SPARE_SLOTS);
	expect_held(test, 51 - PMET_SPARE_SLOTS, 50 + DEPTH);
}

static void a_copy_holds_just_the_windows_asked_for(struct kunit *test)
{
	struct pmet_ring *copy;

	write_windows(test->priv, 1, 20);
	copy = pmet_ring_copy(test->priv, 16, 20);
	KUNIT_ASSERT_NOT_NULL(test, copy);
	test->priv = copy;
	expect_absent(test, 1, 15);
	expect_held(test, 16, 20);
	pmet_ring_put(copy);
}

static struct kunit_case ring_cases[] = {
	KUNIT_CASE(a_new_ring_holds_nothing_not_even_window_0),
	KUNIT_CASE(a_window_shows_only_once_it_is_published),
	KUNIT_CASE_PARAM(it_holds_as_many_windows_as_it_is_deep, laps_gen_params),
	KUNIT_CASE(a_reader_learns_that_its_slot_was_overwritten),
	KUNIT_CASE(barriers_part_the_stamp_from_the_contents),
	KUNIT_CASE(a_skipped_window_is_not_mistaken_for_an_old_one),
	KUNIT_CASE(a_frozen_history_stays_while_new_windows_go_round),
	KUNIT_CASE(a_cpu_that_lags_still_adds_the_frozen_window),
	KUNIT_CASE(a_window_stays_where_it_was_begun),
	KUNIT_CASE(after_a_thaw_the_history_fills_again),
	KUNIT_CASE(a_copy_holds_just_the_windows_asked_for),
	{}
};

static struct kunit_suite ring_suite = {
	.name = "pmetrics_ring",
	.init = ring_init,
	.test_cases = ring_cases,
};

kunit_test_suite(ring_suite);

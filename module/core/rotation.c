// SPDX-License-Identifier: GPL-2.0
/*
 * Turns sets on and off. Enabling a counter sleeps, so the timer leaves that to
 * a worker on its CPU. A set's meters open once all its counters are on, and
 * close before any goes off, so that they cover the same time.
 */
#include "core/handover.h"

#define for_each_lane(lane, sampler)						\
	for ((lane) = (sampler)->run->plan->lanes;				\
	     (lane) < (sampler)->run->plan->lanes + (sampler)->run->plan->nr_lanes; (lane)++)

#define for_each_meter(meter, sampler, set)					\
	for ((meter) = &(sampler)->meters[(sampler)->set_start[set]];		\
	     (meter) < &(sampler)->meters[(sampler)->set_start[(set) + 1]]; (meter)++)

static u32 set_at(const struct pm_lane *lane, unsigned int turn)
{
	return lane->first_set + turn % lane->nr_sets;
}

static struct pm_source *source_of(const struct pm_meter *meter)
{
	return container_of(meter->counter, struct pm_source, counter);
}

/* Returns when it was done, or 0 if this CPU has no part in the set. */
static u64 visit_set(struct pm_sampler *sampler, u32 set, enum pm_meter_action action)
{
	unsigned int first = sampler->set_start[set], n = sampler->set_start[set + 1] - first;

	if (!n && set != PM_STEADY_SET)
		return 0;
	return pm_meters_visit(sampler->cpu, &sampler->meters[first], n, action);
}

static void enable_set(struct pm_sampler *sampler, u32 set)
{
	struct pm_meter *meter;

	for_each_meter(meter, sampler, set)
		pm_counter_enable(meter->counter);
}

static void switch_sets(struct pm_sampler *sampler, u32 from, u32 to)
{
	struct pm_source *source;
	struct pm_meter *meter;

	for_each_meter(meter, sampler, to)
		source_of(meter)->turn = sampler->turn;

	visit_set(sampler, from, PM_METERS_CLOSE);
	for_each_meter(meter, sampler, from) {
		source = source_of(meter);
		if (source->turn != sampler->turn && !source->steady)
			pm_counter_disable(&source->counter);
	}
	enable_set(sampler, to);
	visit_set(sampler, to, PM_METERS_OPEN);
}

static void take_turn(struct work_struct *work)
{
	struct pm_sampler *sampler = container_of(work, struct pm_sampler, worker);
	const struct pm_lane *lane;

	sampler->turn++;
	for_each_lane(lane, sampler)
		switch_sets(sampler, set_at(lane, sampler->turn - 1), set_at(lane, sampler->turn));
}

void pm_rotation_init(struct pm_sampler *sampler)
{
	INIT_WORK(&sampler->worker, take_turn);
}

/* The slow half of a start: turns on the steady set, and each lane's current one. */
void pm_rotation_enable(struct pm_sampler *sampler)
{
	const struct pm_lane *lane;

	enable_set(sampler, PM_STEADY_SET);
	for_each_lane(lane, sampler)
		enable_set(sampler, set_at(lane, sampler->turn));
}

/* The quick half: starts a window, and returns when. */
u64 pm_rotation_open(struct pm_sampler *sampler)
{
	u64 start = visit_set(sampler, PM_STEADY_SET, PM_METERS_OPEN);
	const struct pm_lane *lane;

	for_each_lane(lane, sampler)
		visit_set(sampler, set_at(lane, sampler->turn), PM_METERS_OPEN);
	return start;
}

/* Once the timer is cancelled. What the unfinished window has counted goes to the totals. */
void pm_rotation_stop(struct pm_sampler *sampler)
{
	const struct pm_lane *lane;
	unsigned int i;
	u64 end;

	/*
	 * A starved worker is dropped, not waited for. One that is under way is
	 * in and out of perf's context lock, which we need as well.
	 */
	cancel_work_sync(&sampler->worker);

	end = visit_set(sampler, PM_STEADY_SET, PM_METERS_CLOSE);
	for_each_lane(lane, sampler)
		visit_set(sampler, set_at(lane, sampler->turn), PM_METERS_CLOSE);
	pm_meters_harvest(sampler->meters, sampler->set_start[sampler->run->plan->nr_sets],
			  end - sampler->window_start_ns, 0, NULL);

	for (i = 0; i < sampler->nr_sources; i++)
		pm_counter_disable(&sampler->sources[i].counter);
}

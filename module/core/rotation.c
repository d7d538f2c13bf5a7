// SPDX-License-Identifier: GPL-2.0
/*
 * Turns sets on and off. Enabling a counter sleeps, so the timer leaves that to
 * a worker on its CPU. A set's meters open once all its counters are on, and
 * close before any goes off, so that they cover the same time.
 */
#include <linux/smp.h>

#include "core/rotation.h"

/* The sets that are on in a turn: the steady one as the 0th, then one of each lane. */
static u32 set_in_turn(const struct pm_plan *plan, unsigned int i, unsigned int turn)
{
	return i ? plan->lanes[i - 1].first_set + turn % plan->lanes[i - 1].nr_sets : PM_STEADY_SET;
}

#define for_each_meter_in_turn(meter, i, cpu_plan, turn)			\
	for ((i) = 0; (cpu_plan) && (i) <= (cpu_plan)->plan->nr_lanes; (i)++)	\
		pm_for_each_meter(meter, cpu_plan, set_in_turn((cpu_plan)->plan, i, turn))

/* What both need stays on. Either may be NULL. */
void pm_rotation_switch(const struct pm_cpu_plan *from, unsigned int from_turn,
			const struct pm_cpu_plan *to, unsigned int to_turn)
{
	struct pm_meter *meter;
	unsigned int i;

	for_each_meter_in_turn(meter, i, to, to_turn)
		meter->counter->wanted = true;
	for_each_meter_in_turn(meter, i, from, from_turn)
		if (!meter->counter->wanted && !meter->counter->unlimited)
			pm_counter_disable(meter->counter);
	for_each_meter_in_turn(meter, i, to, to_turn) {
		meter->counter->wanted = false;
		pm_counter_enable(meter->counter);
	}
}

struct meter_batch {
	struct pm_meter *meters;
	unsigned int n;
	enum pm_meter_action action;
};

static void read_meter_batch(void *data)
{
	const struct meter_batch *batch = data;
	u64 done_ns;

	pm_meters_read(batch->meters, batch->n, batch->action, &done_ns);
}

static void read_rotating_sets(const struct pm_cpu_plan *cpu_plan, unsigned int turn,
			       enum pm_meter_action action)
{
	struct meter_batch batch = { .action = action };
	unsigned int i, set, next;

	for (i = 1; i <= cpu_plan->plan->nr_lanes; i++) {
		set = set_in_turn(cpu_plan->plan, i, turn);
		for (next = cpu_plan->set_start[set]; next < cpu_plan->set_start[set + 1];
		     next += batch.n) {
			batch.meters = &cpu_plan->meters[next];
			batch.n = min_t(u32, cpu_plan->set_start[set + 1] - next, PM_METER_BATCH);
			smp_call_function_single(cpu_plan->cpu, read_meter_batch, &batch, true);
		}
	}
}

static void take_turn(struct work_struct *work)
{
	struct pm_cpu *cpu = container_of(work, struct pm_cpu, worker);
	const struct pm_cpu_plan *active;

	/* In this order: @switching is set before @held is cleared. */
	if (smp_load_acquire(&cpu->held) || smp_load_acquire(&cpu->switching))
		return;
	active = cpu->active;
	if (!active || !active->rotates)
		return;
	read_rotating_sets(active, cpu->turn, PM_METERS_CLOSE);
	pm_rotation_switch(active, cpu->turn, active, cpu->turn + 1);
	read_rotating_sets(active, ++cpu->turn, PM_METERS_OPEN);
}

void pm_rotation_init(struct pm_cpu *cpu)
{
	INIT_WORK(&cpu->worker, take_turn);
}

/*
 * A starved worker is dropped, not waited for. One that is under way is in and
 * out of perf's context lock, which the caller needs as well.
 */
void pm_rotation_hold(struct pm_cpu *cpu)
{
	WRITE_ONCE(cpu->held, true);
	cancel_work_sync(&cpu->worker);
}

void pm_rotation_release(struct pm_cpu *cpu)
{
	smp_store_release(&cpu->held, false);	/* pairs with take_turn() */
}

/* Says which meters of a new cpu plan the timer is to begin with. */
void pm_rotation_prime(const struct pm_cpu *cpu, struct pm_cpu_plan *cpu_plan)
{
	struct pm_meter *meter;
	unsigned int i;

	for_each_meter_in_turn(meter, i, cpu_plan, cpu->turn)
		meter->open = true;
}

// SPDX-License-Identifier: GPL-2.0
/* What goes wrong on real machines: refusals, wild counts, rivals, late timers, suspend. */
#include "simpmu.h"

#include <linux/delay.h>
#include <linux/platform_device.h>
#include <linux/sched/clock.h>
#include <linux/slab.h>
#include <linux/suspend.h>

#define COUNTER_BITS 48

struct pinned_event {
	struct list_head node;
	struct perf_event *event;
};

struct step {
	struct sim_command *cmd;
	u64 delta;
};

static LIST_HEAD(pinned_events);	/* under sim_command_lock */
static unsigned int opens_to_failure;	/* under sim_events_lock, with the next */
static int nth_error;
static unsigned int suspend_delay_ms;

void sim_fail_nth(unsigned int nth, int error)
{
	mutex_lock(&sim_events_lock);
	opens_to_failure = nth;
	nth_error = error;
	mutex_unlock(&sim_events_lock);
}

int sim_open_error(const struct sim_box *box, const struct sim_encoding *code, int cpu)
{
	const struct sim_rule *rule = sim_rule_find(box, SIM_RULE_FAIL_OPEN, code, cpu);

	lockdep_assert_held(&sim_events_lock);

	if (opens_to_failure && !--opens_to_failure)
		return nth_error;
	return rule ? -(int)rule->values[0] : 0;
}

static void step_event(struct sim_event *sim, u64 delta)
{
	local64_add(delta, &sim->event->count);
}

static void step_cpu(void *info)
{
	struct step *step = info;

	sim_visit_running(step->cmd->unit, &step->cmd->match, step_event, step->delta);
}

void sim_step(struct sim_command *cmd, u64 delta)
{
	struct step step = { cmd, delta };

	on_each_cpu_mask(&cmd->match.cpus, step_cpu, &step, true);
}

static int pin_one(struct sim_box *box, u64 config, int cpu)
{
	struct pinned_event *pinned = kmalloc(sizeof(*pinned), GFP_KERNEL);
	struct perf_event_attr attr = {
		.type = box->pmu.type,
		.size = sizeof(attr),
		.config = config,
		.pinned = 1,
	};
	struct perf_event *event;

	if (!pinned)
		return -ENOMEM;
	event = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);
	if (IS_ERR(event)) {
		kfree(pinned);
		return PTR_ERR(event);
	}
	pinned->event = event;
	list_add(&pinned->node, &pinned_events);
	return 0;
}

int sim_pin(struct sim_command *cmd, unsigned int count)
{
	struct sim_box *box = &cmd->unit->boxes[max(cmd->match.box, 0)];
	int i, cpu, err = box->registered ? 0 : -ENODEV;

	for_each_cpu_and(cpu, &cmd->match.cpus, &cmd->unit->owners)
		for (i = 0; i < count && !err; i++)
			err = pin_one(box, cmd->match.first, cpu);
	return err;
}

void sim_unpin(void)
{
	struct pinned_event *pinned, *next;

	list_for_each_entry_safe(pinned, next, &pinned_events, node) {
		perf_event_release_kernel(pinned->event);
		list_del(&pinned->node);
		kfree(pinned);
	}
}

static void stall_cpu(void *info)
{
	u64 end = local_clock() + *(unsigned int *)info * (u64)NSEC_PER_MSEC;

	while (local_clock() < end)
		cpu_relax();
}

void sim_stall(const struct cpumask *cpus, unsigned int ms)
{
	on_each_cpu_mask(cpus, stall_cpu, &ms, true);
}

/*
 * The counter returns to zero, which a driver that masks its deltas takes for a
 * wrap, and counts nothing more until it is programmed again.
 */
static void lose_power(struct sim_event *sim, u64 unused)
{
	local64_t *count = &sim->event->count;

	local64_add(-local64_read(count) & GENMASK_ULL(COUNTER_BITS - 1, 0), count);
	sim->dead = true;
}

static void reset_cpu(void *unused)
{
	struct sim_unit *unit;

	list_for_each_entry(unit, &sim_units, node)
		sim_visit_running(unit, NULL, lose_power, 0);
}

/* User space is still frozen, so no command runs. */
static int resume(struct device *dev)
{
	on_each_cpu(reset_cpu, NULL, true);
	return 0;
}

static const struct dev_pm_ops power_ops = {
	.resume = resume,
};

void sim_slow_suspend(unsigned int ms)
{
	WRITE_ONCE(suspend_delay_ms, ms);
}

static int delay_suspend(struct notifier_block *block, unsigned long action, void *unused)
{
	unsigned int ms = READ_ONCE(suspend_delay_ms);

	if (action == PM_SUSPEND_PREPARE && ms) {
		pr_info("holding up a suspend\n");
		msleep(ms);
	}
	return NOTIFY_OK;
}

static struct notifier_block suspend_notifier = { .notifier_call = delay_suspend };

static void report_leftovers(struct platform_device *pdev)
{
	struct sim_event *sim;
	unsigned int nr = 0;

	mutex_lock(&sim_events_lock);
	list_for_each_entry(sim, &sim_events, node)
		nr++;
	mutex_unlock(&sim_events_lock);
	pr_info("%u events are open at shutdown\n", nr);
}

static struct platform_driver power_driver = {
	.shutdown = report_leftovers,
	.driver = { .name = "simpmu", .pm = &power_ops },
};

static struct platform_device *power_device;

int sim_faults_init(void)
{
	int err = platform_driver_register(&power_driver);

	if (err)
		return err;
	power_device = platform_device_register_simple("simpmu", PLATFORM_DEVID_NONE, NULL, 0);
	if (IS_ERR(power_device))
		platform_driver_unregister(&power_driver);
	else
		register_pm_notifier(&suspend_notifier);
	return PTR_ERR_OR_ZERO(power_device);
}

/* Pinned events hold the module, so none is left by now. */
void sim_faults_exit(void)
{
	unregister_pm_notifier(&suspend_notifier);
	platform_device_unregister(power_device);
	platform_driver_unregister(&power_driver);
}

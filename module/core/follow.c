// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps the plan in step with the machine: hotplug, PMUs, their other users, and
 * suspend. Callbacks that can take no lock only note a change, and a worker
 * follows it.
 */
#include <linux/cpuhotplug.h>
#include <linux/reboot.h>
#include <linux/suspend.h>

#include "core/follow.h"
#include "core/handover.h"
#include "core/watch.h"

#define RETRY_MS	1000
#define RECHECK_MS	2000

/*
 * A PMU is announced before it is usable, and Intel's uncore finds its owners
 * later still. By the last of these, 3 s on, all of its family must have come.
 */
static const unsigned int rescan_ms[] = { 50, 250, 700, 2000 };

struct pm_config pm_asked;
LIST_HEAD(pm_holds);

/* Covered by pm_control_lock. */
static bool started;
static enum { RUNNING, SUSPENDED, STOPPED } phase;	/* can change before @started */

static enum cpuhp_state hotplug_state;
static atomic_t rescans_done = ATOMIC_INIT(ARRAY_SIZE(rescan_ms));

static void follow_machine(struct work_struct *work);
static void rescan_pmus(struct work_struct *work);
static void recheck_plan(struct work_struct *work);
static DECLARE_DELAYED_WORK(follow_work, follow_machine);
static DECLARE_DELAYED_WORK(rescan_work, rescan_pmus);
static DECLARE_DELAYED_WORK(recheck_work, recheck_plan);

bool pm_follow_has_started(void)
{
	return started;
}

int pm_follow_apply(const struct pm_config *config, struct pm_error *err)
{
	struct pm_config effective = *config;

	lockdep_assert_held(&pm_control_lock);
	if (!started)
		return 0;
	effective.enable &= phase == RUNNING;
	queue_delayed_work(pm_workqueue, &recheck_work, msecs_to_jiffies(RECHECK_MS));
	return pm_change(&effective, &pm_holds, err);
}

/* A plan for another machine could give wrong numbers, so it cannot simply go on. */
static void replan_or_halt(void)
{
	struct pm_error err = { "out of memory" }, limit;
	struct pm_config smaller = pm_asked;
	int ret = pm_follow_apply(&pm_asked, &err);

	if (ret == -E2BIG) {
		limit = err;
		smaller.outgrown = limit.text;
		smaller.ran = pm_current_context()->now->plan;
		if (!smaller.ran->config.outgrown)
			pr_warn("pmetrics: only what is unchanged is measured from now on: %s\n",
				limit.text);
		ret = pm_follow_apply(&smaller, &err);
	}
	if (!ret)
		return;
	pm_halt(PM_HALTED, false);
	pr_warn_ratelimited("pmetrics: sampling is stopped until a new plan can be made: %s\n",
			    err.text);
	queue_delayed_work(pm_workqueue, &follow_work, msecs_to_jiffies(RETRY_MS));
}

static void follow_machine(struct work_struct *work)
{
	mutex_lock(&pm_control_lock);
	if (phase == RUNNING)
		replan_or_halt();
	mutex_unlock(&pm_control_lock);
}

/* Nothing tells us when other users of a PMU come and go, or a driver relents. */
static void recheck_plan(struct work_struct *work)
{
	bool worth_watching = false;

	mutex_lock(&pm_control_lock);
	if (pm_change_is_due(&worth_watching))
		replan_or_halt();
	else if (worth_watching)
		queue_delayed_work(pm_workqueue, &recheck_work, msecs_to_jiffies(RECHECK_MS));
	mutex_unlock(&pm_control_lock);
}

void pm_replan_soon(void)
{
	mod_delayed_work(pm_workqueue, &follow_work, 0);
}

static void rescan_pmus(struct work_struct *work)
{
	unsigned int done = atomic_inc_return(&rescans_done);

	if (done < ARRAY_SIZE(rescan_ms))
		queue_delayed_work(pm_workqueue, &rescan_work, msecs_to_jiffies(rescan_ms[done]));
	else
		pm_registry_settle();
	pm_replan_soon();
}

static void pmus_changed(bool removed)
{
	if (removed)
		pm_change_pmu_left();
	atomic_set(&rescans_done, 0);
	mod_delayed_work(pm_workqueue, &rescan_work, msecs_to_jiffies(rescan_ms[0]));
	pm_replan_soon();
}

static int cpu_came_up(unsigned int cpu)
{
	pm_topology_cpu_changed(cpu);
	pm_replan_soon();
	return 0;
}

static int cpu_goes_down(unsigned int cpu)
{
	pm_cpu_leave(cpu);
	return cpu_came_up(cpu);
}

/* Suspend resets counters, and the boot CPU gets no hotplug callback for it. */
static int power_event(struct notifier_block *block, unsigned long action, void *unused)
{
	bool sleeps = action == PM_SUSPEND_PREPARE || action == PM_HIBERNATION_PREPARE ||
		      action == PM_RESTORE_PREPARE;

	mutex_lock(&pm_control_lock);
	if (sleeps && phase == RUNNING) {
		phase = SUSPENDED;
		pm_halt(PM_HALTED, false);
	} else if (!sleeps && phase != STOPPED) {
		/* Hibernation through /dev/snapshot may have been announced before the load. */
		phase = RUNNING;
		pm_halt(PM_HALTED, true);
		replan_or_halt();
	}
	mutex_unlock(&pm_control_lock);
	return NOTIFY_OK;
}

static int stop_for_good(struct notifier_block *block, unsigned long action, void *unused)
{
	mutex_lock(&pm_control_lock);
	phase = STOPPED;
	pm_halt(PM_HALTED, false);
	mutex_unlock(&pm_control_lock);
	return NOTIFY_OK;
}

static struct notifier_block power_notifier = { .notifier_call = power_event };
static struct notifier_block reboot_notifier = { .notifier_call = stop_for_good };

/* A suspend that is under way has told its listeners already, so let it finish. */
static void listen_for_suspend(void)
{
	unsigned int flags = lock_system_sleep();

	register_pm_notifier(&power_notifier);
	unlock_system_sleep(flags);
}

/* A PMU that was announced just before we listened may still be finding its owners. */
static void rescan_if_short_of_owners(void)
{
	const struct pm_machine *machine = &pm_current_context()->now->plan->machine;
	unsigned int packages = machine->topology.nr_online[PMETRICS_SCOPE_PACKAGE];
	const struct pm_pmu *pmu;

	for (pmu = machine->pmus; pmu; pmu = pmu->next)
		if (pmu->class == PM_PMU_UNCORE && cpumask_weight(pmu->cpus) < packages)
			pmus_changed(false);
}

int pm_follow_start(struct pm_error *err)
{
	int ret;

	mutex_lock(&pm_control_lock);
	started = true;
	ret = pm_follow_apply(&pm_asked, err);
	if (ret)
		started = false;
	else
		rescan_if_short_of_owners();
	mutex_unlock(&pm_control_lock);

	pm_change_await_values();
	return ret;
}

/* No user may make a change from here on. What is published is taken back. */
void pm_follow_stop(void)
{
	stop_for_good(NULL, 0, NULL);
	mutex_lock(&pm_control_lock);
	started = false;
	pm_unpublish();
	pm_trials_stop();
	pm_trials_forget();
	mutex_unlock(&pm_control_lock);
	pm_watch_exit();
}

/* Once nothing is left that would queue them. */
static void cancel_replans(void)
{
	cancel_delayed_work_sync(&rescan_work);
	cancel_delayed_work_sync(&follow_work);
	cancel_delayed_work_sync(&recheck_work);
}

/* @cpuid, unless NULL, stands for every CPU's. */
int pm_follow_init(const char *cpuid)
{
	int ret;

	ret = pm_machine_init(cpuid);
	if (ret)
		return ret;
	ret = pm_contexts_init();
	if (ret)
		goto exit_machine;
	ret = pm_cpus_init();
	if (ret)
		goto exit_contexts;
	ret = pm_registry_init(pmus_changed);
	if (ret)
		goto exit_cpus;
	ret = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "pmetrics:online", cpu_came_up,
					cpu_goes_down);
	if (ret < 0)
		goto exit_registry;
	hotplug_state = ret;

	/* In this order, a reboot either tells us or holds up the load. */
	register_reboot_notifier(&reboot_notifier);
	listen_for_suspend();
	return 0;

exit_registry:
	pm_registry_exit();
	cancel_replans();
exit_cpus:
	pm_cpus_exit();
exit_contexts:
	pm_contexts_exit();
exit_machine:
	pm_machine_exit();
	return ret;
}

/* After pm_follow_stop(), once the files are gone. */
void pm_follow_exit(void)
{
	unregister_reboot_notifier(&reboot_notifier);
	unregister_pm_notifier(&power_notifier);
	cpuhp_remove_state_nocalls(hotplug_state);
	pm_registry_exit();
	cancel_replans();
	pm_cpus_exit();
	pm_contexts_exit();
	pm_totals_exit();
	pm_machine_exit();
}

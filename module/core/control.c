// SPDX-License-Identifier: GPL-2.0
/*
 * Everything that calls for a new plan: what users set, and what the machine
 * does. Users' changes are made in their own context and can be refused. The
 * machine's are noted by callbacks that take no lock, and followed by a worker.
 */
#include <linux/cpuhotplug.h>
#include <linux/ctype.h>
#include <linux/reboot.h>
#include <linux/slab.h>
#include <linux/suspend.h>

#include "core/control.h"
#include "plan/selection.h"

#define DEFAULT_INTERVAL_MS	1000
#define DEFAULT_RESERVE		2
#define RETRY_MS		1000
#define RECHECK_MS		2000

/*
 * A PMU is announced before it is usable, and Intel's uncore finds its owners
 * later still. By the last of these, 3 s on, all of its family must have come.
 */
static const unsigned int rescan_ms[] = { 50, 250, 700, 2000 };

static struct pm_options options;
static enum cpuhp_state hotplug_state;

/* Covered by pm_control_lock. The parts of @config are its own. */
static struct pm_config config;
static LIST_HEAD(holds);
static bool started;
static enum { RUNNING, SUSPENDED, STOPPED } phase;	/* can change before @started */

static atomic_t rescans_done = ATOMIC_INIT(ARRAY_SIZE(rescan_ms));
static atomic_t pmu_was_removed;

static void follow_machine(struct work_struct *work);
static void rescan(struct work_struct *work);
static void recheck(struct work_struct *work);
static DECLARE_DELAYED_WORK(recheck_work, recheck);
static DECLARE_DELAYED_WORK(follow_work, follow_machine);
static DECLARE_DELAYED_WORK(rescan_work, rescan);

static int apply(const struct pm_config *next, bool restart, struct pm_error *err)
{
	struct pm_config effective = *next;

	lockdep_assert_held(&pm_control_lock);
	if (!started)
		return 0;
	effective.enable &= phase == RUNNING;
	queue_delayed_work(pm_workqueue, &recheck_work, msecs_to_jiffies(RECHECK_MS));
	return pm_rebuild(&effective, &holds, restart, err);
}

static void replan_or_halt(void)
{
	bool removed = atomic_xchg(&pmu_was_removed, 0);
	struct pm_error err = { "out of memory" };

	if (removed)
		pm_trials_forget();
	if (!apply(&config, removed, &err))
		return;

	/* The old plan is for another machine, and its numbers could be wrong. */
	pm_halt();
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
static void recheck(struct work_struct *work)
{
	bool worth_watching = false;

	mutex_lock(&pm_control_lock);
	if (started && pm_recheck(&worth_watching))
		replan_or_halt();
	else if (worth_watching)
		queue_delayed_work(pm_workqueue, &recheck_work, msecs_to_jiffies(RECHECK_MS));
	mutex_unlock(&pm_control_lock);
}

static void replan_soon(void)
{
	mod_delayed_work(pm_workqueue, &follow_work, 0);
}

static void rescan(struct work_struct *work)
{
	unsigned int done = atomic_inc_return(&rescans_done);

	if (done == ARRAY_SIZE(rescan_ms))
		pm_registry_settle();
	replan_soon();
	if (done < ARRAY_SIZE(rescan_ms))
		queue_delayed_work(pm_workqueue, &rescan_work, msecs_to_jiffies(rescan_ms[done]));
}

static void pmus_changed(bool removed)
{
	if (removed)
		atomic_set(&pmu_was_removed, 1);
	atomic_set(&rescans_done, 0);
	mod_delayed_work(pm_workqueue, &rescan_work, msecs_to_jiffies(rescan_ms[0]));
	replan_soon();
}

static int cpu_came_up(unsigned int cpu)
{
	pm_topology_cpu_changed(cpu);
	replan_soon();
	return 0;
}

static int cpu_goes_down(unsigned int cpu)
{
	pm_cpu_going_down(cpu);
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
		pm_halt();
	} else if (!sleeps && phase != STOPPED) {
		/* Hibernation through /dev/snapshot may have been announced before the load. */
		phase = RUNNING;
		pm_halt();
		replan_or_halt();
	}
	mutex_unlock(&pm_control_lock);
	return NOTIFY_OK;
}

static int stop_for_good(struct notifier_block *block, unsigned long action, void *unused)
{
	mutex_lock(&pm_control_lock);
	phase = STOPPED;
	pm_halt();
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

/* Frees the parts of @a that @b does not share. */
static void drop_parts(const struct pm_config *a, const struct pm_config *b)
{
	if (a->defs != b->defs)
		pm_defs_put(a->defs);
	if (a->selected != b->selected)
		kfree(a->selected);
	if (a->cpus != b->cpus)
		kfree(a->cpus);
}

/* A change starts with begin(), edits the copy, and ends with finish() whatever happens. */
static struct pm_config begin(void)
{
	mutex_lock(&pm_control_lock);
	return config;
}

static int finish(struct pm_config *next, int ret, bool restart, struct pm_error *err)
{
	if (!ret) {
		/* Firmware can take or free a counter unseen; this is how to ask again. */
		if (restart)
			pm_trials_forget();
		ret = apply(next, restart, err);
	}
	if (!ret)
		swap(config, *next);
	drop_parts(next, &config);
	mutex_unlock(&pm_control_lock);

	if (!ret)
		pm_state_await_first_window();
	return ret;
}

static int edit_selection(struct pm_config *next, const char *edit, struct pm_error *err)
{
	char *selected = pm_selection_edit(next->selected ?: "", edit, next->defs, err);

	if (!IS_ERR(selected))
		next->selected = selected;
	return PTR_ERR_OR_ZERO(selected);
}

int pm_control_select(const char *text, struct pm_error *err)
{
	struct pm_config next = begin();

	return finish(&next, edit_selection(&next, text, err), false, err);
}

static int parse_number(const char *name, const char *text, unsigned int least, unsigned int most,
			unsigned int *value, struct pm_error *err)
{
	if (!kstrtouint(text, 10, value) && *value >= least && *value <= most)
		return 0;
	return pm_fail(err, -EINVAL, "%s must be a whole number from %u to %u, not '%.40s'", name,
		       least, most, text);
}

int pm_control_set_interval(const char *text, struct pm_error *err)
{
	const char *name = options.min_interval_ms > PM_INTERVAL_MIN_MS ?
			   "with gid set, interval_ms" : "interval_ms";
	struct pm_config next = begin();

	return finish(&next, parse_number(name, text, options.min_interval_ms, PM_INTERVAL_MAX_MS,
					  &next.interval_ms, err), false, err);
}

int pm_control_set_reserve(const char *text, struct pm_error *err)
{
	struct pm_config next = begin();

	return finish(&next, parse_number("reserve", text, 0, PM_RESERVE_MAX, &next.reserve, err),
		      true, err);
}

int pm_control_set_enable(const char *text, struct pm_error *err)
{
	struct pm_config next = begin();
	int ret = 0;

	if (kstrtobool(text, &next.enable) || (isdigit(text[0]) && text[1]))
		ret = pm_fail(err, -EINVAL, "enable must be 0 or 1, not '%.40s'", text);
	return finish(&next, ret, next.enable, err);
}

static int parse_cpus(struct pm_config *next, const char *text, struct pm_error *err)
{
	struct cpumask *cpus = kzalloc(cpumask_size(), GFP_KERNEL);

	if (!cpus)
		return -ENOMEM;
	next->cpus = cpus;
	if (strchr(text, '\n') || cpulist_parse(text, cpus) ||
	    !cpumask_subset(cpus, cpu_possible_mask))
		return pm_fail(err, -EINVAL, "cpus must be a list of CPUs within %*pbl, not '%.40s'",
			       cpumask_pr_args(cpu_possible_mask), text);
	if (cpumask_empty(cpus))
		return pm_fail(err, -EINVAL, "cpus must name a CPU; to stop, write 0 to enable");
	return 0;
}

int pm_control_set_cpus(const char *text, struct pm_error *err)
{
	struct pm_config next = begin();

	return finish(&next, parse_cpus(&next, text, err), false, err);
}

static void set_defs(struct pm_config *next, struct pm_defs *defs)
{
	if (next->defs != config.defs)
		pm_defs_put(next->defs);
	next->defs = defs;
}

/* Which definitions apply, and so whether they form a cycle, depends on the machine. */
static int check_defs(const struct pm_config *next, struct pm_error *err)
{
	const struct pm_state *state = pm_current_state();
	const struct pm_machine *machine;
	struct pm_arena arena = {};
	struct pm_machine *scanned;
	unsigned int kind;
	int ret = 0;

	if (state) {
		machine = &state->now.plan->machine;
	} else {
		scanned = pm_arena_alloc(&arena, 1, sizeof(*scanned));
		ret = scanned ? pm_machine_scan(scanned, next->cpus, &arena) : -ENOMEM;
		machine = scanned;
	}
	for (kind = 0; !ret && kind < machine->nr_kinds; kind++)
		ret = pm_defs_check(next->defs, &machine->kinds[kind].target, err);
	pm_arena_free(&arena);
	return ret;
}

static int add_text(struct pm_config *next, const struct pm_text *text, struct pm_error *err)
{
	struct pm_defs *defs = pm_defs_add(next->defs, text->bytes, text->len, err);
	struct pm_error cause;

	if (!IS_ERR(defs)) {
		set_defs(next, defs);
		return 0;
	}
	if (!text->origin || defs == ERR_PTR(-ENOMEM))
		return PTR_ERR(defs);
	cause = *err;
	return pm_fail(err, PTR_ERR(defs), "%s: %s", text->origin, cause.text);
}

int pm_control_define(const struct pm_text *texts, unsigned int n, struct pm_error *err)
{
	struct pm_config next = begin();
	unsigned int i;
	int ret = 0;

	for (i = 0; !ret && i < n; i++)
		ret = add_text(&next, &texts[i], err);
	return finish(&next, ret ?: check_defs(&next, err), false, err);
}

static int remove_names(struct pm_config *next, const char *names, struct pm_error *err)
{
	struct pm_defs *defs = pm_defs_remove(next->defs, names, err);
	const struct pm_hold *hold;

	if (IS_ERR(defs))
		return PTR_ERR(defs);
	set_defs(next, defs);
	list_for_each_entry(hold, &holds, node)
		if (!pm_defs_find(defs, PM_DEF_METRIC, hold->name, NULL))
			return pm_fail(err, -EBUSY, "%s is held by other kernel code", hold->name);
	return edit_selection(next, NULL, err);
}

int pm_control_undefine(const char *names, struct pm_error *err)
{
	struct pm_config next = begin();

	return finish(&next, remove_names(&next, names, err), false, err);
}

int pm_control_hold(struct pm_hold *hold, struct pm_error *err)
{
	int ret;

	mutex_lock(&pm_control_lock);
	if (!started) {
		ret = -EPROBE_DEFER;
	} else if (!pm_defs_find(config.defs, PM_DEF_METRIC, hold->name, NULL)) {
		ret = -ENOENT;
	} else {
		list_add(&hold->node, &holds);
		ret = apply(&config, false, err);
		if (ret)
			list_del(&hold->node);
	}
	mutex_unlock(&pm_control_lock);

	if (!ret)
		pm_state_await_first_window();
	return ret;
}

void pm_control_release(struct pm_hold *hold)
{
	struct pm_error err;

	mutex_lock(&pm_control_lock);
	list_del(&hold->node);
	/* If this fails the metric is measured for a little longer. */
	if (apply(&config, false, &err))
		replan_soon();
	mutex_unlock(&pm_control_lock);
}

/* A PMU that was announced just before we listened may still be finding its owners. */
static void rescan_if_short_of_owners(void)
{
	const struct pm_machine *machine = &pm_current_state()->now.plan->machine;
	unsigned int packages = machine->topology.nr_online[PMETRICS_SCOPE_PACKAGE];
	const struct pm_pmu *pmu;

	for (pmu = machine->pmus; pmu; pmu = pmu->next)
		if (pmu->class == PM_PMU_UNCORE && cpumask_weight(pmu->cpus) < packages)
			pmus_changed(false);
}

int pm_control_start(struct pm_error *err)
{
	int ret;

	mutex_lock(&pm_control_lock);
	started = true;
	ret = apply(&config, false, err);
	if (ret)
		started = false;
	else
		rescan_if_short_of_owners();
	mutex_unlock(&pm_control_lock);

	if (!ret)
		pm_state_await_first_window();
	return ret;
}

/* No user may make a change from here on. The last state can still be read. */
void pm_control_stop(void)
{
	stop_for_good(NULL, 0, NULL);
	pm_watch_exit();
}

static int set_defaults(void)
{
	struct cpumask *cpus = kzalloc(cpumask_size(), GFP_KERNEL);
	unsigned int cpu;

	if (!cpus)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		if (!pm_cpu_is_isolated(cpu))
			__cpumask_set_cpu(cpu, cpus);
	config = (struct pm_config){
		.cpus = cpus,
		.interval_ms = DEFAULT_INTERVAL_MS,
		.reserve = DEFAULT_RESERVE,
		.enable = true,
	};
	return 0;
}

/* Once nothing is left that would queue them. */
static void cancel_replans(void)
{
	cancel_delayed_work_sync(&rescan_work);
	cancel_delayed_work_sync(&follow_work);
	cancel_delayed_work_sync(&recheck_work);
}

int pm_control_init(const struct pm_options *given, const struct pm_listener *listener)
{
	int ret;

	options = *given;
	pm_rebuild_init(listener, options.history);
	ret = set_defaults();
	if (ret)
		return ret;
	ret = pm_machine_init(options.cpuid);
	if (ret)
		goto free_config;
	ret = pm_state_init();
	if (ret)
		goto exit_machine;
	ret = pm_registry_init(pmus_changed);
	if (ret)
		goto exit_state;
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
exit_state:
	pm_state_exit();
exit_machine:
	pm_machine_exit();
free_config:
	kfree(config.cpus);
	return ret;
}

/* After pm_control_stop(), once the files are gone. */
void pm_control_exit(void)
{
	const struct pm_config nothing = {};

	unregister_reboot_notifier(&reboot_notifier);
	unregister_pm_notifier(&power_notifier);
	cpuhp_remove_state_nocalls(hotplug_state);
	pm_registry_exit();
	cancel_replans();

	mutex_lock(&pm_control_lock);
	started = false;
	pm_state_publish(NULL, pm_current_state(), 0);
	pm_trials_forget();
	drop_parts(&config, &nothing);
	mutex_unlock(&pm_control_lock);

	pm_state_exit();
	pm_machine_exit();
}

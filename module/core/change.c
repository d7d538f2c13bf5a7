// SPDX-License-Identifier: GPL-2.0
/*
 * Goes from one state to the next. All that can fail is done first, beside the
 * running state: the plan, the counters (disabled) and the new files. Only then
 * is anything switched. If the new plan counts just what the old one did, the
 * run goes on, and CPUs that came online join it.
 */
#include <linux/cpu.h>

#include "core/change.h"

DEFINE_MUTEX(pm_control_lock);

static const struct pm_listener *listener;
static unsigned int history;

/* Written under the control lock and cpus_read_lock(), so either one is enough to read it. */
static struct pm_run *live_run;

void pm_rebuild_init(const struct pm_listener *files, unsigned int windows)
{
	listener = files;
	history = windows;
	pm_watch_init(&files->news);
}

/* For the hotplug callback. */
void pm_cpu_going_down(unsigned int cpu)
{
	if (live_run)
		pm_run_leave(live_run, cpu);
}

static void make_room(unsigned int cpu)
{
	cpus_read_lock();
	if (live_run)
		pm_run_pause(live_run, cpu);
	cpus_read_unlock();
}

/* Stops sampling and gives back every counter. Unlike a rebuild, it cannot fail. */
void pm_halt(void)
{
	struct pm_run *run = live_run;

	lockdep_assert_held(&pm_control_lock);
	pm_trials_stop();
	if (!run)
		return;
	cpus_read_lock();
	pm_run_stop(run);
	WRITE_ONCE(run->halted, true);
	live_run = NULL;
	cpus_read_unlock();
	pm_run_close(run);
}

static int give_run(struct pm_state *state, bool restart)
{
	struct pm_plan *plan = state->now.plan;

	if (!plan->config.enable)
		return 0;
	if (live_run && !restart && pm_run_suits(live_run, plan))
		state->now.run = pm_run_get(live_run);
	else
		state->now.run = pm_run_new(plan, state->alarms, state->sums, history);
	return state->now.run ? pm_run_open(state->now.run, plan) : -ENOMEM;
}

static void take_over(struct pm_state *state, struct pm_state *old)
{
	struct pm_run *run = state->now.run, *ended = run == live_run ? NULL : live_run;

	cpus_read_lock();
	if (ended)
		pm_run_stop(ended);
	state->last_window = old ? pm_state_newest(old) : 0;
	if (run && run == live_run)
		pm_run_resume(run, state->now.plan->sampled);
	else if (run)
		pm_run_start(run, state->now.plan->sampled, state->last_window + 1);
	live_run = run;

	pm_state_publish(state, old, history);
	cpus_read_unlock();
	pm_watch_catch_up();
	if (ended)
		pm_run_close(ended);
}

static int change_plan(struct pm_plan *plan, struct pm_state *old, bool restart)
{
	const struct pm_plan *old_plan = old ? old->now.plan : NULL;
	struct pm_state *state = pm_state_new(plan, old);
	int ret;

	ret = state ? give_run(state, restart) : -ENOMEM;
	if (!ret) {
		ret = listener->add(plan, old_plan);
		if (ret)
			listener->remove(plan, old_plan);
	}
	if (ret) {
		pm_state_put(state);
		return ret;
	}

	take_over(state, old);
	if (old)
		listener->remove(old_plan, plan);
	return 0;
}

/**
 * pm_rebuild() - make @config take effect on the machine as it is now, or change nothing
 * @config: is copied
 * @holds: struct pm_hold
 * @restart: open every counter anew, even if the plan is the same
 * @err: says why not, for every error but -ENOMEM
 *
 * Return: 0 or an error.
 */
int pm_rebuild(const struct pm_config *config, const struct list_head *holds, bool restart,
	       struct pm_error *err)
{
	struct pm_state *old = pm_state_get();	/* or it could be freed once it is replaced */
	struct pm_plan *plan;
	int ret;

	lockdep_assert_held(&pm_control_lock);

	if (live_run)
		pm_run_close_dead(live_run);
	plan = pm_plan_build(config, holds, make_room, err);
	ret = PTR_ERR_OR_ZERO(plan);
	if (!ret) {
		ret = change_plan(plan, old, restart);
		pm_plan_put(plan);
	}
	pm_trials_conclude(!ret);

	/* Trials may have paused some CPUs. */
	if (ret && live_run) {
		cpus_read_lock();
		pm_run_resume(live_run, old->now.plan->sampled);
		cpus_read_unlock();
	}
	pm_state_put(old);
	return ret;
}

/* Mends what it can, and says whether a new plan is due, as pm_plan_outdated() does. */
bool pm_recheck(bool *worth_watching)
{
	const struct pm_plan *plan = pm_current_state()->now.plan;

	if (!live_run)
		return false;
	*worth_watching |= pm_run_mend(live_run, plan->sampled);
	return pm_plan_outdated(plan, worth_watching);
}

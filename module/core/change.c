// SPDX-License-Identifier: GPL-2.0
/*
 * Goes from one plan to the next; pm_change() has the steps in order. All that can
 * fail is done beside the running plan: the new plan, its files, and the counters
 * that it adds, disabled. Only then is anything switched.
 */
#include <linux/delay.h>
#include <linux/sched/signal.h>

#include "core/change.h"
#include "core/handover.h"
#include "core/watch.h"

/* For the work of a first window, on top of as long again as the window itself. */
#define FIRST_VALUES_GRACE_MS	1000

DEFINE_MUTEX(pm_control_lock);

static atomic_t pmu_has_left;
static atomic64_t first_values_due;

/* Its counters are revoked, so the CPUs need new cpu plans even if it comes back the same. */
void pm_change_pmu_left(void)
{
	atomic_set(&pmu_has_left, 1);
}

/* Would the CPUs do under @plan just what they are doing? Then they are left to it. */
static bool can_keep_rings(const struct pm_context *old, const struct pm_plan *plan)
{
	const struct pm_ring *ring;
	unsigned int cpu;

	if (!old || !pm_context_samples(old) || !plan->config.enable ||
	    old->now->plan->signature != plan->signature ||
	    !cpumask_equal(old->now->plan->config.cpus, plan->config.cpus))
		return false;
	pm_for_each_ring(ring, cpu, old->now, cpu_possible_mask)
		if (ring->kind != plan->machine.kind_of[cpu])
			return false;
	return true;
}

static void withdraw_clients(const struct pm_plan *plan, const struct pm_plan *kept)
{
	const struct pm_client *const *client;

	pm_for_each_client(client)
		if ((*client)->withdraw)
			(*client)->withdraw(plan, kept);
}

static int prepare_clients(struct pm_plan *plan, const struct pm_plan *old, struct pm_error *err)
{
	const struct pm_client *const *client;
	int ret = 0;

	pm_for_each_client(client)
		if (!ret && (*client)->prepare)
			ret = (*client)->prepare(plan, old, err);
	return ret;
}

/* Returns the context for @plan, with all made ready; or an ERR_PTR(), with nothing. */
static struct pm_context *prepare_change(struct pm_plan *plan, const struct pm_context *old,
					 bool same_rings, struct pm_error *err)
{
	const struct pm_plan *old_plan = old ? old->now->plan : NULL;
	struct pm_context *context = NULL;
	int ret;

	ret = pm_totals_attach(plan);
	if (!ret)
		ret = prepare_clients(plan, old_plan, err);
	if (!ret) {
		context = pm_context_new(plan, old, same_rings);
		ret = context ? pm_cpus_prepare(context->now, same_rings) : -ENOMEM;
	}
	if (!ret)
		return context;

	pm_cpus_abandon();
	pm_context_put(context);
	withdraw_clients(plan, old_plan);
	return ERR_PTR(ret);
}

static void commit_change(struct pm_context *context, struct pm_context *old, bool same_rings)
{
	struct pm_view *view = context->now;

	if (same_rings) {
		pm_cpus_join(view);
	} else if (view->sampling) {
		atomic64_set(&first_values_due,
			     ktime_add_ms(pm_cpus_hand_over(view), FIRST_VALUES_GRACE_MS +
					  view->plan->first_window.length_ms));
	}
	pm_context_publish(context, old, same_rings);
	pm_watch_wake();

	pm_cpus_abandon();
	if (old)
		withdraw_clients(old->now->plan, view->plan);
}

/**
 * pm_change() - make @config take effect on the machine as it is now, or change nothing
 * @config: is copied. If it turns sampling off, pm_halt() has come first.
 * @holds: struct pm_hold
 * @err: says why not, for every error but -ENOMEM
 *
 * Return: 0 or an error.
 */
int pm_change(const struct pm_config *config, const struct list_head *holds, struct pm_error *err)
{
	struct pm_context *old = pm_context_get();	/* or it could be freed once replaced */
	bool pmu_left = atomic_xchg(&pmu_has_left, 0), same_rings = false;
	struct pm_context *context;
	struct pm_plan *plan;

	lockdep_assert_held(&pm_control_lock);

	pm_cpus_reap();
	if (pmu_left)
		pm_trials_forget();
	plan = pm_plan_build(config, holds, pm_cpu_make_room, err);
	pm_cpus_resume();

	context = ERR_CAST(plan);
	if (!IS_ERR(plan)) {
		same_rings = !pmu_left && can_keep_rings(old, plan);
		context = prepare_change(plan, old, same_rings, err);
		pm_plan_put(plan);
	}
	if (!IS_ERR(context))
		commit_change(context, old, same_rings);
	else if (pmu_left)
		pm_change_pmu_left();

	pm_trials_conclude(!IS_ERR(context));
	pm_context_put(old);
	return PTR_ERR_OR_ZERO(context);
}

static bool lacks_first_window(void)
{
	const struct pm_context *context;
	bool lacks;

	rcu_read_lock();
	context = rcu_dereference(pm_published);
	lacks = context && pm_context_samples(context) &&
		!cpumask_empty(context->now->plan->sampled) &&
		pm_generation(context) < context->now->first_counted;
	rcu_read_unlock();
	return lacks;
}

/* So that a read straight after a load or a write finds a value. Call it with no lock. */
void pm_change_await_values(void)
{
	while (lacks_first_window() && ktime_get() < atomic64_read(&first_values_due) &&
	       !fatal_signal_pending(current))
		usleep_range(5 * USEC_PER_MSEC, 6 * USEC_PER_MSEC);
}

/* Mends what it can, and says whether a new plan is due, as pm_plan_outdated() does. */
bool pm_change_is_due(bool *worth_watching)
{
	const struct pm_context *context = pm_current_context();

	if (!context || !pm_context_samples(context))
		return false;
	*worth_watching |= pm_cpus_mend();
	return pm_plan_outdated(context->now->plan, worth_watching);
}

/*
 * Stops sampling and gives back every counter. Unlike a change, it cannot fail. If
 * the counters are @spoilt, the window under way has no data.
 */
void pm_halt(enum pm_halt why, bool spoilt)
{
	struct pm_context *context = pm_current_context();

	if (!context)
		return;
	WRITE_ONCE(context->halt, max(context->halt, why));
	pm_cpus_reap();
	pm_cpus_stop(spoilt);
	pm_trials_stop();
	pm_watch_wake();
}

/* After the last halt. */
void pm_unpublish(void)
{
	struct pm_context *context = pm_current_context();

	if (context)
		withdraw_clients(context->now->plan, NULL);
	pm_context_publish(NULL, context, false);
}

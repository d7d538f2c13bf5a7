// SPDX-License-Identifier: GPL-2.0
/* The life of a visit. It is planned like the running plan, but from what that leaves free. */
#include <linux/sched/clock.h>
#include <linux/slab.h>

#include "core/control.h"
#include "core/follow.h"
#include "features/features.h"
#include "features/stat/visit.h"
#include "plan/build.h"

/* Turns grow with the visit, so that a short one has many and a long one costs little. */
#define TURN_MIN_MS	4U
#define TURN_MAX_MS	200U
#define TURNS_SO_FAR	32

static LIST_HEAD(cpu_visits);	/* under the control lock */

static ktime_t sleep_offset(void)
{
	return ktime_mono_to_any(0, TK_OFFS_BOOT);
}

static void queue_turn(struct pmet_visit *visit)
{
	u64 ms = div_u64(local_clock() - visit->start_ns, TURNS_SO_FAR * NSEC_PER_MSEC);

	if (visit->context->now->plan->turns == 1)
		ms = TURN_MAX_MS;
	queue_delayed_work(pmet_workqueue, &visit->work,
			   msecs_to_jiffies(clamp_t(u64, ms, TURN_MIN_MS, TURN_MAX_MS)));
}

static void take_visit_turn(struct work_struct *work)
{
	struct pmet_visit *visit = container_of(work, struct pmet_visit, work.work);

	mutex_lock(&pmet_control_lock);
	/* Devices may be asleep. */
	if (visit->cpus && pmet_follow_is_awake())
		pmet_visit_cpus_turn(visit);
	else if (pmet_follow_is_awake())
		pmet_visit_tasks_poll(visit);
	queue_turn(visit);
	mutex_unlock(&pmet_control_lock);
}

/*
 * A trial sees only the sets that are on just then. So beside any that rotate, a
 * visitor keeps to what is left of the counters that every set leaves free.
 */
static unsigned int room_beside(const struct pmet_plan *host)
{
	bool rotates = host && host->turns > 1;
	const struct pmet_visit *visit;
	unsigned int lent = 0;

	list_for_each_entry(visit, &cpu_visits, node) {
		rotates |= visit->context->now->plan->turns > 1;
		lent += visit->context->now->plan->most_tried;
	}
	if (!host || !rotates)
		return PMET_SET_MAX;
	return host->config.reserve - min(lent, host->config.reserve);
}

static struct pmet_context *plan_visit(struct pmet_config *config, struct pmet_error *err)
{
	const struct pmet_context *running = pmet_current_context();
	struct pmet_context *context = NULL;
	struct pmet_plan *plan;
	LIST_HEAD(no_holds);
	int ret;

	ret = pmet_control_check_defs(&running->now->plan->machine, config->defs, err);
	if (ret)
		return ERR_PTR(ret);
	config->enable = true;
	config->interval_ms = PMET_INTERVAL_MAX_MS;
	config->ran = pmet_context_samples(running) ? running->now->plan : NULL;
	config->room = room_beside(config->ran);
	plan = pmet_plan_build(config, &no_holds, NULL, err);
	if (IS_ERR(plan))
		return ERR_CAST(plan);

	ret = pmet_tasks_client.prepare(plan, NULL, err);
	if (!ret)
		context = pmet_context_new(plan, NULL, false);
	pmet_plan_put(plan);
	return context ? context : ERR_PTR(ret ? ret : -ENOMEM);
}

static int check_scopes(const struct pmet_plan *plan, struct pmet_error *err)
{
	const struct pmet_scope *scope;

	pmet_for_each_named_scope(scope, plan)
		if (scope->why)
			return pmet_fail(err, -EOPNOTSUPP, "%s", scope->why);
	return 0;
}

static void free_visit(struct pmet_visit *visit)
{
	lockdep_assert_held(&pmet_control_lock);
	if (visit->cpus)
		pmet_visit_cpus_end(visit);
	pmet_visit_tasks_end(visit);
	list_del(&visit->node);
	pmet_context_put(visit->context);
	kfree(visit);
}

static int begin_counting(struct pmet_visit *visit, struct pmet_config *config, bool from_exec,
			  struct pmet_error *err)
{
	struct pmet_context *context = plan_visit(config, err);
	int ret;

	if (IS_ERR(context))
		return PTR_ERR(context);
	visit->context = context;
	ret = check_scopes(context->now->plan, err);
	if (ret)
		return ret;
	if (config->role == PMET_VISITS_TASKS)
		return pmet_visit_tasks_begin(visit, from_exec, err);
	list_add(&visit->node, &cpu_visits);
	return pmet_visit_cpus_begin(visit);
}

struct pmet_visit *pmet_visit_begin(struct pmet_config *config, bool from_exec,
				    struct pmet_error *err)
{
	struct pmet_visit *visit = kzalloc(sizeof(*visit), GFP_KERNEL);
	int ret;

	if (!visit)
		return ERR_PTR(-ENOMEM);
	INIT_LIST_HEAD(&visit->node);
	INIT_DELAYED_WORK(&visit->work, take_visit_turn);

	mutex_lock(&pmet_control_lock);
	ret = begin_counting(visit, config, from_exec, err);
	if (ret) {
		free_visit(visit);
		visit = ERR_PTR(ret);
	} else {
		visit->start_ns = local_clock();
		visit->sleep_offset = sleep_offset();
		queue_turn(visit);
	}
	mutex_unlock(&pmet_control_lock);
	return visit;
}

int pmet_visit_end_window(struct pmet_visit *visit)
{
	int ret = 0;

	mutex_lock(&pmet_control_lock);
	visit->window++;
	if (visit->cpus)
		pmet_visit_cpus_end_window(visit);
	else
		ret = pmet_visit_tasks_end_window(visit);
	mutex_unlock(&pmet_control_lock);
	return ret;
}

void pmet_visit_end(struct pmet_visit *visit)
{
	cancel_delayed_work_sync(&visit->work);
	mutex_lock(&pmet_control_lock);
	free_visit(visit);
	mutex_unlock(&pmet_control_lock);
}

/* A visit does not follow the machine: a suspend resets its counters, and hotplug kills some. */
bool pmet_visit_is_outdated(const struct pmet_visit *visit)
{
	const struct pmet_topology *topology = &visit->context->now->plan->machine.topology;

	return visit->sleep_offset != sleep_offset() ||
	       (visit->cpus && !pmet_topology_is_current(topology));
}

void pmet_visit_read(const struct pmet_visit *visit, const struct pmet_query *query,
		     struct pmet_reading *reading)
{
	pmet_read_window(visit->context->now, query, visit->window, reading);
	if (!pmet_value_has_number(&reading->value) || !pmet_visit_is_outdated(visit))
		return;
	if (visit->sleep_offset != sleep_offset())
		pmet_value_set_missing(&reading->value, PMETRICS_REASON_IMPLAUSIBLE);
	else
		reading->value.state = PMETRICS_STATE_ESTIMATED;
}

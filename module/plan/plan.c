// SPDX-License-Identifier: GPL-2.0
/* The life of a plan, and finding things in one. */
#include <linux/bsearch.h>
#include <linux/slab.h>

#include "plan/build.h"

static int take_config(struct pm_plan *plan, const struct pm_config *config)
{
	struct cpumask *cpus = pm_cpumask_alloc(&plan->arena);
	int ret;

	plan->config = *config;
	plan->config.defs = pm_defs_get(config->defs);
	plan->config.selected = pm_arena_strdup(&plan->arena, config->selected);
	plan->config.cpus = cpus;
	plan->sampled = pm_cpumask_alloc(&plan->arena);
	if (!cpus || !plan->config.selected || !plan->sampled)
		return -ENOMEM;
	cpumask_copy(cpus, config->cpus);
	if (config->outgrown) {
		plan->config.outgrown = pm_arena_strdup(&plan->arena, config->outgrown);
		if (!plan->config.outgrown)
			return -ENOMEM;
	}

	ret = pm_machine_scan(&plan->machine, cpus, &plan->arena);
	if (!ret)
		cpumask_and(plan->sampled, cpus, plan->machine.topology.online);
	return ret;
}

static int run_steps(struct pm_build *build, const struct list_head *holds)
{
	int ret;

	xa_init(&build->events);
	pm_trials_begin(&build->trials);
	ret = pm_env_init(build);
	if (!ret)
		ret = pm_bind(build, holds);
	if (!ret)
		ret = pm_pack(build);
	if (!ret)
		ret = pm_lay_out(build);
	if (!ret)
		ret = pm_list_rows(build);
	if (!ret)
		ret = pm_time_windows(build);
	build->plan->in_doubt = build->trials.in_doubt;
	pm_env_exit(build);
	pm_arena_free(&build->scratch);
	return ret;
}

/**
 * pm_plan_build() - plan for @config on the machine as it is now
 * @config: is copied
 * @holds: struct pm_hold, for metrics to measure besides the selection
 * @make_room: must take our running events off a PMU that a trial needs
 * @err: says why not, for every error but -ENOMEM
 *
 * Return: the plan, or an ERR_PTR().
 */
struct pm_plan *pm_plan_build(const struct pm_config *config, const struct list_head *holds,
			      void (*make_room)(unsigned int cpu, const struct pm_pmu *pmu),
			      struct pm_error *err)
{
	struct pm_plan *plan = kzalloc(sizeof(*plan), GFP_KERNEL);
	struct pm_build *build;
	int ret;

	if (!plan)
		return ERR_PTR(-ENOMEM);
	kref_init(&plan->ref);

	ret = take_config(plan, config);
	build = ret ? NULL : kvzalloc(sizeof(*build), GFP_KERNEL);
	if (build) {
		build->plan = plan;
		build->err = err;
		build->trials.machine = &plan->machine;
		build->trials.sampled = config->enable ? plan->sampled : cpu_none_mask;
		build->trials.make_room = make_room;
		ret = run_steps(build, holds);
		kvfree(build);
		plan->config.ran = NULL;
		if (!ret)
			return plan;
	}
	pm_plan_put(plan);
	return ERR_PTR(ret ? ret : -ENOMEM);
}

void pm_plan_on_release(struct pm_plan *plan, void (*action)(struct pm_plan *plan))
{
	WARN_ON_ONCE(plan->on_release[1]);
	plan->on_release[!!plan->on_release[0]] = action;
}

struct pm_plan *pm_plan_get(struct pm_plan *plan)
{
	kref_get(&plan->ref);
	return plan;
}

static void release_plan(struct kref *ref)
{
	struct pm_plan *plan = container_of(ref, struct pm_plan, ref);
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(plan->on_release) && plan->on_release[i]; i++)
		plan->on_release[i](plan);
	pm_defs_put(plan->config.defs);
	pm_arena_free(&plan->arena);
	kfree(plan);
}

void pm_plan_put(struct pm_plan *plan)
{
	if (plan)
		kref_put(&plan->ref, release_plan);
}

static int has_name(const void *name, const void *metric)
{
	return strcmp(name, ((const struct pm_metric *)metric)->name);
}

struct pm_metric *pm_plan_metric(const struct pm_plan *plan, const char *name)
{
	return bsearch(name, plan->metrics, plan->nr_metrics, sizeof(*plan->metrics), has_name);
}

const struct pm_alarm *pm_plan_alarm(const struct pm_plan *plan, const char *name)
{
	BUILD_BUG_ON(offsetof(struct pm_alarm, raise));
	return bsearch(name, plan->alarms, plan->nr_alarms, sizeof(*plan->alarms), has_name);
}

/*
 * Could a plan that is made now be better than the running one, or leave others
 * more? Finding out disturbs no one. Sets @worth_watching if it could be so later.
 */
bool pm_plan_outdated(const struct pm_plan *plan, bool *worth_watching)
{
	const struct pm_refusal *refusal;

	for (refusal = plan->refusals; refusal; refusal = refusal->next) {
		if (!refusal->missed || refusal->site->cpu >= nr_cpu_ids)
			continue;
		*worth_watching = true;
		if (!pm_site_try_open(refusal->site))
			return true;
	}
	return pm_trials_outdated(worth_watching);
}

/* Is some uncore event read on @cpu? */
bool pm_plan_is_owner(const struct pm_plan *plan, unsigned int cpu)
{
	unsigned int i;

	for (i = 0; i < plan->uncore.n; i++)
		if (cpumask_test_cpu(cpu, plan->uncore.at[i].event->owners))
			return true;
	return false;
}

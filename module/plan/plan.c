// SPDX-License-Identifier: GPL-2.0
/* The life of a plan, and finding things in one. */
#include <linux/bsearch.h>
#include <linux/slab.h>

#include "plan/build.h"

static int take_config(struct pmet_plan *plan, const struct pmet_config *config)
{
	struct cpumask *cpus = pmet_cpumask_alloc(&plan->arena);
	int ret;

	plan->config = *config;
	plan->config.defs = pmet_defs_get(config->defs);
	plan->config.selected = pmet_arena_strdup(&plan->arena, config->selected);
	plan->config.cpus = cpus;
	plan->sampled = pmet_cpumask_alloc(&plan->arena);
	if (!cpus || !plan->config.selected || !plan->sampled)
		return -ENOMEM;
	cpumask_copy(cpus, config->cpus);
	if (config->outgrown) {
		plan->config.outgrown = pmet_arena_strdup(&plan->arena, config->outgrown);
		if (!plan->config.outgrown)
			return -ENOMEM;
	}

	ret = pmet_machine_scan(&plan->machine, cpus, &plan->arena);
	if (!ret)
		cpumask_and(plan->sampled, cpus, plan->machine.topology.online);
	return ret;
}

static int run_steps(struct pmet_build *build, const struct list_head *holds)
{
	int ret;

	xa_init(&build->events);
	pmet_trials_begin(&build->trials);
	ret = pmet_env_init(build);
	if (!ret)
		ret = pmet_bind(build, holds);
	if (!ret)
		ret = pmet_pack(build);
	if (!ret)
		ret = pmet_lay_out(build);
	if (!ret)
		ret = pmet_list_rows(build);
	if (!ret)
		ret = pmet_time_windows(build);
	build->plan->in_doubt = build->trials.in_doubt;
	pmet_env_exit(build);
	pmet_arena_free(&build->scratch);
	return ret;
}

/**
 * pmet_plan_build() - plan for @config on the machine as it is now
 * @config: is copied
 * @holds: struct pmet_hold, for metrics to measure besides the selection
 * @make_room: must take our running events off a PMU that a trial needs
 * @err: says why not, for every error but -ENOMEM
 *
 * Return: the plan, or an ERR_PTR().
 */
struct pmet_plan *pmet_plan_build(const struct pmet_config *config, const struct list_head *holds,
				  void (*make_room)(unsigned int cpu, const struct pmet_pmu *pmu),
				  struct pmet_error *err)
{
	struct pmet_plan *plan = kzalloc(sizeof(*plan), GFP_KERNEL);
	struct pmet_build *build;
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
	pmet_plan_put(plan);
	return ERR_PTR(ret ? ret : -ENOMEM);
}

void pmet_plan_on_release(struct pmet_plan *plan, void (*action)(struct pmet_plan *plan))
{
	WARN_ON_ONCE(plan->on_release[1]);
	plan->on_release[!!plan->on_release[0]] = action;
}

struct pmet_plan *pmet_plan_get(struct pmet_plan *plan)
{
	kref_get(&plan->ref);
	return plan;
}

static void release_plan(struct kref *ref)
{
	struct pmet_plan *plan = container_of(ref, struct pmet_plan, ref);
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(plan->on_release) && plan->on_release[i]; i++)
		plan->on_release[i](plan);
	pmet_defs_put(plan->config.defs);
	pmet_arena_free(&plan->arena);
	kfree(plan);
}

void pmet_plan_put(struct pmet_plan *plan)
{
	if (plan)
		kref_put(&plan->ref, release_plan);
}

static int has_name(const void *name, const void *metric)
{
	return strcmp(name, ((const struct pmet_metric *)metric)->name);
}

struct pmet_metric *pmet_plan_metric(const struct pmet_plan *plan, const char *name)
{
	return bsearch(name, plan->metrics, plan->nr_metrics, sizeof(*plan->metrics), has_name);
}

const struct pmet_alarm *pmet_plan_alarm(const struct pmet_plan *plan, const char *name)
{
	BUILD_BUG_ON(offsetof(struct pmet_alarm, raise));
	return bsearch(name, plan->alarms, plan->nr_alarms, sizeof(*plan->alarms), has_name);
}

/*
 * Could a plan that is made now be better than the running one, or leave others
 * more? Finding out disturbs no one. Sets @worth_watching if it could be so later.
 */
bool pmet_plan_outdated(const struct pmet_plan *plan, bool *worth_watching)
{
	const struct pmet_refusal *refusal;

	for (refusal = plan->refusals; refusal; refusal = refusal->next) {
		if (!refusal->missed || refusal->site->cpu >= nr_cpu_ids)
			continue;
		*worth_watching = true;
		if (!pmet_site_try_open(refusal->site))
			return true;
	}
	return pmet_trials_outdated(worth_watching);
}

/* Is some uncore event read on @cpu? */
bool pmet_plan_is_owner(const struct pmet_plan *plan, unsigned int cpu)
{
	unsigned int i;

	for (i = 0; i < plan->uncore.n; i++)
		if (cpumask_test_cpu(cpu, plan->uncore.at[i].event->owners))
			return true;
	return false;
}

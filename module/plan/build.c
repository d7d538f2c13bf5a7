// SPDX-License-Identifier: GPL-2.0
/* Makes a plan, step by step. */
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
	if (!build->trials.visiting)
		pmet_trials_begin(&build->trials);
	ret = pmet_env_init(build);
	if (!ret)
		ret = pmet_add_named_scopes(build);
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
	build->plan->most_tried = build->trials.most_tried;
	pmet_env_exit(build);
	pmet_arena_free(&build->scratch);
	return ret;
}

/**
 * pmet_plan_build() - plan for @config on the machine as it is now
 * @config: is copied
 * @holds: struct pmet_hold, for metrics to measure besides the selection
 * @make_room: must take our running events off a PMU that a trial needs; NULL for a visitor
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
		build->trials.visiting = config->role != PMET_RESIDENT;
		if (build->trials.visiting && config->ran)
			build->trials.host = config->ran->sampled;
		build->trials.room = config->room;
		ret = run_steps(build, holds);
		kvfree(build);
		plan->config.ran = NULL;
		if (!ret)
			return plan;
	}
	pmet_plan_put(plan);
	return ERR_PTR(ret ? ret : -ENOMEM);
}

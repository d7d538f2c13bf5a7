// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps the directories and value files of /sys/kernel/pmetrics in step with the
 * plan. A file finds its metric by name at each read, so those that two plans
 * share stay as they are, open or not.
 */
#include "core/client.h"
#include "export/files.h"
#include "export/tree.h"

static struct kobject *metrics;

static struct pm_dir *find_scope_dir(const struct pm_scope *scope)
{
	char name[PM_SCOPE_NAME_MAX];

	return pm_dir_find(pm_top, pm_scope_name(name, scope->level, scope->id));
}

static const struct pm_scope *same_scope(const struct pm_plan *plan, const struct pm_scope *scope)
{
	return plan ? pm_scope_at(&plan->machine.topology, scope->level, scope->id) : NULL;
}

static const struct pm_metric *same_metric(const struct pm_plan *plan,
					   const struct pm_metric *metric)
{
	return plan ? pm_plan_metric(plan, metric->name) : NULL;
}

static bool has_value(const struct pm_plan *plan, const struct pm_metric *metric,
		      const struct pm_scope *scope)
{
	scope = same_scope(plan, scope);
	return metric && scope && pm_metric_in(metric, scope);
}

static int add_scopes(const struct pm_plan *plan, const struct pm_plan *old)
{
	const struct pm_scope *scope;
	char name[PM_SCOPE_NAME_MAX];
	struct pm_dir *dir;

	pm_for_each_scope_in(scope, &plan->machine.topology, 0, PMETRICS_SCOPE_SYSTEM) {
		if (!scope->cpus || same_scope(old, scope))
			continue;
		dir = pm_dir_add(pm_top, pm_scope_name(name, scope->level, scope->id),
				 &pm_scope_files, scope, NULL);
		if (IS_ERR(dir))
			return PTR_ERR(dir);
	}
	return 0;
}

static int add_metric(const struct pm_plan *plan, const struct pm_metric *metric,
		      const struct pm_plan *old)
{
	const struct pm_metric *was = same_metric(old, metric);
	const struct pm_scope *scope;
	struct attribute *value;
	struct pm_dir *dir;
	int ret;

	dir = was ? pm_dir_find(metrics, metric->name) :
		    pm_dir_add(metrics, metric->name, &pm_metric_files, NULL, NULL);
	if (IS_ERR(dir))
		return PTR_ERR(dir);
	if (!was)
		pm_guarded_init(dir->guarded, &pm_value_attr, kobject_name(&dir->kobj));
	if (!metric->rank)
		return 0;

	value = &dir->guarded->attr;
	value->mode = pm_guarded_mode(metric->energy);
	pm_for_each_scope_in(scope, &plan->machine.topology, 0, PMETRICS_SCOPE_SYSTEM) {
		if (!pm_metric_in(metric, scope) || has_value(old, was, scope))
			continue;
		ret = sysfs_create_file(&find_scope_dir(scope)->kobj, value);
		if (ret)
			return ret;
	}
	cond_resched();
	return 0;
}

static int add_files(struct pm_plan *plan, const struct pm_plan *old, struct pm_error *err)
{
	unsigned int i;
	int ret;

	mutex_lock(&pm_dirs_lock);
	ret = add_scopes(plan, old);
	for (i = 0; !ret && i < plan->nr_metrics; i++)
		ret = add_metric(plan, &plan->metrics[i], old);
	mutex_unlock(&pm_dirs_lock);
	return ret;
}

static void remove_metric(const struct pm_plan *plan, const struct pm_metric *metric,
			  const struct pm_plan *kept)
{
	const struct pm_metric *stays = same_metric(kept, metric);
	const struct pm_scope *scope;
	struct pm_dir *dir, *parent;

	if (stays && !metric->rank)
		return;
	dir = pm_dir_find(metrics, metric->name);
	if (!dir)
		return;

	pm_for_each_scope_in(scope, &plan->machine.topology, 0, PMETRICS_SCOPE_SYSTEM) {
		bool keep = has_value(kept, stays, scope);

		if (!pm_metric_in(metric, scope) || (keep && stays->energy == metric->energy))
			continue;
		parent = find_scope_dir(scope);
		if (parent && keep)
			pm_guarded_set_mode(parent, dir->guarded, stays->energy);
		else if (parent)
			sysfs_remove_file(&parent->kobj, &dir->guarded->attr);
	}
	if (!stays)
		pm_dir_remove(dir);
	cond_resched();
}

/* Also undoes an add_files() that stopped halfway, so any of these may be missing. */
static void remove_files(const struct pm_plan *plan, const struct pm_plan *kept)
{
	const struct pm_scope *scope;
	unsigned int i;

	mutex_lock(&pm_dirs_lock);
	for (i = 0; i < plan->nr_metrics; i++)
		remove_metric(plan, &plan->metrics[i], kept);
	pm_for_each_scope_in(scope, &plan->machine.topology, 0, PMETRICS_SCOPE_SYSTEM)
		if (scope->cpus && !same_scope(kept, scope))
			pm_dir_remove(find_scope_dir(scope));
	mutex_unlock(&pm_dirs_lock);
}

static void notify_generation(void)
{
	sysfs_notify(pm_top, NULL, "generation");
}

static int init_tree(struct pm_error *err)
{
	metrics = kobject_create_and_add("metrics", pm_top);
	return metrics ? 0 : -ENOMEM;
}

static void exit_tree(void)
{
	kobject_put(metrics);
}

const struct pm_client pm_tree_client = {
	.init = init_tree,
	.exit = exit_tree,
	.prepare = add_files,
	.withdraw = remove_files,
	.generation = notify_generation,
};

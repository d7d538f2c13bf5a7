// SPDX-License-Identifier: GPL-2.0
/* Adds the named scopes to a plan's topology, and finds scopes again in other plans. */
#include <linux/bsearch.h>
#include <linux/pid.h>
#include <linux/sort.h>

#include "plan/build.h"

static_assert(PMET_SCOPE_BY_NAME == PMETRICS_SCOPE_NAMED);

static const char *why_uncounted(const struct pmet_plan *plan, const struct pmet_def *def)
{
	if (!IS_ENABLED(CONFIG_PMETRICS_TASKS))
		return "pmetrics was built without scopes of tasks";
	if (!IS_ENABLED(CONFIG_CGROUPS) && def->members == PMET_MEMBERS_CGROUP)
		return "this kernel has no cgroups";
	if (!IS_ENABLED(CONFIG_TRACEPOINTS) && plan->config.role != PMET_VISITS_TASKS)
		return "this kernel has no tracepoints, by which tasks are followed";
	return NULL;
}

/* Adds the list's CPUs to @cpus, unless that is NULL. Returns whether all are possible. */
static bool read_cpu_list(const char *list, struct cpumask *cpus)
{
	const char *end = list + strlen(list);
	bool all_possible = true;
	u64 cpu, last;

	while (pmet_take_cpu_range(&list, end, &cpu, &last)) {
		all_possible &= last < nr_cpu_ids;
		for (; cpu <= last && cpu < nr_cpu_ids; cpu++) {
			all_possible &= cpu_possible(cpu);
			if (cpus && cpu_possible(cpu))
				__cpumask_set_cpu(cpu, cpus);
		}
	}
	return all_possible;
}

static int fill_named_scope(struct pmet_plan *plan, struct pmet_scope *scope)
{
	size_t size = sizeof(PMET_SCOPE_PREFIX) + strlen(scope->def->name);
	char *name = pmet_arena_alloc(&plan->arena, size, 1);
	struct cpumask *cpus;

	if (!name)
		return -ENOMEM;
	scnprintf(name, size, PMET_SCOPE_PREFIX "%s", scope->def->name);
	scope->name = name;
	scope->level = PMETRICS_SCOPE_NAMED;

	if (scope->def->members == PMET_MEMBERS_CPUS) {
		cpus = pmet_cpumask_alloc(&plan->arena);
		if (!cpus)
			return -ENOMEM;
		read_cpu_list(scope->def->formula, cpus);
		scope->cpus = cpus;
	} else {
		scope->cpus = plan->config.cpus;
		scope->why = why_uncounted(plan, scope->def);
		if (scope->why)
			return 0;
		scope->account = ++plan->nr_accounts;
	}
	scope->kinds = pmet_machine_kinds_of(&plan->machine, scope->cpus);
	return 0;
}

static int has_name(const void *name, const void *scope)
{
	return strcmp(name, ((const struct pmet_scope *)scope)->def->name);
}

static int by_name(const void *a, const void *b)
{
	return has_name(((const struct pmet_scope *)a)->def->name, b);
}

/* Fills in @scopes unless it is NULL, and returns their number. */
static unsigned int find_scope_defs(const struct pmet_build *build, struct pmet_scope *scopes)
{
	const struct pmet_defs *defs = build->plan->config.defs;
	const struct pmet_def *def;
	unsigned int i, n = 0;

	for (i = 0; i < pmet_defs_count(defs); i++) {
		def = pmet_defs_at(defs, i);
		if (def->type != PMET_DEF_SCOPE || !pmet_stands_for_name(build, def))
			continue;
		if (scopes)
			scopes[n].def = def;
		n++;
	}
	return n;
}

int pmet_add_named_scopes(struct pmet_build *build)
{
	struct pmet_topology *topology = &build->plan->machine.topology;
	unsigned int i, first = topology->first[PMETRICS_SCOPE_NAMED];
	unsigned int n = find_scope_defs(build, NULL);
	struct pmet_scope *scopes;

	if (!n)
		return 0;
	scopes = pmet_arena_alloc(&build->plan->arena, first + n, sizeof(*scopes));
	if (!scopes)
		return -ENOMEM;
	topology->scopes = memcpy(scopes, topology->scopes, first * sizeof(*scopes));
	topology->first[PMET_LEVELS] += n;

	find_scope_defs(build, &scopes[first]);
	sort(&scopes[first], n, sizeof(*scopes), by_name, NULL);
	for (i = 0; i < n; i++) {
		scopes[first + i].id = i;
		if (fill_named_scope(build->plan, &scopes[first + i]))
			return -ENOMEM;
	}
	return 0;
}

/* @name is without its prefix. */
const struct pmet_scope *pmet_plan_named_scope(const struct pmet_plan *plan, const char *name)
{
	const struct pmet_topology *topology = &plan->machine.topology;
	unsigned int first = topology->first[PMETRICS_SCOPE_NAMED];

	return bsearch(name, &topology->scopes[first], topology->first[PMET_LEVELS] - first,
		       sizeof(*topology->scopes), has_name);
}

/* The scope of @plan that goes by the same name as another plan's @scope, or NULL. */
const struct pmet_scope *pmet_plan_scope(const struct pmet_plan *plan,
					 const struct pmet_scope *scope)
{
	if (scope->def)
		return pmet_plan_named_scope(plan, scope->def->name);
	return pmet_scope_at(&plan->machine.topology, scope->level, scope->id);
}

/* A reference to the process that has the scope's number for the caller, or NULL. */
struct pid *pmet_scope_find_process(const struct pmet_def *def)
{
	struct task_struct *task;
	struct pid *process;
	int number;

	if (kstrtoint(def->formula, 10, &number))
		return NULL;
	rcu_read_lock();
	task = pid_task(find_vpid(number), PIDTYPE_PID);
	process = task ? get_task_pid(task, PIDTYPE_TGID) : NULL;
	rcu_read_unlock();
	return process;
}

static int check_scope(const struct pmet_def *def, struct pmet_error *err)
{
	struct pmet_place place = pmet_def_place(def, false, err);
	struct pid *process;

	if (def->members == PMET_MEMBERS_CPUS && !read_cpu_list(def->formula, NULL))
		return pmet_fail_at(&place, place.start, "scope %.160s: the CPUs here are %*pbl",
				    def->name, cpumask_pr_args(cpu_possible_mask));
	if (def->members != PMET_MEMBERS_PID)
		return 0;
	process = pmet_scope_find_process(def);
	put_pid(process);
	if (!process)
		return pmet_fail_at(&place, place.start, "scope %.160s: there is no process %.20s",
				    def->name, def->formula);
	return 0;
}

/* Checks that the scopes which @defs has beyond @old, for @target, stand for something here. */
int pmet_scopes_check(const struct pmet_defs *defs, const struct pmet_defs *old,
		      const struct pmet_target *target, struct pmet_error *err)
{
	const struct pmet_def *def;
	unsigned int i;
	int ret = 0;

	for (i = 0; !ret && i < pmet_defs_count(defs); i++) {
		def = pmet_defs_at(defs, i);
		if (def->type == PMET_DEF_SCOPE &&
		    def == pmet_defs_find(defs, PMET_DEF_SCOPE, def->name, target) &&
		    def != pmet_defs_find(old, PMET_DEF_SCOPE, def->name, target))
			ret = check_scope(def, err);
	}
	return ret;
}

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMET_PMU_TOPOLOGY_H
#define PMET_PMU_TOPOLOGY_H

#include <linux/cpumask.h>

#include "../uapi/pmetrics.h"
#include "lang/arena.h"

#define PMET_LEVELS		(PMETRICS_SCOPE_NAMED + 1)

struct pmet_def;

/**
 * struct pmet_scope - a CPU, a core, a die, a package, the system, or one that is named
 * @name: as in "cpu3" and "scopes/web"
 * @cpus: all that were ever seen in it; NULL for a CPU that is not present
 * @def: of a named scope
 * @why: a named scope cannot be counted here, or NULL
 * @kinds: a bit for each kind of core among them
 * @id: its number within the level
 * @account: 0; or for a scope of tasks, its number among those from 1
 * @level: enum pmetrics_scope
 * @online: one of its CPUs is
 * @offline_levels: a bit for each level of which it holds a wholly offline scope
 */
struct pmet_scope {
	const char *name;
	const struct cpumask *cpus;
	const struct pmet_def *def;
	const char *why;
	u32 kinds;
	u16 id;
	u16 account;
	u8 level;
	bool online;
	u8 offline_levels;
};

/**
 * struct pmet_topology - the CPUs at one moment
 * @scopes: by level, then by number. The plan adds the named ones, in order of name.
 * @first: where each level starts in @scopes; the last entry is their number
 * @nr_online: scopes of each level that have a CPU online
 * @online: the CPUs that were
 * @changes: how many hotplug events came before that moment
 */
struct pmet_topology {
	struct pmet_scope *scopes;
	unsigned int first[PMET_LEVELS + 1];
	unsigned int nr_online[PMET_LEVELS];
	struct cpumask *online;
	unsigned int changes;
};

#define pmet_for_each_scope_in(scope, topology, from, to)			\
	for ((scope) = &(topology)->scopes[(topology)->first[from]];		\
	     (scope) < &(topology)->scopes[(topology)->first[(to) + 1]]; (scope)++)

static inline const struct pmet_scope *pmet_scope_at(const struct pmet_topology *topology,
						     unsigned int level, unsigned int id)
{
	const struct pmet_scope *scope;

	if (id >= topology->first[level + 1] - topology->first[level])
		return NULL;
	scope = &topology->scopes[topology->first[level] + id];
	return scope->cpus ? scope : NULL;
}

static inline struct cpumask *pmet_cpumask_alloc(struct pmet_arena *arena)
{
	return pmet_arena_alloc(arena, 1, cpumask_size());
}

int pmet_topology_init(void);
void pmet_topology_exit(void);
int pmet_topology_scan(struct pmet_topology *topology, struct pmet_arena *arena);
bool pmet_topology_is_current(const struct pmet_topology *topology);
void pmet_topology_cpu_changed(unsigned int cpu);
unsigned int pmet_cpu_epoch(unsigned int cpu);
bool pmet_cpu_is_isolated(unsigned int cpu);

#endif

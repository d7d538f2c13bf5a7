// SPDX-License-Identifier: GPL-2.0
/*
 * Numbers cores, dies and packages from 0, as first seen, and never reuses a
 * number. The kernel forgets where an offline CPU was, so this file remembers.
 */
#include <linux/cpu.h>
#include <linux/sched/isolation.h>
#include <linux/slab.h>
#include <linux/topology.h>

#include "lang/nearest.h"
#include "lang/scope.h"
#include "pmu/topology.h"

/**
 * struct place - where a CPU is
 * @epoch: how often it has gone on or off line; written by hotplug callbacks
 * @seen: the rest is filled in
 * @id: our number for its core, die and package
 * @hardware_id: the firmware's, which may be -1 and is unique only in its parent
 */
struct place {
	unsigned int epoch;
	bool seen;
	u16 id[PMET_LEVELS];
	u64 hardware_id[PMET_LEVELS];
};

/* Scans are serialised by the control lock, and exclude hotplug. */
static struct place *places;
static unsigned int nr_ids[PMET_LEVELS];
static unsigned int changes;

bool pmet_cpu_is_isolated(unsigned int cpu)
{
	bool housekeeping;

	/* From Linux 7.2 cpusets replace the mask at run time. */
	rcu_read_lock();
	housekeeping = housekeeping_cpu(cpu, HK_TYPE_DOMAIN) && housekeeping_cpu(cpu, HK_TYPE_TICK);
	rcu_read_unlock();
	return !housekeeping;
}

static const struct cpumask *siblings_at_level(unsigned int cpu, unsigned int level)
{
	if (level == PMETRICS_SCOPE_CORE)
		return topology_sibling_cpumask(cpu);
	/* Where there are no dies, the generic mask would make one of each CPU. */
#ifdef TOPOLOGY_DIE_SYSFS
	if (level == PMETRICS_SCOPE_DIE)
		return topology_die_cpumask(cpu);
#endif
	return topology_core_cpumask(cpu);
}

static void read_hardware_ids(unsigned int cpu, u64 *id)
{
	id[PMETRICS_SCOPE_PACKAGE] = (u32)topology_physical_package_id(cpu);
	id[PMETRICS_SCOPE_DIE] = (u32)topology_die_id(cpu);
	id[PMETRICS_SCOPE_CORE] = (u32)topology_core_id(cpu);
	/* Device trees number cores within their cluster. */
#ifdef CONFIG_GENERIC_ARCH_TOPOLOGY
	id[PMETRICS_SCOPE_CORE] |= (u64)topology_cluster_id(cpu) << 32;
#endif
}

/* The masks know online CPUs only; for the others, hardware ids must do. */
static bool share_scope(unsigned int cpu, unsigned int other, unsigned int level)
{
	if (cpu_online(other))
		return cpumask_test_cpu(other, siblings_at_level(cpu, level));
	if (places[cpu].hardware_id[level] == U32_MAX && level == PMETRICS_SCOPE_CORE)
		return false;
	return !memcmp(&places[cpu].hardware_id[level], &places[other].hardware_id[level],
		       (PMETRICS_SCOPE_SYSTEM - level) * sizeof(u64));
}

static u16 find_id(unsigned int cpu, unsigned int level)
{
	unsigned int other;

	for_each_possible_cpu(other)
		if (places[other].seen && share_scope(cpu, other, level))
			return places[other].id[level];
	return nr_ids[level]++;
}

static void locate_cpu(unsigned int cpu)
{
	struct place *place = &places[cpu];
	unsigned int level;

	read_hardware_ids(cpu, place->hardware_id);
	for (level = PMETRICS_SCOPE_CORE; level <= PMETRICS_SCOPE_PACKAGE; level++)
		place->id[level] = find_id(cpu, level);
	place->seen = true;
}

static int fill_scope(struct pmet_scope *scope, struct pmet_arena *arena)
{
	char name[sizeof("package65535")];
	struct cpumask *cpus;
	unsigned int cpu;

	scope->name = pmet_list_at(PMET_LEVEL_NAMES, scope->level);
	if (scope->level != PMETRICS_SCOPE_SYSTEM) {
		scnprintf(name, sizeof(name), "%s%u", scope->name, scope->id);
		scope->name = pmet_arena_strdup(arena, name);
		if (!scope->name)
			return -ENOMEM;
	}
	if (scope->level == PMETRICS_SCOPE_CPU) {
		if (cpu_present(scope->id) || places[scope->id].seen)
			scope->cpus = cpumask_of(scope->id);
		return 0;
	}

	cpus = pmet_cpumask_alloc(arena);
	if (!cpus)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		if (places[cpu].seen && places[cpu].id[scope->level] == scope->id)
			__cpumask_set_cpu(cpu, cpus);
	scope->cpus = cpus;
	return 0;
}

static void mark_offline(struct pmet_topology *topology, const struct pmet_scope *offline)
{
	const struct place *place = &places[cpumask_first(offline->cpus)];
	unsigned int level;

	for (level = offline->level; level <= PMETRICS_SCOPE_SYSTEM; level++)
		topology->scopes[topology->first[level] + place->id[level]].offline_levels |=
			BIT(offline->level);
}

/* A CPU that went offline before the load still knows its package, if it ever ran. */
static bool is_in_unseen_package(unsigned int cpu)
{
	int package = topology_physical_package_id(cpu);
	unsigned int other;

	if (places[cpu].seen || package < 0)
		return false;
	for_each_possible_cpu(other)
		if (places[other].seen &&
		    places[other].hardware_id[PMETRICS_SCOPE_PACKAGE] == package)
			return false;
	return true;
}

/* Needs cpus_read_lock(), which a module has no way to assert. */
int pmet_topology_scan(struct pmet_topology *topology, struct pmet_arena *arena)
{
	unsigned int cpu, level;
	struct pmet_scope *scope;

	for_each_online_cpu(cpu)
		if (!places[cpu].seen)
			locate_cpu(cpu);
	for (level = 0; level < PMET_LEVELS; level++)
		topology->first[level + 1] = topology->first[level] + nr_ids[level];

	topology->changes = changes;
	topology->online = pmet_cpumask_alloc(arena);
	topology->scopes = pmet_arena_alloc(arena, topology->first[PMET_LEVELS], sizeof(*scope));
	if (!topology->online || !topology->scopes)
		return -ENOMEM;
	cpumask_copy(topology->online, cpu_online_mask);

	for (level = 0; level < PMET_LEVELS; level++) {
		pmet_for_each_scope_in(scope, topology, level, level) {
			scope->level = level;
			scope->id = scope - topology->scopes - topology->first[level];
			if (fill_scope(scope, arena))
				return -ENOMEM;
			scope->online = scope->cpus &&
					cpumask_intersects(scope->cpus, topology->online);
			topology->nr_online[level] += scope->online;
			if (!scope->online && level != PMETRICS_SCOPE_CPU)
				mark_offline(topology, scope);
		}
	}

	for_each_present_cpu(cpu)
		if (is_in_unseen_package(cpu))
			topology->scopes[topology->first[PMETRICS_SCOPE_SYSTEM]].offline_levels |=
				BIT(PMETRICS_SCOPE_PACKAGE);
	return 0;
}

bool pmet_topology_is_current(const struct pmet_topology *topology)
{
	return topology->changes == READ_ONCE(changes);
}

/* For the hotplug callbacks, which never run together. */
void pmet_topology_cpu_changed(unsigned int cpu)
{
	WRITE_ONCE(places[cpu].epoch, places[cpu].epoch + 1);
	WRITE_ONCE(changes, changes + 1);
}

/* An event that was opened in an earlier epoch of its CPU is dead. */
unsigned int pmet_cpu_epoch(unsigned int cpu)
{
	return READ_ONCE(places[cpu].epoch);
}

int pmet_topology_init(void)
{
	nr_ids[PMETRICS_SCOPE_CPU] = nr_cpu_ids;
	nr_ids[PMETRICS_SCOPE_SYSTEM] = 1;
	places = kvcalloc(nr_cpu_ids, sizeof(*places), GFP_KERNEL);
	return places ? 0 : -ENOMEM;
}

void pmet_topology_exit(void)
{
	kvfree(places);
}

// SPDX-License-Identifier: GPL-2.0
/* PMUs as the rest of the kernel sees them: their files, registration and owners. */
#include "simpmu.h"

#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/slab.h>
#include <linux/topology.h>

#define MAX_BOXES		128
#define DEFAULT_KERNEL_SHARE	30

struct sim_file {
	struct list_head node;
	struct device_attribute attr;
	char name[64];
	char text[];
};

/* Grows under sim_command_lock and the CPU hotplug lock; either is enough to walk it. */
LIST_HEAD(sim_units);

static enum cpuhp_state hotplug_state;

static ssize_t text_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", container_of(attr, struct sim_file, attr)->text);
}

static struct sim_box *dev_to_box(struct device *dev)
{
	struct pmu *pmu = dev_get_drvdata(dev);

	return container_of(pmu, struct sim_box, pmu);
}

static ssize_t cpumask_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct sim_box *box = dev_to_box(dev);

	return sysfs_emit(buf, "%*pbl\n",
			  cpumask_pr_args(box->ready ? &box->unit->owners : cpu_none_mask));
}
static DEVICE_ATTR_RO(cpumask);

/* Intel's hybrid driver lists online CPUs only; Arm's lists all that it supports. */
static ssize_t cpus_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct sim_unit *unit = dev_to_box(dev)->unit;

	return sysfs_emit(buf, "%*pbl\n",
			  cpumask_pr_args(unit->hybrid ? &unit->owners : &unit->cpus));
}
static DEVICE_ATTR_RO(cpus);

static int add_attr(struct sim_unit *unit, enum sim_dir dir, struct attribute *attr)
{
	struct attribute **attrs = unit->attrs[dir];
	int i;

	for (i = 0; attrs[i]; i++)
		if (!strcmp(attrs[i]->name, attr->name))
			return -EEXIST;
	if (i == SIM_MAX_FILES)
		return -ENOSPC;
	attrs[i] = attr;
	return 0;
}

int sim_unit_add_file(struct sim_unit *unit, enum sim_dir dir, const char *name,
		      const char *suffix, const char *text)
{
	size_t size = strlen(text) + 1;
	struct sim_file *file;
	struct sim_box *box;

	sim_for_each_box(box, unit)
		if (box->registered)
			return -EBUSY;

	file = kzalloc(struct_size(file, text, size), GFP_KERNEL);
	if (!file)
		return -ENOMEM;
	list_add(&file->node, &unit->files);
	memcpy(file->text, text, size);
	if (snprintf(file->name, sizeof(file->name), "%s%s", name, suffix) >= sizeof(file->name))
		return -ENAMETOOLONG;
	sysfs_attr_init(&file->attr.attr);
	file->attr.attr.name = file->name;
	file->attr.attr.mode = 0444;
	file->attr.show = text_show;
	return add_attr(unit, dir, &file->attr.attr);
}

static void lay_out_dirs(struct sim_unit *unit)
{
	static const char * const names[SIM_NR_DIRS] = { NULL, "format", "events", "caps" };
	static struct attribute *no_attrs[] = { NULL };
	static const struct attribute_group no_events = { .name = "events", .attrs = no_attrs };
	int dir, nr = 0;

	for (dir = 0; dir < SIM_NR_DIRS; dir++) {
		unit->dirs[dir].name = names[dir];
		unit->dirs[dir].attrs = unit->attrs[dir];
		if (dir == SIM_EVENTS && unit->probed) {
			unit->groups[nr++] = &no_events;
			unit->updates[0] = &unit->dirs[dir];
		} else if (unit->attrs[dir][0]) {
			unit->groups[nr++] = &unit->dirs[dir];
		}
	}
}

/* The CPUs that share @cpu's instance of the unit. */
static const struct cpumask *domain(const struct sim_unit *unit, int cpu)
{
	switch (unit->scope) {
	case SIM_CPU:
		return cpumask_of(cpu);
	case SIM_CORE:
		return topology_sibling_cpumask(cpu);
	case SIM_DIE:
		return topology_die_cpumask(cpu);
	case SIM_PACKAGE:
		return topology_core_cpumask(cpu);
	default:
		return cpu_online_mask;
	}
}

/* The CPU that reads @cpu's instance of the unit, or nr_cpu_ids and more. */
int sim_unit_owner(const struct sim_unit *unit, int cpu)
{
	return cpu_online(cpu) ? cpumask_first_and(domain(unit, cpu), &unit->owners) : nr_cpu_ids;
}

static void claim(struct sim_unit *unit, int cpu)
{
	int owner = sim_unit_owner(unit, cpu);

	if (owner < nr_cpu_ids)
		unit->places[cpu] = unit->places[owner];
	else if (cpumask_test_cpu(cpu, &unit->cpus))
		cpumask_set_cpu(cpu, &unit->owners);
}

static int cpu_arrives(unsigned int cpu)
{
	struct sim_unit *unit;

	list_for_each_entry(unit, &sim_units, node)
		claim(unit, cpu);
	return 0;
}

static int cpu_leaves(unsigned int cpu)
{
	struct sim_unit *unit;
	struct sim_box *box;
	unsigned int heir;

	list_for_each_entry(unit, &sim_units, node) {
		if (!cpumask_test_and_clear_cpu(cpu, &unit->owners))
			continue;
		heir = cpumask_any_but(domain(unit, cpu), cpu);
		if (heir >= nr_cpu_ids)
			continue;
		cpumask_set_cpu(heir, &unit->owners);
		sim_for_each_box(box, unit)
			if (box->ready)
				perf_pmu_migrate_context(&box->pmu, cpu, heir);
	}
	return 0;
}

static void set_ready(struct sim_box *box, bool ready)
{
	cpus_read_lock();
	WRITE_ONCE(box->ready, ready);
	cpus_read_unlock();
}

/*
 * Registers box @index, or all for -1. Like Intel's uncore driver, it can leave
 * cpumask empty, and refuse events, for a while after the device has appeared.
 */
int sim_unit_register(struct sim_unit *unit, int index, unsigned int delay_ms)
{
	struct sim_box *box;
	int err = 0;

	lay_out_dirs(unit);
	sim_for_each_box(box, unit) {
		if (err || box->registered || (index >= 0 && box->index != index))
			continue;
		sim_box_init_pmu(box);
		set_ready(box, false);
		strscpy(box->lent_name, box->name, sizeof(box->lent_name));
		err = perf_pmu_register(&box->pmu, box->lent_name, unit->raw ? PERF_TYPE_RAW : -1);
		strscpy(box->lent_name, "gone", sizeof(box->lent_name));
		box->registered = !err;
		if (!delay_ms)
			set_ready(box, box->registered);
	}
	if (delay_ms) {
		msleep(delay_ms);
		sim_for_each_box(box, unit)
			set_ready(box, box->registered);
	}
	return err;
}

/* Refuses while events are open, as their hold on a driver's module would, unless @yanked. */
int sim_unit_unregister(struct sim_unit *unit, int index, bool yanked)
{
	struct sim_box *box;

	sim_for_each_box(box, unit) {
		if (!box->registered || (index >= 0 && box->index != index))
			continue;
		if (!yanked && sim_box_is_open(box))
			return -EBUSY;
		set_ready(box, false);
		/* One may have got in before that. */
		if (!yanked && sim_box_is_open(box)) {
			set_ready(box, true);
			return -EBUSY;
		}
		perf_pmu_unregister(&box->pmu);
		box->registered = false;
	}
	return 0;
}

static int parse_property(struct sim_unit *unit, char *value)
{
	static const char * const scopes[] = { "cpu", "core", "die", "package", "system" };
	char *key = strsep(&value, "=");
	int scope;

	if (!value) {
		bool *flag = !strcmp(key, "core") ? &unit->core :
			     !strcmp(key, "raw") ? &unit->raw :
			     !strcmp(key, "hybrid") ? &unit->hybrid :
			     !strcmp(key, "probed") ? &unit->probed : NULL;

		if (!flag)
			return -EINVAL;
		*flag = true;
		return 0;
	}
	if (!strcmp(key, "boxes"))
		return kstrtouint(value, 10, &unit->nr_boxes);
	if (!strcmp(key, "counters"))
		return kstrtouint(value, 10, &unit->nr_counters);
	if (!strcmp(key, "cpus")) {
		unit->lists_cpus = true;
		return cpulist_parse(value, &unit->cpus);
	}
	scope = match_string(scopes, ARRAY_SIZE(scopes), value);
	if (strcmp(key, "scope") || scope < 0)
		return -EINVAL;
	unit->scope = scope;
	return 0;
}

static int make_boxes(struct sim_unit *unit)
{
	unsigned int nr = unit->nr_boxes ?: 1;
	bool numbered = unit->nr_boxes;
	int i, cpu;

	unit->places = kcalloc(nr_cpu_ids, sizeof(*unit->places), GFP_KERNEL);
	if (!unit->places)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		unit->places[cpu] = cpu;

	unit->boxes = kvcalloc(nr, sizeof(*unit->boxes), GFP_KERNEL);
	if (!unit->boxes)
		return -ENOMEM;
	unit->nr_boxes = nr;

	for (i = 0; i < nr; i++) {
		struct sim_box *box = &unit->boxes[i];

		box->unit = unit;
		box->index = i;
		if (numbered)
			scnprintf(box->name, sizeof(box->name), "%s_%d", unit->name, i);
		else
			strscpy(box->name, unit->name, sizeof(box->name));
		box->banks = alloc_percpu(struct sim_bank);
		if (!box->banks)
			return -ENOMEM;
		for_each_possible_cpu(cpu)
			INIT_LIST_HEAD(&per_cpu_ptr(box->banks, cpu)->running);
	}
	return 0;
}

static void free_unit(struct sim_unit *unit)
{
	struct sim_rule *rule, *next_rule;
	struct sim_file *file, *next_file;
	struct sim_box *box;

	if (unit->boxes)
		sim_for_each_box(box, unit)
			free_percpu(box->banks);
	list_for_each_entry_safe(rule, next_rule, &unit->rules, node)
		kfree(rule);
	list_for_each_entry_safe(file, next_file, &unit->files, node)
		kfree(file);
	kvfree(unit->boxes);
	kfree(unit->places);
	kfree(unit);
}

int sim_unit_declare(struct sim_command *cmd)
{
	struct sim_unit *unit;
	int i, cpu, err = 0;

	list_for_each_entry(unit, &sim_units, node)
		if (!strcmp(unit->name, cmd->args[0]))
			return -EEXIST;

	unit = kzalloc(sizeof(*unit), GFP_KERNEL);
	if (!unit)
		return -ENOMEM;
	INIT_LIST_HEAD(&unit->rules);
	INIT_LIST_HEAD(&unit->files);
	cpumask_copy(&unit->cpus, cpu_possible_mask);
	unit->kernel_share = DEFAULT_KERNEL_SHARE;

	if (strscpy(unit->name, cmd->args[0], sizeof(unit->name)) < 0)
		err = -ENAMETOOLONG;
	for (i = 1; i < cmd->nr_args && !err; i++)
		err = parse_property(unit, cmd->args[i]);
	if (unit->nr_boxes > MAX_BOXES || unit->nr_counters > SIM_MAX_HELD)
		err = -ERANGE;
	if (!err && unit->scope != SIM_CPU)
		err = add_attr(unit, SIM_TOP, &dev_attr_cpumask.attr);
	if (!err && unit->lists_cpus)
		err = add_attr(unit, SIM_TOP, &dev_attr_cpus.attr);
	err = err ?: make_boxes(unit);
	if (err) {
		free_unit(unit);
		return err;
	}

	cpus_read_lock();
	for_each_online_cpu(cpu)
		claim(unit, cpu);
	list_add_tail(&unit->node, &sim_units);
	cpus_read_unlock();
	return 0;
}

int sim_units_init(void)
{
	int state = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "simpmu:online",
					      cpu_arrives, cpu_leaves);

	if (state < 0)
		return state;
	hotplug_state = state;
	return 0;
}

void sim_units_exit(void)
{
	struct sim_unit *unit, *next;

	cpuhp_remove_state_nocalls(hotplug_state);
	list_for_each_entry_safe_reverse(unit, next, &sim_units, node) {
		WARN_ON(sim_unit_unregister(unit, -1, false));
		free_unit(unit);
	}
}

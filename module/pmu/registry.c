// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the PMUs and copies their sysfs files. The files are read through their
 * own show methods, so this needs no mount and sees just what perf sees.
 */
#include <linux/kernfs.h>
#include <linux/mutex.h>

#include "compat.h"
#include "pmu/counter.h"
#include "pmu/registry.h"

/*
 * A device reference does not keep a PMU alive, but its removal passes through
 * bus_event(). So a struct pmu is safe to use while scan_lock is held.
 */
static DEFINE_MUTEX(scan_lock);
static pm_bus_type *pmu_bus;
static void (*report_change)(bool removed);

/* By type, the PMUs that pm_registry_settle() has seen. No machine has this many. */
#define TYPES_MAX	4096
static DECLARE_BITMAP(settled, TYPES_MAX);

static unsigned int settled_bit(struct device *dev)
{
	return ((const struct pmu *)dev_get_drvdata(dev))->type % TYPES_MAX;
}

struct scan {
	struct pm_arena *arena;
	const struct pm_pmu **tail;
	struct device *dev;
	char *page;
	bool out_of_memory;
};

static void *noting_failure(struct scan *scan, void *allocation)
{
	if (!allocation)
		scan->out_of_memory = true;
	return allocation;
}

static const char *keep(struct scan *scan, const char *text)
{
	return text ? noting_failure(scan, pm_arena_strdup(scan->arena, text)) : NULL;
}

/* Returns text that lasts until the next call, or NULL if there is no such file. */
static const char *read_file(struct scan *scan, const char *dir, const char *name)
{
	struct kobject *kobj = &scan->dev->kobj;
	struct kernfs_node *parent = NULL, *node;
	ssize_t len = -ENOENT;

	lockdep_assert_held(&scan_lock);

	if (dir) {
		parent = kernfs_find_and_get(kobj->sd, dir);
		if (!parent)
			return NULL;
	}
	node = kernfs_find_and_get(parent ?: kobj->sd, name);
	if (node && kernfs_type(node) == KERNFS_FILE) {
		scan->page[0] = '\0';
		len = kobj->ktype->sysfs_ops->show(kobj, node->priv, scan->page);
	}
	kernfs_put(node);
	kernfs_put(parent);
	if (len < 0 || len >= PAGE_SIZE)
		return NULL;
	scan->page[len] = '\0';
	return strim(scan->page);
}

/* The groups only suggest names: which of them are visible is for sysfs to say. */
static void read_directory(struct scan *scan, const struct attribute_group *const *groups,
			   const char *dir, const struct pm_pmu_file **files)
{
	struct pm_pmu_file *file;
	const char *name, *text;
	unsigned int i;

	for (; groups && *groups; groups++) {
		if (!(*groups)->name || strcmp((*groups)->name, dir) || !(*groups)->attrs)
			continue;
		for (i = 0; (*groups)->attrs[i]; i++) {
			name = (*groups)->attrs[i]->name;
			text = read_file(scan, dir, name);
			if (!text)
				continue;
			file = noting_failure(scan, pm_arena_alloc(scan->arena, 1, sizeof(*file)));
			if (!file)
				return;
			file->name = keep(scan, name);
			file->text = keep(scan, text);
			file->next = *files;
			*files = file;
		}
	}
}

static const struct cpumask *read_cpus(struct scan *scan, const char *name)
{
	const char *text = read_file(scan, NULL, name);
	struct cpumask *cpus;

	if (!text)
		return NULL;
	cpus = noting_failure(scan, pm_cpumask_alloc(scan->arena));
	if (cpus && cpulist_parse(text, cpus))
		cpumask_clear(cpus);
	return cpus;
}

static void classify(struct scan *scan, struct pm_pmu *pmu)
{
	pmu->cpus = read_cpus(scan, "cpus");
	if (pmu->cpus || pmu->type == PERF_TYPE_RAW || !strcmp(dev_name(scan->dev), "cpu")) {
		pmu->class = PM_PMU_CORE;
		return;
	}
	pmu->cpus = read_cpus(scan, "cpumask");
	pmu->class = pmu->cpus ? PM_PMU_UNCORE : PM_PMU_LOCAL;
}

static int copy_pmu(struct device *dev, void *data)
{
	const struct pmu *source = dev_get_drvdata(dev);
	const struct pm_pmu_file *alias;
	struct scan *scan = data;
	struct pm_pmu *pmu;
	const char *slots;

	pmu = pm_arena_alloc(scan->arena, 1, sizeof(*pmu));
	if (!pmu)
		return -ENOMEM;

	scan->dev = dev;
	pmu->name = keep(scan, dev_name(dev));
	pmu->type = source->type;
	pmu->settling = !test_bit(settled_bit(dev), settled);
	pmu->no_exclude = source->capabilities & PERF_PMU_CAP_NO_EXCLUDE;
	pmu->no_interrupt = source->capabilities & PERF_PMU_CAP_NO_INTERRUPT;
	pmu->extended_type = source->capabilities & PERF_PMU_CAP_EXTENDED_HW_TYPE;
	pmu->identifier = keep(scan, read_file(scan, NULL, "identifier"));
	slots = read_file(scan, "caps", "slots");
	if (!slots || kstrtou64(slots, 0, &pmu->slots))
		pmu->slots = 0;
	classify(scan, pmu);
	read_directory(scan, source->attr_groups, "format", &pmu->formats);
	read_directory(scan, source->attr_update, "format", &pmu->formats);
	read_directory(scan, source->attr_groups, "events", &pmu->aliases);
	read_directory(scan, source->attr_update, "events", &pmu->aliases);
	if (scan->out_of_memory)
		return -ENOMEM;

	/* RAPL's aliases come a moment after its device, and older AMD's are in milliwatts. */
	pmu->energy = str_has_prefix(pmu->name, "power");
	for (alias = pmu->aliases; alias; alias = alias->next)
		pmu->energy |= !strcasecmp(alias->text, "Joules");

	*scan->tail = pmu;
	scan->tail = &pmu->next;
	return 0;
}

int pm_registry_scan(struct pm_arena *arena, const struct pm_pmu **pmus)
{
	struct scan scan = { .arena = arena, .tail = pmus };
	int ret;

	scan.page = (char *)get_zeroed_page(GFP_KERNEL);
	if (!scan.page)
		return -ENOMEM;

	*pmus = NULL;
	mutex_lock(&scan_lock);
	ret = bus_for_each_dev(pmu_bus, NULL, &scan, copy_pmu);
	mutex_unlock(&scan_lock);
	free_page((unsigned long)scan.page);
	return ret;
}

static int settle_pmu(struct device *dev, void *unused)
{
	set_bit(settled_bit(dev), settled);
	return 0;
}

/* The PMUs that are there now are taken to be all of their families. */
void pm_registry_settle(void)
{
	mutex_lock(&scan_lock);
	bus_for_each_dev(pmu_bus, NULL, NULL, settle_pmu);
	mutex_unlock(&scan_lock);
}

static int bus_event(struct notifier_block *block, unsigned long action, void *dev)
{
	if (action == BUS_NOTIFY_DEL_DEVICE || action == BUS_NOTIFY_REMOVED_DEVICE) {
		/* Wait for a scan that may have this PMU in hand. */
		mutex_lock(&scan_lock);
		clear_bit(settled_bit(dev), settled);
		mutex_unlock(&scan_lock);
	}
	if (action == BUS_NOTIFY_ADD_DEVICE || action == BUS_NOTIFY_REMOVED_DEVICE)
		report_change(action == BUS_NOTIFY_REMOVED_DEVICE);
	return NOTIFY_OK;
}

static struct notifier_block bus_notifier = { .notifier_call = bus_event };

/* @changed is called, with perf's locks held, when a PMU comes or goes. */
int pm_registry_init(void (*changed)(bool removed))
{
	pm_bus_type *bus = pm_counter_find_bus();
	int ret;

	if (IS_ERR(bus))
		return PTR_ERR(bus);
	pmu_bus = bus;
	report_change = changed;
	ret = bus_register_notifier(pmu_bus, &bus_notifier);
	if (!ret)
		pm_registry_settle();
	return ret;
}

void pm_registry_exit(void)
{
	bus_unregister_notifier(pmu_bus, &bus_notifier);
}

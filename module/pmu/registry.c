// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the PMUs and copies their sysfs files. The files are read through their
 * own show methods, so this needs no mount and sees just what perf sees.
 */
#include <linux/kernfs.h>
#include <linux/spinlock.h>
#include <linux/wait_bit.h>

#include "compat.h"
#include "pmu/counter.h"
#include "pmu/registry.h"
#include "pmu/topology.h"

/*
 * A device reference does not keep a PMU alive, but its removal passes through
 * bus_event(), which waits while it is @in_hand. That is no lock: a PMU's files may
 * take the hotplug lock, and another PMU may be removed under it. Scans are
 * serialised by the control lock.
 */
static DEFINE_SPINLOCK(in_hand_lock);
static struct device *in_hand;
static unsigned int nr_removals;

static pmet_bus_type *pmu_bus;
static void (*report_change)(bool removed);

/* By type, the PMUs whose families are taken to be complete. No machine has this many. */
#define TYPES_MAX	4096
static DECLARE_BITMAP(settled, TYPES_MAX);
static atomic_t settle_at_next_scan = ATOMIC_INIT(1);

static unsigned int settled_bit(struct device *dev)
{
	return ((const struct pmu *)dev_get_drvdata(dev))->type % TYPES_MAX;
}

struct scan {
	struct pmet_arena *arena;
	const struct pmet_pmu **tail;
	struct device *dev;
	char *page;
	unsigned int nr_removals;
	bool settle;
	bool out_of_memory;
};

static void *noting_failure(struct scan *scan, void *allocation)
{
	if (!allocation)
		scan->out_of_memory = true;
	return allocation;
}

static const char *keep_text(struct scan *scan, const char *text)
{
	return text ? noting_failure(scan, pmet_arena_strdup(scan->arena, text)) : NULL;
}

/* Returns text that lasts until the next call, or NULL if there is no such file. */
static const char *read_file(struct scan *scan, const char *dir, const char *name)
{
	struct kobject *kobj = &scan->dev->kobj;
	struct kernfs_node *parent = NULL, *node;
	ssize_t len = -ENOENT;

	if (dir) {
		parent = kernfs_find_and_get(kobj->sd, dir);
		if (!parent)
			return NULL;
	}
	node = kernfs_find_and_get(dir ? parent : kobj->sd, name);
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
			   const char *dir, const struct pmet_pmu_file **files)
{
	struct pmet_pmu_file *file;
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
			file = noting_failure(scan,
					      pmet_arena_alloc(scan->arena, 1, sizeof(*file)));
			if (!file)
				return;
			file->name = keep_text(scan, name);
			file->text = keep_text(scan, text);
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
	cpus = noting_failure(scan, pmet_cpumask_alloc(scan->arena));
	if (cpus && cpulist_parse(text, cpus))
		cpumask_clear(cpus);
	return cpus;
}

static void classify_pmu(struct scan *scan, struct pmet_pmu *pmu)
{
	pmu->cpus = read_cpus(scan, "cpus");
	if (pmu->cpus || pmu->type == PERF_TYPE_RAW || !strcmp(dev_name(scan->dev), "cpu")) {
		pmu->class = PMET_PMU_CORE;
		return;
	}
	pmu->cpus = read_cpus(scan, "cpumask");
	pmu->class = pmu->cpus ? PMET_PMU_UNCORE : PMET_PMU_LOCAL;
}

static int copy_pmu(struct device *dev, struct scan *scan)
{
	const struct pmu *source = dev_get_drvdata(dev);
	const struct pmet_pmu_file *alias;
	struct pmet_pmu *pmu;
	const char *slots;

	pmu = pmet_arena_alloc(scan->arena, 1, sizeof(*pmu));
	if (!pmu)
		return -ENOMEM;

	scan->dev = dev;
	pmu->name = keep_text(scan, dev_name(dev));
	pmu->type = source->type;
	if (scan->settle)
		set_bit(settled_bit(dev), settled);
	pmu->settling = !test_bit(settled_bit(dev), settled);
	pmu->no_exclude = source->capabilities & PERF_PMU_CAP_NO_EXCLUDE;
	pmu->no_interrupt = source->capabilities & PERF_PMU_CAP_NO_INTERRUPT;
	pmu->extended_type = source->capabilities & PERF_PMU_CAP_EXTENDED_HW_TYPE;
	pmu->identifier = keep_text(scan, read_file(scan, NULL, "identifier"));
	slots = read_file(scan, "caps", "slots");
	if (!slots || kstrtou64(slots, 0, &pmu->slots))
		pmu->slots = 0;
	classify_pmu(scan, pmu);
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

static bool take_in_hand(struct device *dev, const struct scan *scan)
{
	bool no_removal;

	spin_lock(&in_hand_lock);
	no_removal = scan->nr_removals == nr_removals;
	WRITE_ONCE(in_hand, no_removal ? dev : NULL);
	spin_unlock(&in_hand_lock);
	smp_mb();	/* as wake_up_var() asks */
	wake_up_var(&in_hand);
	return no_removal;
}

/* After a removal, the bus may have handed us a device whose PMU is gone. */
static int visit_pmu(struct device *dev, void *scan)
{
	int ret = take_in_hand(dev, scan) ? copy_pmu(dev, scan) : -EAGAIN;

	take_in_hand(NULL, scan);
	return ret;
}

static const struct pmet_pmu_file clock_aliases[] = {
	{ &clock_aliases[1], "idle", "config=1" },	/* as in enum pmet_clock */
	{ NULL, "window", "config=2" },
};

static const struct pmet_pmu clocks = {
	.name = KBUILD_MODNAME,
	.aliases = clock_aliases,
	.type = PMET_CLOCKS_TYPE,
	.class = PMET_PMU_LOCAL,
	.no_exclude = true,
};

int pmet_registry_scan(struct pmet_arena *arena, const struct pmet_pmu **pmus)
{
	struct scan scan = { .arena = arena };
	int ret;

	scan.page = (char *)get_zeroed_page(GFP_KERNEL);
	if (!scan.page)
		return -ENOMEM;
	scan.settle = atomic_xchg(&settle_at_next_scan, 0);
	do {
		*pmus = NULL;
		scan.tail = pmus;
		scan.nr_removals = smp_load_acquire(&nr_removals);	/* before the walk */
		ret = bus_for_each_dev(pmu_bus, NULL, &scan, visit_pmu);
	} while (ret == -EAGAIN);
	*scan.tail = &clocks;
	if (ret && scan.settle)
		pmet_registry_settle();
	free_page((unsigned long)scan.page);
	return ret;
}

/* The PMUs of the next scan are all that there will be, unless another comes first. */
void pmet_registry_settle(void)
{
	atomic_set(&settle_at_next_scan, 1);
}

static int bus_event(struct notifier_block *block, unsigned long action, void *dev)
{
	switch (action) {
	case BUS_NOTIFY_ADD_DEVICE:
		atomic_set(&settle_at_next_scan, 0);
		report_change(false);
		break;
	case BUS_NOTIFY_REMOVED_DEVICE:
		spin_lock(&in_hand_lock);
		WRITE_ONCE(nr_removals, nr_removals + 1);
		spin_unlock(&in_hand_lock);
		wait_var_event(&in_hand, READ_ONCE(in_hand) != dev);
		clear_bit(settled_bit(dev), settled);
		pmet_counters_revoke(dev_get_drvdata(dev));
		report_change(true);
		break;
	}
	return NOTIFY_OK;
}

static struct notifier_block bus_notifier = { .notifier_call = bus_event };

/* @changed is called, with perf's locks held, when a PMU comes or goes. */
int pmet_registry_init(void (*changed)(bool removed))
{
	pmet_bus_type *bus = pmet_counter_find_bus();

	if (IS_ERR(bus))
		return PTR_ERR(bus);
	pmu_bus = bus;
	report_change = changed;
	return bus_register_notifier(pmu_bus, &bus_notifier);
}

void pmet_registry_exit(void)
{
	bus_unregister_notifier(pmu_bus, &bus_notifier);
}

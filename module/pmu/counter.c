// SPDX-License-Identifier: GPL-2.0
/* With its header, the one file that touches struct perf_event. */
#include <linux/smp.h>

#include "pmu/counter.h"
#include "pmu/hash.h"
#include "pmu/topology.h"

/*
 * A PMU may have left since it was scanned, and another have been given its type.
 * Its own name pointer is no use: amdgpu's points into a stack.
 */
static bool is_impostor(const struct pmu *found, const struct pm_pmu *meant)
{
	return found->type == meant->type &&
	       (!found->dev || strcmp(dev_name(found->dev), meant->name));
}

/* Never called, since we do not sample. It tells our events from everyone else's. */
static void mark_of_ours(struct perf_event *event, struct perf_sample_data *data,
			 struct pt_regs *regs)
{
}

int pm_counter_open(struct pm_counter *counter, const struct pm_pmu *pmu,
		    const struct pm_encoding *encoding, unsigned int cpu)
{
	/* Never pinned, so that the watchdog and guests come first. */
	struct perf_event_attr attr = {
		.size		= sizeof(attr),
		.type		= encoding->type,
		.disabled	= 1,
		.exclude_user	= !!(encoding->exclude & PM_MOD_USER),
		.exclude_kernel	= !!(encoding->exclude & PM_MOD_KERNEL),
		.exclude_hv	= !!(encoding->exclude & PM_MOD_HV),
		.exclude_guest	= !!(encoding->exclude & PM_MOD_GUEST),
		.exclude_host	= !!(encoding->exclude & PM_MOD_HOST),
		.exclude_idle	= !!(encoding->exclude & PM_MOD_NON_IDLE),
	};
	struct perf_event *event;
	unsigned int i;

	for (i = 0; i < PM_CONFIG_WORDS; i++) {
		__u64 *word = pm_attr_config(&attr, i);

		if (word)
			*word = encoding->config[i];
		else if (encoding->config[i])
			return -EOPNOTSUPP;
	}

	event = perf_event_create_kernel_counter(&attr, cpu, NULL, mark_of_ours, NULL);
	if (IS_ERR(event))
		return PTR_ERR(event);
	if (is_impostor(event->pmu, pmu)) {
		perf_event_release_kernel(event);
		return -ENOENT;
	}
	*counter = (struct pm_counter){ .event = event, .cpu = cpu };
	return 0;
}

void pm_counter_close(struct pm_counter *counter)
{
	if (counter->event)
		perf_event_release_kernel(counter->event);
	counter->event = NULL;
	counter->enabled = false;
}

/* pmu_bus is not exported, but the software PMU's device is on it. Opening checks for one. */
pm_bus_type *pm_counter_find_bus(void)
{
	static const struct pm_pmu software = { .name = "software", .type = PERF_TYPE_SOFTWARE };
	const struct pm_encoding dummy = {
		.type = PERF_TYPE_SOFTWARE,
		.config = { PERF_COUNT_SW_DUMMY },
	};
	struct pm_counter counter;
	pm_bus_type *bus;
	unsigned int cpu;
	int ret = -ENODEV;

	for_each_online_cpu(cpu) {
		if (!pm_cpu_is_isolated(cpu))
			ret = pm_counter_open(&counter, &software, &dummy, cpu);
		if (ret != -ENODEV)
			break;
	}
	if (ret)
		return ERR_PTR(ret);
	bus = counter.event->pmu->dev->bus;
	pm_counter_close(&counter);
	return bus;
}

void pm_counter_enable(struct pm_counter *counter)
{
	if (!counter->event || counter->enabled)
		return;
	perf_event_enable(counter->event);
	counter->enabled = true;
}

void pm_counter_disable(struct pm_counter *counter)
{
	if (counter->enabled)
		perf_event_disable(counter->event);
	counter->enabled = false;
}

struct census {
	const struct pm_counter *counters;
	unsigned int n;
	unsigned int active;
};

static void count_active(void *data)
{
	struct census *census = data;
	unsigned int i;

	for (i = 0; i < census->n; i++)
		if (READ_ONCE(census->counters[i].event->state) == PERF_EVENT_STATE_ACTIVE)
			census->active++;
}

/* Are all on the hardware at once? Asked on their CPU, so that perf is not midway. */
bool pm_counters_scheduled(const struct pm_counter *counters, unsigned int n)
{
	struct census census = { .counters = counters, .n = n };

	smp_call_function_single(counters->cpu, count_active, &census, true);
	return census.active == n;
}

/* By what it counts, so that the same command run again is no change. */
static u64 digest_event(const struct perf_event *event)
{
	const u64 words[] = {
		event->attr.type, event->attr.config, event->attr.config1,
		data_race(event->state) > PERF_EVENT_STATE_OFF,
	};

	return pm_hash(0, words, sizeof(words));
}

/*
 * Who else counts on the PMU and CPU of an open counter. A task's events come
 * after ours unless they are pinned, as a guest's are. It interrupts no CPU.
 */
struct pm_others pm_counter_others(const struct pm_counter *counter)
{
	struct perf_event_context *ctx = READ_ONCE(counter->event->ctx), *task_ctx;
	const struct pmu *pmu = counter->event->pmu;
	struct pm_others others = {};
	struct perf_event *event;

	rcu_read_lock();
	list_for_each_entry_rcu(event, &ctx->event_list, event_entry) {
		if (event->pmu != pmu || event->overflow_handler == mark_of_ours)
			continue;
		*(event->attr.pinned ? &others.pinned : &others.flexible) += digest_event(event);
		others.nr++;
	}
	task_ctx = data_race(container_of(ctx, struct perf_cpu_context, ctx)->task_ctx);
	if (task_ctx && pmu->task_ctx_nr == perf_hw_context &&
	    !RB_EMPTY_ROOT(&task_ctx->pinned_groups.tree)) {
		others.flexible++;
		others.nr++;
	}
	rcu_read_unlock();
	return others;
}

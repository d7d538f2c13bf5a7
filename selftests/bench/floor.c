// SPDX-License-Identifier: GPL-2.0
/* The least that sampling can cost: a hard hrtimer on each CPU that only reads the counters. */
#include <linux/hrtimer.h>
#include <linux/module.h>

#include "compat.h"
#include "events.h"

#define TIMER_MODE	HRTIMER_MODE_ABS_PINNED_HARD

struct sampler {
	struct hrtimer timer;
	struct perf_event *events[NR_EVENTS];
};

static DEFINE_PER_CPU(struct sampler, samplers);

static enum hrtimer_restart expire(struct hrtimer *timer)
{
	struct sampler *sampler = container_of(timer, struct sampler, timer);
	unsigned int i;

	for (i = 0; i < NR_EVENTS; i++)
		if (sampler->events[i]->state == PERF_EVENT_STATE_ACTIVE)
			sampler->events[i]->pmu->read(sampler->events[i]);
	hrtimer_add_expires_ns(timer, INTERVAL_NS);
	return HRTIMER_RESTART;
}

static void start(void *first)
{
	hrtimer_start(&this_cpu_ptr(&samplers)->timer, *(ktime_t *)first, TIMER_MODE);
}

static int open_events(struct sampler *sampler, unsigned int cpu)
{
	struct perf_event_attr attr;
	struct perf_event *event;
	unsigned int i;

	for (i = 0; i < NR_EVENTS; i++) {
		attr = event_attr(i);
		event = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);
		if (IS_ERR(event))
			return PTR_ERR(event);
		sampler->events[i] = event;
		if (event->state != PERF_EVENT_STATE_ACTIVE)
			return -EBUSY;
	}
	return 0;
}

static void floor_exit(void)
{
	struct sampler *sampler;
	unsigned int cpu, i;

	for_each_possible_cpu(cpu) {
		sampler = per_cpu_ptr(&samplers, cpu);
		hrtimer_cancel(&sampler->timer);
		for (i = 0; i < NR_EVENTS && sampler->events[i]; i++)
			perf_event_release_kernel(sampler->events[i]);
	}
}
module_exit(floor_exit);

/* For the benchmark's guests, in which no CPU comes or goes. */
static int __init floor_init(void)
{
	unsigned int cpu;
	ktime_t first;
	int ret;

	for_each_possible_cpu(cpu)
		hrtimer_setup(&per_cpu(samplers, cpu).timer, expire, CLOCK_MONOTONIC, TIMER_MODE);
	for_each_online_cpu(cpu) {
		ret = open_events(per_cpu_ptr(&samplers, cpu), cpu);
		if (ret) {
			floor_exit();
			return ret;
		}
	}
	first = ktime_get() + INTERVAL_NS;
	on_each_cpu(start, &first, true);
	return 0;
}
module_init(floor_init);

MODULE_DESCRIPTION("The floor of pmetrics' benchmark");
MODULE_LICENSE("GPL");

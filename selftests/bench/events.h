/* SPDX-License-Identifier: GPL-2.0 */
/* What the floor and the daemon sample: instructions, cycles, cycles:u and cycles:k. */
#ifndef BENCH_EVENTS_H
#define BENCH_EVENTS_H

#include <linux/perf_event.h>

#define NR_EVENTS	4
#define INTERVAL_NS	10000000

static inline struct perf_event_attr event_attr(unsigned int i)
{
	return (struct perf_event_attr){
		.size		= sizeof(struct perf_event_attr),
		.type		= PERF_TYPE_HARDWARE,
		.config		= i ? PERF_COUNT_HW_CPU_CYCLES : PERF_COUNT_HW_INSTRUCTIONS,
		.exclude_kernel	= i == 2,
		.exclude_user	= i == 3,
		.exclude_hv	= i >= 2,
		.exclude_guest	= 1,
	};
}

#endif

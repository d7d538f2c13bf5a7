/* SPDX-License-Identifier: GPL-2.0 */
/* What the steps of building a plan share: bind, pack, lay out, time. */
#ifndef PM_PLAN_BUILD_H
#define PM_PLAN_BUILD_H

#include <linux/hashtable.h>
#include <linux/xarray.h>

#include "plan/plan.h"

#define PM_MEASURED_MAX	8192
#define PM_SETS_MAX	1024		/* of one PMU */
#define PM_COUNTERS_MAX	32768		/* on one CPU */
#define PM_ROWS_MAX	(1 << 20)
#define PM_PLAN_MAX	(64 << 20)	/* bytes */

struct pm_lane_draft;
struct pm_cell_draft;

/**
 * struct pm_event_draft - an event, and what the steps learn of it
 * @event: the part that outlives them
 * @node: in pm_build.by_hash
 * @site: where it is tried
 * @probed: @site is good
 * @refusal: or else why not, once that is known
 * @steady: it is on its counter all the time, though its PMU has sets that rotate
 * @lane: the PMU whose counters it needs, if those are limited
 * @next_in_lane: in the order in which metrics need them
 * @place: its number in that lane
 * @mark: the last list of events that it was put on
 * @cells: in which it is counted
 * @counter: pm_cell.counter, once it has a cell
 */
struct pm_event_draft {
	struct pm_event event;
	struct hlist_node node;
	struct pm_site site;
	bool probed;
	const struct pm_refusal *refusal;
	bool steady;
	struct pm_lane_draft *lane;
	struct pm_event_draft *next_in_lane;
	unsigned int place;
	unsigned int mark;
	struct pm_cell_draft *cells;
	u32 counter;
};

#define PM_TWINS	2

struct pm_kind_draft {
	struct pm_env env;
	struct pm_build *build;
	struct pm_compiler *compiler;
	const struct pm_event *twins[PM_TWINS];
	unsigned int kind;
};

/**
 * struct pm_build - a plan in the making
 * @plan: the plan
 * @err: why it is refused
 * @why: why a metric is unavailable
 * @scratch: freed when it is done
 * @trials: asks the PMUs
 * @kinds: a compiler for each kind of core
 * @events: struct pm_event_draft, by the ids that the compilers know
 * @nr_ids: their number
 * @by_hash: the same, so that two spellings share a counter
 * @queue: the measured metrics and the alarms' formulas, by rank
 * @nr_queued: their number
 */
struct pm_build {
	struct pm_plan *plan;
	struct pm_error *err;
	struct pm_error why;
	struct pm_arena scratch;
	struct pm_trials trials;
	struct pm_kind_draft kinds[PM_KINDS_MAX];
	struct xarray events;
	unsigned int nr_ids;
	DECLARE_HASHTABLE(by_hash, 8);
	struct pm_metric **queue;
	unsigned int nr_queued;
};

static inline struct pm_event_draft *pm_draft_of(const struct pm_event *event)
{
	return container_of((struct pm_event *)event, struct pm_event_draft, event);
}

static inline int pm_check_counters(struct pm_build *build, u64 n)
{
	if (n <= PM_COUNTERS_MAX)
		return 0;
	return pm_fail(build->err, -E2BIG, "a CPU would read more than %u counters a window",
		       PM_COUNTERS_MAX);
}

int pm_env_init(struct pm_build *build);
void pm_env_exit(struct pm_build *build);
int pm_env_probe(struct pm_build *build, struct pm_event_draft *draft, struct pm_error *why);
const struct pm_program *pm_env_link(struct pm_build *build, unsigned int kind, const int *nodes,
				     unsigned int n, struct pm_input **inputs);

int pm_bind(struct pm_build *build, const struct list_head *holds);
int pm_pack(struct pm_build *build);
int pm_lay_out(struct pm_build *build);
int pm_list_rows(struct pm_build *build);
int pm_time_windows(struct pm_build *build);

#endif

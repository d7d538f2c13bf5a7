/* SPDX-License-Identifier: GPL-2.0 */
/* What the steps of building a plan share: bind, pack, lay out, time. */
#ifndef PMET_PLAN_BUILD_H
#define PMET_PLAN_BUILD_H

#include <linux/hashtable.h>
#include <linux/xarray.h>

#include "plan/plan.h"

#define PMET_MEASURED_MAX	8192
#define PMET_SETS_MAX	1024		/* of one PMU */
#define PMET_COUNTERS_MAX	32768	/* on one CPU */
#define PMET_ROWS_MAX	(1 << 20)
#define PMET_PLAN_MAX	(64 << 20)	/* bytes */

struct pmet_lane_draft;
struct pmet_cell_draft;

/**
 * struct pmet_event_draft - an event, and what the steps learn of it
 * @event: the part that outlives them
 * @node: in pmet_build.by_hash
 * @site: where it is tried
 * @probed: @site is good
 * @refusal: or else why not, once that is known
 * @steady: it is on its counter all the time, though its PMU has sets that rotate
 * @lane: the PMU whose counters it needs, if those are limited
 * @next_in_lane: in the order in which metrics need them
 * @place: its number in that lane
 * @mark: the last list of events that it was put on
 * @cells: in which it is counted
 * @counter: pmet_cell.counter, once it has a cell
 */
struct pmet_event_draft {
	struct pmet_event event;
	struct hlist_node node;
	struct pmet_site site;
	bool probed;
	const struct pmet_refusal *refusal;
	bool steady;
	struct pmet_lane_draft *lane;
	struct pmet_event_draft *next_in_lane;
	unsigned int place;
	unsigned int mark;
	struct pmet_cell_draft *cells;
	u32 counter;
};

#define PMET_TWINS	2

struct pmet_kind_draft {
	struct pmet_env env;
	struct pmet_build *build;
	struct pmet_compiler *compiler;
	const struct pmet_event *twins[PMET_TWINS];
	unsigned int kind;
};

/**
 * struct pmet_build - a plan in the making
 * @plan: the plan
 * @err: why it is refused
 * @why: why a metric is unavailable
 * @scratch: freed when it is done
 * @trials: asks the PMUs
 * @kinds: a compiler for each kind of core
 * @events: struct pmet_event_draft, by the ids that the compilers know
 * @nr_ids: their number
 * @by_hash: the same, so that two spellings share a counter
 * @queue: the measured metrics and the alarms' formulas, by rank
 * @nr_queued: their number
 */
struct pmet_build {
	struct pmet_plan *plan;
	struct pmet_error *err;
	struct pmet_error why;
	struct pmet_arena scratch;
	struct pmet_trials trials;
	struct pmet_kind_draft kinds[PMET_KINDS_MAX];
	struct xarray events;
	unsigned int nr_ids;
	DECLARE_HASHTABLE(by_hash, 8);
	struct pmet_metric **queue;
	unsigned int nr_queued;
};

static inline struct pmet_event_draft *pmet_draft_of(const struct pmet_event *event)
{
	return container_of((struct pmet_event *)event, struct pmet_event_draft, event);
}

static inline int pmet_check_counters(struct pmet_build *build, u64 n)
{
	if (n <= PMET_COUNTERS_MAX)
		return 0;
	return pmet_fail(build->err, -E2BIG, "a CPU would read more than %u counters a window",
			 PMET_COUNTERS_MAX);
}

struct pmet_plan *pmet_plan_build(const struct pmet_config *config, const struct list_head *holds,
				  void (*make_room)(unsigned int cpu, const struct pmet_pmu *pmu),
				  struct pmet_error *err);

/* Its steps */
int pmet_env_init(struct pmet_build *build);
void pmet_env_exit(struct pmet_build *build);
int pmet_env_probe(struct pmet_build *build, struct pmet_event_draft *draft,
		   struct pmet_error *why);
const struct pmet_program *pmet_env_link(struct pmet_build *build, unsigned int kind,
					 const int *nodes, unsigned int n,
					 struct pmet_input **inputs);

bool pmet_stands_for_name(const struct pmet_build *build, const struct pmet_def *def);
int pmet_add_named_scopes(struct pmet_build *build);
int pmet_bind(struct pmet_build *build, const struct list_head *holds);
int pmet_pack(struct pmet_build *build);
int pmet_lay_out(struct pmet_build *build);
int pmet_list_rows(struct pmet_build *build);
int pmet_time_windows(struct pmet_build *build);

#endif

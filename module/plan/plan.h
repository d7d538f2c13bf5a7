/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A plan says what is counted where, and which values come of it. It is data:
 * building one starts nothing, and once published it never changes.
 */
#ifndef PMET_PLAN_PLAN_H
#define PMET_PLAN_PLAN_H

#include <linux/kref.h>
#include <linux/list.h>

#include "lang/defs.h"
#include "lang/program.h"
#include "plan/trial.h"

#define PMET_STEADY_SET	0		/* holds all that never rotates */
#define PMET_NO_SET	U32_MAX
#define PMET_NO_TOTAL	U32_MAX
#define PMET_NAMED_MAX	8		/* values that an alarm keeps */

/* The work of one timer expiry, and its parts, in rough instructions. */
#define PMET_EXPIRY_BUDGET	30000
#define PMET_READ_COST		500
#define PMET_INPUT_COST		25
#define PMET_VALUE_COST		80

/* A metric that kernel code needs measured. */
struct pmet_hold {
	struct list_head node;
	const char *name;
};

/* A visitor is a plan that counts for a while beside the running one, and leaves it alone. */
enum pmet_role { PMET_RESIDENT, PMET_VISITS_CPUS, PMET_VISITS_TASKS };

/**
 * struct pmet_config - what users have asked for
 * @defs: the definitions
 * @selected: the request, tidied
 * @cpus: the CPUs to sample, online or not
 * @interval_ms: the shortest window
 * @reserve: general counters to leave free
 * @enable: whether to sample at all
 * @outgrown: NULL, or the limit that the machine has outgrown
 * @ran: then the plan that was running. Only what that counted, unchanged, is counted.
 *	For a visitor of CPUs, the plan that is running, or NULL.
 * @role: whose plan it is
 * @room: the most core events that a visitor of CPUs may have on at once
 */
struct pmet_config {
	struct pmet_defs *defs;
	const char *selected;
	const struct cpumask *cpus;
	unsigned int interval_ms;
	unsigned int reserve;
	bool enable;
	const char *outgrown;
	const struct pmet_plan *ran;
	enum pmet_role role;
	unsigned int room;
};

/**
 * struct pmet_cell - an event in one set: one count a window
 * @event: the event
 * @set: the set, or PMET_NO_SET if there was no counter for it
 * @counter: the same for all cells of one event, and unique in the plan
 * @total: the total that it adds to, or PMET_NO_TOTAL
 */
struct pmet_cell {
	const struct pmet_event *event;
	u32 set;
	u32 counter;
	u32 total;
};

struct pmet_cells {
	struct pmet_cell *at;
	unsigned int n;
};

/* Where a program's input comes from: a cell of its kind of core, or an uncore cell. */
struct pmet_input {
	const struct pmet_event *event;
	u32 set;
	u32 cell;
};

/**
 * struct pmet_variant - a metric on one kind of core
 * @def: NULL if it is not defined there
 * @why: why it is unavailable, or NULL
 * @program: it alone; NULL unless it is measured and available
 * @inputs: for @program
 * @form: equal for variants whose counts can be added up
 * @signature: equal for variants that give the same values
 * @node: the compiler's name for it, while the plan is built
 * @value: its place in a CPU's values, if it has PMETRICS_SCOPE_CPU
 * @levels: where it has a value, as in pmet_def.levels
 * @elsewhere: some of its events count only on other kinds of core, or on certain CPUs
 * @together: all its counts come from one set
 * @spread: some PMU has no set that holds its events
 * @uncounted: if one of its events is in no set at all, the reason; else 0
 * @fitting_reserve: if it is spread, the largest reserve with which one would; else -1
 */
struct pmet_variant {
	const struct pmet_def *def;
	const char *why;
	const struct pmet_program *program;
	struct pmet_input *inputs;
	u64 form;
	u64 signature;
	int node;
	u32 value;
	u8 levels;
	bool elsewhere;
	bool together;
	bool spread;
	u8 uncounted;
	s8 fitting_reserve;
};

/**
 * struct pmet_metric - a metric, or one of an alarm's formulas
 * @name: its name
 * @def: its definition for the first kind of core that has one
 * @variants: one for each kind of core
 * @group: the group by which it was selected, or NULL
 * @rank: 0 unless it is measured; the lower, the earlier it gets counters
 * @order: the place of @def among the definitions
 * @id: its place in the plan's @measured
 * @levels: where its formula lets it appear, on any kind of core; as in pmet_def.levels
 * @root_only: it counts energy or a tracepoint
 * @clears: it is an alarm's second formula
 */
struct pmet_metric {
	const char *name;
	const struct pmet_def *def;
	struct pmet_variant *variants;
	const char *group;
	unsigned int rank;
	unsigned int order;
	unsigned int id;
	u8 levels;
	bool root_only;
	bool clears;
};

/**
 * struct pmet_alarm - an alarm
 * @raise: its formula
 * @clear: its clear formula; has no rank if there is none
 * @identity: stays the same until it is redefined
 * @level: the level of scope that it watches
 * @scopes: those of that level, or the one that it names
 * @nr_scopes: their number
 * @named: the first few metrics that @raise names, up to a NULL if they are all
 * @root_only: what it has seen tells of such a metric, or of tasks
 * @state: what it has seen, which passes from plan to plan
 */
struct pmet_alarm {
	struct pmet_metric raise;
	struct pmet_metric clear;
	u64 identity;
	unsigned int level;
	const struct pmet_scope *scopes;
	unsigned int nr_scopes;
	const struct pmet_metric *named[PMET_NAMED_MAX + 1];
	bool root_only;
	struct pmet_alarm_state *state;
};

/* Metrics that the timer evaluates in one go, sharing what they name. */
struct pmet_job {
	const struct pmet_program *program;
	const struct pmet_input *inputs;
	const struct pmet_variant *const *outputs;
	unsigned int nr_outputs;
	u32 set;	/* where all its counts are, or PMET_NO_SET */
};

/* What each CPU of one kind does. After its jobs comes one with no outputs. */
struct pmet_duty {
	struct pmet_cells cells;
	struct pmet_job *jobs;
	unsigned int nr_jobs;
	unsigned int nr_values;
	unsigned int frame_size;
};

/* Sets that take turns on one PMU, or on one family of boxes. */
struct pmet_lane {
	u32 first_set;
	u32 nr_sets;
};

/* An event's running total, on CPUs of some kinds or in the uncore. */
struct pmet_total {
	const struct pmet_event *event;
	u32 kinds;
	struct pmet_kept_total *kept;
};

/* A value file or a total: indexes of a scope, and of a measured metric or a total. */
struct pmet_row {
	u32 scope;
	u32 id;
};

/**
 * struct pmet_refusal - an event that its PMU would not open
 * @next: in the plan
 * @site: where it was tried; NULL for a tracepoint that does not exist
 * @tracepoint: then its name
 * @why: as the status of a metric gives it
 * @missed: a measured metric is unavailable for want of it
 */
struct pmet_refusal {
	struct pmet_refusal *next;
	const struct pmet_site *site;
	const char *tracepoint;
	const char *why;
	bool missed;
};

/**
 * struct pmet_timing - a window, and the timer's ticks in it
 * @length_ms: the window
 * @ticks: slices of rotation, or reads of counters that could wrap; at least 1
 */
struct pmet_timing {
	unsigned int length_ms;
	unsigned int ticks;
};

/**
 * struct pmet_plan - see above
 * @ref: the last put must be able to sleep
 * @arena: holds all of it but @config.defs
 * @config: a copy of what it was built from
 * @machine: likewise
 * @sampled: the CPUs in @config.cpus that are online
 * @metrics: all that are defined for this machine, by name
 * @nr_metrics: their number
 * @measured: those that are selected, held or named by an alarm, by name
 * @nr_measured: their number
 * @alarms: by name
 * @nr_alarms: their number
 * @duties: for each kind of core
 * @uncore: cells that are counted on their owners
 * @lanes: those that rotate
 * @nr_lanes: their number
 * @nr_sets: the steady set, and those of @lanes
 * @nr_counters: distinct events in all cells
 * @turns: the most sets in one lane, or 1
 * @totals: one for each label of a counted event
 * @nr_totals: their number
 * @refusals: events that did not open
 * @in_doubt: it may be poorer than the PMUs allow, since someone else was counting
 * @rows: the values, by scope and then by name
 * @nr_rows: their number
 * @total_rows: the totals, by scope
 * @nr_total_rows: their number
 * @nr_name_records: text records for the names and units of @measured, and for the named scopes
 * @nr_label_records: and for the labels of @totals
 * @nr_accounts: scopes of tasks
 * @accounting: counts for those, if there are any
 * @accounts: what it knows of them
 * @shared_slot_size: of the ring in which it keeps their windows
 * @most_tried: the most core events that a trial found room for
 * @frame_size: what the largest program of one metric needs
 * @window: a full window
 * @first_window: the short one after a change
 * @signature: equal for plans between which a CPU sees no difference
 * @rows_signature: equal, with @signature, for plans that have the same rows
 * @cpu_clients: some client is to hear of each CPU's windows
 * @wide_clients: or of each window that all CPUs have finished
 * @on_release: lets go of what the layers above have attached
 */
struct pmet_plan {
	struct kref ref;
	struct pmet_arena arena;
	struct pmet_config config;
	struct pmet_machine machine;
	struct cpumask *sampled;

	struct pmet_metric *metrics;
	unsigned int nr_metrics;
	struct pmet_metric **measured;
	unsigned int nr_measured;
	struct pmet_alarm *alarms;
	unsigned int nr_alarms;

	struct pmet_duty duties[PMET_KINDS_MAX];
	struct pmet_cells uncore;
	struct pmet_lane *lanes;
	unsigned int nr_lanes;
	unsigned int nr_sets;
	unsigned int nr_counters;
	unsigned int turns;
	struct pmet_total *totals;
	unsigned int nr_totals;
	struct pmet_refusal *refusals;
	bool in_doubt;

	struct pmet_row *rows;
	unsigned int nr_rows;
	struct pmet_row *total_rows;
	unsigned int nr_total_rows;
	unsigned int nr_name_records;
	unsigned int nr_label_records;
	unsigned int nr_accounts;
	const struct pmet_accounting *accounting;
	struct pmet_accounts *accounts;
	size_t shared_slot_size;
	unsigned int most_tried;
	unsigned int frame_size;

	struct pmet_timing window;
	struct pmet_timing first_window;
	u64 signature;
	u64 rows_signature;

	bool cpu_clients;
	bool wide_clients;

	void (*on_release[3])(struct pmet_plan *plan);
};

#define pmet_for_each_variant(variant, plan, metric)				\
	for ((variant) = (metric)->variants;					\
	     (variant) < (metric)->variants + (plan)->machine.nr_kinds; (variant)++)

#define pmet_for_each_input(input, owner)					\
	for ((input) = (owner)->inputs;						\
	     (owner)->program && (input) < (owner)->inputs + (owner)->program->nr_inputs; (input)++)

#define pmet_for_each_named_scope(scope, plan)					\
	pmet_for_each_scope_in(scope, &(plan)->machine.topology, PMETRICS_SCOPE_NAMED,	\
			       PMETRICS_SCOPE_NAMED)

#define pmet_for_each_alarm_scope(scope, alarm)					\
	for ((scope) = (alarm)->scopes; (scope) < (alarm)->scopes + (alarm)->nr_scopes; (scope)++)

static inline bool pmet_is_root_only(const struct pmet_metric *metric,
				     const struct pmet_scope *scope)
{
	return metric->root_only || scope->account;
}

static inline const struct pmet_scope *pmet_row_scope(const struct pmet_plan *plan,
						      const struct pmet_row *row)
{
	return &plan->machine.topology.scopes[row->scope];
}

void pmet_plan_on_release(struct pmet_plan *plan, void (*action)(struct pmet_plan *plan));
struct pmet_plan *pmet_plan_get(struct pmet_plan *plan);
void pmet_plan_put(struct pmet_plan *plan);

struct pmet_metric *pmet_plan_metric(const struct pmet_plan *plan, const char *name);
const struct pmet_alarm *pmet_plan_alarm(const struct pmet_plan *plan, const char *name);
const struct pmet_metric *pmet_plan_formula(const struct pmet_plan *plan,
					    const struct pmet_metric *formula);
const struct pmet_scope *pmet_plan_named_scope(const struct pmet_plan *plan, const char *name);
const struct pmet_scope *pmet_plan_scope(const struct pmet_plan *plan,
					 const struct pmet_scope *scope);
struct pid *pmet_scope_find_process(const struct pmet_def *def);
int pmet_scopes_check(const struct pmet_defs *defs, const struct pmet_defs *old,
		      const struct pmet_target *target, struct pmet_error *err);
bool pmet_plan_outdated(const struct pmet_plan *plan, bool *worth_watching);
bool pmet_plan_is_owner(const struct pmet_plan *plan, unsigned int cpu);
const struct pmet_variant *pmet_metric_in(const struct pmet_metric *metric,
					  const struct pmet_scope *scope);
bool pmet_alarm_in(const struct pmet_alarm *alarm, const struct pmet_scope *scope);

#endif

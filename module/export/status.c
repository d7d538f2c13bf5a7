// SPDX-License-Identifier: GPL-2.0
/* Says in plain words how a metric or an alarm is doing, and what would help. */
#include "export/export.h"

#define ALL_LEVELS	GENMASK(PMETRICS_SCOPE_SYSTEM, PMETRICS_SCOPE_CPU)

/* Plain text through the one seq_buf call that every kernel exports. */
static void say(struct seq_buf *out, const char *text)
{
	seq_buf_printf(out, "%s", text);
}

static void say_open_error(struct seq_buf *out, const struct pm_run *run,
			   const struct pm_reading *reading)
{
	const struct pm_sampler *sampler = pm_run_sampler(run, reading->cpu);
	const struct pm_source *source;
	int error;

	for (source = sampler->sources; source < sampler->sources + sampler->nr_sources; source++) {
		error = READ_ONCE(source->error);
		if (error && source->event->hash == reading->event->hash) {
			seq_buf_printf(out, " on %s (%pe)", source->box->pmu->name, ERR_PTR(error));
			return;
		}
	}
}

static void say_why_unscheduled(struct seq_buf *out, const struct pm_state *state,
				const struct pm_reading *reading)
{
	if (state->now.plan->turns == 1 || reading->cpu >= nr_cpu_ids)
		say(out, "; others may hold the counters");
	else if (pm_cpu_is_isolated(reading->cpu))
		say(out, "; an isolated CPU counts only the first set, which has what is selected first");
	else
		say(out, "; others may hold the counters, or a real-time task keep sets from rotating");
}

static void say_reason(struct seq_buf *out, const struct pm_state *state,
		       const struct pm_reading *reading)
{
	static const char *const plain[] = {
		[PMETRICS_REASON_OFFLINE] = "offline",
		[PMETRICS_REASON_NOT_SAMPLED] = "not sampled; it is not in cpus",
		[PMETRICS_REASON_STARTING] = "the first window has not finished",
		[PMETRICS_REASON_STALE] = "stale; no window has finished lately",
		[PMETRICS_REASON_MISSED] = "the timer missed the window",
		[PMETRICS_REASON_NOT_RECORDED] = "the window is no longer kept",
		[PMETRICS_REASON_UNDEFINED] = "the formula is undefined, as when it divides by zero",
		[PMETRICS_REASON_OVERFLOW] = "the formula overflows or underflows",
	};
	const char *event = reading->event ? reading->event->label : "an event";
	const struct pm_config *config = &state->now.plan->config;

	switch (reading->value.reason) {
	case PMETRICS_REASON_NOT_SCHEDULED:
		seq_buf_printf(out, "%s was never scheduled on a counter", event);
		say_why_unscheduled(out, state, reading);
		break;
	case PMETRICS_REASON_NO_COUNTER:
		if (config->reserve && (!reading->event || reading->event->class == PM_PMU_CORE))
			seq_buf_printf(out, "reserve %u leaves no counter for %s", config->reserve,
				       event);
		else
			seq_buf_printf(out, "no counter was free for %s", event);
		break;
	case PMETRICS_REASON_OPEN_FAILED:
		seq_buf_printf(out, "%s could not be opened", event);
		if (reading->event)
			say_open_error(out, state->now.run, reading);
		break;
	case PMETRICS_REASON_IMPLAUSIBLE:
		seq_buf_printf(out, "the count of %s stepped back or leapt", event);
		break;
	case PMETRICS_REASON_SETTLING:
		say(out, "uncore boxes are still arriving, and their sum could be too low");
		break;
	case PMETRICS_REASON_NO_OWNER:
		if (reading->cpu < nr_cpu_ids)
			seq_buf_printf(out, "owns a box of %s, and is not sampled", event);
		else
			seq_buf_printf(out, "a box of %s has no CPU online to read it", event);
		break;
	default:
		say(out, plain[reading->value.reason]);
	}
}

static void say_reading(struct seq_buf *out, const struct pm_state *state,
			const struct pm_query *query, const struct pm_reading *reading)
{
	const struct pm_value *value = &reading->value;
	char name[PM_SCOPE_NAME_MAX];

	say(out, pm_state_name(value->state));
	if (value->state == PMETRICS_STATE_OK)
		return;
	if (value->state == PMETRICS_STATE_IDLE) {
		say(out, ": enable is 0");
		return;
	}

	if (reading->cpu < nr_cpu_ids)
		seq_buf_printf(out, ": cpu%u: ", reading->cpu);
	else
		seq_buf_printf(out, ": %s: ",
			       pm_scope_name(name, query->scope->level, query->scope->id));

	if (value->state == PMETRICS_STATE_NO_DATA) {
		say_reason(out, state, reading);
		return;
	}
	if (value->state == PMETRICS_STATE_ESTIMATED)
		say(out, "its events were not counted over the same time; the least was ");
	seq_buf_printf(out, "counted for %u.%u%% of the window", value->coverage / 100,
		       value->coverage % 100 / 10);
}

/* A scope that is not sampled counts only if none is. */
static int badness(const struct pm_value *value)
{
	if (value->reason == PMETRICS_REASON_OFFLINE || value->reason == PMETRICS_REASON_NOT_SAMPLED)
		return 0;
	return 1 + value->state;
}

struct worst {
	struct pm_query query;
	struct pm_reading reading;
};

static void find_worst(struct worst *worst, const struct pm_state *state,
		       const struct pm_metric *metric, unsigned int levels, struct pm_num *frame)
{
	struct pm_query query = { .metric = metric, .frame = frame };
	struct pm_reading reading;

	pm_for_each_scope_in(query.scope, &state->now.plan->machine.topology, 0,
			     PMETRICS_SCOPE_SYSTEM) {
		if (!(levels & BIT(query.scope->level)) || !pm_metric_in(metric, query.scope))
			continue;
		/* The CPUs tell all there is to tell. */
		if (query.scope->level == PMETRICS_SCOPE_CPU)
			levels = BIT(PMETRICS_SCOPE_CPU);

		pm_read_latest(state, &query, &reading);
		if (!worst->query.scope || badness(&reading.value) > badness(&worst->reading.value))
			*worst = (struct worst){ query, reading };
		cond_resched();
	}
}

static void note_reserve(struct seq_buf *out, const struct worst *worst)
{
	const struct pm_variant *variant = pm_metric_in(worst->query.metric, worst->query.scope);

	if (worst->reading.value.state != PMETRICS_STATE_ESTIMATED || !variant->spread)
		return;
	if (variant->fitting_reserve >= 0)
		seq_buf_printf(out, "; reserve %d would make it fit", variant->fitting_reserve);
	else
		say(out, "; no reserve would make it fit");
}

static void note_timing(struct seq_buf *out, const struct pm_state *state)
{
	const struct pm_plan *plan = state->now.plan;
	const struct pm_sampler *sampler;
	unsigned int cpu;
	u64 overworked;

	if (!state->now.run)
		return;
	if (plan->window.length_ms > plan->config.interval_ms) {
		seq_buf_printf(out, "; the window is %u ms, to make time for ",
			       plan->window.length_ms);
		if (plan->turns > 1)
			seq_buf_printf(out, "%u sets and ", plan->turns);
		say(out, "the work of a sample");
	}
	pm_for_each_sampler(sampler, cpu, state->now.run, plan->sampled) {
		overworked = atomic64_read(&sampler->overworked);
		if (overworked && overworked + 2 > pm_ring_latest(&sampler->ring)) {
			seq_buf_printf(out, "; on cpu%u the work of a sample outlasts the window", cpu);
			break;
		}
	}
}

/* Returns the reason why it is unavailable, if it is on every kind of core. */
static const char *why_unavailable(const struct pm_plan *plan, const struct pm_metric *metric)
{
	const struct pm_variant *variant;
	const char *why = NULL;

	pm_for_each_variant(variant, plan, metric) {
		if (!variant->why)
			return NULL;
		if (!why && variant->def)
			why = variant->why;
	}
	return why;
}

static bool say_unavailable(struct seq_buf *out, const struct pm_plan *plan,
			    const struct pm_metric *metric)
{
	const char *why = why_unavailable(plan, metric), *hint = metric->def->hint;

	if (why)
		seq_buf_printf(out, "unavailable: %s%s%s", why, *hint ? "; " : "", hint);
	return why;
}

static void note_kinds(struct seq_buf *out, const struct pm_plan *plan,
		       const struct pm_metric *metric)
{
	unsigned int kind;

	for (kind = 0; kind < plan->machine.nr_kinds; kind++)
		if (metric->variants[kind].why)
			seq_buf_printf(out, "; not on %s: %s",
				       *plan->machine.kinds[kind].target.pmu ?
				       plan->machine.kinds[kind].target.pmu : "CPUs with no PMU",
				       metric->variants[kind].why);
}

static void say_worst(struct seq_buf *out, const struct pm_state *state, const struct worst *worst)
{
	say_reading(out, state, &worst->query, &worst->reading);
	note_reserve(out, worst);
	if (state->now.plan->in_doubt && worst->reading.value.state != PMETRICS_STATE_OK)
		say(out, "; someone else was counting, and a new plan follows when they stop");
	note_timing(out, state);
}

void pm_status_of_metric(struct seq_buf *out, const struct pm_state *state,
			 const struct pm_metric *metric, struct pm_num *frame)
{
	struct worst worst = {};

	if (say_unavailable(out, state->now.plan, metric))
		return;
	find_worst(&worst, state, metric, ALL_LEVELS, frame);
	if (worst.query.scope)
		say_worst(out, state, &worst);
	else if (metric->rank)
		say(out, "unavailable: its formula differs between the kinds of core in every scope that has its uncore");
	else
		say(out, "idle: not selected");
	note_kinds(out, state->now.plan, metric);
}

void pm_status_of_alarm(struct seq_buf *out, const struct pm_state *state,
			const struct pm_alarm *alarm, struct pm_num *frame)
{
	const struct pm_plan *plan = state->now.plan;
	struct worst worst = {}, clear = {};

	if (say_unavailable(out, plan, &alarm->raise) ||
	    (alarm->clear.rank && say_unavailable(out, plan, &alarm->clear)))
		return;

	find_worst(&worst, state, &alarm->raise, BIT(alarm->level), frame);
	find_worst(&clear, state, &alarm->clear, BIT(alarm->level), frame);
	if (!worst.query.scope || (alarm->clear.rank && !clear.query.scope)) {
		seq_buf_printf(out, "unavailable: its formula has no value at scope %s",
			       pm_level_name(alarm->level));
		return;
	}
	if (clear.query.scope && badness(&clear.reading.value) > badness(&worst.reading.value))
		worst = clear;
	say_worst(out, state, &worst);
	note_kinds(out, plan, &alarm->raise);
}

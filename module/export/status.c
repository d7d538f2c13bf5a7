// SPDX-License-Identifier: GPL-2.0
/* Says in plain words how a metric, an alarm or a named scope is doing, and what would help. */
#include "core/accounting.h"
#include "core/follow.h"
#include "core/read.h"
#include "export/dir.h"
#include "export/status.h"
#include "lang/nearest.h"

/* Plain text through the one seq_buf call that every kernel exports. */
static void say_text(struct seq_buf *out, const char *text)
{
	seq_buf_printf(out, "%s", text);
}

static void say_open_error(struct seq_buf *out, const struct pmet_reading *reading)
{
	unsigned int box = upper_32_bits(reading->failure);
	int error = lower_32_bits(reading->failure);

	if (reading->event && error && box < reading->event->nr_boxes)
		seq_buf_printf(out, " on %s (%pe)", reading->event->boxes[box].pmu->name,
			       ERR_PTR(error));
}

static void say_why_unscheduled(struct seq_buf *out, const struct pmet_context *context,
				const struct pmet_reading *reading)
{
	if (context->now->plan->turns == 1 || reading->cpu >= nr_cpu_ids)
		say_text(out, "; others may hold the counters");
	else if (pmet_cpu_is_isolated(reading->cpu))
		say_text(out, "; an isolated CPU counts only the first set, which has what is selected first");
	else
		say_text(out, "; others may hold the counters, or a real-time task keep sets from rotating");
}

static void say_reason(struct seq_buf *out, const struct pmet_context *context,
		       const struct pmet_reading *reading)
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
	const struct pmet_config *config = &context->now->plan->config;

	switch (reading->value.reason) {
	case PMETRICS_REASON_NOT_SCHEDULED:
		seq_buf_printf(out, "%s was never scheduled on a counter", event);
		say_why_unscheduled(out, context, reading);
		break;
	case PMETRICS_REASON_NO_COUNTER:
		if (config->outgrown)
			seq_buf_printf(out, "the machine has changed, and %s", config->outgrown);
		else if (config->reserve &&
			 (!reading->event || reading->event->class == PMET_PMU_CORE))
			seq_buf_printf(out, "reserve %u leaves no counter for %s", config->reserve,
				       event);
		else
			seq_buf_printf(out, "no counter was free for %s", event);
		break;
	case PMETRICS_REASON_OPEN_FAILED:
		seq_buf_printf(out, "%s could not be opened", event);
		say_open_error(out, reading);
		break;
	case PMETRICS_REASON_IMPLAUSIBLE:
		seq_buf_printf(out, "the count of %s stepped back or leapt", event);
		break;
	case PMETRICS_REASON_SETTLING:
		say_text(out, "uncore boxes are still arriving, and their sum could be too low");
		break;
	case PMETRICS_REASON_NO_OWNER:
		if (reading->cpu < nr_cpu_ids)
			seq_buf_printf(out, "owns a box of %s, and is not sampled", event);
		else
			seq_buf_printf(out, "a box of %s has no CPU online to read it", event);
		break;
	default:
		say_text(out, plain[reading->value.reason]);
	}
}

static void say_reading(struct seq_buf *out, const struct pmet_context *context,
			const struct pmet_query *query, const struct pmet_reading *reading)
{
	const struct pmet_value *value = &reading->value;

	say_text(out, pmet_state_name(value->state));
	if (value->state == PMETRICS_STATE_OK)
		return;
	if (value->state == PMETRICS_STATE_IDLE) {
		say_text(out, pmet_follow_is_paused() ? ": paused" : ": enable is 0");
		return;
	}

	if (reading->cpu < nr_cpu_ids)
		seq_buf_printf(out, ": cpu%u: ", reading->cpu);
	else
		seq_buf_printf(out, ": %s: ", query->scope->name);

	if (value->state == PMETRICS_STATE_NO_DATA) {
		say_reason(out, context, reading);
		return;
	}
	if (value->state == PMETRICS_STATE_ESTIMATED)
		say_text(out, "its events were not counted over the same time; the least was ");
	seq_buf_printf(out, "counted for %u.%u%% of the window", value->coverage / 100,
		       value->coverage % 100 / 10);
}

/* A scope that is not sampled counts only if none is. */
static int rate_badness(const struct pmet_value *value)
{
	if (value->reason == PMETRICS_REASON_OFFLINE ||
	    value->reason == PMETRICS_REASON_NOT_SAMPLED)
		return 0;
	return 1 + value->state;
}

struct worst {
	struct pmet_query query;
	struct pmet_reading reading;
};

/* In an @alarm's scopes, or else in the machine's own. */
static void find_worst(struct worst *worst, const struct pmet_context *context,
		       const struct pmet_metric *metric, const struct pmet_alarm *alarm,
		       struct pmet_num *frame)
{
	const struct pmet_topology *topology = &context->now->plan->machine.topology;
	const struct pmet_scope *scope = topology->scopes;
	const struct pmet_scope *end = scope + topology->first[PMETRICS_SCOPE_NAMED];
	struct pmet_query query = { .metric = metric, .frame = frame };
	struct pmet_reading reading;

	if (alarm && alarm->scopes && alarm->scopes->account) {
		/* Anyone may read this, so the CPUs must stand in for the tasks. */
		if (!pmet_metric_in(metric, alarm->scopes))
			return;
	} else if (alarm) {
		scope = alarm->scopes;
		end = scope + alarm->nr_scopes;
	}
	for (; scope < end; scope++) {
		/* The CPUs tell all there is to tell. */
		if (worst->query.scope && worst->query.scope->level == PMETRICS_SCOPE_CPU &&
		    scope->level != PMETRICS_SCOPE_CPU)
			break;
		if (!pmet_metric_in(metric, scope))
			continue;
		query.scope = scope;
		pmet_read_latest(context, &query, &reading);
		if (!worst->query.scope ||
		    rate_badness(&reading.value) > rate_badness(&worst->reading.value))
			*worst = (struct worst){ query, reading };
		pmet_resched();
	}
}

static void note_reserve(struct seq_buf *out, const struct worst *worst)
{
	const struct pmet_variant *variant = pmet_metric_in(worst->query.metric,
							    worst->query.scope);

	if (worst->reading.value.state != PMETRICS_STATE_ESTIMATED || !variant->spread)
		return;
	if (variant->fitting_reserve >= 0)
		seq_buf_printf(out, "; reserve %d would make it fit", variant->fitting_reserve);
	else
		say_text(out, "; no reserve would make it fit");
}

static void note_timing(struct seq_buf *out, const struct pmet_context *context)
{
	const struct pmet_plan *plan = context->now->plan;
	const struct pmet_ring *ring;
	unsigned int cpu;
	u64 overworked;

	if (!pmet_context_samples(context))
		return;
	if (plan->window.length_ms > plan->config.interval_ms) {
		seq_buf_printf(out, "; the window is %u ms, to make time for ",
			       plan->window.length_ms);
		if (plan->turns > 1)
			seq_buf_printf(out, "%u sets and ", plan->turns);
		say_text(out, "the work of a sample");
	}
	pmet_for_each_ring(ring, cpu, context->now, plan->sampled) {
		overworked = atomic64_read(&ring->overworked);
		if (overworked && overworked + 2 > pmet_ring_latest(ring)) {
			seq_buf_printf(out, "; on cpu%u the work of a sample outlasts the window",
				       cpu);
			break;
		}
	}
}

/* Returns the reason why it is unavailable, if it is on every kind of core. */
const char *pmet_why_unavailable(const struct pmet_plan *plan, const struct pmet_metric *metric)
{
	const struct pmet_variant *variant;
	const char *why = NULL;

	pmet_for_each_variant(variant, plan, metric) {
		if (!variant->why)
			return NULL;
		if (!why && variant->def)
			why = variant->why;
	}
	return why;
}

static bool say_unavailable(struct seq_buf *out, const struct pmet_plan *plan,
			    const struct pmet_metric *metric)
{
	const char *why = pmet_why_unavailable(plan, metric), *hint = metric->def->hint;

	if (why)
		seq_buf_printf(out, "unavailable: %s%s%s", why, *hint ? "; " : "", hint);
	return why;
}

static void note_kinds(struct seq_buf *out, const struct pmet_plan *plan,
		       const struct pmet_metric *metric)
{
	unsigned int kind;

	for (kind = 0; kind < plan->machine.nr_kinds; kind++)
		if (metric->variants[kind].why)
			seq_buf_printf(out, "; not on %s: %s",
				       *plan->machine.kinds[kind].target.pmu ?
				       plan->machine.kinds[kind].target.pmu : "CPUs with no PMU",
				       metric->variants[kind].why);
}

static void note_levels(struct seq_buf *out, unsigned long levels)
{
	const char *before = "; its scopes are ";
	unsigned int level;

	if (levels == PMET_EVERY_LEVEL)
		return;
	for_each_set_bit(level, &levels, fls(PMET_EVERY_LEVEL)) {
		seq_buf_printf(out, "%s%s", before, pmet_list_at(PMET_SCOPES_WORDS, level));
		before = ",";
	}
}

static void say_worst(struct seq_buf *out, const struct pmet_context *context,
		      const struct worst *worst)
{
	say_reading(out, context, &worst->query, &worst->reading);
	note_reserve(out, worst);
	if (context->now->plan->in_doubt && worst->reading.value.state != PMETRICS_STATE_OK)
		say_text(out, "; someone else was counting, and a new plan follows when they stop");
	note_timing(out, context);
}

static void say_status(struct seq_buf *out, const struct pmet_context *context,
		       const struct pmet_metric *metric, const struct pmet_alarm *alarm,
		       struct pmet_num *frame)
{
	const struct pmet_metric *second = alarm && alarm->clear.rank ? &alarm->clear : NULL;
	const struct pmet_plan *plan = context->now->plan;
	struct worst worst = {}, other = {};

	if (say_unavailable(out, plan, metric) || (second && say_unavailable(out, plan, second)))
		return;

	find_worst(&worst, context, metric, alarm, frame);
	if (second)
		find_worst(&other, context, second, alarm, frame);
	if (worst.query.scope && (!second || other.query.scope)) {
		if (second &&
		    rate_badness(&other.reading.value) > rate_badness(&worst.reading.value))
			worst = other;
		say_worst(out, context, &worst);
	} else if (!metric->rank) {
		say_text(out, "idle: not selected");
	} else if (alarm && !alarm->scopes) {
		seq_buf_printf(out, "unavailable: scope %s is not defined for this machine",
			       metric->def->scope_name);
	} else if (alarm && alarm->scopes->why) {
		seq_buf_printf(out, "unavailable: %s", alarm->scopes->why);
	} else if (alarm) {
		seq_buf_printf(out, "unavailable: its formula has no value at scope %s",
			       alarm->scopes->def ? alarm->scopes->def->name :
						    pmet_list_at(PMET_LEVEL_NAMES, alarm->level));
	} else {
		say_text(out, "unavailable: no scope that it may appear in has all its events, and one formula for all its kinds of core");
	}
	note_kinds(out, plan, metric);
	note_levels(out, metric->levels);
}

/* The worst of @metric in any scope; or if it is an @alarm's, of both its formulas in its own. */
ssize_t pmet_status_show(char *page, const struct pmet_context *context,
			 const struct pmet_metric *metric, const struct pmet_alarm *alarm)
{
	struct pmet_num *frame = pmet_frame_alloc(context->frame_size);
	struct seq_buf line;

	if (!frame)
		return -ENOMEM;
	pmet_line_begin(&line, page);
	say_status(&line, context, metric, alarm, frame);
	kvfree(frame);
	return pmet_line_end(&line);
}

/* As a definition would have it, but that a control character is a '?'. */
static void say_path(struct seq_buf *out, const char *path)
{
	const char *quote = strpbrk(path, " \t\r;#") ? "\"" : "";

	for (say_text(out, quote); *path; path++) {
		if (*quote && (*path == '"' || *path == '\\'))
			say_text(out, "\\");
		if (*path == '\r')
			say_text(out, "\\r");
		else
			seq_buf_printf(out, "%c", (u8)*path < ' ' || *path == 0x7f ? '?' : *path);
	}
	say_text(out, quote);
}

static const char *state_of_scope(const struct pmet_plan *plan, const struct pmet_scope *scope)
{
	if (scope->why)
		return "unavailable";
	if (scope->account ? !plan->accounting->exists(plan, scope) :
			     !cpumask_intersects(scope->cpus, plan->machine.topology.online))
		return "absent";
	return "ok";
}

ssize_t pmet_scope_status_show(char *page, const struct pmet_plan *plan,
			       const struct pmet_scope *scope)
{
	static const char *const why_absent[] = {
		[PMET_MEMBERS_CPUS] = "none of them is online",
		[PMET_MEMBERS_CGROUP] = "it does not exist now",
		[PMET_MEMBERS_PID] = "it has exited",
	};
	const char *state = state_of_scope(plan, scope);
	struct seq_buf line;
	cpumask_var_t missed;

	if (!alloc_cpumask_var(&missed, GFP_KERNEL))
		return -ENOMEM;
	cpumask_andnot(missed, plan->machine.topology.online, plan->sampled);
	if (!scope->account)
		cpumask_and(missed, missed, scope->cpus);

	pmet_line_begin(&line, page);
	seq_buf_printf(&line, "%s: %s ", state, pmet_members_name(scope->def->members));
	say_path(&line, scope->def->formula);
	if (strcmp(state, "ok"))
		seq_buf_printf(&line, "; %s",
			       scope->why ? scope->why : why_absent[scope->def->members]);
	else if (!cpumask_empty(missed))
		seq_buf_printf(&line, "; it leaves out CPUs %*pbl, which are not in cpus",
			       cpumask_pr_args(missed));
	free_cpumask_var(missed);
	return pmet_line_end(&line);
}

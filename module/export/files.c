// SPDX-License-Identifier: GPL-2.0
/*
 * The files of scopes, metrics and alarms. One exists from just before its plan
 * is published until just after, so each checks that the plan knows it.
 */
#include <linux/cred.h>
#include <linux/slab.h>

#include "export/export.h"

/* For a file that was opened before its metric was redefined to need energy. */
static bool may_see(const struct pm_metric *metric)
{
	return !metric->energy || uid_eq(current_euid(), GLOBAL_ROOT_UID);
}

static ssize_t value_show(const struct pm_state *state, const struct pm_dir *dir,
			  const struct pm_attr *attr, char *buf)
{
	const struct pm_plan *plan = state->now.plan;
	struct pm_query query = {
		.metric = pm_plan_metric(plan, attr->attr.name),
		.scope = pm_scope_at(&plan->machine.topology, dir->level, dir->id),
	};
	struct pm_reading reading;
	size_t len;

	if (!query.metric || !query.scope || !pm_metric_in(query.metric, query.scope))
		return -ENODATA;
	if (!may_see(query.metric))
		return -EACCES;
	if (dir->level != PMETRICS_SCOPE_CPU) {
		query.frame = pm_frame_alloc(plan->frame_size);
		if (!query.frame)
			return -ENOMEM;
	}
	pm_read_latest(state, &query, &reading);
	kvfree(query.frame);
	if (!pm_value_has_number(&reading.value))
		return -ENODATA;

	len = pm_num_format(buf, &reading.value.num);
	buf[len++] = '\n';
	return len;
}

const struct pm_attr pm_value_attr = { .show = value_show };

static ssize_t cpus_show(const struct pm_state *state, const struct pm_dir *dir,
			 const struct pm_attr *attr, char *buf)
{
	const struct pm_scope *scope;

	scope = pm_scope_at(&state->now.plan->machine.topology, dir->level, dir->id);
	return scope ? sysfs_emit(buf, "%*pbl\n", cpumask_pr_args(scope->cpus)) : -ENODEV;
}

static PM_ATTR(cpus, 0444, NULL);

static struct attribute *scope_attrs[] = { &cpus_attr.attr, NULL };
static const struct attribute_group scope_group = { .attrs = scope_attrs };
const struct attribute_group *pm_scope_groups[] = { &scope_group, NULL };

static const struct pm_metric *metric_of(const struct pm_state *state, const struct kobject *kobj)
{
	return pm_plan_metric(state->now.plan, kobject_name(kobj));
}

static const struct pm_alarm *alarm_of(const struct pm_state *state, const struct pm_dir *dir)
{
	return pm_plan_alarm(state->now.plan, kobject_name(&dir->kobj));
}

/* Leaves room for the newline, whatever is cut off. */
static void line_init(struct seq_buf *line, char *page)
{
	seq_buf_init(line, page, PAGE_SIZE - 2);
}

static ssize_t line_end(struct seq_buf *line)
{
	size_t len = strnlen(line->buffer, seq_buf_used(line));

	line->buffer[len] = '\n';
	return len + 1;
}

static ssize_t unit_show(const struct pm_state *state, const struct pm_dir *dir,
			 const struct pm_attr *attr, char *buf)
{
	const struct pm_metric *metric = metric_of(state, &dir->kobj);

	return metric ? sysfs_emit(buf, "%s\n", metric->def->unit) : -ENODEV;
}

static ssize_t description_show(const struct pm_state *state, const struct pm_dir *dir,
				const struct pm_attr *attr, char *buf)
{
	const struct pm_metric *metric = metric_of(state, &dir->kobj);

	return metric ? sysfs_emit(buf, "%s\n", metric->def->description) : -ENODEV;
}

static ssize_t groups_show(const struct pm_state *state, const struct pm_dir *dir,
			   const struct pm_attr *attr, char *buf)
{
	const struct pm_metric *metric = metric_of(state, &dir->kobj);
	struct seq_buf line;
	unsigned int i;

	if (!metric)
		return -ENODEV;
	line_init(&line, buf);
	for (i = 0; i < metric->def->nr_groups; i++)
		seq_buf_printf(&line, "%s%s", i ? "," : "", metric->def->groups[i]);
	return line_end(&line);
}

static ssize_t status_show(const struct pm_state *state, const struct pm_dir *dir,
			   const struct pm_attr *attr, char *buf)
{
	const struct pm_metric *metric = dir->kobj.kset ? NULL : metric_of(state, &dir->kobj);
	const struct pm_alarm *alarm = dir->kobj.kset ? alarm_of(state, dir) : NULL;
	struct pm_num *frame;
	struct seq_buf line;

	if (!metric && !alarm)
		return -ENODEV;
	frame = pm_frame_alloc(state->now.plan->frame_size);
	if (!frame)
		return -ENOMEM;
	line_init(&line, buf);
	if (metric)
		pm_status_of_metric(&line, state, metric, frame);
	else
		pm_status_of_alarm(&line, state, alarm, frame);
	kvfree(frame);
	return line_end(&line);
}

static void put_text(struct pm_sink *sink, const char *text)
{
	pm_sink_put(sink, text, strlen(text));
}

static void put_formulas(struct pm_sink *sink, const struct pm_plan *plan,
			 const struct pm_metric *metric)
{
	const struct pm_def *def;
	bool differ = false;
	unsigned int kind;

	for (kind = 0; kind < plan->machine.nr_kinds; kind++) {
		def = metric->variants[kind].def;
		differ |= def && strcmp(def->formula, metric->def->formula);
	}
	for (kind = 0; kind < (differ ? plan->machine.nr_kinds : 1); kind++) {
		def = differ ? metric->variants[kind].def : metric->def;
		if (!def)
			continue;
		if (differ) {
			put_text(sink, plan->machine.kinds[kind].target.pmu);
			put_text(sink, ": ");
		}
		put_text(sink, def->formula);
		put_text(sink, "\n");
	}
}

/* A hybrid's kinds of core share their uncore events, and may share their PMU. */
static bool listed_before(const struct pm_variant *first, const struct pm_variant *variant,
			  unsigned int place)
{
	const struct pm_variant *other;
	unsigned int i, n;

	for (other = first; other <= variant; other++) {
		n = other == variant ? place : other->program ? other->program->nr_inputs : 0;
		for (i = 0; i < n; i++)
			if (other->inputs[i].event->hash == variant->inputs[place].event->hash)
				return true;
	}
	return false;
}

static void put_events(struct pm_sink *sink, const struct pm_plan *plan,
		       const struct pm_metric *metric)
{
	const struct pm_variant *variant;
	const struct pm_event *event;
	char text[PM_ENCODING_TEXT_MAX];
	unsigned int i;

	pm_for_each_variant(variant, plan, metric) {
		for (i = 0; variant->program && i < variant->program->nr_inputs; i++) {
			if (listed_before(metric->variants, variant, i))
				continue;
			event = variant->inputs[i].event;
			put_text(sink, event->label);
			put_text(sink, "\t");
			pm_encoding_print(text, sizeof(text), &event->boxes->encoding,
					  event->boxes->pmu);
			put_text(sink, text);
			scnprintf(text, sizeof(text), "\t%u\n", event->nr_boxes);
			put_text(sink, text);
			cond_resched();
		}
	}
}

/* These can pass a page, so they are binary attributes, each with its maker in ->private. */
struct long_text {
	void (*put)(struct pm_sink *sink, const struct pm_plan *plan, const struct pm_metric *metric);
};

static ssize_t long_text_read(struct file *file, struct kobject *kobj, pm_bin_attribute *attr,
			      char *buf, loff_t offset, size_t count)
{
	struct pm_sink sink = { .buf = buf, .start = offset, .size = count };
	const struct long_text *text = attr->private;
	struct pm_state *state = pm_state_get();
	const struct pm_metric *metric = state ? metric_of(state, kobj) : NULL;

	if (metric)
		text->put(&sink, state->now.plan, metric);
	pm_state_put(state);
	return metric ? pm_sink_filled(&sink) : -ENODEV;
}

static struct bin_attribute formula_attr = {
	.attr = { .name = "formula", .mode = 0444 },
	.read = long_text_read,
	.private = &(struct long_text){ put_formulas },
};

static struct bin_attribute events_attr = {
	.attr = { .name = "events", .mode = 0444 },
	.read = long_text_read,
	.private = &(struct long_text){ put_events },
};

static PM_ATTR(unit, 0444, NULL);
static PM_ATTR(description, 0444, NULL);
static PM_ATTR(groups, 0444, NULL);
static PM_ATTR(status, 0444, NULL);

static struct attribute *metric_attrs[] = {
	&unit_attr.attr, &description_attr.attr, &groups_attr.attr, &status_attr.attr, NULL,
};

static pm_bin_attribute *metric_long_attrs[] = { &formula_attr, &events_attr, NULL };

static const struct attribute_group metric_group = {
	.attrs = metric_attrs,
	.bin_attrs = metric_long_attrs,
};

const struct attribute_group *pm_metric_groups[] = { &metric_group, NULL };

static const struct pm_alarm_state *alarm_state_of(const struct pm_state *state,
						   const struct pm_dir *dir)
{
	const struct pm_alarm *alarm = alarm_of(state, dir);

	if (!alarm)
		return ERR_PTR(-ENODEV);
	if (!may_see(&alarm->raise))
		return ERR_PTR(-EACCES);
	return state->alarms[alarm - state->now.plan->alarms];
}

static ssize_t raised_show(const struct pm_state *state, const struct pm_dir *dir,
			   const struct pm_attr *attr, char *buf)
{
	const struct pm_alarm_state *alarm = alarm_state_of(state, dir);
	const struct pm_scope *scope;
	char name[PM_SCOPE_NAME_MAX];
	struct seq_buf line;

	if (IS_ERR(alarm))
		return PTR_ERR(alarm);
	line_init(&line, buf);
	pm_for_each_scope_in(scope, &state->now.plan->machine.topology, alarm->level, alarm->level) {
		if (!pm_alarm_is_raised(alarm, scope->id))
			continue;
		/* On a very large machine the list ends at a whole name, and says so. */
		if (seq_buf_buffer_left(&line) < 2 * PM_SCOPE_NAME_MAX) {
			seq_buf_printf(&line, " %s", "...");
			break;
		}
		seq_buf_printf(&line, "%s%s", line.len ? " " : "",
			       pm_scope_name(name, scope->level, scope->id));
	}
	return line_end(&line);
}

static ssize_t count_show(const struct pm_state *state, const struct pm_dir *dir,
			  const struct pm_attr *attr, char *buf)
{
	const struct pm_alarm_state *alarm = alarm_state_of(state, dir);

	return IS_ERR(alarm) ? PTR_ERR(alarm) :
			       sysfs_emit(buf, "%lld\n", atomic64_read(&alarm->count));
}

const struct pm_attr pm_alarm_attrs[] = {
	{ .attr.name = "raised", .show = raised_show },
	{ .attr.name = "count", .show = count_show },
};

static struct attribute *alarm_attrs[] = { &status_attr.attr, NULL };
static const struct attribute_group alarm_group = { .attrs = alarm_attrs };
const struct attribute_group *pm_alarm_groups[] = { &alarm_group, NULL };

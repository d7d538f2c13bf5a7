// SPDX-License-Identifier: GPL-2.0
/*
 * "snapshot" and "history", as uapi/pmetrics.h lays them out. A read gets a page
 * and no state of its own, so a record's place follows from the published state
 * alone, and a read makes only the records that it asks for.
 */
#include <linux/cred.h>
#include <linux/sched/clock.h>
#include <linux/slab.h>

#include "export/export.h"

#define RECORD_SIZE	sizeof(struct pmetrics_record)

static_assert(RECORD_SIZE == 64);

/**
 * struct writer - one read
 * @sink: its buffer
 * @state: what it shows
 * @frame: for wider scopes
 * @root: the file's opener may see energy
 * @first: the first record that it asks for
 * @end: one past the last
 * @next: the first record of the next section
 */
struct writer {
	struct pm_sink sink;
	const struct pm_state *state;
	struct pm_num *frame;
	bool root;
	u64 first;
	u64 end;
	u64 next;
};

/* Passes over @n records, and gives the range of them that is asked for. */
static bool section(struct writer *w, u64 n, unsigned int *from, unsigned int *to)
{
	u64 start = w->next;

	w->next += n;
	if (w->next <= w->first || start >= w->end)
		return false;
	*from = max(w->first, start) - start;
	*to = min(w->end, w->next) - start;
	return true;
}

static void emit(struct writer *w, struct pmetrics_record *record)
{
	record->plan = w->state->number;
	pm_sink_put(&w->sink, record, RECORD_SIZE);
}

static void write_header(struct writer *w, u64 nr_records)
{
	const struct pm_state *state = w->state;
	const struct pm_view *view = state->now.run || !state->nr_past ? &state->now : state->past;
	struct pmetrics_record record = { .type = PMETRICS_RECORD_HEADER };
	unsigned int from, to;

	if (!section(w, 1, &from, &to))
		return;
	record.header = (struct pmetrics_header){
		.magic = PMETRICS_MAGIC,
		.version = PMETRICS_VERSION,
		.record_size = RECORD_SIZE,
		.nr_records = nr_records,
		.period_ms = state->now.plan->window.length_ms,
		.window = pm_state_generation(state),
		.time_ns = local_clock(),
		.frozen = atomic64_read(&pm_frozen),
		.depth = view->run ? view->run->history : 0,
	};
	emit(w, &record);
}

static void write_text(struct writer *w, enum pmetrics_record_type type, u32 id, const char *text)
{
	size_t len = strlen(text);
	unsigned int i, to;

	if (!section(w, DIV_ROUND_UP(len, PMETRICS_TEXT_BYTES), &i, &to))
		return;
	for (; i < to; i++) {
		struct pmetrics_record record = { .type = type };
		size_t offset = i * PMETRICS_TEXT_BYTES;

		record.text = (struct pmetrics_text){ .id = id, .offset = offset, .length = len };
		memcpy(record.text.bytes, text + offset,
		       min_t(size_t, len - offset, PMETRICS_TEXT_BYTES));
		emit(w, &record);
	}
}

/* Passes over @n records if none of them is asked for. */
static bool skip(struct writer *w, unsigned int n)
{
	if (w->next + n > w->first && w->next < w->end)
		return false;
	w->next += n;
	return true;
}

static void write_names(struct writer *w, const struct pm_plan *plan, u32 first_id)
{
	unsigned int i;

	if (skip(w, plan->nr_name_records))
		return;
	for (i = 0; i < plan->nr_measured; i++) {
		write_text(w, PMETRICS_RECORD_METRIC_NAME, first_id + i, plan->measured[i]->name);
		write_text(w, PMETRICS_RECORD_METRIC_UNIT, first_id + i,
			   plan->measured[i]->def->unit);
	}
}

static void write_labels(struct writer *w, const struct pm_plan *plan)
{
	unsigned int i;

	if (skip(w, plan->nr_label_records))
		return;
	for (i = 0; i < plan->nr_totals; i++)
		write_text(w, PMETRICS_RECORD_EVENT_NAME, i, plan->totals[i].event->label);
}

static void write_value(struct writer *w, const struct pm_query *query, u32 id,
			struct pm_reading *reading)
{
	const struct pm_value *value = &reading->value;
	struct pmetrics_record record;

	if (query->metric->energy && !w->root)
		pm_value_set_missing(&reading->value, PMETRICS_REASON_DENIED);

	record.type = PMETRICS_RECORD_VALUE;
	record.scope = query->scope->level;
	record.state = value->state;
	record.reason = value->reason;
	record.value = (struct pmetrics_value){
		.id = id,
		.instance = query->scope->id,
		.coverage = value->coverage,
		.window = reading->window,
		.time_ns = reading->end_ns,
		.number = { value->num.frac, value->num.lo, value->num.hi },
		.length_us = min_t(u64, div_u64(reading->length_ns, NSEC_PER_USEC), U32_MAX),
	};
	emit(w, &record);
}

static void write_totals(struct writer *w, const struct pm_plan *plan)
{
	unsigned int i, to;

	if (!section(w, plan->nr_total_rows, &i, &to))
		return;
	for (; i < to; i++) {
		const struct pm_row *row = &plan->total_rows[i];
		const struct pm_scope *scope = pm_row_scope(plan, row);
		struct pmetrics_record record = {
			.type = PMETRICS_RECORD_TOTAL,
			.scope = scope->level,
			.total = { .id = row->id, .instance = scope->id },
		};

		if (plan->totals[row->id].event->energy && !w->root)
			record.reason = PMETRICS_REASON_DENIED;
		else if (!pm_sum_read(w->state->sums[row->id], scope->cpus, &record.total.count))
			record.reason = cpumask_intersects(scope->cpus, plan->sampled) ?
					PMETRICS_REASON_NOT_SCHEDULED : PMETRICS_REASON_NOT_SAMPLED;
		if (record.reason)
			record.state = PMETRICS_STATE_NO_DATA;
		emit(w, &record);
	}
}

static void write_snapshot(struct writer *w)
{
	const struct pm_plan *plan = w->state->now.plan;
	struct pm_reading reading;
	struct pm_query query;
	unsigned int i, to;

	write_header(w, 1 + plan->nr_name_records + plan->nr_label_records + plan->nr_rows +
			plan->nr_total_rows);
	write_names(w, plan, 0);
	write_labels(w, plan);
	if (section(w, plan->nr_rows, &i, &to)) {
		for (; i < to; i++) {
			query = pm_row_query(plan, &plan->rows[i], w->frame);
			pm_read_latest(w->state, &query, &reading);
			write_value(w, &query, plan->rows[i].id, &reading);
			if (query.frame)
				cond_resched();
		}
	}
	write_totals(w, plan);
}

/* How many windows of a run the file has places for. It must not change as time passes. */
static unsigned int places_of(const struct pm_state *state, const struct pm_view *view)
{
	if (view == &state->now)
		return view->run->history;
	return min_t(u64, view->run->history,
		     pm_run_newest(view->run) + 1 - view->run->first_window);
}

/* The window in a place, or 0. Each keeps its place for as long as it is shown. */
static u64 window_at(const struct pm_state *state, const struct pm_view *view, unsigned int place)
{
	u64 top = atomic64_read(&pm_frozen) ?: pm_state_generation(state);
	u64 last = view == &state->now ? top : min(top, pm_run_newest(view->run));
	unsigned int places = places_of(state, view), age;

	div_u64_rem(last + places - place, places, &age);
	if (last < view->run->first_window + age || last - age + view->run->history <= top)
		return 0;
	return last - age;
}

static void write_windows(struct writer *w, const struct pm_view *view, u32 first_id)
{
	unsigned int place, places = places_of(w->state, view), i, to;
	const struct pm_plan *plan = view->plan;
	struct pm_reading reading;
	struct pm_query query;
	u64 window;

	for (place = 0; place < places; place++) {
		if (!section(w, plan->nr_rows, &i, &to))
			continue;
		window = window_at(w->state, view, place);
		for (; i < to; i++) {
			if (!window) {
				emit(w, &(struct pmetrics_record){ .type = PMETRICS_RECORD_EMPTY });
				continue;
			}
			query = pm_row_query(plan, &plan->rows[i], w->frame);
			pm_read_window(view, &query, window, &reading);
			write_value(w, &query, first_id + plan->rows[i].id, &reading);
			cond_resched();
		}
	}
}

static void write_history(struct writer *w)
{
	const struct pm_state *state = w->state;
	const struct pm_view *view;
	u64 nr_records = 1;
	unsigned int i;
	u32 first_id;

	for (i = 0; (view = pm_state_view(state, i)); i++)
		nr_records += view->plan->nr_name_records +
			      (u64)places_of(state, view) * view->plan->nr_rows;
	write_header(w, nr_records);

	for (i = 0, first_id = 0; (view = pm_state_view(state, i)); i++) {
		write_names(w, view->plan, first_id);
		first_id += view->plan->nr_measured;
	}
	for (i = 0, first_id = 0; (view = pm_state_view(state, i)); i++) {
		write_windows(w, view, first_id);
		first_id += view->plan->nr_measured;
	}
}

static ssize_t records_read(struct file *file, struct kobject *kobj, pm_bin_attribute *attr,
			    char *buf, loff_t offset, size_t count)
{
	struct pm_state *state = pm_state_get();
	struct writer w = {
		.sink = { buf, offset, count, round_down(offset, (loff_t)RECORD_SIZE) },
		.state = state,
		.root = uid_eq(file->f_cred->euid, GLOBAL_ROOT_UID),
		.first = (u64)offset / RECORD_SIZE,
		.end = ((u64)offset + count + RECORD_SIZE - 1) / RECORD_SIZE,
	};
	unsigned int i, frame_size = state->now.plan->frame_size;

	for (i = 0; i < state->nr_past; i++)
		frame_size = max(frame_size, state->past[i].plan->frame_size);
	w.frame = pm_frame_alloc(frame_size);

	if (w.frame && attr == &pm_snapshot_attr)
		write_snapshot(&w);
	else if (w.frame)
		write_history(&w);
	pm_state_put(state);
	if (!w.frame)
		return -ENOMEM;
	kvfree(w.frame);
	return pm_sink_filled(&w.sink);
}

struct bin_attribute pm_snapshot_attr = { .attr.name = "snapshot", .read = records_read };
struct bin_attribute pm_history_attr = { .attr.name = "history", .read = records_read };

// SPDX-License-Identifier: GPL-2.0
/*
 * The table: a row for each place and a column for each metric, in as many
 * blocks as the terminal's width calls for. Numbers are those of the sysfs files.
 */
#include "format/format.h"
#include "lib/notes.h"
#include "lib/text.h"

#define GAP		2	/* between columns; a mark takes the first */
#define TIME_WIDTH	12
#define WINDOW_WIDTH	6

struct table {
	struct stream *stream;
	const struct view *view;
	bool timed;		/* rows begin with their window and time */
	int window_width, time_width, place_width;
	int *widths;		/* by metric; 0 if it has no value */
	size_t nr_rows;
};

char value_mark(const struct value *value)
{
	if (value->state == PMETRICS_STATE_SCALED)
		return '*';
	return value->state == PMETRICS_STATE_ESTIMATED ? '~' : ' ';
}

static int cell_text(char buf[PMET_NUM_TEXT_MAX], const struct value *value)
{
	return value_has_number(value) ? pmet_num_format(buf, &value->number) : sprintf(buf, "-");
}

static void measure(struct table *t)
{
	const struct records *r = &t->view->records;
	char text[PMET_NUM_TEXT_MAX];
	struct value *end;

	t->window_width = WINDOW_WIDTH;
	t->time_width = TIME_WIDTH;
	t->place_width = strlen("scope");
	t->widths = xcalloc(r->nr_metrics, sizeof(*t->widths));
	for_each_value(value, r) {
		int width = cell_text(text, value);

		t->widths[value->metric] = MAX(t->widths[value->metric], width);
	}
	for (size_t i = 0; i < r->nr_metrics; i++) {
		int name = text_width(r->metrics[i].name), unit = text_width(r->metrics[i].unit);

		/* In a stream, leave room to grow, so that columns seldom move. */
		if (t->widths[i] && t->stream->following)
			t->widths[i] = roundup(MAX(t->widths[i], 10), 2);
		if (t->widths[i])
			t->widths[i] = MAX(t->widths[i], MAX(name, unit));
	}
	for (struct value *row = r->values; row < r->values + r->nr_values; row = end) {
		int place = text_width(place_name(text, row->place));
		int window = sprintf(text, "%llu", row->window);
		int time = strlen(seconds_text(row->time_ns / 1000));

		end = view_row_end(t->view, row);
		t->place_width = MAX(t->place_width, place);
		t->window_width = MAX(t->window_width, window);
		t->time_width = MAX(t->time_width, time);
		t->nr_rows++;
	}
}

static int margin_width(const struct table *t)
{
	return t->place_width + (t->timed ? t->window_width + t->time_width + 2 * GAP : 0);
}

/* The end of the metrics from @first on that fit side by side. */
static size_t block_end(const struct table *t, size_t first)
{
	int used = margin_width(t) + 1;
	bool any = false;
	size_t i;

	for (i = first; i < t->view->records.nr_metrics; i++) {
		if (!t->widths[i])
			continue;
		used += GAP + t->widths[i];
		if (any && t->stream->columns && used > t->stream->columns)
			break;
		any = true;
	}
	return i;
}

/* Blanks are put off until something follows them, so that no line ends in one. */
static void put_cell(FILE *out, int *blanks, const char *text, int width, char mark)
{
	*blanks += GAP + width - text_width(text);
	if (!*text)
		return;
	fprintf(out, "%*s", *blanks, "");
	text_put(out, text);
	if (mark != ' ')
		fputc(mark, out);
	*blanks = mark != ' ' ? -1 : 0;
}

static void put_heading(FILE *out, const struct table *t, size_t first, size_t end)
{
	const struct label *metrics = t->view->records.metrics;
	int blanks = t->place_width - strlen("scope");
	bool any_unit = false;

	if (t->timed)
		fprintf(out, "%*s  %*s  ", t->window_width, "window", t->time_width, "time");
	fputs("scope", out);
	for (size_t i = first; i < end; i++) {
		if (t->widths[i]) {
			put_cell(out, &blanks, metrics[i].name, t->widths[i], ' ');
			any_unit |= *metrics[i].unit;
		}
	}
	fputc('\n', out);
	if (!any_unit)
		return;

	blanks = margin_width(t);
	for (size_t i = first; i < end; i++)
		if (t->widths[i])
			put_cell(out, &blanks, metrics[i].unit, t->widths[i], ' ');
	fputc('\n', out);
}

/* Has the text changed? Takes it over in any case. */
static bool remember(char **last, char *text)
{
	bool changed = !*last || strcmp(*last, text);

	free(*last);
	*last = text;
	return changed;
}

static void maybe_put_heading(const struct table *t, size_t first, size_t end)
{
	struct stream *stream = t->stream;
	bool follows_text = first || stream->continued;
	bool scrolled = stream->rows && stream->lines_since_heading + t->nr_rows >= stream->rows;
	struct buffer heading;

	put_heading(buffer_open(&heading), t, first, end);
	if (remember(&stream->heading, buffer_close(&heading)) || !stream->continued || scrolled) {
		fprintf(stream->out, "%s%s", follows_text ? "\n" : "", stream->heading);
		stream->lines_since_heading = 2;
	}
}

static void put_row(const struct table *t, const struct value *value, const struct value *row_end,
		    size_t first, size_t end)
{
	const struct value *newest = value;
	FILE *out = t->stream->out;
	char text[PMET_NUM_TEXT_MAX];
	int blanks;

	while (value < row_end && value->metric < first)
		value++;
	if (value == row_end || value->metric >= end)
		return;

	if (t->timed) {
		for (const struct value *other = value; other < row_end; other++)
			if (other->time_ns > newest->time_ns)
				newest = other;
		fprintf(out, "%*llu  ", t->window_width, newest->window ?: t->view->records.window);
		fprintf(out, "%*s  ", t->time_width,
			newest->time_ns ? seconds_text(newest->time_ns / 1000) : "-");
	}
	text_put(out, place_name(text, value->place));
	blanks = t->place_width - text_width(place_name(text, value->place));
	for (size_t i = first; i < end; i++) {
		if (value < row_end && value->metric == i) {
			cell_text(text, value);
			put_cell(out, &blanks, text, t->widths[i], value_mark(value++));
		} else if (t->widths[i]) {
			blanks += GAP + t->widths[i];
		}
	}
	fputc('\n', out);
	t->stream->lines_since_heading++;
}

static void put_blocks(const struct table *t)
{
	const struct records *r = &t->view->records;
	struct value *row_end;

	for (size_t first = 0, end; first < r->nr_metrics; first = end) {
		end = block_end(t, first);
		maybe_put_heading(t, first, end);
		for (struct value *row = r->values; row < r->values + r->nr_values; row = row_end) {
			row_end = view_row_end(t->view, row);
			put_row(t, row, row_end, first, end);
		}
	}
}

/* A single place reads best with a line for each metric. */
static void put_upright(FILE *out, const struct records *r)
{
	int name_width = strlen("metric"), value_width;
	char text[PMET_NUM_TEXT_MAX];

	value_width = text_width(place_name(text, r->values->place));
	for_each_value(value, r) {
		int name = text_width(r->metrics[value->metric].name);
		int number = cell_text(text, value);

		name_width = MAX(name_width, name);
		value_width = MAX(value_width, number);
	}

	fprintf(out, "%-*s  ", name_width, "metric");
	text_put_field(out, place_name(text, r->values->place), -value_width);
	fputs("  unit\n", out);
	for_each_value(value, r) {
		const struct label *metric = &r->metrics[value->metric];
		int blanks = 0;

		text_put_field(out, metric->name, name_width);
		cell_text(text, value);
		put_cell(out, &blanks, text, value_width, value_mark(value));
		put_cell(out, &blanks, metric->unit, text_width(metric->unit), ' ');
		fputc('\n', out);
	}
}

/* What stat was asked for in vain is so in every place. */
static void put_unavailable(FILE *out, const struct view *view)
{
	const struct records *r = &view->records;
	const struct value *end = view_row_end(view, r->values);

	for (const struct value *value = r->values; value < end; value++) {
		if (value->state != PMETRICS_STATE_UNAVAILABLE)
			continue;
		fputs("- ", out);
		text_put(out, r->metrics[value->metric].name);
		fputs(" is unavailable: ", out);
		text_put(out, r->metrics[value->metric].why ?:
			 "it needs an uncore PMU, whole cores or one kind of core; try -a");
		fputc('\n', out);
	}
}

/* Explains each mark, and each reason for a dash at the first value that has it. */
static void put_legend(FILE *out, const struct view *view, bool with_coverage)
{
	const struct records *r = &view->records;
	unsigned int least = PMETRICS_FULL_COVERAGE, states = 0;
	char place[PLACE_NAME_MAX];
	u64 explained = 0;

	for_each_value(value, r) {
		states |= BIT(value->state);
		if (value->state == PMETRICS_STATE_SCALED)
			least = MIN(least, value->coverage);
	}
	if (states & BIT(PMETRICS_STATE_SCALED)) {
		fputs(SCALED_LEGEND, out);
		if (with_coverage)
			fprintf(out, ", %u.%u%% or more", least / 100, least / 10 % 10);
		fputc('\n', out);
	}
	if (states & BIT(PMETRICS_STATE_ESTIMATED))
		fputs(ESTIMATED_LEGEND "\n", out);

	for_each_value(value, r) {
		u64 cause = 1ULL << (value->state + value->reason);

		if (value_has_number(value) || (explained & cause) ||
		    (view_summary(view) && value->state == PMETRICS_STATE_UNAVAILABLE))
			continue;
		explained |= cause;
		fprintf(out, "- no data: %s (", reason_text(value));
		text_put(out, place_name(place, value->place));
		fputc('/', out);
		text_put(out, r->metrics[value->metric].name);
		fputs(")\n", out);
	}
	if (view_summary(view))
		put_unavailable(out, view);
	if (view->unsampled)
		fprintf(out, UNSAMPLED_FMT "\n", view->unsampled);
}

/* Takes over @text. */
static void put_sentence(FILE *out, char *text)
{
	text_put(out, text);
	fputs(*text ? "\n" : "", out);
	free(text);
}

void put_circumstances(FILE *out, const struct view *view)
{
	struct raising raising;

	if (view_summary(view))
		return;
	if (!TINY && !view->live)
		put_sentence(out, view_origin(view));
	if (!view->records.frozen)
		return;
	if (!TINY && view_frozen_by(view, &raising)) {
		put_sentence(out, raising_text(&raising));
		free(raising.alarm);
	}
	if (view->live && !view->letting_go)
		fprintf(out, FROZEN_FMT "\n", view->records.frozen);
	else
		fprintf(out, "The history was frozen at window %llu.\n", view->records.frozen);
}

/* Is there more to say of a value than fits a cell? */
static bool needs_lines(const struct table *t)
{
	const struct records *r = &t->view->records;

	if (view_summary(t->view) != SUMMARY_RUN)
		return view_summary(t->view);
	for_each_value(value, r)
		if (value->flagged || r->metrics[value->metric].parent)
			return true;
	return t->nr_rows == 1;
}

void format_table(struct stream *stream, const struct view *view)
{
	struct table t = { stream, view, .timed = view->history || stream->following };
	const struct records *r = &view->records;
	struct buffer legend;

	if (!r->nr_values)
		return;
	measure(&t);
	if (needs_lines(&t))
		format_lines(stream, view);
	else if (t.nr_rows == 1 && !t.timed)
		put_upright(stream->out, r);
	else
		put_blocks(&t);
	free(t.widths);

	put_legend(buffer_open(&legend), view, !stream->following);
	put_circumstances(legend.file, view);
	if (view->footer)
		fputs(view->footer, legend.file);
	if ((remember(&stream->legend, buffer_close(&legend)) || !stream->continued) &&
	    *stream->legend)
		fprintf(stream->out, "%s%s", stream->following ? "" : "\n", stream->legend);
}

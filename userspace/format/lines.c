// SPDX-License-Identifier: GPL-2.0
/* A table with a line for each value, which leaves room for its spread, and for a tree. */
#include <math.h>
#include <sys/param.h>

#include "format/format.h"
#include "format/grid.h"

#define INDENT		2
#define DEPTH_MAX	16

struct lines {
	const struct view *view;
	struct grid grid;
	bool placed;			/* there are several places */
	const struct value *first, *end;	/* those of the place in hand */
	bool *shown;			/* by metric, in that place */
};

/* A whole number, as a count is, has no point. */
static char *number_text(const struct value *value)
{
	char text[PMET_NUM_TEXT_MAX] = "-";

	if (value_has_number(value))
		pmet_num_format(text, &value->number);
	if (!value->number.frac && value->number.lo >= 1000 && !value->number.hi)
		text[strcspn(text, ".")] = '\0';
	return xasprintf("%s", text);
}

static void add_spread(struct lines *l, const struct value *value)
{
	const struct spread *spread = value_has_number(value) ? value->spread : NULL;
	double mean = fabs(value_as_double(value));

	if (l->view->summary == SUMMARY_SPAN) {
		grid_add(&l->grid, spread ? number_text(&spread->least) : NULL, true);
		grid_add(&l->grid, spread ? number_text(&spread->greatest) : NULL, true);
	} else if (l->view->summary == SUMMARY_RUNS) {
		grid_add(&l->grid, !spread || isnan(spread->error) ? NULL :
			 xasprintf("+- %.2f%%", mean ? 100 * spread->error / mean : 0), true);
	}
}

static void add_line(struct lines *l, const struct value *value, int depth, bool bottleneck)
{
	const struct label *metric = &l->view->records.metrics[value->metric];
	char place[PLACE_NAME_MAX], *number = number_text(value);

	if (l->placed)
		grid_add(&l->grid, xasprintf("%s", place_name(place, value->place)), false);
	grid_add(&l->grid, xasprintf("%*s%s", INDENT * MIN(depth, DEPTH_MAX), "", metric->name),
		 false);
	grid_add(&l->grid, xasprintf("%s%c", number, value_mark(value)), true);
	add_spread(l, value);
	grid_add(&l->grid, xasprintf("%s", metric->unit), false);
	grid_add(&l->grid, !value->flagged ? NULL :
		 xasprintf("<- %s", bottleneck ? "bottleneck" : "past its threshold"), false);
	grid_end_row(&l->grid);
	free(number);
}

/* @parent is NULL for the roots, whose parents are not among the values. */
static bool is_child(const struct lines *l, const struct value *value, const struct value *parent)
{
	const struct label *metrics = l->view->records.metrics;
	const char *name = metrics[value->metric].parent;

	if (parent)
		return name && value != parent && !strcmp(name, metrics[parent->metric].name);
	for (parent = l->first; name && parent < l->end; parent++)
		if (is_child(l, value, parent))
			return false;
	return true;
}

static bool has_children(const struct lines *l, const struct value *parent)
{
	for (const struct value *value = l->first; value < l->end; value++)
		if (is_child(l, value, parent))
			return true;
	return false;
}

/* The largest that is past its threshold. A root with no children is in no tree. */
static const struct value *worst_child(const struct lines *l, const struct value *parent)
{
	const struct value *worst = NULL;

	for (const struct value *value = l->first; value < l->end; value++)
		if (value->flagged && is_child(l, value, parent) &&
		    (parent || has_children(l, value)) &&
		    (!worst || value_as_double(value) > value_as_double(worst)))
			worst = value;
	return worst;
}

/* The bottleneck is where the path from each worst to its worst child ends. */
static void add_tree(struct lines *l, const struct value *value, int depth, bool on_path)
{
	const struct value *worst = on_path ? worst_child(l, value) : NULL;

	if (l->shown[value->metric])
		return;
	l->shown[value->metric] = true;
	add_line(l, value, depth, on_path && !worst);
	for (const struct value *child = l->first; child < l->end; child++)
		if (is_child(l, child, value))
			add_tree(l, child, depth + 1, child == worst);
}

static void add_place(struct lines *l)
{
	const struct value *worst = worst_child(l, NULL), *value;

	memset(l->shown, 0, l->view->records.nr_metrics * sizeof(*l->shown));
	for (value = l->first; value < l->end; value++)
		if (is_child(l, value, NULL))
			add_tree(l, value, 0, value == worst);
	/* Parents that form a circle have no root. */
	for (value = l->first; value < l->end; value++)
		add_tree(l, value, 0, false);
}

static void add_heading(struct lines *l)
{
	char place[PLACE_NAME_MAX];

	if (l->placed)
		grid_add(&l->grid, xasprintf("scope"), false);
	grid_add(&l->grid, xasprintf("metric"), false);
	grid_add(&l->grid, xasprintf("%s ", l->placed ? "value" :
				     place_name(place, l->view->records.values->place)), true);
	if (l->view->summary == SUMMARY_SPAN) {
		grid_add(&l->grid, xasprintf("least"), true);
		grid_add(&l->grid, xasprintf("greatest"), true);
	} else if (l->view->summary == SUMMARY_RUNS) {
		grid_add(&l->grid, xasprintf("error"), true);
	}
	grid_add(&l->grid, xasprintf("unit"), false);
	grid_end_row(&l->grid);
}

void format_lines(struct stream *stream, const struct view *view)
{
	const struct records *r = &view->records;
	struct lines l = { view, .shown = xcalloc(r->nr_metrics, sizeof(bool)) };

	l.placed = view_row_end(view, r->values) < r->values + r->nr_values;
	add_heading(&l);
	for (struct value *row = r->values; row < r->values + r->nr_values; row += l.end - l.first) {
		l.first = row;
		l.end = view_row_end(view, row);
		add_place(&l);
	}
	grid_put(&l.grid, stream->out);
	free(l.shown);
}

// SPDX-License-Identifier: GPL-2.0
#include <search.h>

#include "tui/chart.h"
#include "tui/trail.h"

struct trail {
	struct label metric;
	struct place place;
	u64 newest;
	float numbers[TRAIL_LENGTH];	/* by window, modulo the length */
};

static void *trails;

static int compare_trails(const void *left, const void *right)
{
	const struct trail *a = left, *b = right;

	return place_compare(a->place, b->place) ?: strcmp(a->metric.name, b->metric.name) ?:
	       strcmp(a->metric.unit, b->metric.unit);
}

struct trail *trail_find(const struct label *metric, struct place place)
{
	struct trail key = { *metric, place }, *trail;
	struct trail **found = tfind(&key, &trails, compare_trails);

	if (found)
		return *found;
	trail = xcalloc(1, sizeof(*trail));
	trail->metric.name = xasprintf("%s", metric->name);
	trail->metric.unit = xasprintf("%s", metric->unit);
	trail->place = place;
	if (place.name)
		trail->place.name = xasprintf("%s", place.name);
	if (!tsearch(trail, &trails, compare_trails))
		die(STATUS_FAILED, "out of memory");
	return trail;
}

void trails_record(const struct view *view)
{
	for_each_value(value, &view->records) {
		struct trail *trail = trail_find(&view->records.metrics[value->metric],
						 value->place);

		if (!value->window || value->window < trail->newest)
			continue;
		for (u64 i = 1; i < MIN(value->window - trail->newest, TRAIL_LENGTH); i++)
			trail->numbers[(value->window - i) % TRAIL_LENGTH] = NAN;
		trail->newest = value->window;
		trail->numbers[value->window % TRAIL_LENGTH] = value_as_double(value);
	}
}

double trail_at(const struct trail *trail, u64 window)
{
	if (!window || window > trail->newest || trail->newest - window >= TRAIL_LENGTH)
		return NAN;
	return trail->numbers[window % TRAIL_LENGTH];
}

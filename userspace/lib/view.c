// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "lib/names.h"
#include "lib/view.h"

#define RECORDS_MAX	(1 << 30)
#define READ_ATTEMPTS	100

static void read_saved(struct view *view, const char *path)
{
	struct pmet_error err;
	struct stat st;

	view->bytes = xread_file(path, RECORDS_MAX, &view->size);
	if (records_decode(&view->records, view->bytes, view->size, &err) != DECODE_OK)
		die(STATUS_FAILED, "%s: %s", path, err.text);
	/* Records have no time of day, so take it that they were saved as they were read. */
	if (!stat(path, &st) && S_ISREG(st.st_mode))
		view->unix_ms = st.st_mtim.tv_sec * 1000LL + st.st_mtim.tv_nsec / 1000000;
}

static void read_live(struct view *view, const char *name)
{
	for (int attempt = 1;; attempt++) {
		int fd = sysfs_open(name, O_RDONLY);
		enum decode_result result;
		struct pmet_error err;

		view->bytes = read_fd(fd, RECORDS_MAX, &view->size);
		if (!view->bytes)
			sysfs_die(name, false);
		close(fd);

		result = records_decode(&view->records, view->bytes, view->size, &err);
		if (result == DECODE_OK)
			return;
		if (result == DECODE_INVALID || attempt == READ_ATTEMPTS)
			die(STATUS_FAILED, "%s/%s: %s", sysfs_dir, name, err.text);
		view_free(view);
	}
}

/* Of two values for the same cell, the better comes first. */
static int by_place(const void *left, const void *right)
{
	const struct value *a = left, *b = right;

	return place_compare(a->place, b->place) ?: COMPARE(a->metric, b->metric) ?:
	       COMPARE(b->window, a->window) ?: a->state - b->state;
}

static int by_window(const void *left, const void *right)
{
	const struct value *a = left, *b = right;

	return COMPARE(a->window, b->window) ?: by_place(a, b);
}

static bool same_row(const struct view *view, const struct value *a, const struct value *b)
{
	return !place_compare(a->place, b->place) && (!view->history || a->window == b->window);
}

static void sort_values(struct view *view)
{
	struct records *r = &view->records;
	struct value *kept = r->values;

	xsort(r->values, r->nr_values, sizeof(*kept), view->history ? by_window : by_place);
	for_each_value(value, r) {
		bool repeat = kept > r->values && same_row(view, kept - 1, value) &&
			      kept[-1].metric == value->metric;

		if (!repeat && (value->window || !view->history))
			*kept++ = *value;
	}
	r->nr_values = kept - r->values;
}

static int compare_totals(const void *left, const void *right)
{
	const struct total *a = left, *b = right;

	return place_compare(a->place, b->place) ?: COMPARE(a->event, b->event);
}

/* Also adds up those of one place and event. */
static void sort_totals(struct records *r)
{
	size_t kept = 0;

	xsort(r->totals, r->nr_totals, sizeof(*r->totals), compare_totals);
	for (size_t i = 0; i < r->nr_totals; i++) {
		if (kept && !compare_totals(&r->totals[kept - 1], &r->totals[i])) {
			u64 *sum = &r->totals[kept - 1].count;

			*sum += MIN(r->totals[i].count, U64_MAX - *sum);
		} else {
			r->totals[kept++] = r->totals[i];
		}
	}
	r->nr_totals = kept;
}

void view_read(struct view *view, const char *input, bool history)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	*view = (struct view){
		.history = history,
		.live = !input,
		.unix_ms = now.tv_sec * 1000LL + now.tv_nsec / 1000000,
	};
	if (input)
		read_saved(view, input);
	else
		read_live(view, history ? "history" : "snapshot");
	if (history)
		view->records.nr_totals = 0;
	sort_values(view);
	sort_totals(&view->records);
}

void view_free(struct view *view)
{
	records_free(&view->records);
	free(view->bytes);
	view->bytes = NULL;
}

static bool mark_metrics(const struct view *view, const char *word, bool ignore_case,
			 const bool *measured, bool *wanted)
{
	const struct records *r = &view->records;
	bool any = false;

	for (size_t i = 0; i < r->nr_metrics; i++) {
		if (measured[i] &&
		    word_names_metric(word, r->metrics[i].name, ignore_case, view->live)) {
			wanted[i] = true;
			any = true;
		}
	}
	return any;
}

/* Letter case may be ignored only if @word is not just right for another metric. */
static bool is_defined(const struct view *view, const char *word)
{
	char *status = view->live ? metric_file(word, "status") : NULL;
	bool defined = status && *status;

	free(status);
	return defined;
}

bool view_pick_metrics(struct view *view, const struct options *opts, bool strict)
{
	struct records *r = &view->records;
	struct value *kept = r->values;
	bool *measured, *wanted, all_found = true;

	if (!opts->nr_operands)
		return true;

	measured = xcalloc(r->nr_metrics, sizeof(*measured));
	wanted = xcalloc(r->nr_metrics, sizeof(*wanted));
	for_each_value(value, r)
		measured[value->metric] |= value->state != PMETRICS_STATE_UNAVAILABLE;

	for (int i = 0; i < opts->nr_operands; i++) {
		char *words = xasprintf("%s", opts->operands[i]), *rest = words, *word;

		while ((word = strsep(&rest, ","))) {
			if (mark_metrics(view, word, false, measured, wanted))
				continue;
			if (!is_defined(view, word) &&
			    mark_metrics(view, word, true, measured, wanted))
				continue;
			all_found = false;
			if (strict && !view->live)
				die(STATUS_USAGE, "%s holds no metric named '%s'", opts->input,
				    word);
			if (strict)
				complain_unmeasured(word);
		}
		free(words);
	}

	for_each_value(value, r)
		if (wanted[value->metric])
			*kept++ = *value;
	r->nr_values = kept - r->values;
	free(measured);
	free(wanted);
	return all_found;
}

static bool holds_cpu(const struct view *view, struct place place, const char *cpus)
{
	char name[PLACE_NAME_MAX], *members = NULL;
	bool found;

	if (!cpus || place.scope == PMETRICS_SCOPE_SYSTEM)
		return true;
	if (place.scope == PMETRICS_SCOPE_CPU)
		members = xasprintf("%u", place.instance);
	else if (view->live)
		members = sysfs_try_read("%s/cpus", place_name(name, place));
	else
		die(STATUS_USAGE, "a saved file does not say which CPUs a %s has; drop --cpus",
		    scope_name(place.scope));
	found = members && cpu_lists_meet(members, cpus);
	free(members);
	return found;
}

void view_pick_places(struct view *view, unsigned int scopes, const char *cpus)
{
	struct records *r = &view->records;
	struct value *kept = r->values, *end;
	size_t nr_totals = 0;

	for (struct value *row = r->values; row < r->values + r->nr_values; row = end) {
		end = view_row_end(view, row);
		if ((scopes & BIT(row->place.scope)) && holds_cpu(view, row->place, cpus)) {
			memmove(kept, row, (end - row) * sizeof(*row));
			kept += end - row;
		}
	}
	r->nr_values = kept - r->values;

	/* The counts of a scope that is not shown go to the system, so that none is lost. */
	for (size_t i = 0; i < r->nr_totals; i++) {
		struct total total = r->totals[i];

		if (!(scopes & BIT(total.place.scope)))
			total.place = (struct place){ PMETRICS_SCOPE_SYSTEM };
		if ((scopes & BIT(total.place.scope)) && holds_cpu(view, total.place, cpus))
			r->totals[nr_totals++] = total;
	}
	r->nr_totals = nr_totals;
	sort_totals(r);
}

void view_pick_windows(struct view *view, u64 count)
{
	struct records *r = &view->records;
	size_t old = 0;

	while (old < r->nr_values &&
	       r->values[r->nr_values - 1].window - r->values[old].window >= count)
		old++;
	r->nr_values -= old;
	memmove(r->values, r->values + old, r->nr_values * sizeof(*r->values));
}

unsigned int view_usual_scopes(const struct view *view)
{
	const struct records *r = &view->records;
	unsigned int usual = BIT(PMETRICS_SCOPE_CPU) | BIT(PMETRICS_SCOPE_SYSTEM);
	u8 *scopes_of = xcalloc(r->nr_metrics, 1);

	for_each_value(value, r) {
		scopes_of[value->metric] |= BIT(value->place.scope);
		if (value->place.scope == PMETRICS_SCOPE_PACKAGE && value->place.instance)
			usual |= BIT(PMETRICS_SCOPE_PACKAGE);
	}
	for (size_t i = 0; i < r->nr_metrics; i++)
		if (scopes_of[i] && !(scopes_of[i] & usual))
			usual |= BIT(fls64(scopes_of[i]) - 1);
	free(scopes_of);
	return usual;
}

struct value *view_row_end(const struct view *view, struct value *first)
{
	struct value *end = first, *limit = view->records.values + view->records.nr_values;

	while (end < limit && same_row(view, first, end))
		end++;
	return end;
}

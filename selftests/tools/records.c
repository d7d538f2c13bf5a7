// SPDX-License-Identifier: GPL-2.0
/*
 * Prints the values in pmetrics' snapshot or history, a line each:
 *
 *	SCOPE/METRIC VALUE STATE COVERAGE_PERCENT WINDOW END_NS LENGTH_US
 *
 * or with "totals" after the file, its totals:
 *
 *	SCOPE/EVENT COUNT
 *
 * It shares no code with the reader, so that each is a check on the other.
 */
#include <err.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pmetrics.h"

#define MAX_RECORDS	(1 << 18)
#define MAX_METRICS	4096
#define MAX_TRIES	100

static struct pmetrics_record records[MAX_RECORDS];
static char names[MAX_METRICS][2 * PMETRICS_TEXT_BYTES + 1];
static typeof(names) scope_names;

/* Returns how many records there are, or 0 if the plan changed meanwhile. */
static size_t read_records(const char *path)
{
	FILE *file = fopen(path, "r");
	size_t i, nr;

	if (!file)
		err(1, "%s", path);
	nr = fread(records, sizeof(*records), MAX_RECORDS, file);
	if (ferror(file))
		err(1, "%s", path);
	fclose(file);

	for (i = 0; i < nr; i++)
		if (records[i].plan != records[0].plan)
			return 0;
	return nr == records[0].header.nr_records ? nr : 0;
}

static void keep_name(typeof(names) list, const struct pmetrics_text *text)
{
	if (text->id >= MAX_METRICS || text->offset > PMETRICS_TEXT_BYTES)
		errx(1, "too many names, or too long a one");
	memcpy(list[text->id] + text->offset, text->bytes, PMETRICS_TEXT_BYTES);
}

static void print_name(enum pmetrics_scope scope, unsigned int instance, unsigned int id)
{
	static const char * const scopes[] = { "cpu", "core", "die", "package", "system" };

	printf("%s", scopes[scope]);
	if (scope != PMETRICS_SCOPE_SYSTEM)
		printf("%u", instance);
	printf("/%s ", names[id]);
}

static void print_total(const struct pmetrics_record *record)
{
	print_name(record->scope, record->total.instance, record->total.id);
	printf("%llu\n", record->total.count);
}

static void print_value(const struct pmetrics_record *record)
{
	static const char * const states[] = {
		"ok", "scaled", "estimated", "idle", "unavailable", "no-data",
	};
	const struct pmetrics_value *value = &record->value;
	const struct pmetrics_number *number = &value->number;

	if (record->scope == PMETRICS_SCOPE_NAMED)
		printf("%s/%s ", scope_names[value->scope_id], names[value->id]);
	else
		print_name(record->scope, value->instance, value->id);
	if (record->state <= PMETRICS_STATE_ESTIMATED)
		printf("%.6Lf", ldexpl(number->hi, 64) + number->lo + ldexpl(number->frac, -64));
	else
		printf("-");
	printf(" %s %.2f %llu %llu %u\n", states[record->state],
	       100.0 * value->coverage / PMETRICS_FULL_COVERAGE, value->window, value->time_ns,
	       value->length_us);
}

int main(int argc, char **argv)
{
	bool totals = argc == 3 && !strcmp(argv[2], "totals");
	size_t i, nr = 0;

	if (argc != 2 && !totals)
		errx(2, "usage: records FILE [totals]");
	for (i = 0; i < MAX_TRIES && !nr; i++)
		nr = read_records(argv[1]);
	if (!nr || records[0].header.record_size != sizeof(*records))
		errx(1, "%s: no consistent set of records", argv[1]);

	for (i = 0; i < nr; i++) {
		if (records[i].type == (totals ? PMETRICS_RECORD_EVENT_NAME :
						 PMETRICS_RECORD_METRIC_NAME))
			keep_name(names, &records[i].text);
		else if (records[i].type == PMETRICS_RECORD_SCOPE_NAME)
			keep_name(scope_names, &records[i].text);
		else if (!totals && records[i].type == PMETRICS_RECORD_VALUE)
			print_value(&records[i]);
		else if (totals && records[i].type == PMETRICS_RECORD_TOTAL)
			print_total(&records[i]);
	}
	return 0;
}

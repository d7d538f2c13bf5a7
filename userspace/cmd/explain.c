// SPDX-License-Identifier: GPL-2.0
/* pmetrics explain. */
#include "cmd/commands.h"
#include "format/series.h"
#include "lib/names.h"
#include "lib/options.h"
#include "lib/terminal.h"
#include "lib/text.h"

#define KEY_WIDTH	13

static void put_item(const char *key, const char *text)
{
	if (!*text)
		return;
	printf("%-*s", KEY_WIDTH, key);
	put_wrapped(text, KEY_WIDTH);
}

static void put_file(const char *metric, const char *file)
{
	char *text = metric_file(metric, file);

	put_item(file, text);
	free(text);
}

/* The file has a line "label<TAB>encoding<TAB>boxes" for each event. */
static void put_events(const char *metric)
{
	char *events = metric_file(metric, "events"), *rest = events, *line;
	const char *key = "events";
	int label_width = 0;

	for (const char *s = events; s; s = strchr(s + 1, '\n')) {
		int width = strcspn(s + (*s == '\n'), "\t\n");

		label_width = MAX(label_width, width);
		if (!*s)
			break;
	}
	while ((line = strsep(&rest, "\n")) && *line) {
		const char *label = strsep(&line, "\t"), *encoding = strsep(&line, "\t");
		u64 boxes = line ? leading_number(line, NULL) : 0;

		printf("%-*s", KEY_WIDTH, key);
		text_put_field(stdout, label, label_width + 2);
		text_put(stdout, encoding ?: "");
		if (boxes > 1)
			printf(", summed over %llu boxes", boxes);
		putchar('\n');
		key = "";
	}
	free(events);
}

static void explain(char *metric)
{
	struct label label = { metric, metric_file(metric, "unit") };
	char *status = metric_file(metric, "status"), *text;
	struct series series;

	put_item("metric", metric);
	put_file(metric, "description");
	put_item("unit", label.unit);
	put_file(metric, "groups");
	put_file(metric, "formula");
	put_events(metric);

	series_init(&series, &label);
	text = xasprintf("pmetrics_SCOPE_%s", series.name);
	put_item("prometheus", text);
	free(text);

	put_item("state", status);
	text = sysfs_try_read("system/%s", metric);
	put_item("system", text ?: "");
	free(text);
	free(series.name);
	free(status);
	free(label.unit);
}

int cmd_explain(int argc, char **argv)
{
	struct options opts;
	struct listing all;

	options_parse(&opts, argc, argv, 0);
	options_expect(&opts, 1, INT_MAX, "a metric");
	sysfs_require();
	all = sysfs_list("metrics");
	for (int i = 0; i < opts.nr_operands; i++) {
		const char *word = opts.operands[i];
		char *metric = listing_find(&all, word);

		if (!metric)
			die_unknown(word, "metric", &all,
				    xasprintf("'pmetrics list %s' searches groups too", word));
		if (i)
			putchar('\n');
		explain(metric);
	}
	listing_free(&all);
	return STATUS_OK;
}

// SPDX-License-Identifier: GPL-2.0
/* pmetrics list and pmetrics explain. */
#include "commands.h"
#include "names.h"
#include "options.h"
#include "series.h"
#include "terminal.h"
#include "text.h"

#define NAME_WIDTH_MAX	32
#define STATE_WIDTH	((int)sizeof("unavailable") - 1)
#define KEY_WIDTH	13

/* Prints @text from column @indent on, breaking lines at blanks to fit the terminal. */
static void put_wrapped(const char *text, int indent)
{
	char *copy = xasprintf("%s", text), *rest = copy, *line, *word;
	int columns, rows;

	terminal_size(&columns, &rows);
	while ((line = strsep(&rest, "\n"))) {
		int used = indent;

		for (bool first = true; (word = strsep(&line, " ")); first = false) {
			int width = text_width(word);

			if (!first && columns > indent + 20 && used + 1 + width > columns)
				used = printf("\n%*s", indent, "") - 1;
			else if (!first)
				used += printf(" ");
			text_put(stdout, word);
			used += width;
		}
		printf("\n%*s", rest ? indent : 0, "");
	}
	free(copy);
}

static bool matches(const char *metric, const char *word)
{
	static const char * const searched[] = { "groups", "description" };
	bool found = strcasestr(metric, word) || word_names_metric(word, metric, true, true);

	for (size_t i = 0; i < ARRAY_SIZE(searched) && !found; i++) {
		char *text = metric_file(metric, searched[i]);

		found = strcasestr(text, word);
		free(text);
	}
	return found;
}

static void put_entry(const char *metric, int name_width)
{
	char *status = metric_file(metric, "status"), *about = metric_file(metric, "description");
	int indent = name_width + STATE_WIDTH + 4, state_len = strcspn(status, ":;");
	int columns, rows, width = text_width(metric);
	const char *why = starts_with(status, "unavailable: ") ? status + state_len + 2 : NULL;

	terminal_size(&columns, &rows);
	status[state_len] = '\0';
	text_put_field(stdout, metric, MAX(width, name_width));
	indent += MAX(width - name_width, 0);
	fputs("  ", stdout);
	text_put_field(stdout, status, why || *about ? STATE_WIDTH + 2 : text_width(status));

	if (why) {
		put_wrapped(why, indent);
	} else if (columns && text_width(about) > columns - indent) {
		/* perf's descriptions run to paragraphs; explain has the rest. */
		text_put_field(stdout, about, MAX(columns - indent - 3, 0));
		puts("...");
	} else {
		text_put(stdout, about);
		putchar('\n');
	}
	free(status);
	free(about);
}

int cmd_list(int argc, char **argv)
{
	int name_width = strlen("metric"), count = 0;
	struct options opts;
	struct listing all;
	const char **found;

	options_parse(&opts, argc, argv, 0);
	sysfs_require();
	all = sysfs_list("metrics");
	found = xcalloc(all.count, sizeof(*found));
	for (int i = 0; i < all.count; i++) {
		const char *name = all.entries[i]->d_name;
		int word = 0, width = MIN(text_width(name), NAME_WIDTH_MAX);

		while (word < opts.nr_operands && matches(name, opts.operands[word]))
			word++;
		if (word == opts.nr_operands) {
			found[count++] = name;
			name_width = MAX(name_width, width);
		}
	}
	if (!count)
		die(STATUS_FAILED, "no metric matches; 'pmetrics load' adds more");

	printf("%-*s  %-*s  description, or why it is unavailable\n", name_width, "metric",
	       STATE_WIDTH, "state");
	for (int i = 0; i < count; i++)
		put_entry(found[i], name_width);
	free(found);
	listing_free(&all);
	return STATUS_OK;
}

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

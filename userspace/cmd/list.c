// SPDX-License-Identifier: GPL-2.0
/* pmetrics list. */
#include "cmd/commands.h"
#include "lib/names.h"
#include "lib/options.h"
#include "lib/terminal.h"
#include "lib/text.h"

#define NAME_WIDTH_MAX	32
#define STATE_WIDTH	((int)sizeof("unavailable") - 1)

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

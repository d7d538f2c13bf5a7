// SPDX-License-Identifier: GPL-2.0
/* pmetrics select: what the module measures, and how often. */
#include <unistd.h>

#include "cmd/commands.h"
#include "lib/names.h"
#include "lib/options.h"
#include "lib/text.h"

/* Returns NULL, or why the module refused. */
static char *set(const char *file, const char *text)
{
	char *line = xasprintf("%s\n", text), *refusal;

	/* sysfs would cut it, and take the rest for a request of its own. */
	if (strlen(line) >= getpagesize())
		refusal = xasprintf("the request does not fit a page; use groups or globs");
	else
		refusal = sysfs_write(file, line, strlen(line));
	free(line);
	return refusal;
}

static char *join_operands(const struct options *opts)
{
	struct buffer joined;

	buffer_open(&joined);
	for (int i = 0; i < opts->nr_operands; i++)
		fprintf(joined.file, "%s%s", i ? "," : "", opts->operands[i]);
	return buffer_close(&joined);
}

/* The module accepts a metric that it cannot count yet, which the user should know. */
static void warn_of_unavailable(char *request)
{
	struct listing all = sysfs_list("metrics");

	for (char *word; (word = strsep(&request, ", "));) {
		char *unavailable;

		if (*word == '-' || !*word)
			continue;
		if (!find_available(&all, word + (*word == '+'), &unavailable) && unavailable)
			complain("%s", unavailable);
		free(unavailable);
	}
	listing_free(&all);
}

int cmd_select(int argc, char **argv)
{
	char *request, *refusal = NULL, *old_interval = NULL;
	struct options opts;

	options_parse(&opts, argc, argv, OPT_INTERVAL | OPT_DASH_WORDS);
	if (!opts.nr_operands && !opts.interval) {
		request = sysfs_read("selected");
		text_put(stdout, request);
		putchar('\n');
		free(request);
		return STATUS_OK;
	}

	if (opts.interval) {
		old_interval = sysfs_read("interval_ms");
		refusal = set("interval_ms", opts.interval);
		if (refusal)
			die(STATUS_FAILED, "%s", refusal);
	}
	request = join_operands(&opts);
	if (opts.nr_operands)
		refusal = set("selected", request);
	if (refusal) {
		if (old_interval)
			free(set("interval_ms", old_interval));
		die(STATUS_FAILED, "%s", refusal);
	}
	warn_of_unavailable(request);
	free(request);
	free(old_interval);
	return STATUS_OK;
}

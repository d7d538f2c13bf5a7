// SPDX-License-Identifier: GPL-2.0
#include "lib/definitions.h"

static struct file_options take_options(const struct options *opts)
{
	return (struct file_options){
		.path = opts->operands[0],
		.counts = opts->counts,
		.catalog = opts->catalog,
		.target = { .cpuid = opts->cpuid, .pmu = opts->pmu, .any_identifier = true },
	};
}

void parse_check_options(struct file_options *options, int argc, char **argv)
{
	struct options opts;

	options_parse(&opts, argc, argv, OPT_CPUID | OPT_PMU);
	options_expect(&opts, 1, 1, "a file");
	*options = take_options(&opts);
}

void parse_eval_options(struct file_options *options, int argc, char **argv)
{
	struct options opts;

	options_parse(&opts, argc, argv, OPT_CPUID | OPT_PMU | OPT_COUNTS | OPT_CATALOG |
					 OPT_METRICS | OPT_LIST_EVENTS);
	options_expect(&opts, 0, 1, "a file");
	*options = take_options(&opts);
	if (!opts.counts == !(opts.given & OPT_LIST_EVENTS))
		die(STATUS_USAGE, "eval needs --counts COUNTS, or else --events");
	if (options->path && opts.counts && !strcmp(options->path, "-") && !strcmp(opts.counts, "-"))
		die(STATUS_USAGE, "FILE and COUNTS cannot both be standard input");

	for (size_t i = 0; i < opts.metrics.count; i++)
		for (char *word; (word = strsep(&opts.metrics.at[i], ", "));)
			if (*word)
				words_add(&options->metrics, word);

	/* Else the catalog's last block would win, whichever machine that is for. */
	if (opts.catalog || !options->path) {
		options->lacks_cpuid = !opts.cpuid;
		options->target.cpuid = opts.cpuid ?: "";
		options->target.any_identifier = false;
	}
}

struct pmet_defs *read_definitions(struct pmet_defs *base, const char *path,
				   bool (*known)(const char *label))
{
	struct pmet_error err;
	struct pmet_defs *defs;
	size_t len;
	char *text = xread_file(path, PMET_TEXT_MAX, &len);

	defs = pmet_defs_add(base, text, len, known, &err);
	free(text);
	if (IS_ERR(defs))
		die(STATUS_FAILED, "%s: %s", path, err.text);
	return defs;
}

bool any_literal_is;

int any_literal(struct pmet_env *env, enum pmet_literal literal, u64 *value, struct pmet_error *why)
{
	*value = any_literal_is;
	return 0;
}

struct pmet_sources any_sources(struct pmet_env *env, int id)
{
	return (struct pmet_sources){ .boxes = 1, .counts = 1 };
}

// SPDX-License-Identifier: GPL-2.0
#include "lib/definitions.h"
#include "lib/options.h"

void parse_file_options(struct file_options *options, int argc, char **argv, bool needs_counts)
{
	struct options opts;

	options_parse(&opts, argc, argv, OPT_CPUID | OPT_PMU | (needs_counts ? OPT_COUNTS : 0));
	options_expect(&opts, 1, 1, "a file");
	if (needs_counts && !opts.counts)
		die(STATUS_USAGE, "eval needs --counts COUNTS");
	*options = (struct file_options){
		.path = opts.operands[0],
		.counts = opts.counts,
		.target = { .cpuid = opts.cpuid, .pmu = opts.pmu, .any_identifier = true },
	};
}

struct pmet_defs *read_definitions(const char *path, bool (*known)(const char *label))
{
	struct pmet_error err;
	struct pmet_defs *defs;
	size_t len;
	char *text = xread_file(path, PMET_TEXT_MAX, &len);

	defs = pmet_defs_add_with(NULL, text, len, known, &err);
	free(text);
	if (IS_ERR(defs))
		die(STATUS_FAILED, "%s: %s", path, err.text);
	return defs;
}

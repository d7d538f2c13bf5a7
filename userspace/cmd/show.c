// SPDX-License-Identifier: GPL-2.0
/* pmetrics show. */
#include "cmd/commands.h"
#include "format/report.h"

int cmd_show(int argc, char **argv)
{
	struct report report = {};

	options_parse(&report.opts, argc, argv, REPORT_OPTIONS | OPT_FOLLOW);
	report.stream.following = report.opts.given & (OPT_FOLLOW | OPT_COUNT);
	if (report.stream.following && report.opts.input)
		die(STATUS_USAGE, "a saved file has no further windows; drop -I and --count");
	report_choose_format(&report);
	return report.stream.following ? report_follow(&report) : report_print_once(&report);
}

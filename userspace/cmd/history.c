// SPDX-License-Identifier: GPL-2.0
/* pmetrics history. */
#include "cmd/commands.h"
#include "format/report.h"
#include "lib/sysfs.h"

int cmd_history(int argc, char **argv)
{
	struct report report = { .history = true };
	bool unfreeze;
	char *refusal;

	options_parse(&report.opts, argc, argv, REPORT_OPTIONS | OPT_UNFREEZE);
	report_choose_format(&report);
	unfreeze = report.opts.given & OPT_UNFREEZE;
	if (unfreeze && report.opts.input)
		die(STATUS_USAGE, "--unfreeze is for the module's history, not for a saved file");

	/* Let go only once the windows are safely out. */
	if (report_print_once(&report) != STATUS_OK || !unfreeze)
		return report.status;
	refusal = sysfs_write("frozen", "0\n", 2);
	if (refusal)
		die(STATUS_FAILED, "%s", refusal);
	return STATUS_OK;
}

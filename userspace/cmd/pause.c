// SPDX-License-Identifier: GPL-2.0
/* pmetrics pause: runs a command while the module holds no counter. */
#include <unistd.h>

#include "cmd/commands.h"
#include "lib/child.h"
#include "lib/device.h"

int cmd_pause(int argc, char **argv)
{
	struct options opts;
	struct child child;
	int device, status;

	options_parse(&opts, argc, argv, OPT_COMMAND);
	options_expect(&opts, 1, INT_MAX, "a command");
	child_catch_signals();
	child_fork(&child, opts.operands);

	device = device_open();
	device_ask(device, "pause");
	child_release(&child, *opts.operands);
	status = child_wait(&child, true);
	close(device);
	return status;
}

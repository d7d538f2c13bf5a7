// SPDX-License-Identifier: GPL-2.0
/* pmetrics wait: blocks until an alarm is raised, or cleared. */
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "lib/names.h"
#include "lib/options.h"
#include "lib/text.h"

static char *find_alarm(const char *word)
{
	struct listing all = sysfs_list("alarms");
	char *name = listing_find(&all, word), *status;

	if (!name)
		die_unknown(word, "alarm", &all, "'pmetrics load' defines one");
	name = xasprintf("%s", name);
	listing_free(&all);

	status = sysfs_try_read("alarms/%s/status", name);
	if (status && (starts_with(status, "unavailable") || starts_with(status, "idle")))
		complain("waiting, though %s is %s", name, status);
	free(status);
	return name;
}

static u64 times_raised(const char *alarm)
{
	char *text = sysfs_try_read("alarms/%s/count", alarm);
	u64 count = text ? leading_number(text, NULL) : 0;

	free(text);
	return count;
}

/* Returns the scopes in which it is raised. Follows the alarm through a redefinition. */
static char *read_raised(const char *alarm, int *fd)
{
	char *path, *raised = *fd < 0 ? NULL : sysfs_reread(*fd);

	if (raised)
		return raised;
	if (*fd >= 0) {
		close(*fd);
		/* Its files go before the new ones come, and before the module's own do. */
		poll(NULL, 0, 250);
	}

	path = xasprintf("alarms/%s/raised", alarm);
	*fd = sysfs_try_open(path, O_RDONLY);
	if (*fd < 0 && errno == ENOENT && sysfs_present())
		die(STATUS_FAILED, "the alarm %s was undefined", alarm);
	raised = *fd < 0 ? NULL : sysfs_reread(*fd);
	if (!raised)
		sysfs_die(path, false);
	free(path);
	return raised;
}

int cmd_wait(int argc, char **argv)
{
	struct pollfd change = { .fd = -1, .events = POLLPRI };
	struct options opts;
	bool until_clear;
	s64 deadline;
	char *alarm;
	u64 before;

	options_parse(&opts, argc, argv, OPT_TIMEOUT | OPT_CLEAR);
	options_expect(&opts, 1, 1, "an alarm");
	sysfs_require();
	until_clear = opts.given & OPT_CLEAR;
	deadline = opts.given & OPT_TIMEOUT ? now_ms() + opts.timeout_ms : LLONG_MAX;
	alarm = find_alarm(opts.operands[0]);
	before = times_raised(alarm);

	for (;;) {
		char *raised = read_raised(alarm, &change.fd);
		/* It may have been raised and cleared again before we got to run. */
		bool done = until_clear ? !*raised : *raised || times_raised(alarm) > before;
		s64 left = deadline - now_ms();

		if (done && *raised) {
			text_put(stdout, raised);
			putchar('\n');
		}
		free(raised);
		if (done || left <= 0) {
			free(alarm);
			return done ? STATUS_OK : STATUS_TIMEOUT;
		}
		poll(&change, 1, MIN(left, INT_MAX));
	}
}

// SPDX-License-Identifier: GPL-2.0
/* Runs a command with a user, a group, and none of the capabilities listed by number. */
#include <err.h>
#include <grp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	char *cap;

	if (argc < 5)
		errx(2, "usage: run_as UID GID CAPABILITY,...|- COMMAND...");

	for (cap = strtok(argv[3], ",-"); cap; cap = strtok(NULL, ","))
		if (prctl(PR_CAPBSET_DROP, atol(cap)))
			err(2, "capability %s", cap);
	if (setgroups(0, NULL) || setgid(atoi(argv[2])) || setuid(atoi(argv[1])))
		err(2, "user %s, group %s", argv[1], argv[2]);
	execvp(argv[4], argv + 4);
	err(2, "%s", argv[4]);
}

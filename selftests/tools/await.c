// SPDX-License-Identifier: GPL-2.0
/* Prints a sysfs file, waits in poll() for news of it, and prints it again. Exits 1 on timeout. */
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void print(int fd, const char *path)
{
	char text[4096];
	ssize_t len = pread(fd, text, sizeof(text), 0);

	if (len < 0)
		err(2, "%s", path);
	fwrite(text, 1, len, stdout);
	fflush(stdout);
}

int main(int argc, char **argv)
{
	struct pollfd file = { .events = POLLPRI };

	if (argc != 3)
		errx(2, "usage: await FILE MILLISECONDS");
	file.fd = open(argv[1], O_RDONLY);
	if (file.fd < 0)
		err(2, "%s", argv[1]);

	print(file.fd, argv[1]);
	if (poll(&file, 1, atoi(argv[2])) != 1)
		return 1;
	print(file.fd, argv[1]);
	return 0;
}

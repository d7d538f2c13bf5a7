// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <unistd.h>

#include "lib/device.h"
#include "lib/sysfs.h"

#define ANSWER_MAX	(1 << 30)

int device_open(void)
{
	int fd = open(PMETRICS_DEVICE, O_RDWR | O_CLOEXEC), error = errno;

	if (fd >= 0)
		return fd;
	if (error == EACCES || error == EPERM)
		die(STATUS_DENIED, "no permission to open " PMETRICS_DEVICE "; run as root");
	sysfs_require();
	if (error == ENOENT && !access("/sys/class/misc/pmetrics", F_OK))
		die(STATUS_FAILED, PMETRICS_DEVICE " is missing; mount devtmpfs, or run 'mdev -s'");
	if (error == ENOENT)
		die(STATUS_FAILED, "this module has no " PMETRICS_DEVICE "; build it with %s",
		    "CONFIG_PMETRICS_STAT");
	die(STATUS_FAILED, "cannot open " PMETRICS_DEVICE ": %s", strerror(error));
}

char *device_try(int fd, const char *fmt, ...)
{
	struct buffer request;
	va_list args;
	char *why;
	int error;

	va_start(args, fmt);
	vfprintf(buffer_open(&request), fmt, args);
	va_end(args);
	buffer_close(&request);
	error = write_all(fd, request.text, request.len) ? 0 : errno;
	free(request.text);
	if (!error)
		return NULL;

	why = read_fd(fd, ANSWER_MAX, NULL);
	errno = error;
	return why ?: xasprintf("%s", strerror(error));
}

void device_insist(char *refusal)
{
	if (refusal)
		die(errno == EPERM ? STATUS_DENIED : errno == ENOENT ? STATUS_USAGE : STATUS_FAILED,
		    "%s", refusal);
}

void device_read(int fd, struct view *view)
{
	size_t size;
	char *bytes = read_fd(fd, ANSWER_MAX, &size);

	if (!bytes)
		die(STATUS_FAILED, "cannot read " PMETRICS_DEVICE ": %m");
	view_take(view, bytes, size, false, PMETRICS_DEVICE);
	view->live = true;
}

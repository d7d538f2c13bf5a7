// SPDX-License-Identifier: GPL-2.0
/*
 * daemon SAMPLES: the least that a process can do to sample CPU 0. It sleeps,
 * reads one group, and neither computes nor prints anything.
 */
#include <err.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "events.h"

static int open_group(void)
{
	int i, fd, leader = -1;

	for (i = 0; i < NR_EVENTS; i++) {
		struct perf_event_attr attr = event_attr(i);

		attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
				   PERF_FORMAT_TOTAL_TIME_RUNNING;
		fd = syscall(SYS_perf_event_open, &attr, -1, 0, leader, 0);
		if (fd < 0)
			err(1, "perf_event_open");
		if (!i)
			leader = fd;
	}
	return leader;
}

int main(int argc, char **argv)
{
	struct {
		__u64 nr, enabled, running, counts[NR_EVENTS];
	} group = {};
	struct timespec next;
	int samples, leader;

	if (argc != 2)
		errx(2, "usage: daemon SAMPLES");
	leader = open_group();
	clock_gettime(CLOCK_MONOTONIC, &next);
	for (samples = atoi(argv[1]); samples > 0; samples--) {
		next.tv_nsec += INTERVAL_NS;
		next.tv_sec += next.tv_nsec / 1000000000;
		next.tv_nsec %= 1000000000;
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
		if (read(leader, &group, sizeof(group)) != sizeof(group))
			err(1, "read");
	}
	if (!group.running || group.running != group.enabled)
		errx(1, "the events were not counted all the time");
	return 0;
}

// SPDX-License-Identifier: GPL-2.0
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/loop.h"

#define HARDWARE_INSTRUCTIONS	1
#define READ_BOTH_TIMES		3

/* The first version of struct perf_event_attr, since there may be no kernel headers. */
struct event_attr {
	u32 type, size;
	u64 config, sample_period, sample_type, read_format;
	u64 disabled:1, inherit:1, pinned:1, exclusive:1, exclude_user:1, exclude_kernel:1,
	    other_flags:58;
	u64 unused[2];
};

struct reading {
	u64 count, enabled, running;
};

bool loop_run(void)
{
	unsigned long turns = LOOP_INSTRUCTIONS / 2;

#if defined(__x86_64__) || defined(__i386__)
	asm volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
#elif defined(__aarch64__) || defined(__arm__)
	asm volatile("1: subs %0, %0, #1; bne 1b" : "+r"(turns) : : "cc");
#elif defined(__riscv)
	asm volatile("1: addi %0, %0, -1; bnez %0, 1b" : "+r"(turns));
#endif
	return !turns;
}

int loop_count(u64 *instructions)
{
	struct event_attr attr = {
		.size = sizeof(attr),
		.config = HARDWARE_INSTRUCTIONS,
		.read_format = READ_BOTH_TIMES,
		.exclude_kernel = 1,
	};
	int fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0), error = 0;
	struct reading before, after;

	if (fd < 0)
		return errno;
	if (read(fd, &before, sizeof(before)) != sizeof(before) || !loop_run() ||
	    read(fd, &after, sizeof(after)) != sizeof(after))
		error = EOPNOTSUPP;
	else if (after.running - before.running != after.enabled - before.enabled)
		error = EBUSY;
	else
		*instructions = after.count - before.count;
	close(fd);
	return error;
}

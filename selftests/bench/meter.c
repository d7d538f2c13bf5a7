// SPDX-License-Identifier: GPL-2.0
/*
 * Does one thing, and prints the instructions that the whole machine ran
 * meanwhile, the nanoseconds, and the KiB that a command had resident. Under
 * QEMU's -icount there is one count for all CPUs, which any of them can read.
 *
 *   meter sleep MS
 *   meter spin MS		the instructions are those that its loop did not get
 *   meter run COMMAND...
 *   meter read ROUNDS FILE...	open, read and close each, ROUNDS times
 *   meter write FILE <TEXT
 *   meter switch ROUNDS CGROUP CGROUP	pass a byte to a process in the second, and back;
 *					that is done, and printed, STRETCHES times
 */
#include <err.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE		4096
#define STRETCHES	1000

struct reading {
	__u64 instructions;
	__u64 ns;
};

static char buffer[4 << 20];
static struct rusage usage;

static int open_counter(void)
{
	struct perf_event_attr attr = {
		.size		= sizeof(attr),
		.type		= PERF_TYPE_HARDWARE,
		.config		= PERF_COUNT_HW_INSTRUCTIONS,
		.read_format	= PERF_FORMAT_TOTAL_TIME_ENABLED,
		.pinned		= 1,
	};
	int fd = syscall(SYS_perf_event_open, &attr, -1, 0, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		err(1, "perf_event_open");
	return fd;
}

static struct reading read_counter(int fd)
{
	struct reading reading;

	if (read(fd, &reading, sizeof(reading)) != sizeof(reading))
		errx(1, "the instruction counter was not scheduled");
	return reading;
}

static void run(char **command)
{
	int status;
	pid_t pid;

	if (posix_spawnp(&pid, *command, NULL, NULL, command, environ) ||
	    wait4(pid, &status, 0, &usage) < 0 || status)
		errx(1, "%s failed", *command);
}

/* Returns the instructions that the loop ran, each of which takes a nanosecond. */
static __u64 spin(int ms)
{
	__u64 rounds = ms * 1000000ULL / 2, left = rounds;

	asm volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(left) : : "cc");
	return 2 * rounds;
}

/* sysfs gives at most a page, so a shorter read is the last. */
static void read_file(const char *path)
{
	int fd = open(path, O_RDONLY);
	ssize_t got;

	do {
		got = read(fd, buffer, PAGE);
	} while (got == PAGE);
	if (got < 0)
		err(1, "%s", path);
	close(fd);
}

static void write_file(const char *path, size_t size)
{
	int fd = open(path, O_WRONLY);
	ssize_t put;
	size_t done;

	for (done = 0; done < size; done += put) {
		put = write(fd, buffer + done, size - done);
		if (put < 0)
			err(1, "%s", path);
	}
	close(fd);
}

static void join(const char *cgroup)
{
	if (write(openat(open(cgroup, O_PATH), "cgroup.procs", O_WRONLY), "0", 1) != 1)
		err(1, "%s", cgroup);
}

/* Starts a process in @there that sends back each byte, and moves to @here. */
static void start_echo(int *to, int *from, const char *here, const char *there)
{
	int out[2], back[2];

	if (pipe(out) || pipe(back))
		err(1, "pipe");
	join(there);
	if (!fork()) {
		close(out[1]);
		while (read(out[0], buffer, 1) == 1 && write(back[1], buffer, 1) == 1)
			continue;
		_exit(0);
	}
	join(here);
	*to = out[1];
	*from = back[0];
}

static void pass_bytes(int to, int from, int rounds)
{
	while (rounds--)
		if (write(to, buffer, 1) != 1 || read(from, buffer, 1) != 1)
			err(1, "echo");
}

static void print(struct reading before, struct reading after, __u64 own)
{
	printf("%llu %llu %ld\n", after.instructions - before.instructions - own,
	       after.ns - before.ns, usage.ru_maxrss);
}

static void meter_switches(int rounds, const char *here, const char *there)
{
	struct reading readings[STRETCHES + 1];
	int counter, i, to, from;

	start_echo(&to, &from, here, there);
	counter = open_counter();
	for (i = 0; i <= STRETCHES; i++) {
		pass_bytes(to, from, rounds);
		readings[i] = read_counter(counter);
	}
	close(to);
	wait(NULL);
	for (i = 0; i < STRETCHES; i++)
		print(readings[i], readings[i + 1], 0);
}

int main(int argc, char **argv)
{
	const char *action = argc > 2 ? argv[1] : "";
	struct reading before;
	int counter, round, i;
	size_t size = 0;
	__u64 own = 0;

	memset(buffer, 0, PAGE);
	if (!strcmp(action, "switch") && argc == 5) {
		meter_switches(atoi(argv[2]), argv[3], argv[4]);
		return 0;
	}
	if (!strcmp(action, "write"))
		size = fread(buffer, 1, sizeof(buffer), stdin);
	counter = open_counter();

	before = read_counter(counter);
	if (!strcmp(action, "sleep")) {
		usleep(atoi(argv[2]) * 1000);
	} else if (!strcmp(action, "spin")) {
		own = spin(atoi(argv[2]));
	} else if (!strcmp(action, "run")) {
		run(argv + 2);
	} else if (!strcmp(action, "read")) {
		for (round = atoi(argv[2]); round > 0; round--)
			for (i = 3; i < argc; i++)
				read_file(argv[i]);
	} else if (!strcmp(action, "write")) {
		write_file(argv[2], size);
	} else {
		errx(2, "usage: meter sleep|spin|run|read|write|switch ARGUMENT...");
	}
	print(before, read_counter(counter), own);
	return 0;
}

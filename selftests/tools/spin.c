// SPDX-License-Identifier: GPL-2.0
/* Keeps a CPU busy in user mode, in the kernel, or as a real-time task; or keeps it switching. */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define NAP_NS	500000

static void stop(int signal)
{
	(void)signal;
	_exit(0);
}

static void spin_in_kernel(void)
{
	static char buffer[1 << 20];
	int fd = open("/dev/urandom", O_RDONLY);

	while (read(fd, buffer, sizeof(buffer)) > 0)
		continue;
	err(1, "/dev/urandom");
}

static long long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

/* It watches the clock: on PREEMPT_RT it starves the thread that would send SIGALRM. */
static void spin_in_real_time(long ms)
{
	struct sched_param priority = { .sched_priority = 99 };
	long long end = now_ms() + ms;

	if (sched_setscheduler(0, SCHED_FIFO, &priority))
		err(1, "SCHED_FIFO");
	while (now_ms() < end)
		continue;
	exit(0);
}

/* A nap that ends late makes the next one shorter. */
static void nap_steadily(void)
{
	struct timespec end;

	clock_gettime(CLOCK_MONOTONIC, &end);
	for (;;) {
		end.tv_nsec += NAP_NS;
		end.tv_sec += end.tv_nsec / 1000000000;
		end.tv_nsec %= 1000000000;
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL);
	}
}

int main(int argc, char **argv)
{
	struct itimerval timer = {};
	long ms = argc == 3 ? atol(argv[2]) : 0;

	if (ms <= 0)
		errx(2, "usage: spin user|kernel|fifo|naps MILLISECONDS");

	signal(SIGALRM, stop);
	timer.it_value.tv_sec = ms / 1000;
	timer.it_value.tv_usec = ms % 1000 * 1000;
	setitimer(ITIMER_REAL, &timer, NULL);

	if (!strcmp(argv[1], "kernel"))
		spin_in_kernel();
	else if (!strcmp(argv[1], "fifo"))
		spin_in_real_time(ms);
	else if (!strcmp(argv[1], "naps"))
		nap_steadily();
	else if (strcmp(argv[1], "user"))
		errx(2, "no load named %s", argv[1]);
	for (;;)
		continue;
}

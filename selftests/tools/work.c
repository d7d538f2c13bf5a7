// SPDX-License-Identifier: GPL-2.0
/*
 * Does a known amount of work, a step for each pair of arguments:
 *
 *	loop N		N million instructions in user mode
 *	touch N		N page faults
 *	threads N	the rest of the steps in each of N threads
 *	fork N		likewise in each of N children, which exec
 *	join DIR	move to that cgroup, without giving up the CPU
 *	read FIFO	wait until someone has written to it, or closed it
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define THREADS_MAX	64

static void *take_steps(void *steps);

static void loop(long millions)
{
	unsigned long turns = millions * 1000000 / 2;

#ifdef __x86_64__
	asm volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
#else
	asm volatile("1: subs %0, %0, #1; bne 1b" : "+r"(turns) : : "cc");
#endif
}

static void touch(long pages)
{
	long page = sysconf(_SC_PAGESIZE);
	char *memory = mmap(NULL, page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	while (pages--)
		if (mmap(memory, page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
		    MAP_FAILED)
			err(1, "mmap");
		else
			*memory = 1;
}

static void in_threads(long n, char **steps)
{
	pthread_t threads[THREADS_MAX];
	long i;

	for (i = 0; i < n; i++)
		if (i == THREADS_MAX || pthread_create(&threads[i], NULL, take_steps, steps))
			errx(1, "no thread");
	while (i--)
		pthread_join(threads[i], NULL);
}

static void in_children(long n, char **steps)
{
	steps[-1] = "work";
	while (n--)
		if (!fork() && execv("/proc/self/exe", steps - 1))
			err(1, "exec");
	while (wait(NULL) > 0)
		continue;
}

static void join(const char *dir)
{
	int fd = openat(open(dir, O_PATH), "cgroup.procs", O_WRONLY);

	if (write(fd, "0", 1) != 1)
		err(1, "%s", dir);
	close(fd);
}

static void *take_steps(void *steps)
{
	char **step, byte;

	for (step = steps; step[0] && step[1]; step += 2) {
		if (!strcmp(*step, "loop")) {
			loop(atol(step[1]));
		} else if (!strcmp(*step, "touch")) {
			touch(atol(step[1]));
		} else if (!strcmp(*step, "join")) {
			join(step[1]);
		} else if (!strcmp(*step, "read")) {
			if (read(open(step[1], O_RDONLY), &byte, 1) < 0)
				err(1, "%s", step[1]);
		} else {
			break;
		}
	}
	if (step[0] && step[1] && !strcmp(*step, "threads"))
		in_threads(atol(step[1]), step + 2);
	else if (step[0] && step[1] && !strcmp(*step, "fork"))
		in_children(atol(step[1]), step + 2);
	else if (*step)
		errx(2, "%s is no step, or has no argument", *step);
	return NULL;
}

int main(int argc, char **argv)
{
	take_steps(argv + (argc > 0));
	return 0;
}

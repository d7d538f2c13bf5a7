/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Metrics whose true values are known, for torture.c and sweep.c, on the
 * simulated machine "plain": two packages with two CPUs each.
 *
 * Most are exact whatever the timing: they say which CPUs, boxes and PMUs had a
 * part in a count. Rates are not, since the host may take an emulated CPU away
 * between its readings of the clock and of a counter.
 */
#ifndef TRUTH_H
#define TRUTH_H

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "pmetrics.h"

#define PM		"/sys/kernel/pmetrics/"
#define SIM_CONTROL	"/proc/simpmu/control"
#define FIRMWARE	"/lib/firmware/pmetrics/"
#define GUEST_CPUS		4
#define MAX_RECORDS	(1 << 16)
#define MAX_IDS		4096

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#endif

enum truth_kind {
	CONSTANT,
	MEMBERS,	/* a bit for each CPU that is in the sum */
	PACKAGES,	/* a bit for each package that is */
	RATE,		/* the same in every scope */
	PACKAGE_RATE,	/* of each package; the system has twice that */
};

struct truth {
	const char *name;
	const char *formula;
	enum truth_kind kind;
	double value;
};

#define CORE(code)	"cpu@event=0x" #code "@"
#define BOXES(code)	"memory@event=0x" #code "@"
#define ADD_IF(bit, count) " + " #bit " * (" count " > 0)"
#define MILLIONS(count)	"(" count ") / cpu_time / 1e6"

static const struct truth truths[] = {
	{ "t_one", "cycles / cycles", CONSTANT, 1 },
	{ "t_zero", CORE(9f), CONSTANT, 0 },
	{ "t_members", "0" ADD_IF(1, CORE(90)) ADD_IF(2, CORE(91)) ADD_IF(4, CORE(92))
		       ADD_IF(8, CORE(93)), MEMBERS, 0 },
	{ "t_packages", "0" ADD_IF(1, BOXES(90)) ADD_IF(2, BOXES(91)), PACKAGES, 0 },
	{ "t_mixed", "t_packages + t_zero", PACKAGES, 0 },
	{ "t_late_busy", "busy@event=1@ > 0", CONSTANT, 1 },
	{ "t_late_quiet", "quiet@event=1@ > 0", CONSTANT, 0 },
	{ "t_clock", MILLIONS("cpu\\-clock"), RATE, 1000 },
	{ "t_rate1", MILLIONS(CORE(94)), RATE, 100 },
	{ "t_rate2", MILLIONS(CORE(95) " + " CORE(96)), RATE, 200 + 400 },
	{ "t_rate3", MILLIONS(CORE(97) " + " CORE(98) " + " CORE(99)), RATE, 800 + 1600 + 3200 },
	{ "t_spread", "t_rate1 + t_rate2 + t_rate3 + t_zero + 0 * t_members", RATE, 6300 },
	{ "t_memory", BOXES(92) " / duration_time / 1e6", PACKAGE_RATE, 2 * 50 },
};

static inline double seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

/* These return a negative errno if they fail. */

static inline int put(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY), ret;

	if (fd < 0)
		return -errno;
	ret = write(fd, text, strlen(text)) < 0 ? -errno : 0;
	close(fd);
	return ret;
}

static inline ssize_t get(const char *path, void *buf, size_t size)
{
	int fd = open(path, O_RDONLY);
	ssize_t len = 0, n;

	if (fd < 0)
		return -errno;
	while ((n = read(fd, (char *)buf + len, size - 1 - len)) > 0)
		len += n;
	((char *)buf)[len] = '\0';
	len = n < 0 ? -errno : len;
	close(fd);
	return len;
}

static inline int open_module(void)
{
	int fd = open("/lib/modules/pmetrics.ko", O_RDONLY);

	if (fd < 0)
		err(2, "pmetrics.ko");
	return fd;
}

static inline int load_module(int fd, const char *parameters)
{
	return syscall(SYS_finit_module, fd, parameters, 0) ? -errno : 0;
}

static inline int unload_module(void)
{
	return syscall(SYS_delete_module, "pmetrics", O_NONBLOCK) ? -errno : 0;
}

/* Writes the file that load=truth takes. */
static inline void write_truths(void)
{
	FILE *file;
	size_t i;

	mkdir(FIRMWARE, 0755);
	file = fopen(FIRMWARE "truth.metrics", "w");
	if (!file)
		err(2, FIRMWARE);
	for (i = 0; i < ARRAY_SIZE(truths); i++)
		fprintf(file, "metric %s = %s\n", truths[i].name, truths[i].formula);
	fclose(file);
}

static inline const struct truth *find_truth(const char *name)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(truths); i++)
		if (!strcmp(truths[i].name, name))
			return &truths[i];
	return NULL;
}

static inline unsigned int cpus_in(unsigned int scope, unsigned int instance)
{
	if (scope == PMETRICS_SCOPE_CPU)
		return 1U << instance;
	return scope == PMETRICS_SCOPE_SYSTEM ? 0xf : 3U << 2 * instance;
}

static inline bool is_rate(const struct truth *truth)
{
	return truth->kind >= RATE;
}

static inline double true_rate(const struct truth *truth, unsigned int scope)
{
	return truth->value * (truth->kind == PACKAGE_RATE &&
			       scope == PMETRICS_SCOPE_SYSTEM ? 2 : 1);
}

/* For all but rates. Of the scope's CPUs, those in @steady cannot have been left out. */
static inline bool is_true(const struct truth *truth, unsigned int scope, unsigned int instance,
			   unsigned int steady, double value)
{
	unsigned int cpus = cpus_in(scope, instance), bits = value >= 0 && value < 16 ? value : 0;

	if (truth->kind == MEMBERS)
		return bits && bits == value && !(bits & ~cpus) && !(cpus & steady & ~bits);
	if (truth->kind == PACKAGES)
		return value == (scope == PMETRICS_SCOPE_SYSTEM ? 3 : 1 << instance);
	return value == truth->value;
}

static inline double number_of(const struct pmetrics_record *record)
{
	const struct pmetrics_number *number = &record->value.number;

	return ldexpl(number->hi, 64) + number->lo + ldexpl(number->frac, -64);
}

static inline bool has_number(const struct pmetrics_record *record)
{
	return record->state <= PMETRICS_STATE_ESTIMATED;
}

/* A snapshot or a history. No name here is longer than one record. */
struct records {
	struct pmetrics_record at[MAX_RECORDS];
	size_t nr;
	const char *metrics[MAX_IDS];
	const char *events[MAX_IDS];
};

/* Gives -EAGAIN if the plan changed meanwhile, and -EBADMSG if the file is malformed. */
static inline int get_records(const char *path, struct records *records)
{
	ssize_t len = get(path, records->at, sizeof(records->at));
	const struct pmetrics_record *first = records->at, *record;

	if (len < 0)
		return len;
	if (!len || len % sizeof(*record))
		return -EBADMSG;
	records->nr = len / sizeof(*record);
	memset(records->metrics, 0, sizeof(records->metrics));
	memset(records->events, 0, sizeof(records->events));

	for (record = first; record < first + records->nr; record++) {
		if (record->plan != first->plan)
			return -EAGAIN;
		if (record->type > PMETRICS_RECORD_HEADER && record->text.id >= MAX_IDS)
			return -EBADMSG;
		if (record->type == PMETRICS_RECORD_METRIC_NAME)
			records->metrics[record->text.id] = record->text.bytes;
		if (record->type == PMETRICS_RECORD_EVENT_NAME)
			records->events[record->text.id] = record->text.bytes;
		if (record->type == PMETRICS_RECORD_VALUE && !records->metrics[record->value.id])
			return -EBADMSG;
		if (record->type == PMETRICS_RECORD_TOTAL && !records->events[record->total.id])
			return -EBADMSG;
	}
	return records->nr == first->header.nr_records ? 0 : -EAGAIN;
}

#endif

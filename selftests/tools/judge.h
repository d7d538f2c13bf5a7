/* SPDX-License-Identifier: GPL-2.0 */
/* How the torture test tells whether a value or a total that it has read is right. */
#ifndef JUDGE_H
#define JUDGE_H

#include <stdatomic.h>

#include "truth.h"

#define FAULTS_SHOWN	20
#define STEADY_CPUS	0x1	/* never offline, and always in "cpus" */

/* A rate is near if it is within this, and the time that emulated reads take. */
#define RATE_TOLERANCE	0.02
#define READ_SECONDS	0.001
/* It is wrong if not even a stall of this length in mid-read could explain it. */
#define STALL_SECONDS	5.0

/* t_secret is redefined between these two. */
#define HARMLESS	1
#define FROM_ENERGY	2

static const char *const scope_names[] = { "cpu", "core", "die", "package", "system" };

static atomic_uint faults, exact_values, near_rates, stray_rates, totals, task_values;
static atomic_uint version_begun, version_done;

static void complain(const char *format, ...)
{
	char text[512];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	if (faults++ < FAULTS_SHOWN)
		printf("fault: at %.3f: %s\n", seconds(), text);
}

/**
 * struct sighting - a value that was read
 * @source: the file
 * @metric: its name
 * @scope: enum pmetrics_scope
 * @instance: its number
 * @value: the value
 * @counted: for how many seconds; 0 if the file does not say
 * @least_version: t_version was this before the read began
 */
struct sighting {
	const char *source;
	const char *metric;
	unsigned int scope;
	unsigned int instance;
	double value;
	double counted;
	unsigned int least_version;
};

static bool judge_rate(const struct truth *truth, const struct sighting *seen)
{
	double error = fabs(seen->value / true_rate(truth, seen->scope) - 1);
	double counted = seen->counted ?: 0.01;

	if (error <= RATE_TOLERANCE + READ_SECONDS / counted)
		near_rates++;
	else
		stray_rates++;
	return seen->value >= 0 && error <= RATE_TOLERANCE + STALL_SECONDS / counted;
}

static bool judge_exact(const struct truth *truth, const struct sighting *seen)
{
	exact_values++;
	if (truth)
		return is_true(truth, seen->scope, seen->instance, STEADY_CPUS, seen->value);
	if (!strcmp(seen->metric, "t_version"))
		return seen->value >= seen->least_version && seen->value <= version_begun;
	if (!strcmp(seen->metric, "t_secret"))
		return seen->value == HARMLESS ||
		       (seen->value == FROM_ENERGY && !syscall(SYS_geteuid));
	/* The name of each of the others ends in its value. */
	return !strncmp(seen->metric, "t_extra", 7) && seen->value == atoi(seen->metric + 7);
}

static void judge(const struct sighting *seen)
{
	const struct truth *truth = find_truth(seen->metric);

	if (!(truth && is_rate(truth) ? judge_rate(truth, seen) : judge_exact(truth, seen)))
		complain("%s gives %f for %s in %s %u, counted for %f s", seen->source, seen->value,
			 seen->metric, scope_names[seen->scope], seen->instance, seen->counted);
}

/* Whichever tasks ran, and wherever, these are what they are on any CPU. */
static void judge_named(const char *path, const char *metric, const struct pmetrics_record *record)
{
	const struct truth *truth = find_truth(metric);

	task_values++;
	if (!syscall(SYS_geteuid) && truth && truth->kind == CONSTANT &&
	    number_of(record) != truth->value)
		complain("%s gives %f for %s in a named scope", path, number_of(record), metric);
	if (syscall(SYS_geteuid))
		complain("%s gives the group %s of a scope of tasks", path, metric);
}

static void judge_records(const char *path, const struct records *records,
			  unsigned int least_version)
{
	const struct pmetrics_record *record;

	for (record = records->at; record < records->at + records->nr; record++) {
		const struct pmetrics_value *value = &record->value;

		if (record->type != PMETRICS_RECORD_VALUE || !has_number(record))
			continue;
		if (record->scope == PMETRICS_SCOPE_NAMED) {
			judge_named(path, records->metrics[value->id], record);
			continue;
		}
		judge(&(struct sighting){
			path, records->metrics[value->id], record->scope, value->instance,
			number_of(record),
			value->length_us / 1e6 * value->coverage / PMETRICS_FULL_COVERAGE,
			least_version,
		});
	}
}

struct total {
	char label[PMETRICS_TEXT_BYTES];
	unsigned int place;
	unsigned int load;
	__u64 count;
};

static void judge_total(const char *label, const struct pmetrics_record *record, unsigned int load)
{
	static struct total seen[512];
	unsigned int place = record->scope << 16 | record->total.instance;
	struct total *total = seen;

	while (*total->label && (total->place != place || strcmp(total->label, label)))
		if (++total == seen + ARRAY_SIZE(seen))
			errx(2, "too many totals");
	if (total->load == load && record->total.count < total->count)
		complain("the total of %s fell from %llu to %llu", label, total->count,
			 record->total.count);
	*total = (struct total){ .place = place, .load = load, .count = record->total.count };
	snprintf(total->label, sizeof(total->label), "%s", label);
	totals++;
}

#endif

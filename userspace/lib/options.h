/* SPDX-License-Identifier: GPL-2.0 */
/* The command line. An option means the same in every command that takes it. */
#ifndef PMET_OPTIONS_H
#define PMET_OPTIONS_H

#include "lib/util.h"

enum {
	/* These take a value. */
	OPT_COUNT	= BIT(0),
	OPT_COUNTS	= BIT(1),
	OPT_CPUID	= BIT(2),
	OPT_CPUS	= BIT(3),
	OPT_DIR		= BIT(4),	/* every command takes it */
	OPT_FORMAT	= BIT(5),
	OPT_INPUT	= BIT(6),
	OPT_INTERVAL	= BIT(7),
	OPT_OUTPUT	= BIT(8),
	OPT_PMU		= BIT(9),
	OPT_SCOPE	= BIT(10),
	OPT_SORT	= BIT(11),
	OPT_TIMEOUT	= BIT(12),
	/* These do not. */
	OPT_ASCII	= BIT(16),
	OPT_CLEAR	= BIT(17),
	OPT_FOLLOW	= BIT(18),
	OPT_UNFREEZE	= BIT(19),
	/* No option: "-x" is an operand. */
	OPT_DASH_WORDS	= BIT(30),
};

struct options {
	unsigned int given;
	char **operands;
	int nr_operands;
	const char *counts, *cpuid, *cpus, *format, *input, *interval, *output, *pmu, *sort;
	unsigned int scopes;	/* a bit for each enum pmetrics_scope */
	u64 count;
	s64 timeout_ms;
};

/* Exits unless the command line is valid. Reorders @argv. */
void options_parse(struct options *opts, int argc, char **argv, unsigned int allowed);
/* Exits unless there are from @least to @most operands, which are each a @what. */
void options_expect(const struct options *opts, int least, int most, const char *what);

/* Is any CPU of list @a in list @b? Lists look like "0-3,8". */
bool cpu_lists_meet(const char *a, const char *b);

#endif

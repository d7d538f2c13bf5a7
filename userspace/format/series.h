/* SPDX-License-Identifier: GPL-2.0 */
/* What a metric is called in Prometheus, and its values in base units. */
#ifndef PMET_SERIES_H
#define PMET_SERIES_H

#include "lib/records.h"

/* With room for the point to move. */
#define SERIES_NUMBER_MAX	(PMET_NUM_TEXT_MAX + 16)

struct series {
	char *name;		/* what follows "pmetrics_SCOPE_"; the caller frees it */
	bool respelt;		/* another metric could have been given this name */
	bool converted;		/* the name ends in a base unit */
	int tens, twos;		/* the powers that turn a value into that unit */
};

void series_init(struct series *series, const struct label *metric);

/* The digits of the sysfs file, with the point moved. False if it overflows. */
bool series_format(char buf[SERIES_NUMBER_MAX], const struct series *series,
		   const struct pmet_num *number);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* Bars and sparklines in characters. A NAN has no data. */
#ifndef PMET_CHART_H
#define PMET_CHART_H

#include <math.h>

#include "lib/records.h"

#define SHORT_NUMBER_WIDTH	7
#define SHORT_NUMBER_MAX	32

/* From 0, or below it if a value is, to the largest value. */
struct scale {
	double low, high;
};

char *short_number(char buf[SHORT_NUMBER_MAX], double number);

void scale_include(struct scale *scale, double number);
/* Widens the scale to round numbers, so that it seldom changes. */
void scale_round(struct scale *scale);

void chart_put_bar(FILE *out, const struct scale *scale, double number, int width);
/* One character of an upright bar that has @height rows; row 0 is the lowest. */
void chart_put_column(FILE *out, const struct scale *scale, double number, int row, int height);

#endif

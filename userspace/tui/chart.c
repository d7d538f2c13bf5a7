// SPDX-License-Identifier: GPL-2.0
#include "lib/terminal.h"
#include "tui/chart.h"

#define EIGHTHS 8

char *short_number(char buf[SHORT_NUMBER_MAX], double number)
{
	static const char * const suffixes[] = { "", "k", "M", "G", "T", "P", "E" };
	double size = number < 0 ? -number : number;
	size_t step = 0;

	if (isnan(number)) {
		snprintf(buf, SHORT_NUMBER_MAX, "-");
	} else if (size && (size < 0.001 || size >= 9e20)) {
		snprintf(buf, SHORT_NUMBER_MAX, "%.0e", number);
	} else {
		for (; size >= (step ? 999.95 : 99999.5); step++)
			size /= 1000;
		snprintf(buf, SHORT_NUMBER_MAX, "%.*f%s",
			 (size < 9.9995) + (size < 99.995) + (size < 999.95),
			 number < 0 ? -size : size, suffixes[step]);
	}
	return buf;
}

void scale_include(struct scale *scale, double number)
{
	if (number < scale->low)
		scale->low = number;
	if (number > scale->high)
		scale->high = number;
}

static double round_up(double number)
{
	static const double steps[] = { 1, 1.5, 2, 3, 4, 5, 6, 8, 10 };
	double decade = 1;
	size_t i = 0;

	if (!number)
		return 0;
	while (decade > number)
		decade /= 10;
	while (decade * 10 < number)
		decade *= 10;
	while (i < ARRAY_SIZE(steps) - 1 && steps[i] * decade < number)
		i++;
	return steps[i] * decade;
}

void scale_round(struct scale *scale)
{
	scale->low = 0 - round_up(-scale->low);
	scale->high = round_up(scale->high);
	if (scale->low == scale->high)
		scale->high = 1;
}

/* How many eighths of @cells characters the number fills. */
static int eighths(const struct scale *scale, double number, int cells)
{
	return (number - scale->low) / (scale->high - scale->low) * cells * EIGHTHS + 0.5;
}

/* U+2580 and up: 1 to 8 grow from below, 8 to 15 shrink towards the left. */
static void put_block(FILE *out, int index)
{
	fprintf(out, "\xe2\x96%c", 0x80 + index);
}

void chart_put_bar(FILE *out, const struct scale *scale, double number, int width)
{
	int left = isnan(number) ? 0 : eighths(scale, number, width);

	for (int i = 0; i < width; i++, left -= EIGHTHS) {
		if (terminal_is_ascii() || left <= 0)
			fputc(left >= EIGHTHS / 2 ? '#' : ' ', out);
		else
			put_block(out, 2 * EIGHTHS - MIN(left, EIGHTHS));
	}
}

void chart_put_column(FILE *out, const struct scale *scale, double number, int row, int height)
{
	int level;

	if (isnan(number)) {
		fputc(' ', out);
		return;
	}
	/* The lowest value leaves a trace, which no data does not. */
	level = MAX(eighths(scale, number, height), 1) - row * EIGHTHS;
	if (level <= 0)
		fputc(' ', out);
	else if (terminal_is_ascii())
		fputc((height > 1 ? "__..::##" : "_.:-=+*#")[MIN(level, EIGHTHS) - 1], out);
	else
		put_block(out, MIN(level, EIGHTHS));
}

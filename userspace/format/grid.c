// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "format/grid.h"
#include "lib/text.h"

#define GAP	2

void grid_add(struct grid *grid, char *text, bool flush_right)
{
	int width = MAX(abs(grid->widths[grid->column]), text_width(text ?: ""));

	if (!grid->column) {
		grid->rows = xrealloc(grid->rows, grid->nr_rows + 1, sizeof(*grid->rows));
		memset(grid->rows[grid->nr_rows], 0, sizeof(*grid->rows));
	}
	grid->widths[grid->column] = flush_right ? -width : width;
	grid->rows[grid->nr_rows][grid->column++] = text;
}

void grid_end_row(struct grid *grid)
{
	grid->nr_rows++;
	grid->column = 0;
}

/* Blanks are put off until something follows them, so that no line ends in one. */
static void put_row(const struct grid *grid, char **row, FILE *out)
{
	int blanks = 0;

	for (int i = 0; i < GRID_COLUMNS; i++) {
		int width = text_width(row[i] ?: ""), spare = abs(grid->widths[i]) - width;

		if (width) {
			fprintf(out, "%*s", blanks + (grid->widths[i] < 0 ? spare : 0), "");
			text_put(out, row[i]);
			blanks = grid->widths[i] < 0 ? GAP : GAP + spare;
		} else if (spare) {
			blanks += GAP + spare;
		}
		free(row[i]);
	}
	fputc('\n', out);
}

void grid_put(struct grid *grid, FILE *out)
{
	for (size_t i = 0; i < grid->nr_rows; i++)
		put_row(grid, grid->rows[i], out);
	free(grid->rows);
}

/* SPDX-License-Identifier: GPL-2.0 */
/* Texts in columns that are as wide as they need be. */
#ifndef PMET_GRID_H
#define PMET_GRID_H

#include "lib/util.h"

#define GRID_COLUMNS	8

struct grid {
	char *(*rows)[GRID_COLUMNS];
	size_t nr_rows;
	int column;			/* the next of the row that is being added */
	int widths[GRID_COLUMNS];	/* negative for those that are flush right */
};

/* Takes over @text, which may be NULL. */
void grid_add(struct grid *grid, char *text, bool flush_right);
void grid_end_row(struct grid *grid);

/* Prints it, and frees it. */
void grid_put(struct grid *grid, FILE *out);

#endif

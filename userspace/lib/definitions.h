/* SPDX-License-Identifier: GPL-2.0 */
/* What "check" and "eval" share: a file of definitions, read with no module. */
#ifndef PMET_DEFINITIONS_H
#define PMET_DEFINITIONS_H

#include "lang/defs.h"

struct file_options {
	const char *path;
	const char *counts;
	struct pmet_target target;
};

/* Both exit with a message on bad input. @known is as for pmet_defs_add_with(). */
void parse_file_options(struct file_options *options, int argc, char **argv, bool needs_counts);
struct pmet_defs *read_definitions(const char *path, bool (*known)(const char *label));

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* What "check" and "eval" share: a file of definitions, read with no module. */
#ifndef PMET_DEFINITIONS_H
#define PMET_DEFINITIONS_H

#include "lang/compile.h"
#include "lib/options.h"

struct file_options {
	const char *path;	/* NULL for the catalog alone */
	const char *counts;	/* NULL for --events */
	const char *catalog;
	struct words metrics;
	struct pmet_target target;
	bool lacks_cpuid;	/* so the catalog has only what is for every CPU */
};

/* These exit with a message on bad input. @known is as for pmet_defs_add(). */
void parse_check_options(struct file_options *options, int argc, char **argv);
void parse_eval_options(struct file_options *options, int argc, char **argv);
struct pmet_defs *read_definitions(struct pmet_defs *base, const char *path,
				   bool (*known)(const char *label));

/* For compiling with no machine in mind. Every literal has the one value, 0 or 1. */
extern bool any_literal_is;
int any_literal(struct pmet_env *env, enum pmet_literal literal, u64 *value, struct pmet_error *why);
struct pmet_sources any_sources(struct pmet_env *env, int id);

#endif

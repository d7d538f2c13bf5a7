/* SPDX-License-Identifier: GPL-2.0 */
/* Changes to sets of definitions. Each makes a new set, which shares the old ones. */
#ifndef PMET_LANG_DEFS_H
#define PMET_LANG_DEFS_H

#include "set.h"

/*
 * These return a new set or an ERR_PTR(), and leave @base, which may be NULL,
 * as it is. Adding checks syntax, limits and names, and ignores the lines
 * "begin" and "end". Formulas may also use the names for which @known, if given, is
 * true. @names are split by commas or blanks, and of any type unless written as in
 * "alarm:NAME".
 */
struct pmet_defs *pmet_defs_add(struct pmet_defs *base, const char *text, size_t len,
				bool (*known)(const char *label), struct pmet_error *err);
struct pmet_defs *pmet_defs_remove(struct pmet_defs *base, const char *names,
				   struct pmet_error *err);

/*
 * Adds a part of the catalog, whose names are taken on trust. If the part @yields, those
 * that are new give way to users' own. With @only, it leaves out the blocks that do not
 * match that, and then the definitions that need something of theirs.
 */
struct pmet_defs *pmet_defs_add_catalog(struct pmet_defs *base, const char *text, size_t len,
					bool yields, const struct pmet_target *only,
					struct pmet_error *err);

/* A new set with the events and metrics alone, or NULL. */
struct pmet_defs *pmet_defs_metrics_only(const struct pmet_defs *base);

/* Checks what depends on the target: cycles, and the depth of references. */
int pmet_defs_check(const struct pmet_defs *defs, const struct pmet_target *target,
		    struct pmet_error *err);

#endif

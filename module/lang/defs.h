/* SPDX-License-Identifier: GPL-2.0 */
/* Changes to sets of definitions. Each makes a new set, which shares the old ones. */
#ifndef PM_LANG_DEFS_H
#define PM_LANG_DEFS_H

#include "set.h"

/*
 * These return a new set or an ERR_PTR(), and leave @base, which may be NULL,
 * as it is. Adding checks syntax, limits and names, and ignores the lines
 * "begin" and "end". @names are split by commas or blanks, and of any type
 * unless written as in "alarm:NAME".
 */
struct pm_defs *pm_defs_add(struct pm_defs *base, const char *text, size_t len,
			    struct pm_error *err);
struct pm_defs *pm_defs_remove(struct pm_defs *base, const char *names, struct pm_error *err);

/* As pm_defs_add(), but formulas may also use the names for which @known is true. */
struct pm_defs *pm_defs_add_with(struct pm_defs *base, const char *text, size_t len,
				 bool (*known)(const char *label), struct pm_error *err);

/* Checks what depends on the target: cycles, and the depth of references. */
int pm_defs_check(const struct pm_defs *defs, const struct pm_target *target,
		  struct pm_error *err);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* Private to lang/. */
#ifndef PM_LANG_NAMES_H
#define PM_LANG_NAMES_H

#include "set.h"

/* Checks the names in @added, or else that nothing in @defs needs one that only @before has. */
int pm_names_check(const struct pm_defs *defs, const struct pm_defs *before,
		   struct pm_def *const *added, unsigned int nr_added,
		   bool (*known)(const char *label), struct pm_error *err);

#endif

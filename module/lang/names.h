/* SPDX-License-Identifier: GPL-2.0 */
/* Private to lang/. */
#ifndef PMET_LANG_NAMES_H
#define PMET_LANG_NAMES_H

#include "set.h"

/* Checks the names in @added, or else that nothing in @defs needs one that only @before has. */
int pmet_names_check(const struct pmet_defs *defs, const struct pmet_defs *before,
		     struct pmet_def *const *added, unsigned int nr_added,
		     bool (*known)(const char *label), struct pmet_error *err);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMET_PLAN_SELECTION_H
#define PMET_PLAN_SELECTION_H

#include "lang/defs.h"
#include "lang/error.h"

/**
 * struct pmet_choice - what a request says of one definition
 * @rank: the place in the request of the term that selects it, from 1; or 0
 * @group: the group by which that term does so, or NULL
 */
struct pmet_choice {
	unsigned int rank;
	const char *group;
};

struct pmet_choice *pmet_selection_apply(const char *request, const struct pmet_defs *defs);
char *pmet_selection_edit(const char *request, const char *edit, const struct pmet_defs *defs,
			  struct pmet_error *err);

#endif

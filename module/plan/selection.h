/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_PLAN_SELECTION_H
#define PM_PLAN_SELECTION_H

#include "lang/defs.h"
#include "lang/error.h"

/**
 * struct pm_choice - what a request says of one definition
 * @rank: the place in the request of the term that selects it, from 1; or 0
 * @group: the group by which that term does so, or NULL
 */
struct pm_choice {
	unsigned int rank;
	const char *group;
};

struct pm_choice *pm_selection_apply(const char *request, const struct pm_defs *defs);
char *pm_selection_edit(const char *request, const char *edit, const struct pm_defs *defs,
			struct pm_error *err);

#endif

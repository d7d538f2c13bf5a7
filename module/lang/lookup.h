/* SPDX-License-Identifier: GPL-2.0 */
/* A set as one target sees it, with room to work on one name. Private to lang/. */
#ifndef PM_LANG_LOOKUP_H
#define PM_LANG_LOOKUP_H

#include "set.h"

struct pm_lookup {
	const struct pm_defs *defs;
	const struct pm_target *target;
	char label[PM_EVENT_MAX + 1];
	struct pm_event_text levels[PM_EVENT_DEPTH_MAX + 1];
	struct pm_term terms[(PM_EVENT_DEPTH_MAX + 1) * PM_TERMS_MAX + 1];
	u32 slots[];	/* as the set's, but the latest definition that applies */
};

/* NULL on failure. Free it with kvfree(). */
struct pm_lookup *pm_lookup_new(const struct pm_defs *defs, const struct pm_target *target);
u32 pm_lookup_find(const struct pm_lookup *lookup, enum pm_def_type type, const char *name);
/* The metric that @name means in the formula of @user, or 0 if it means an event. */
u32 pm_lookup_metric(const struct pm_lookup *lookup, const struct pm_def *user, const char *name);
/* Fails with -ENOENT, or with -ELOOP if the definitions are at fault. */
int pm_lookup_expand(struct pm_lookup *lookup, const char *label, struct pm_event_spec *spec,
		     struct pm_error *why);

#endif

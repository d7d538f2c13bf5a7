/* SPDX-License-Identifier: GPL-2.0 */
/* A set as one target sees it, with room to work on one name. Private to lang/. */
#ifndef PMET_LANG_LOOKUP_H
#define PMET_LANG_LOOKUP_H

#include "set.h"

struct pmet_lookup {
	const struct pmet_defs *defs;
	const struct pmet_target *target;
	char label[PMET_EVENT_MAX + 1];
	struct pmet_event_text levels[PMET_EVENT_DEPTH_MAX + 1];
	struct pmet_term terms[(PMET_EVENT_DEPTH_MAX + 1) * PMET_TERMS_MAX + 1];
	u32 slots[];	/* as the set's, but the latest definition that applies */
};

/* NULL on failure. Free it with kvfree(). */
struct pmet_lookup *pmet_lookup_new(const struct pmet_defs *defs, const struct pmet_target *target);
u32 pmet_lookup_find(const struct pmet_lookup *lookup, enum pmet_def_type type, const char *name);
/* The metric that @name means in the formula of @user, or 0 if it means an event. */
u32 pmet_lookup_metric(const struct pmet_lookup *lookup, const struct pmet_def *user,
		       const char *name);
/* Fails with -ENOENT, or with -ELOOP if the definitions are at fault. */
int pmet_lookup_expand(struct pmet_lookup *lookup, const char *label, struct pmet_event_spec *spec,
		       struct pmet_error *why);

#endif

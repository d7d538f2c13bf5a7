/* SPDX-License-Identifier: GPL-2.0 */
/* The inside of a set of definitions. Private to lang/. */
#ifndef PM_LANG_SET_H
#define PM_LANG_SET_H

#include "arena.h"
#include "defs.h"
#include "formula.h"

/* Definitions are numbered from 1, in order. 0 is none. */
struct pm_entry {
	struct pm_def *def;
	u32 slot;	/* of its name */
	u32 older;	/* the previous definition of that name */
};

struct pm_defs {
	refcount_t refs;
	unsigned int count, nr_exprs;
	u32 seed, mask;
	u32 *slots;	/* open addressing: the latest definition of each type and name */
	struct pm_entry entries[];
};

const char *pm_def_type_name(enum pm_def_type type);
void pm_def_put(struct pm_def *def);
u32 pm_hash(const char *name, u32 seed, bool ignore_case);

/* The slot that holds a name, or the empty one where it would go. */
u32 pm_defs_slot(const struct pm_defs *defs, enum pm_def_type type, const char *name);

/* Where @def's formula, or its clear formula, was written. */
struct pm_place pm_def_place(const struct pm_def *def, bool clear, struct pm_error *err);
struct pm_formula *pm_def_parse(const struct pm_def *def, bool clear,
				struct pm_event_text *scratch, struct pm_error *err);

/* parse.c: appends a struct pm_def * for each definition. The caller puts them, always. */
int pm_text_parse(struct pm_vec *list, const char *text, size_t len, struct pm_error *err);

/* names.c */
bool pm_builtin_event(const char *name);
/* Checks the names in @added, or else that nothing in @defs needs one that only @before has. */
int pm_names_check(const struct pm_defs *defs, const struct pm_defs *before,
		   struct pm_def *const *added, unsigned int nr_added,
		   bool (*known)(const char *label), struct pm_error *err);

/* view.c: a set as one target sees it, with room to work on one name. */
struct pm_view {
	const struct pm_defs *defs;
	const struct pm_target *target;
	char label[PM_EVENT_MAX + 1];
	struct pm_event_text levels[PM_EVENT_DEPTH_MAX + 1];
	struct pm_term terms[(PM_EVENT_DEPTH_MAX + 1) * PM_TERMS_MAX + 1];
	u32 slots[];	/* as the set's, but the latest definition that applies */
};

/* NULL on failure. Free it with kvfree(). */
struct pm_view *pm_view_new(const struct pm_defs *defs, const struct pm_target *target);
u32 pm_view_find(const struct pm_view *view, enum pm_def_type type, const char *name);
/* The metric that @name means in the formula of @user, or 0 if it means an event. */
u32 pm_view_metric(const struct pm_view *view, const struct pm_def *user, const char *name);
/* Fails with -ENOENT, or with -ELOOP if the definitions are at fault. */
int pm_view_expand(struct pm_view *view, const char *label, struct pm_event_spec *spec,
		   struct pm_error *why);

#endif

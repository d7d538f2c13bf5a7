/* SPDX-License-Identifier: GPL-2.0 */
/* Sets of definitions. A set is immutable, so readers need no lock. */
#ifndef PM_LANG_SET_H
#define PM_LANG_SET_H

#include "nearest.h"
#include "parse.h"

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

u32 pm_hash_name(const char *name, u32 seed, bool ignore_case);

/* The slot that holds a name, or the empty one where it would go. */
u32 pm_defs_slot(const struct pm_defs *defs, enum pm_def_type type, const char *name);

struct pm_defs *pm_defs_get(struct pm_defs *defs);
/* Takes NULL too. May sleep. */
void pm_defs_put(struct pm_defs *defs);

/* In order of definition, for all targets. */
unsigned int pm_defs_count(const struct pm_defs *defs);
const struct pm_def *pm_defs_at(const struct pm_defs *defs, unsigned int i);

/* The latest definition that applies to @target, or to any if that is NULL. */
const struct pm_def *pm_defs_find(const struct pm_defs *defs, enum pm_def_type type,
				  const char *name, const struct pm_target *target);

/* The name that @typo may stand for. @types holds BIT(PM_DEF_*), and perhaps this. */
#define PM_SEARCH_GROUPS	BIT(PM_DEF_ALARM + 1)
struct pm_nearest pm_defs_search(const struct pm_defs *defs, const char *typo, unsigned int types,
				 const struct pm_def *except);

#endif

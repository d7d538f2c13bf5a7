/* SPDX-License-Identifier: GPL-2.0 */
/* Sets of definitions. A set is immutable, so readers need no lock. */
#ifndef PMET_LANG_SET_H
#define PMET_LANG_SET_H

#include "nearest.h"
#include "parse.h"

/* Definitions are numbered from 1, in order. 0 is none. */
struct pmet_entry {
	struct pmet_def *def;
	u32 slot;	/* of its name */
	u32 older;	/* the previous definition of that name */
};

struct pmet_defs {
	refcount_t refs;
	unsigned int count, nr_exprs;
	u32 seed, mask;
	u32 *slots;	/* open addressing: the latest definition of each type and name */
	struct pmet_entry entries[];
};

u32 pmet_hash_name(const char *name, u32 seed, bool ignore_case);

/* The slot that holds a name, or the empty one where it would go. */
u32 pmet_defs_slot(const struct pmet_defs *defs, enum pmet_def_type type, const char *name);

struct pmet_defs *pmet_defs_get(struct pmet_defs *defs);
/* Takes NULL too. May sleep. */
void pmet_defs_put(struct pmet_defs *defs);

/* In order of definition, for all targets. */
unsigned int pmet_defs_count(const struct pmet_defs *defs);
const struct pmet_def *pmet_defs_at(const struct pmet_defs *defs, unsigned int i);

/* The latest definition that applies to @target, or to any if that is NULL. */
const struct pmet_def *pmet_defs_find(const struct pmet_defs *defs, enum pmet_def_type type,
				      const char *name, const struct pmet_target *target);

/* The name that @typo may stand for. @types holds BIT(PMET_DEF_*), and perhaps this. */
#define PMET_SEARCH_GROUPS	BIT(PMET_DEF_TYPES)
struct pmet_nearest pmet_defs_search(const struct pmet_defs *defs, const char *typo,
				     unsigned int types, const struct pmet_def *except);

#endif

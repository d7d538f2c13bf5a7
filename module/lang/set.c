// SPDX-License-Identifier: GPL-2.0
#include "set.h"

struct pm_defs *pm_defs_get(struct pm_defs *defs)
{
	if (defs)
		refcount_inc(&defs->refs);
	return defs;
}

void pm_defs_put(struct pm_defs *defs)
{
	unsigned int i;

	if (!defs || !refcount_dec_and_test(&defs->refs))
		return;
	for (i = 1; i <= defs->count; i++) {
		pm_def_put(defs->entries[i].def);
		cond_resched();
	}
	kvfree(defs);
}

unsigned int pm_defs_count(const struct pm_defs *defs)
{
	return defs ? defs->count : 0;
}

const struct pm_def *pm_defs_at(const struct pm_defs *defs, unsigned int i)
{
	return defs->entries[i + 1].def;
}

u32 pm_hash_name(const char *name, u32 seed, bool ignore_case)
{
	for (; *name; name++)
		seed = pm_hash_step(seed, ignore_case ? pm_lower(*name) : *name);
	return seed;
}

static bool is_named(const struct pm_def *def, enum pm_def_type type, const char *name)
{
	if (def->type != type)
		return false;
	return !(type == PM_DEF_EVENT ? strcasecmp(def->name, name) : strcmp(def->name, name));
}

u32 pm_defs_slot(const struct pm_defs *defs, enum pm_def_type type, const char *name)
{
	u32 slot = pm_hash_name(name, defs->seed + type, type == PM_DEF_EVENT) & defs->mask;

	while (defs->slots[slot] && !is_named(defs->entries[defs->slots[slot]].def, type, name))
		slot = (slot + 1) & defs->mask;
	return slot;
}

const struct pm_def *pm_defs_find(const struct pm_defs *defs, enum pm_def_type type,
				  const char *name, const struct pm_target *target)
{
	u32 i;

	if (!defs)
		return NULL;
	for (i = defs->slots[pm_defs_slot(defs, type, name)]; i; i = defs->entries[i].older)
		if (pm_filter_matches(defs->entries[i].def->filter, target))
			break;
	return defs->entries[i].def;
}

struct pm_nearest pm_defs_search(const struct pm_defs *defs, const char *typo, unsigned int types,
				 const struct pm_def *except)
{
	struct pm_nearest nearest = pm_nearest_to(typo, strlen(typo));
	unsigned int i, j;

	for (i = 0; i < pm_defs_count(defs); i++) {
		const struct pm_def *def = pm_defs_at(defs, i);

		if (def != except && (types & BIT(def->type)))
			pm_nearest_offer(&nearest, def->name);
		for (j = 0; (types & PM_SEARCH_GROUPS) && j < def->nr_groups; j++)
			pm_nearest_offer(&nearest, def->groups[j]);
		cond_resched();
	}
	return nearest;
}

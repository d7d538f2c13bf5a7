// SPDX-License-Identifier: GPL-2.0
#include "defs.h"
#include "names.h"

static void append_def(struct pm_defs *defs, struct pm_def *def)
{
	struct pm_entry *entry = &defs->entries[++defs->count];

	refcount_inc(&def->refs);
	defs->nr_exprs += def->nr_exprs;
	entry->def = def;
	entry->slot = pm_defs_slot(defs, def->type, def->name);
	entry->older = defs->slots[entry->slot];
	defs->slots[entry->slot] = defs->count;
	cond_resched();
}

/* Copies @base, less its holes and the slots marked in @skip, with room for @more. */
static struct pm_defs *copy_set(const struct pm_defs *base, const bool *skip, unsigned int more)
{
	size_t nr_entries = 1 + pm_defs_count(base) + more;
	size_t nr_slots = (size_t)2 << fls64(nr_entries);
	struct pm_defs *defs;
	unsigned int i;

	defs = pm_zalloc(sizeof(*defs) + nr_entries * sizeof(*defs->entries) +
			 nr_slots * sizeof(*defs->slots));
	if (!defs)
		return NULL;
	refcount_set(&defs->refs, 1);
	defs->seed = get_random_u32();
	defs->mask = nr_slots - 1;
	defs->slots = (void *)(defs->entries + nr_entries);

	for (i = 1; i <= pm_defs_count(base); i++)
		if (base->entries[i].def && !(skip && skip[base->entries[i].slot]))
			append_def(defs, base->entries[i].def);
	return defs;
}

/*
 * Leaves holes for the definitions that the last one hides on every machine,
 * and returns how many. One under another "for" line stays, for its machines.
 */
static int drop_hidden(struct pm_defs *defs, struct pm_error *err)
{
	struct pm_entry *last = &defs->entries[defs->count];
	const struct pm_def *def = last->def;
	unsigned int variants = 1, dropped = 0;
	u32 *link = &last->older;
	struct pm_place place;

	while (*link) {
		struct pm_entry *older = &defs->entries[*link];

		if (def->filter && !pm_filter_equal(def->filter, older->def->filter)) {
			variants++;
			link = &older->older;
			continue;
		}
		pm_def_put(older->def);
		older->def = NULL;
		*link = older->older;
		dropped++;
	}
	if (variants <= PM_VARIANTS_MAX)
		return dropped;

	place = pm_def_place(def, false, err);
	return pm_fail_at(&place, place.start,
			  "a name is limited to %u definitions under different 'for' lines",
			  PM_VARIANTS_MAX);
}

static int check_totals(const struct pm_defs *defs, struct pm_error *err)
{
	size_t metrics = 0, bytes = 0;
	const struct pm_filter *filter = NULL;
	unsigned int i;

	for (i = 0; i < defs->count; i++) {
		const struct pm_def *def = pm_defs_at(defs, i);

		metrics += def->type != PM_DEF_EVENT;
		bytes += def->size;
		if (def->filter && def->filter != filter)
			bytes += def->filter->size;
		filter = def->filter;
	}
	if (metrics > PM_METRICS_MAX)
		return pm_fail(err, -E2BIG, "metrics and alarms are limited to %u", PM_METRICS_MAX);
	if (defs->count > PM_DEFS_MAX)
		return pm_fail(err, -E2BIG, "definitions are limited to %u", PM_DEFS_MAX);
	if (defs->nr_exprs > PM_EXPRS_MAX)
		return pm_fail(err, -E2BIG, "formulas are limited to %u operands and operators in all",
			       PM_EXPRS_MAX);
	if (bytes > PM_MEMORY_MAX)
		return pm_fail(err, -E2BIG, "definitions are limited to %u MiB in all",
			       PM_MEMORY_MAX >> 20);
	return 0;
}

/* Whatever it returns, the caller puts *@result. */
static int merge_defs(struct pm_defs **result, const struct pm_defs *base,
		      struct pm_def *const *added, unsigned int nr_added, struct pm_error *err)
{
	struct pm_defs *defs = copy_set(base, NULL, nr_added);
	unsigned int i, holes = 0;
	int ret;

	*result = defs;
	for (i = 0; defs && i < nr_added; i++) {
		append_def(defs, added[i]);
		ret = drop_hidden(defs, err);
		if (ret < 0)
			return ret;
		holes += ret;
	}
	if (holes) {
		*result = copy_set(defs, NULL, 0);
		pm_defs_put(defs);
	}
	return *result ? check_totals(*result, err) : pm_fail_memory(err);
}

static struct pm_defs *set_or_error(struct pm_defs *defs, int ret)
{
	if (!ret)
		return defs;
	pm_defs_put(defs);
	return ERR_PTR(ret);
}

struct pm_defs *pm_defs_add_with(struct pm_defs *base, const char *text, size_t len,
				 bool (*known)(const char *label), struct pm_error *err)
{
	struct pm_defs *defs = NULL;
	struct pm_vec list = { };
	struct pm_def **added;
	int ret;

	ret = pm_text_parse(&list, text, len, err);
	added = list.items;
	if (!ret)
		ret = merge_defs(&defs, base, added, list.len, err);
	if (!ret)
		ret = pm_names_check(defs, NULL, added, list.len, known, err);

	while (list.len--) {
		pm_def_put(added[list.len]);
		cond_resched();
	}
	kvfree(added);
	return set_or_error(defs, ret);
}

struct pm_defs *pm_defs_add(struct pm_defs *base, const char *text, size_t len,
			    struct pm_error *err)
{
	return pm_defs_add_with(base, text, len, NULL, err);
}

/* Marks the slots of @names, with @name as room for one of them. */
static int mark_names(const struct pm_defs *defs, const char *names, char *name, bool *marks,
		      struct pm_error *err)
{
	static const char separators[] = ", \t\r\n";
	enum pm_def_type type;
	size_t len;

	names += strspn(names, separators);
	if (!*names)
		return pm_fail(err, -EINVAL, "expected the name of a metric, an event or an alarm");

	for (; *names; names += len + strspn(names + len, separators)) {
		struct pm_nearest nearest;
		const char *colon, *bare;
		bool found = false;

		len = strcspn(names, separators);
		pm_unescape(name, names, len);
		colon = strchr(name, ':');
		bare = colon ? colon + 1 : name;
		for (type = PM_DEF_EVENT; defs && type <= PM_DEF_ALARM; type++) {
			u32 slot = pm_defs_slot(defs, type, bare);

			if (colon && !pm_word_is(name, colon, pm_def_type_name(type)))
				continue;
			marks[slot] = true;
			found |= defs->slots[slot] != 0;
		}
		if (found)
			continue;

		pm_fail(err, 0, "'%.160s' is not defined", name);
		nearest = pm_defs_search(defs, bare, PM_SEARCH_GROUPS - 1, NULL);
		return pm_nearest_suggest(&nearest, err);
	}
	return 0;
}

struct pm_defs *pm_defs_remove(struct pm_defs *base, const char *names, struct pm_error *err)
{
	size_t nr_slots = base ? base->mask + 1 : 0;
	struct pm_defs *defs = NULL;
	bool *marks;
	int ret;

	marks = pm_zalloc(nr_slots * sizeof(*marks) + strlen(names) + 1);
	if (!marks)
		return ERR_PTR(pm_fail_memory(err));
	ret = mark_names(base, names, (char *)(marks + nr_slots), marks, err);
	if (!ret) {
		defs = copy_set(base, marks, 0);
		ret = defs ? pm_names_check(defs, base, NULL, 0, NULL, err) : pm_fail_memory(err);
	}
	kvfree(marks);
	return set_or_error(defs, ret);
}

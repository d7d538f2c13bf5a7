// SPDX-License-Identifier: GPL-2.0
#include "defs.h"
#include "names.h"

#define CATALOG_PREFIX	"pmetrics_"

static void append_def(struct pmet_defs *defs, struct pmet_def *def)
{
	struct pmet_entry *entry = &defs->entries[++defs->count];

	refcount_inc(&def->refs);
	defs->nr_exprs += def->nr_exprs;
	entry->def = def;
	entry->slot = pmet_defs_slot(defs, def->type, def->name);
	entry->older = defs->slots[entry->slot];
	defs->slots[entry->slot] = defs->count;
	pmet_resched();
}

/* Copies @base, less its holes and the slots marked in @skip, with room for @more. */
static struct pmet_defs *copy_set(const struct pmet_defs *base, const bool *skip, unsigned int more)
{
	size_t nr_entries = 1 + pmet_defs_count(base) + more;
	size_t nr_slots = (size_t)2 << fls64(nr_entries);
	struct pmet_defs *defs;
	unsigned int i;

	defs = pmet_zalloc(sizeof(*defs) + nr_entries * sizeof(*defs->entries) +
			   nr_slots * sizeof(*defs->slots));
	if (!defs)
		return NULL;
	refcount_set(&defs->refs, 1);
	defs->seed = get_random_u32();
	defs->mask = nr_slots - 1;
	defs->slots = (void *)(defs->entries + nr_entries);

	for (i = 1; i <= pmet_defs_count(base); i++)
		if (base->entries[i].def && !(skip && skip[base->entries[i].slot]))
			append_def(defs, base->entries[i].def);
	return defs;
}

/*
 * Leaves holes for the definitions that the last one hides on every machine,
 * and returns how many. One under another "for" line stays, for its machines.
 */
static int drop_hidden(struct pmet_defs *defs, struct pmet_error *err)
{
	struct pmet_entry *last = &defs->entries[defs->count];
	const struct pmet_def *def = last->def;
	unsigned int variants = 1, dropped = 0;
	u32 *link = &last->older;
	struct pmet_place place;

	while (*link) {
		struct pmet_entry *older = &defs->entries[*link];

		if (def->filter && !pmet_filter_equal(def->filter, older->def->filter)) {
			variants++;
			link = &older->older;
			continue;
		}
		pmet_def_put(older->def);
		older->def = NULL;
		*link = older->older;
		dropped++;
	}
	if (variants <= PMET_VARIANTS_MAX)
		return dropped;

	place = pmet_def_place(def, false, err);
	return pmet_fail_at(&place, place.start,
			    "a name is limited to %u definitions under different 'for' lines",
			    PMET_VARIANTS_MAX);
}

static int check_totals(const struct pmet_defs *defs, struct pmet_error *err)
{
	size_t metrics = 0, scopes = 0, bytes = 0;
	const struct pmet_filter *filter = NULL;
	unsigned int i;

	for (i = 0; i < defs->count; i++) {
		const struct pmet_def *def = pmet_defs_at(defs, i);

		metrics += pmet_def_has_formula(def);
		scopes += def->type == PMET_DEF_SCOPE;
		bytes += def->size;
		if (def->filter && def->filter != filter)
			bytes += def->filter->size;
		filter = def->filter;
	}
	if (metrics > PMET_METRICS_MAX)
		return pmet_fail(err, -E2BIG, "metrics and alarms are limited to %u",
				 PMET_METRICS_MAX);
	if (scopes > PMET_SCOPES_MAX)
		return pmet_fail(err, -E2BIG, "scopes are limited to %u", PMET_SCOPES_MAX);
	if (defs->count > PMET_DEFS_MAX)
		return pmet_fail(err, -E2BIG, "definitions are limited to %u", PMET_DEFS_MAX);
	if (defs->nr_exprs > PMET_EXPRS_MAX)
		return pmet_fail(err, -E2BIG,
				 "formulas are limited to %u operands and operators in all",
				 PMET_EXPRS_MAX);
	if (bytes > PMET_MEMORY_MAX)
		return pmet_fail(err, -E2BIG, "definitions are limited to %u MiB in all",
				 PMET_MEMORY_MAX >> 20);
	return 0;
}

/* Whatever it returns, the caller puts *@result. */
static int merge_defs(struct pmet_defs **result, const struct pmet_defs *base,
		      struct pmet_def *const *added, unsigned int nr_added, struct pmet_error *err)
{
	struct pmet_defs *defs = copy_set(base, NULL, nr_added);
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
		pmet_defs_put(defs);
	}
	return *result ? check_totals(*result, err) : pmet_fail_memory(err);
}

static struct pmet_defs *set_or_error(struct pmet_defs *defs, int ret)
{
	if (!ret)
		return defs;
	pmet_defs_put(defs);
	return ERR_PTR(ret);
}

static void put_list(struct pmet_vec *list)
{
	struct pmet_def **defs = list->items;

	while (list->len--) {
		pmet_def_put(defs[list->len]);
		pmet_resched();
	}
	kvfree(defs);
}

struct pmet_defs *pmet_defs_add(struct pmet_defs *base, const char *text, size_t len,
				bool (*known)(const char *label), struct pmet_error *err)
{
	struct pmet_defs *defs = NULL;
	struct pmet_vec list = { };
	int ret;

	ret = pmet_text_parse(&list, text, len, NULL, err);
	if (!ret)
		ret = merge_defs(&defs, base, list.items, list.len, err);
	if (!ret)
		ret = pmet_names_check(defs, NULL, list.items, list.len, known, err);
	put_list(&list);
	return set_or_error(defs, ret);
}

struct pmet_defs *pmet_defs_add_catalog(struct pmet_defs *base, const char *text, size_t len,
					bool yields, const struct pmet_target *only,
					struct pmet_error *err)
{
	struct pmet_defs *defs = NULL;
	struct pmet_vec list = { };
	struct pmet_def **added;
	unsigned int i, before;
	int ret;

	ret = pmet_text_parse(&list, text, len, only, err);
	added = list.items;
	for (i = 0; i < list.len; i++) {
		const struct pmet_def *older = pmet_defs_find(base, added[i]->type, added[i]->name,
							      NULL);

		added[i]->loaded = false;
		added[i]->hidden = !strncmp(added[i]->name, CATALOG_PREFIX, strlen(CATALOG_PREFIX));
		added[i]->yields = older ? older->yields : yields;
	}
	/* What is dropped may take others with it. */
	for (before = list.len + 1; !ret && list.len < before;) {
		before = list.len;
		pmet_defs_put(defs);
		ret = merge_defs(&defs, base, added, list.len, err);
		if (!ret && only)
			ret = pmet_names_drop_unknown(defs, &list, err);
	}
	put_list(&list);
	return set_or_error(defs, ret);
}

/* Marks the slots of @names, with @name as room for one of them. */
static int mark_names(const struct pmet_defs *defs, const char *names, char *name, bool *marks,
		      struct pmet_error *err)
{
	static const char separators[] = ", \t\r\n";
	enum pmet_def_type type;
	size_t len;

	names += strspn(names, separators);
	if (!*names)
		return pmet_fail(err, -EINVAL,
				 "expected the name of a metric, an event, an alarm or a scope");

	for (; *names; names += len + strspn(names + len, separators)) {
		struct pmet_nearest nearest;
		const char *colon, *bare;
		bool found = false;

		len = strcspn(names, separators);
		pmet_unescape(name, names, len);
		colon = strchr(name, ':');
		bare = colon ? colon + 1 : name;
		for (type = PMET_DEF_EVENT; defs && type < PMET_DEF_TYPES; type++) {
			u32 slot = pmet_defs_slot(defs, type, bare);

			if (colon && !pmet_word_is(name, colon, pmet_def_type_name(type)))
				continue;
			marks[slot] = true;
			found |= defs->slots[slot] != 0;
		}
		if (found)
			continue;

		pmet_fail(err, 0, "'%.160s' is not defined", name);
		nearest = pmet_defs_search(defs, bare, PMET_SEARCH_GROUPS - 1, NULL);
		return pmet_nearest_suggest(&nearest, err);
	}
	return 0;
}

struct pmet_defs *pmet_defs_remove(struct pmet_defs *base, const char *names,
				   struct pmet_error *err)
{
	size_t nr_slots = base ? base->mask + 1 : 0;
	struct pmet_defs *defs = NULL;
	bool *marks;
	int ret;

	marks = pmet_zalloc(nr_slots * sizeof(*marks) + strlen(names) + 1);
	if (!marks)
		return ERR_PTR(pmet_fail_memory(err));
	ret = mark_names(base, names, (char *)(marks + nr_slots), marks, err);
	if (!ret) {
		defs = copy_set(base, marks, 0);
		ret = defs ? pmet_names_check(defs, base, NULL, 0, NULL,
					      err) : pmet_fail_memory(err);
	}
	kvfree(marks);
	return set_or_error(defs, ret);
}

struct pmet_defs *pmet_defs_metrics_only(const struct pmet_defs *base)
{
	bool *marks = pmet_zalloc((base->mask + 1) * sizeof(*marks));
	struct pmet_defs *defs;
	unsigned int i;

	for (i = 1; marks && i <= base->count; i++)
		marks[base->entries[i].slot] = base->entries[i].def->type > PMET_DEF_METRIC;
	defs = marks ? copy_set(base, marks, 0) : NULL;
	kvfree(marks);
	return defs;
}

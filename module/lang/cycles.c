// SPDX-License-Identifier: GPL-2.0
/* Finds cycles and long chains of references, in every branch, live or not. */
#include "defs.h"
#include "lookup.h"

/* A metric whose references are being followed. */
struct visit {
	u32 id;
	struct pmet_formula *formula;
	unsigned int next;	/* expression */
	u8 height;		/* the longest chain from here so far, in metrics */
};

#define UNSEEN		0
#define ON_PATH		0xff

struct walk {
	struct pmet_lookup *lookup;
	struct pmet_error *err;
	unsigned int depth;
	struct visit path[PMET_METRIC_DEPTH_MAX];
	u8 heights[];		/* for each definition, or UNSEEN or ON_PATH */
};

static const struct pmet_def *def_on_path(const struct walk *w, unsigned int i)
{
	return w->lookup->defs->entries[w->path[i].id].def;
}

/* Blames the newest definition on the path from @first on: that is the user's change. */
static unsigned int start_error(const struct walk *w, unsigned int first, const char *cause)
{
	unsigned int i, newest = first;
	const struct visit *visit;
	struct pmet_place place;

	for (i = first; i < w->depth; i++)
		if (w->path[i].id > w->path[newest].id)
			newest = i;
	visit = &w->path[newest];
	place = pmet_def_place(def_on_path(w, newest), false, w->err);
	pmet_fail_at(&place, place.start + visit->formula->exprs[visit->next].offset, "%s", cause);
	return newest;
}

static int fail_cycle(const struct walk *w, u32 id)
{
	unsigned int first = 0, start, i;

	while (w->path[first].id != id)
		first++;
	start = start_error(w, first, "cycle among metrics: ");
	i = start;
	do {
		pmet_error_append(w->err, "%s -> ", def_on_path(w, i)->name);
		i = i + 1 < w->depth ? i + 1 : first;
	} while (i != start);
	pmet_error_append(w->err, "%s", def_on_path(w, start)->name);
	return -EINVAL;
}

static int fail_depth(const struct walk *w)
{
	start_error(w, 0, "metrics that name metrics are limited to a depth of ");
	pmet_error_append(w->err, "%u, which %s passes", PMET_METRIC_DEPTH_MAX,
			  def_on_path(w, 0)->name);
	return -EINVAL;
}

static int enter_metric(struct walk *w, u32 id)
{
	struct pmet_formula *formula;

	pmet_resched();
	formula = pmet_def_parse(w->lookup->defs->entries[id].def, false, w->lookup->levels,
				 w->err);
	if (IS_ERR(formula))
		return PTR_ERR(formula);
	w->path[w->depth++] = (struct visit){ .id = id, .formula = formula, .height = 1 };
	w->heights[id] = ON_PATH;
	return 0;
}

/* Looks at one expression of the deepest metric, or leaves that metric. */
static int follow_reference(struct walk *w)
{
	const struct pmet_def *def = def_on_path(w, w->depth - 1);
	struct visit *visit = &w->path[w->depth - 1];
	const struct pmet_expr *expr = &visit->formula->exprs[visit->next];
	u32 id = 0;

	if (visit->next == visit->formula->nr_exprs) {
		w->heights[visit->id] = visit->height;
		kvfree(visit->formula);
		w->depth--;
		return 0;
	}
	if (expr->kind == PMET_LEAF_NAME) {
		pmet_unescape(w->lookup->label, def->formula + expr->offset, expr->len);
		id = pmet_lookup_metric(w->lookup, def, w->lookup->label);
	}
	if (id) {
		u8 height = w->heights[id];

		if (height == ON_PATH)
			return fail_cycle(w, id);
		if (w->depth + (height ? height : 1) > PMET_METRIC_DEPTH_MAX)
			return fail_depth(w);
		if (height == UNSEEN)
			return enter_metric(w, id);
		if (visit->height <= height)
			visit->height = height + 1;
	}
	visit->next++;
	return 0;
}

static noinline_for_stack int check_event(struct walk *w, const struct pmet_def *def)
{
	struct pmet_place place = pmet_def_place(def, false, w->err);
	struct pmet_event_spec spec;
	struct pmet_error why;

	if (pmet_lookup_expand(w->lookup, def->name, &spec, &why) != -ELOOP)
		return 0;
	return pmet_fail_at(&place, place.start, "%s", why.text);
}

static int walk_all(struct walk *w, const struct pmet_defs *defs)
{
	int ret = 0;
	u32 id;

	/* Newest first, so that an error is in the user's change. */
	for (id = pmet_defs_count(defs); !ret && id; id--) {
		const struct pmet_entry *entry = &defs->entries[id];

		if (w->lookup->slots[entry->slot] != id || w->heights[id] != UNSEEN)
			continue;
		if (entry->def->type == PMET_DEF_EVENT)
			ret = check_event(w, entry->def);
		else if (entry->def->type == PMET_DEF_METRIC)
			ret = enter_metric(w, id);
		while (!ret && w->depth)
			ret = follow_reference(w);
		pmet_resched();
	}
	while (w->depth)
		kvfree(w->path[--w->depth].formula);
	return ret;
}

int pmet_defs_check(const struct pmet_defs *defs, const struct pmet_target *target,
		    struct pmet_error *err)
{
	struct walk *w = pmet_zalloc(sizeof(*w) + 1 + pmet_defs_count(defs));
	int ret;

	if (!w)
		return pmet_fail_memory(err);
	w->err = err;
	w->lookup = pmet_lookup_new(defs, target);
	ret = w->lookup ? walk_all(w, defs) : pmet_fail_memory(err);
	kvfree(w->lookup);
	kvfree(w);
	return ret;
}

// SPDX-License-Identifier: GPL-2.0
/* What names mean on one machine, and the expansion of events down to a PMU's terms. */
#include "glob.h"
#include "lookup.h"

#define PMU_NAME_MAX	64	/* no PMU has a longer one, and long globs are slow */

struct pmet_lookup *pmet_lookup_new(const struct pmet_defs *defs, const struct pmet_target *target)
{
	const struct pmet_filter *filter = NULL;
	struct pmet_lookup *lookup;
	bool applies = true;
	unsigned int i;

	lookup = pmet_zalloc(sizeof(*lookup) +
			     (defs ? defs->mask + 1 : 0) * sizeof(*lookup->slots));
	if (!lookup)
		return NULL;
	lookup->defs = defs;
	lookup->target = target;

	for (i = 1; i <= pmet_defs_count(defs); i++) {
		const struct pmet_entry *entry = &defs->entries[i];

		if (entry->def->filter != filter) {
			filter = entry->def->filter;
			applies = pmet_filter_matches(filter, target);
			pmet_resched();
		}
		if (applies)
			lookup->slots[entry->slot] = i;
	}
	return lookup;
}

u32 pmet_lookup_find(const struct pmet_lookup *lookup, enum pmet_def_type type, const char *name)
{
	return lookup->defs ? lookup->slots[pmet_defs_slot(lookup->defs, type, name)] : 0;
}

/*
 * An event keeps its name in every metric, so that "metric uops = uops / duration_time"
 * is no cycle, and changes nothing for the others that count uops. A name that is
 * the event's only in other letter case, as perf's Instructions, is the metric.
 */
u32 pmet_lookup_metric(const struct pmet_lookup *lookup, const struct pmet_def *user,
		       const char *name)
{
	u32 id = pmet_lookup_find(lookup, PMET_DEF_METRIC, name);
	const struct pmet_def *metric, *event;
	bool is_event;

	if (!id)
		return 0;
	metric = lookup->defs->entries[id].def;
	/* A user's event keeps its name even on the CPUs for which it is not defined. */
	event = pmet_defs_find(lookup->defs, PMET_DEF_EVENT, name, NULL);
	if (event && pmet_def_beats(event, metric, user))
		return 0;
	if (user->type != PMET_DEF_METRIC)
		return id;
	if (metric == user)
		return event || pmet_builtin_event(name) ? 0 : id;

	event = lookup->defs->entries[pmet_lookup_find(lookup, PMET_DEF_EVENT, name)].def;
	/* Nor may it change what the catalog means by one of its own metrics. */
	if (event && event->loaded && metric->yields)
		return id;
	is_event = pmet_list_has(pmet_generic_names, name) ||
		   !strcmp(event ? event->name : "TSC", name);
	return is_event ? 0 : id;
}

static bool is_core_pmu(const struct pmet_lookup *lookup, const char *pmu)
{
	if (!strcmp(pmu, "cpu"))
		return true;
	if (lookup->target && lookup->target->pmu)
		return !strcmp(pmu, lookup->target->pmu);
	return !strncmp(pmu, "cpu_", 4) || !strncmp(pmu, "armv", 4);
}

static const char *skip_uncore(const char *pmu)
{
	return strncmp(pmu, "uncore_", 7) ? pmu : pmu + 7;
}

/* Whether @box is @pmu, or one of its numbered boxes. */
static bool is_box_of(const char *box, const char *pmu)
{
	size_t len = strlen(pmu);

	if (strncmp(box, pmu, len))
		return len + strlen(box) <= 2 * PMU_NAME_MAX && pmet_glob_match(pmu, box, false);
	return !box[len + strspn(box + len, "_0123456789")];
}

/* An event's encoding means something else, or nothing, to another kind of PMU. */
static bool same_kind_of_pmu(const struct pmet_lookup *lookup, const char *a, const char *b)
{
	if (!strcmp(a, "cpu") || !strcmp(b, "cpu"))
		return is_core_pmu(lookup, a) && is_core_pmu(lookup, b);
	a = skip_uncore(a);
	b = skip_uncore(b);
	return is_box_of(a, b) || is_box_of(b, a);
}

/* The state of one expansion. Level 0 is the label, and each further one a definition. */
struct expansion {
	struct pmet_lookup *lookup;
	const struct pmet_def *defs[PMET_EVENT_DEPTH_MAX + 1];
	int depth;		/* the last level that counts */
	int pmu_depth;		/* the first level that names a PMU, or -1 */
	u32 replaced;		/* the levels whose first term gives way to the next level */
	const char *pmu;
	const char *builtin;	/* the event at the bottom, if it is not a definition */
};

static bool is_open(const struct expansion *x, const struct pmet_def *def)
{
	int i;

	for (i = 1; i <= x->depth; i++)
		if (x->defs[i] == def)
			return true;
	return false;
}

/* Inside its own definition a name keeps the meaning that it has without it. */
static const struct pmet_def *find_event(const struct expansion *x, const char *name)
{
	const struct pmet_lookup *lookup = x->lookup;
	u32 id = pmet_lookup_find(lookup, PMET_DEF_EVENT, name);
	const struct pmet_def *def = lookup->defs->entries[id].def;

	return is_open(x, def) ? NULL : def;
}

/* In pmu@NAME@, a NAME that we define for another PMU is left to that PMU's aliases. */
static bool accept_pmu(struct expansion *x, const char *pmu)
{
	if (!x->pmu) {
		x->pmu = pmu;
		x->pmu_depth = x->depth;
	} else if (!same_kind_of_pmu(x->lookup, x->pmu, pmu)) {
		x->depth = x->pmu_depth;
		x->replaced = 0;
		return false;
	}
	return true;
}

static int fail_undefined(const struct expansion *x, const char *name, struct pmet_error *why)
{
	const struct pmet_lookup *lookup = x->lookup;
	int i;

	if (!pmet_lookup_find(lookup, PMET_DEF_EVENT, name))
		return pmet_fail(why, -ENOENT, "%s %.320s is not defined for this CPU",
				 pmet_defs_find(lookup->defs, PMET_DEF_METRIC, name, NULL) ?
				 "metric" : "event", name);

	pmet_fail(why, 0, "cycle among events: ");
	for (i = 1; i <= x->depth; i++)
		pmet_error_append(why, "%s -> ", x->defs[i]->name);
	pmet_error_append(why, "%s", name);
	return -ELOOP;
}

static bool is_defined_somewhere(const struct pmet_defs *defs, const char *name)
{
	return pmet_defs_find(defs, PMET_DEF_EVENT, name, NULL) ||
	       pmet_defs_find(defs, PMET_DEF_METRIC, name, NULL);
}

/* A raw code is the core's, and an alias belongs to whichever PMU has it. */
static bool is_left_to_pmus(struct expansion *x, const char *name)
{
	if (strchr(name, ':'))
		return accept_pmu(x, "tracepoint");
	return !pmet_raw_event(name) || accept_pmu(x, "cpu");
}

/* Finds the definition that the deepest level names. NULL ends the expansion. */
static const struct pmet_def *next_level(struct expansion *x, struct pmet_error *why)
{
	const struct pmet_event_text *event = &x->lookup->levels[x->depth];
	const char *head = event->head;
	const struct pmet_def *def = find_event(x, head);

	if (def)
		return def;

	if (pmet_builtin_event(head)) {
		bool tsc = !strcasecmp(head, "tsc");

		if ((!tsc && !x->pmu) || accept_pmu(x, tsc ? "msr" : "cpu"))
			x->builtin = tsc ? "tsc" : head;
		return NULL;
	}
	if (!event->nr_terms && !is_defined_somewhere(x->lookup->defs, head)) {
		if (is_left_to_pmus(x, head))
			x->builtin = head;
		return NULL;
	}
	/* With terms it is a PMU, unless it is some other event's name. */
	def = x->defs[x->depth];
	if (!event->nr_terms || (pmet_defs_find(x->lookup->defs, PMET_DEF_EVENT, head, NULL) &&
				 (!def || strcasecmp(def->name, head))))
		return ERR_PTR(fail_undefined(x, head, why));

	if (!accept_pmu(x, head) || !event->terms[0].bare)
		return NULL;
	def = find_event(x, event->terms[0].name);
	if (def)
		x->replaced |= BIT(x->depth);
	return def;
}

/* Modifiers written later replace those of their kind. */
static unsigned int merge_modifiers(unsigned int old, unsigned int new)
{
	const unsigned int levels = PMET_MOD_USER | PMET_MOD_KERNEL | PMET_MOD_HV;
	const unsigned int sides = PMET_MOD_GUEST | PMET_MOD_HOST;

	if (new & levels)
		old &= ~levels;
	if (new & sides)
		old &= ~sides;
	return old | new;
}

static void add_level(const struct expansion *x, struct pmet_event_spec *spec)
{
	const struct pmet_event_text *event = &x->lookup->levels[x->depth];
	const struct pmet_term *term = event->terms + (x->replaced >> x->depth & 1);
	struct pmet_term *terms = x->lookup->terms;
	unsigned int nr_cpus = 0;

	for (; term < event->terms + event->nr_terms; term++) {
		if (term->word) {
			spec->core_pmu = term->word;
		} else if (pmet_term_is_cpu(term)) {
			/* They replace those of the event's definition. */
			terms[spec->nr_terms + nr_cpus++] = *term;
			spec->nr_cpus = nr_cpus;
		} else if (!pmet_term_is_label(term)) {
			terms[spec->nr_terms + spec->nr_cpus] = terms[spec->nr_terms];
			terms[spec->nr_terms++] = *term;
		}
	}
	spec->modifiers = merge_modifiers(spec->modifiers, event->modifiers);
}

int pmet_lookup_expand(struct pmet_lookup *lookup, const char *label, struct pmet_event_spec *spec,
		       struct pmet_error *why)
{
	struct expansion x = { .lookup = lookup, .pmu_depth = -1 };
	struct pmet_place place = { .start = label, .err = why };
	const struct pmet_def *def;

	for (;;) {
		if (pmet_event_parse(&lookup->levels[x.depth], place.start,
				     place.start + strlen(place.start), &place))
			return -ENOENT;
		def = next_level(&x, why);
		if (IS_ERR(def))
			return PTR_ERR(def);
		if (!def)
			break;
		if (x.depth == PMET_EVENT_DEPTH_MAX)
			return pmet_fail(why, -ELOOP,
					 "events defined by events are limited to a depth of %u, which %.160s passes",
					 PMET_EVENT_DEPTH_MAX, label);
		x.defs[++x.depth] = def;
		place = pmet_def_place(def, false, why);
	}

	*spec = (struct pmet_event_spec){ .label = label, .pmu = x.pmu, .terms = lookup->terms };
	if (x.builtin)
		lookup->terms[spec->nr_terms++] =
			(struct pmet_term){ .name = x.builtin, .value = 1, .bare = true };
	for (; x.depth >= 0; x.depth--)
		add_level(&x, spec);
	/* Only a PMU has terms, as in cycles@cmask=1@. */
	if (!spec->pmu && spec->nr_terms > 1 && pmet_builtin_event(x.builtin))
		spec->pmu = "cpu";
	return 0;
}

/* SPDX-License-Identifier: GPL-2.0 */
/* Events as they are written, and as they are handed to a PMU. */
#ifndef PMET_LANG_EVENT_H
#define PMET_LANG_EVENT_H

#include "bounds.h"
#include "error.h"

struct pmet_term {
	const char *name;
	u64 value;
	bool bare;	/* written with no "=": an alias, or else the value 1 */
	const char *word;	/* in place of a value, for cpu=cpu_atom; else NULL */
};

/* These two only label an event in perf's output, and take any word. */
static inline bool pmet_term_is_label(const struct pmet_term *term)
{
	return !term->bare && (!strcmp(term->name, "name") || !strcmp(term->name, "metric-id"));
}

/* As in perf, cpu=3 is no field of a PMU's. */
static inline bool pmet_term_is_cpu(const struct pmet_term *term)
{
	return !term->bare && !term->word && !strcmp(term->name, "cpu");
}

/* The modifiers u, k, h, G, H and I. */
enum {
	PMET_MOD_USER	= 1,
	PMET_MOD_KERNEL	= 2,
	PMET_MOD_HV	= 4,
	PMET_MOD_GUEST	= 8,
	PMET_MOD_HOST	= 16,
	PMET_MOD_NON_IDLE	= 32,
};

/**
 * struct pmet_event_spec - an event with all defined names expanded
 * @label: as the formula spells it, less escapes
 * @pmu: NULL if the first term is a generic, cache or software event, or any PMU's alias
 * @core_pmu: it counts only on the CPUs that have this one; NULL for all
 * @terms: a definition's terms first, then those written after its name
 * @nr_terms: how many
 * @nr_cpus: that many more follow them, each with a CPU on which it counts; 0 for all
 * @modifiers: PMET_MOD_*
 */
struct pmet_event_spec {
	const char *label;
	const char *pmu;
	const char *core_pmu;
	const struct pmet_term *terms;
	unsigned int nr_terms;
	unsigned int nr_cpus;
	unsigned int modifiers;
};

/*
 * HEAD, HEAD:mods, HEAD@terms@mods or HEAD/terms/mods. Too large for the stack. The head of a
 * tracepoint has a ':' in it.
 */
struct pmet_event_text {
	unsigned int nr_terms;
	unsigned int modifiers;
	struct pmet_term terms[PMET_TERMS_MAX];
	char head[PMET_EVENT_MAX + 1];	/* followed by the names of the terms */
};

int pmet_event_parse(struct pmet_event_text *event, const char *s, const char *end,
		     const struct pmet_place *place);

int pmet_modifiers_parse(struct pmet_event_text *event, const char *s, const char *end,
			 const struct pmet_place *place);

/* Copies @len bytes less their backslashes, and a NUL. */
void pmet_unescape(char *to, const char *s, size_t len);

/* Finds the PERF_TYPE_* and config of a generic, cache or software event, in any case. */
bool pmet_generic_event(const char *name, u32 *type, u64 *config);
bool pmet_builtin_event(const char *name);	/* one of those, or TSC */
bool pmet_raw_event(const char *name);		/* as r01c2 */

/* Their names, each ended by a NUL, up to an empty one. Caches have more spellings. */
extern const char pmet_generic_names[];

#endif

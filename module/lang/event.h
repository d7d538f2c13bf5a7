/* SPDX-License-Identifier: GPL-2.0 */
/* Events as they are written, and as they are handed to a PMU. */
#ifndef PM_LANG_EVENT_H
#define PM_LANG_EVENT_H

#include "bounds.h"
#include "error.h"

struct pm_term {
	const char *name;
	u64 value;
	bool bare;	/* written with no "=": an alias, or else the value 1 */
};

/* The modifiers u, k, h, G, H and I. */
enum {
	PM_MOD_USER	= 1,
	PM_MOD_KERNEL	= 2,
	PM_MOD_HV	= 4,
	PM_MOD_GUEST	= 8,
	PM_MOD_HOST	= 16,
	PM_MOD_NON_IDLE	= 32,
};

/**
 * struct pm_event_spec - an event with all defined names expanded
 * @label: as the formula spells it, less escapes
 * @pmu: NULL if the only term is a generic, cache or software event
 * @terms: a definition's terms first, then those written after its name
 * @nr_terms: how many
 * @modifiers: PM_MOD_*
 */
struct pm_event_spec {
	const char *label;
	const char *pmu;
	const struct pm_term *terms;
	unsigned int nr_terms;
	unsigned int modifiers;
};

/* HEAD, HEAD:mods, HEAD@terms@mods or HEAD/terms/mods. Too large for the stack. */
struct pm_event_text {
	unsigned int nr_terms;
	unsigned int modifiers;
	struct pm_term terms[PM_TERMS_MAX];
	char head[PM_EVENT_MAX + 1];	/* followed by the names of the terms */
};

int pm_event_parse(struct pm_event_text *event, const char *s, const char *end,
		   const struct pm_place *place);

/* Copies @len bytes less their backslashes, and a NUL. */
void pm_unescape(char *to, const char *s, size_t len);

/* Finds the PERF_TYPE_* and config of a generic, cache or software event, in any case. */
bool pm_generic_event(const char *name, u32 *type, u64 *config);
bool pm_builtin_event(const char *name);	/* one of those, or TSC */

/* Their names, each ended by a NUL, up to an empty one. Caches have more spellings. */
extern const char pm_generic_names[];

#endif

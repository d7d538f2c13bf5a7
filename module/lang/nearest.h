/* SPDX-License-Identifier: GPL-2.0 */
/* The search for the word that a typo stands for. */
#ifndef PM_LANG_NEAREST_H
#define PM_LANG_NEAREST_H

#include "error.h"

struct pm_nearest {
	const char *typo;
	int len;
	int edits;		/* the most that a better word may need */
	const char *best;	/* NULL while nothing is near */
};

struct pm_nearest pm_nearest_to(const char *typo, size_t len);
void pm_nearest_offer(struct pm_nearest *nearest, const char *word);
/* Offers words that are each ended by a NUL, up to an empty one. */
void pm_nearest_offer_list(struct pm_nearest *nearest, const char *words);
/* Appends "; did you mean 'x'?" if there is an x. Returns -EINVAL. */
int pm_nearest_suggest(const struct pm_nearest *nearest, struct pm_error *err);

/* The position of [@s, @end) in such a list, in any case, or -1. */
int pm_list_find(const char *words, const char *s, const char *end);
const char *pm_list_at(const char *words, unsigned int i);
/* In just this case. */
bool pm_list_has(const char *words, const char *word);

/* Fails with "unknown WHAT 'x'", and the nearest of @words. */
int pm_fail_unknown(const struct pm_place *place, const char *s, const char *end,
		    const char *what, const char *words);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* The search for the word that a typo stands for. */
#ifndef PMET_LANG_NEAREST_H
#define PMET_LANG_NEAREST_H

#include "error.h"

struct pmet_nearest {
	const char *typo;
	int len;
	int edits;		/* the most that a better word may need */
	const char *best;	/* NULL while nothing is near */
};

struct pmet_nearest pmet_nearest_to(const char *typo, size_t len);
void pmet_nearest_offer(struct pmet_nearest *nearest, const char *word);
/* Offers words that are each ended by a NUL, up to an empty one. */
void pmet_nearest_offer_list(struct pmet_nearest *nearest, const char *words);
/* Appends "; did you mean 'x'?" if there is an x. Returns -EINVAL. */
int pmet_nearest_suggest(const struct pmet_nearest *nearest, struct pmet_error *err);

/* The position of [@s, @end) in such a list, in any case, or -1. */
int pmet_list_find(const char *words, const char *s, const char *end);
const char *pmet_list_at(const char *words, unsigned int i);
/* In just this case. */
bool pmet_list_has(const char *words, const char *word);

/* Fails with "unknown WHAT 'x'", and the nearest of @words. */
int pmet_fail_unknown(const struct pmet_place *place, const char *s, const char *end,
		      const char *what, const char *words);

#endif

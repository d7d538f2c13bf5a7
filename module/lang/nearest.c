// SPDX-License-Identifier: GPL-2.0
#include "nearest.h"

#define EDITS_MAX	3

/* Whether so many insertions, deletions, changes and swaps will do. It recurses once for each. */
static bool within_edits(const char *a, int a_len, const char *b, int b_len, int edits)
{
	for (; a_len && b_len && pmet_lower(*a) == pmet_lower(*b); a_len--, b_len--, a++, b++)
		;
	if (a_len - b_len > edits || b_len - a_len > edits)
		return false;
	if (!a_len || !b_len)
		return true;
	if (!edits--)
		return false;
	if (a_len > 1 && b_len > 1 && pmet_lower(a[0]) == pmet_lower(b[1]) &&
	    pmet_lower(a[1]) == pmet_lower(b[0]) &&
	    within_edits(a + 2, a_len - 2, b + 2, b_len - 2, edits))
		return true;
	return within_edits(a + 1, a_len - 1, b + 1, b_len - 1, edits) ||
	       within_edits(a + 1, a_len - 1, b, b_len, edits) ||
	       within_edits(a, a_len, b + 1, b_len - 1, edits);
}

struct pmet_nearest pmet_nearest_to(const char *typo, size_t len)
{
	/* The shorter the word, the fewer edits leave it recognisable. */
	return (struct pmet_nearest){ typo, len, len < 4 * EDITS_MAX ? (len + 3) / 4 : EDITS_MAX };
}

void pmet_nearest_offer(struct pmet_nearest *nearest, const char *word)
{
	for (; within_edits(nearest->typo, nearest->len, word, strlen(word), nearest->edits);
	     nearest->edits--)
		nearest->best = word;
}

void pmet_nearest_offer_list(struct pmet_nearest *nearest, const char *words)
{
	for (; *words; words += strlen(words) + 1)
		pmet_nearest_offer(nearest, words);
}

int pmet_nearest_suggest(const struct pmet_nearest *nearest, struct pmet_error *err)
{
	if (nearest->best)
		pmet_error_append(err, "; did you mean '%s'?", nearest->best);
	return -EINVAL;
}

int pmet_list_find(const char *words, const char *s, const char *end)
{
	size_t len;
	int i;

	for (i = 0; *words; i++, words += len + 1) {
		len = strlen(words);
		if (len == (size_t)(end - s) && !strncasecmp(words, s, len))
			return i;
	}
	return -1;
}

bool pmet_list_has(const char *words, const char *word)
{
	while (*words && strcmp(words, word))
		words += strlen(words) + 1;
	return *words;
}

const char *pmet_list_at(const char *words, unsigned int i)
{
	while (i--)
		words += strlen(words) + 1;
	return words;
}

int pmet_fail_unknown(const struct pmet_place *place, const char *s, const char *end,
		      const char *what, const char *words)
{
	struct pmet_nearest nearest = pmet_nearest_to(s, end - s);
	const char *word;

	pmet_fail_at(place, s, "unknown %s '%.*s'", what, pmet_quoted(end - s), s);
	pmet_nearest_offer_list(&nearest, words);
	if (!nearest.best)
		for (word = words; *word; word += strlen(word) + 1)
			pmet_error_append(place->err, "%s%s",
					  word == words ? "; use one of " : ", ", word);
	return pmet_nearest_suggest(&nearest, place->err);
}

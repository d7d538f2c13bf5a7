// SPDX-License-Identifier: GPL-2.0
#include "nearest.h"

#define EDITS_MAX	3
#define BAND		(2 * EDITS_MAX + 1)
#define FAR		(EDITS_MAX + 1)

static int lesser(int a, int b)
{
	return a < b ? a : b;
}

static bool same(char a, char b)
{
	return pm_lower(a) == pm_lower(b);
}

/*
 * Insertions, deletions, changes and swaps from @a to @b, up to FAR. Only cells
 * near the diagonal can be below that, so the cost is linear: row[k] is the
 * distance from the first i letters of @a to the first i + k - EDITS_MAX of @b.
 */
static int edit_distance(const char *a, int a_len, const char *b, int b_len)
{
	u8 row[BAND], above[BAND], two_above[BAND];
	int i, j, k, d;

	if (a_len - b_len > EDITS_MAX || b_len - a_len > EDITS_MAX)
		return FAR;
	memset(row, FAR, BAND);
	memset(above, FAR, BAND);

	for (i = 0; i <= a_len; i++) {
		int least = FAR;

		memcpy(two_above, above, BAND);
		memcpy(above, row, BAND);
		for (k = 0; k < BAND; k++) {
			j = i + k - EDITS_MAX;
			if (j < 0 || j > b_len) {
				d = FAR;
			} else if (!i || !j) {
				d = i + j;
			} else {
				d = above[k] + !same(a[i - 1], b[j - 1]);
				if (k)
					d = lesser(d, row[k - 1] + 1);
				if (k < BAND - 1)
					d = lesser(d, above[k + 1] + 1);
				if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) &&
				    same(a[i - 2], b[j - 1]))
					d = lesser(d, two_above[k] + 1);
			}
			row[k] = lesser(d, FAR);
			least = lesser(least, d);
		}
		if (least == FAR)
			return FAR;
	}
	return row[b_len - a_len + EDITS_MAX];
}

void pm_nearest_init(struct pm_nearest *nearest, const char *typo, size_t len)
{
	nearest->typo = typo;
	nearest->len = len;
	/* The shorter the word, the fewer edits leave it recognisable. */
	nearest->distance = 1 + lesser((len + 3) / 4, EDITS_MAX);
	nearest->best = NULL;
}

void pm_nearest_offer(struct pm_nearest *nearest, const char *word)
{
	int distance = edit_distance(nearest->typo, nearest->len, word, strlen(word));

	if (distance < nearest->distance) {
		nearest->distance = distance;
		nearest->best = word;
	}
}

void pm_nearest_offer_list(struct pm_nearest *nearest, const char *words)
{
	for (; *words; words += strlen(words) + 1)
		pm_nearest_offer(nearest, words);
}

int pm_nearest_suggest(const struct pm_nearest *nearest, struct pm_error *err)
{
	if (nearest->best)
		pm_error_append(err, "; did you mean '%s'?", nearest->best);
	return -EINVAL;
}

int pm_list_find(const char *words, const char *s, const char *end)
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

bool pm_list_has(const char *words, const char *word)
{
	while (*words && strcmp(words, word))
		words += strlen(words) + 1;
	return *words;
}

const char *pm_list_at(const char *words, unsigned int i)
{
	while (i--)
		words += strlen(words) + 1;
	return words;
}

int pm_fail_unknown(const struct pm_place *place, const char *s, const char *end,
		    const char *what, const char *words)
{
	struct pm_nearest nearest;
	const char *word;

	pm_fail_at(place, s, "unknown %s '%.*s'", what, pm_quoted(end - s), s);
	pm_nearest_init(&nearest, s, end - s);
	pm_nearest_offer_list(&nearest, words);
	if (!nearest.best)
		for (word = words; *word; word += strlen(word) + 1)
			pm_error_append(place->err, "%s%s",
					word == words ? "; use one of " : ", ", word);
	return pm_nearest_suggest(&nearest, place->err);
}

// SPDX-License-Identifier: GPL-2.0
/* The kernel's glob_match() is optional, and cannot ignore case. */
#include "glob.h"

static char fold_case(char c, bool ignore_case)
{
	return ignore_case ? pmet_lower(c) : c;
}

/* Returns what follows the first element of @glob if that matches @c, else NULL. */
static const char *match_one(const char *glob, char c, bool ignore_case)
{
	const char *p, *close;
	bool negate, found = false;

	c = fold_case(c, ignore_case);
	if (*glob != '[')
		return *glob == '?' || fold_case(*glob, ignore_case) == c ? glob + 1 : NULL;

	negate = glob[1] == '!' || glob[1] == '^';
	p = glob + 1 + negate;
	close = *p ? strchr(p + 1, ']') : NULL;
	if (!close)
		return c == '[' ? glob + 1 : NULL;

	for (; p < close; p++) {
		char first = fold_case(*p, ignore_case);

		if (p[1] == '-' && p + 2 < close)
			p += 2;
		found |= c >= first && c <= fold_case(*p, ignore_case);
	}
	return found != negate ? close + 1 : NULL;
}

bool pmet_glob_match(const char *glob, const char *text, bool ignore_case)
{
	const char *star = NULL, *retry = NULL;

	for (;;) {
		if (*glob == '*') {
			star = ++glob;
			retry = text;
			continue;
		}
		if (!*text)
			return !*glob;
		glob = match_one(glob, *text++, ignore_case);
		if (glob)
			continue;
		/* Only the last star ever needs to take more. */
		if (!star)
			return false;
		glob = star;
		text = ++retry;
	}
}

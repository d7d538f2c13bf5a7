// SPDX-License-Identifier: GPL-2.0
#include "bounds.h"
#include "nearest.h"
#include "num.h"
#include "scope.h"

#define PID_LIMIT	(4 << 20)

static const char members_names[] = "cpus\0cgroup\0pid\0";

const char *pmet_members_name(enum pmet_members members)
{
	return pmet_list_at(members_names, members);
}

bool pmet_scope_name_is_reserved(const char *s, const char *end)
{
	while (end > s && pmet_is_digit(end[-1]))
		end--;
	return pmet_list_find(PMET_LEVEL_NAMES, s, end) >= 0 || !pmet_list_find("all\0", s, end);
}

/* In quotes, these three stand for a quote, a backslash and a carriage return. */
static bool is_escape(const char *s, const char *end)
{
	return *s == '\\' && end - s > 1 && (s[1] == '"' || s[1] == '\\' || s[1] == 'r');
}

/* @s is at the opening quote. Returns @end if there is no closing one. */
static const char *closing_quote(const char *s, const char *end)
{
	for (s++; s < end && *s != '"'; s++)
		s += is_escape(s, end);
	return s;
}

const char *pmet_scope_line_end(const char *s, const char *end)
{
	for (; s < end && *s != ';'; s++) {
		if (*s == '"' && pmet_is_blank(s[-1]))
			s = closing_quote(s, end);
		if (s == end)
			break;
	}
	return s < end ? s : NULL;
}

static const char *take_decimal(u64 *value, const char *s, const char *end)
{
	const char *digits = s;

	while (digits < end && pmet_is_digit(*digits))
		digits++;
	return digits > s ? pmet_parse_u64(value, s, digits) : NULL;
}

bool pmet_take_cpu_range(const char **s, const char *end, u64 *first, u64 *last)
{
	const char *next = take_decimal(first, *s, end);

	if (!next)
		return false;
	*last = *first;
	if (next < end && *next == '-')
		next = take_decimal(last, next + 1, end);
	if (!next || *last < *first)
		return false;
	*s = next + (next < end && *next == ',');
	return true;
}

static int check_cpus(const char *s, const char *end, const struct pmet_place *place)
{
	u64 first, last;

	do {
		if (!pmet_take_cpu_range(&s, end, &first, &last))
			return pmet_fail_expected(place, s, end, "a list of CPUs, such as 0-3,8");
	} while (s < end);
	return 0;
}

static int check_pid(const char *s, const char *end, const struct pmet_place *place)
{
	u64 pid;

	if (take_decimal(&pid, s, end) == end && pid && pid <= PID_LIMIT)
		return 0;
	return pmet_fail_at(place, s, "expected the number of a process, from 1 to %u", PID_LIMIT);
}

/* The end of the component at @s, if that is made of @n dots. */
static const char *skip_dots(const char *s, const char *end, int n)
{
	if (end - s < n || memcmp(s, "..", n))
		return NULL;
	return s + n == end || s[n] == '/' ? s + n : NULL;
}

static int check_path(const char *s, const char *end, const struct pmet_place *place)
{
	const char *at, *quote;

	if (s < end && *s == '"') {
		quote = closing_quote(s, end);
		if (quote == end)
			return pmet_fail_at(place, s, "this quote is not closed");
		if (quote + 1 < end)
			return pmet_fail_expected(place, pmet_skip_blanks(quote + 1, end), end,
						  "the end of the line");
		s++;
		end--;
	} else {
		for (at = s; at < end; at++)
			if (pmet_is_blank(*at) || *at == '#')
				return pmet_fail_at(place, at,
						    "a path with blanks, ';' or '#' goes in double quotes");
		/* U+2018 to U+201F are what a word processor makes of quotes. */
		if (end - s > 2 && !memcmp(s, "\xe2\x80", 2) && (s[2] & 0xf8) == 0x98)
			return pmet_fail_expected(place, s, end, "a path, or a plain double quote");
	}
	if (s == end)
		return pmet_fail_at(place, s, "expected the path of a cgroup");
	if (end - s > PMET_PATH_MAX)
		return pmet_fail_at(place, s, "a path is limited to %u bytes", PMET_PATH_MAX);
	for (at = s; at < end; at++)
		if ((at == s || at[-1] == '/') && skip_dots(at, end, 2))
			return pmet_fail_at(place, at, "the path of a cgroup cannot have '..'");
	return 0;
}

int pmet_members_parse(const char **s, const char *end, const struct pmet_place *place)
{
	const char *word = *s, *word_end = word;
	int members, ret;

	while (word_end < end && !pmet_is_blank(*word_end))
		word_end++;
	if (word == word_end)
		return pmet_fail_expected(place, word, end, "'cpus', 'cgroup' or 'pid'");
	members = pmet_list_find(members_names, word, word_end);
	if (members < 0)
		return pmet_fail_unknown(place, word, word_end, "kind of scope", members_names);

	*s = pmet_skip_blanks(word_end, end);
	if (members == PMET_MEMBERS_CPUS)
		ret = check_cpus(*s, end, place);
	else if (members == PMET_MEMBERS_PID)
		ret = check_pid(*s, end, place);
	else
		ret = check_path(*s, end, place);
	return ret ? ret : members;
}

void pmet_path_copy(char *to, const char *s, const char *end)
{
	bool quoted = *s == '"';
	char *out = to;

	s += quoted;
	end -= quoted;
	*out++ = '/';
	for (; s < end; s++) {
		if (out[-1] == '/' && (*s == '/' || skip_dots(s, end, 1)))
			continue;
		if (quoted && is_escape(s, end))
			*out++ = *++s == 'r' ? '\r' : *s;
		else
			*out++ = *s;
	}
	if (out[-1] == '/' && out > to + 1)
		out--;
	*out = '\0';
}

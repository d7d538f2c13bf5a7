// SPDX-License-Identifier: GPL-2.0
/* Dashboards and rules depend on these names: a metric's must not change. */
#include "format/series.h"
#include "lib/util.h"

static const struct unit {
	const char *spellings;
	const char *base;
	signed char tens, twos;
} units[] = {
	{ "B byte bytes",	"bytes" },
	{ "kB KB",		"bytes",	3 },
	{ "MB",			"bytes",	6 },
	{ "GB",			"bytes",	9 },
	{ "KiB",		"bytes",	0, 10 },
	{ "MiB",		"bytes",	0, 20 },
	{ "GiB",		"bytes",	0, 30 },
	{ "s sec seconds",	"seconds" },
	{ "ms msec",		"seconds",	-3 },
	{ "us usec",		"seconds",	-6 },
	{ "ns nsec",		"seconds",	-9 },
	{ "Hz hertz",		"hertz" },
	{ "kHz",		"hertz",	3 },
	{ "MHz",		"hertz",	6 },
	{ "GHz",		"hertz",	9 },
	{ "W watts",		"watts" },
	{ "mW",			"watts",	-3 },
	{ "J joules",		"joules" },
}, percent = { "percent pct", "ratio", -2 };

/* Words that promtool takes for a type or for a unit that is not a base unit. */
static const char reserved[] = "s ms us ns sec b kb mb gb tb pb m h d counter gauge histogram summary";
static const char other_units[] =
	"minutes hours days weeks kelvins fahrenheit rankine inches yards miles bits calories pounds ounces";
static const char base_units[] = "amperes bytes celsius grams joules kelvin meters metres seconds volts";
static const char prefixes[] =
	"pico nano micro milli centi deci deca hecto kilo kibi mega mibi giga gibi tera tebi peta pebi";
/* Endings that belong to other types than a gauge. */
static const char endings[] = "total count sum bucket created info";

/* Short words are symbols, in which letter case matters: Mb is not MB. */
static bool in_list(const char *list, const char *word, size_t len, bool any_case)
{
	for (size_t n; *list; list += n + !!list[n]) {
		n = strcspn(list, " ");
		if (n == len && !(any_case || n > 4 ? strncasecmp : strncmp)(list, word, n))
			return true;
	}
	return false;
}

static bool is_reserved(const char *word)
{
	size_t len = strlen(word);

	for (size_t skip = 0; skip < len; skip++)
		if ((!skip || in_list(prefixes, word, skip, true)) &&
		    (in_list(other_units, word + skip, len - skip, true) ||
		     (skip && in_list(base_units, word + skip, len - skip, true))))
			return true;
	return in_list(reserved, word, len, true);
}

static const struct unit *find_unit(const char *text, bool *per_second)
{
	const char *slash = strrchr(text, '/');
	size_t len;

	*per_second = slash && in_list("s sec second", slash + 1, strlen(slash + 1), false);
	if (*text == '%' || starts_with(text, "percent"))
		return &percent;
	len = *per_second ? slash - text : strlen(text);
	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (in_list(units[i].spellings, text, len, false))
			return &units[i];
	return NULL;
}

static bool ends_with_word(const char *name, const char *word)
{
	size_t len = strlen(name), word_len = strlen(word);

	return len >= word_len && !strcmp(name + len - word_len, word) &&
	       (len == word_len || name[len - word_len - 1] == '_');
}

/* Returns the name in lower case, less the unit, with reserved words joined to a neighbour. */
static char *spell(struct series *series, const char *name, const struct unit *unit)
{
	char *words = xasprintf("%s", name), *rest = words, *word;
	char *out = xcalloc(strlen(name) + sizeof("value"), 1), *end = out;
	bool join_next = false;

	for (char *c = words; *c; c++) {
		char plain = pmet_is_letter(*c) || pmet_is_digit(*c) ? pmet_lower(*c) : '_';

		series->respelt |= plain != *c;
		*c = plain;
	}
	while ((word = strsep(&rest, "_"))) {
		bool join = is_reserved(word);

		if (unit && in_list(unit->spellings, word, strlen(word), true) &&
		    (!rest || join) && strcmp(word, unit->base))
			continue;
		series->respelt |= join || !*word;
		if (!*word)
			continue;
		if (end > out && !join && !join_next)
			*end++ = '_';
		join_next = join && end == out;
		end = stpcpy(end, word);
	}
	if (join_next)
		stpcpy(end, "value");
	free(words);
	return out;
}

static void append_word(char **name, const char *word)
{
	char *longer;

	if (ends_with_word(*name, word))
		return;
	longer = xasprintf("%s%s%s", *name, **name ? "_" : "", word);
	free(*name);
	*name = longer;
}

void series_init(struct series *series, const struct label *metric)
{
	bool per_second;
	const struct unit *unit = find_unit(metric->unit, &per_second);
	const char *last;

	*series = (struct series){ .converted = unit };
	series->name = spell(series, metric->name, unit);
	if (unit) {
		series->tens = unit->tens;
		series->twos = unit->twos;
		append_word(&series->name, unit->base);
	}
	if (per_second)
		append_word(&series->name, "per_second");

	last = strrchr(series->name, '_');
	last = last ? last + 1 : series->name;
	if (!*last || in_list(endings, last, strlen(last), true))
		append_word(&series->name, "value");
}

bool series_format(char buf[SERIES_NUMBER_MAX], const struct series *series,
		   const struct pmet_num *number)
{
	char text[PMET_NUM_TEXT_MAX], *digits = text, *point, *out = buf;
	struct pmet_num scaled;
	int whole, count;
	bool begun = false;

	pmet_num_set_u64(&scaled, 1ULL << series->twos);
	pmet_num_apply(&scaled, &scaled, number, PMET_OP_MUL);
	if (!pmet_num_is_number(&scaled))
		return false;
	pmet_num_format(text, &scaled);

	if (*digits == '-')
		*out++ = *digits++;
	point = strchr(digits, '.');
	memmove(point, point + 1, strlen(point));
	whole = point - digits + series->tens;
	count = strlen(digits);

	/* Positions outside the digits are zeros. */
	for (int i = MIN(whole - 1, 0); i < MAX(whole, count); i++) {
		char digit = i >= 0 && i < count ? digits[i] : '0';

		if (i == whole)
			*out++ = '.';
		begun |= digit != '0' || i >= whole - 1;
		if (begun)
			*out++ = digit;
	}
	*out = '\0';
	return true;
}

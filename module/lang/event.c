// SPDX-License-Identifier: GPL-2.0
/* The syntax of one event. */
#include "event.h"
#include "num.h"

void pmet_unescape(char *to, const char *s, size_t len)
{
	for (; len--; s++)
		if (*s != '\\')
			*to++ = *s;
	*to = '\0';
}

/* Inside an event an escape means nothing: perf needs them only to find its end. */
static const char *skip_filler(const char *s, const char *end)
{
	while (s < end && (*s == '\\' || pmet_is_blank(*s)))
		s++;
	return s;
}

/* Copies a name to *@to, and moves that past its NUL. Returns the end of the name. */
static const char *copy_name(char **to, const char *s, const char *end, const char *also)
{
	char *out = *to;

	for (; s < end; s++) {
		if (pmet_is_name_char(*s) || (*s && strchr(also, *s)))
			*out++ = *s;
		else if (*s != '\\')
			break;
	}
	*out++ = '\0';
	*to = out;
	return s;
}

static int parse_modifiers(struct pmet_event_text *event, const char *s, const char *end,
			   const struct pmet_place *place)
{
	static const char letters[] = "ukhGHI";

	for (; s < end; s++) {
		const char *letter = memchr(letters, *s, sizeof(letters) - 1);

		if (letter)
			event->modifiers |= BIT(letter - letters);
		else if (*s == 'R' || pmet_lower(*s) == 'p')
			return pmet_fail_at(place, s,
					    "modifier '%c' needs sampling, and pmetrics only counts",
					  *s);
		else if (pmet_is_letter(*s))
			return pmet_fail_at(place, s,
					    "modifier '%c' is not supported; use u, k, h, G, H or I",
					  *s);
		else
			return pmet_fail_expected(place, s, end, "the end of the event");
	}
	return 0;
}

/* Reads what follows the '=' of @term, and returns its end or an ERR_PTR(). */
static const char *parse_value(struct pmet_term *term, const char *s, const char *end,
			       const struct pmet_place *place)
{
	const char *after = s;

	/* These two only label an event in perf's output, and take any word. */
	if (!strcmp(term->name, "name") || !strcmp(term->name, "metric-id")) {
		while (after < end && !strchr(",/@", *after))
			after++;
		return after;
	}
	if (s < end && *s == '?')
		return ERR_PTR(pmet_fail_at(place, s, "'?' is not supported; write a number"));

	after = pmet_parse_u64(&term->value, s, end);
	if (!after)
		return ERR_PTR(pmet_fail_at(place, s, "the value of %.160s does not fit 64 bits",
					    term->name));
	if (after == s || (after < end && pmet_is_name_char(*after)))
		return ERR_PTR(pmet_fail_expected(place, s, end, "a whole number"));
	return after;
}

int pmet_event_parse(struct pmet_event_text *event, const char *s, const char *end,
		     const struct pmet_place *place)
{
	char *names = event->head, delimiter;
	const char *start = s;

	event->nr_terms = 0;
	event->modifiers = 0;
	if (end - s > PMET_EVENT_MAX)
		return pmet_fail_at(place, s, "an event is limited to %u bytes", PMET_EVENT_MAX);

	s = copy_name(&names, s, end, "-*?[]!");
	if (!event->head[0])
		return pmet_fail_expected(place, start, end, "an event");
	if (s == end)
		return 0;
	if (*s == ':') {
		if (++s == end)
			return pmet_fail_at(place, s, "expected a modifier after ':'");
		return parse_modifiers(event, s, end, place);
	}
	if (*s != '/' && *s != '@')
		return pmet_fail_expected(place, s, end, "an event such as cpu/event=0x3c/");

	delimiter = *s;
	do {
		struct pmet_term *term = &event->terms[event->nr_terms];

		start = skip_filler(s + 1, end);
		if (event->nr_terms++ == PMET_TERMS_MAX)
			return pmet_fail_at(place, start, "an event is limited to %u terms",
					    PMET_TERMS_MAX);
		term->name = names;
		term->value = 1;
		s = skip_filler(copy_name(&names, start, end, "-"), end);
		if (!term->name[0])
			return pmet_fail_expected(place, start, end, "a term");

		term->bare = s == end || *s != '=';
		if (!term->bare) {
			s = parse_value(term, skip_filler(s + 1, end), end, place);
			if (IS_ERR(s))
				return PTR_ERR(s);
			s = skip_filler(s, end);
		}
	} while (s < end && *s == ',');

	if (s == end || *s != delimiter)
		return pmet_fail_expected(place, s, end,
					  delimiter == '/' ? "',' or '/'" : "',' or '@'");
	if (++s < end && *s == ':')
		s++;
	return parse_modifiers(event, s, end, place);
}

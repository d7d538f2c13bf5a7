// SPDX-License-Identifier: GPL-2.0
#include "error.h"

/* The length of the well-formed UTF-8 character at @s, or 0. */
static unsigned int decode_utf8(const char *s, const char *end, u32 *code)
{
	u8 lead = *s;
	unsigned int i, len = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;

	*code = lead;
	if (lead < 0x80)
		return 1;
	if (lead < 0xc2 || lead > 0xf4 || (size_t)(end - s) < len)
		return 0;
	*code &= 0x7f >> len;
	for (i = 1; i < len; i++) {
		if ((s[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (s[i] & 0x3f);
	}
	return len;
}

static __printf(2, 0) void append_as_text(struct pmet_error *err, const char *fmt, va_list args)
{
	char *s = err->text + strlen(err->text), *end = err->text + sizeof(err->text);
	unsigned int len;
	u32 code;

	vsnprintf(s, end - s, fmt, args);
	/* Messages quote their input, and go to terminals and logs. */
	for (; *s; s += len) {
		len = decode_utf8(s, end, &code);
		if (!len || code < ' ' || (code >= 0x7f && code < 0xa0)) {
			*s = '?';
			len = 1;
		}
	}
}

void pmet_error_append(struct pmet_error *err, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	append_as_text(err, fmt, args);
	va_end(args);
}

int pmet_fail(struct pmet_error *err, int code, const char *fmt, ...)
{
	va_list args;

	err->text[0] = '\0';
	va_start(args, fmt);
	append_as_text(err, fmt, args);
	va_end(args);
	return code;
}

int pmet_fail_memory(struct pmet_error *err)
{
	return pmet_fail(err, -ENOMEM, "out of memory");
}

unsigned int pmet_column(const struct pmet_place *place, const char *at)
{
	unsigned int column = place->column;
	const char *s;

	for (s = place->start; s < at; s++)
		column += (*s & 0xc0) != 0x80;
	return column;
}

int pmet_fail_at(const struct pmet_place *place, const char *at, const char *fmt, ...)
{
	va_list args;

	pmet_fail(place->err, 0, "line %u, column %u: ", place->line, pmet_column(place, at));
	va_start(args, fmt);
	append_as_text(place->err, fmt, args);
	va_end(args);
	return -EINVAL;
}

int pmet_fail_decimal_comma(const struct pmet_place *place, const char *at)
{
	return pmet_fail_at(place, at,
			    "decimal comma; write a decimal point, and no thousands separator");
}

/* What word processors and web pages put in place of ASCII. */
static const struct {
	u16 first, last;
	char what[24], advice[14];
} lookalikes[] = {
	{ 0x2010, 0x2015, "typographic dash", "write '-'" },
	{ 0x2212, 0x2212, "typographic minus", "write '-'" },
	{ 0x2018, 0x201f, "typographic quote", "leave it out" },
	{ 0x00d7, 0x00d7, "multiplication sign", "write '*'" },
	{ 0x00f7, 0x00f7, "division sign", "write '/'" },
	{ 0x00a0, 0x00a0, "no-break space", "write a blank" },
	{ 0x2000, 0x200a, "typographic space", "write a blank" },
	{ 0x202f, 0x202f, "no-break space", "write a blank" },
	{ 0x200b, 0x200f, "invisible character", "leave it out" },
};

int pmet_fail_expected(const struct pmet_place *place, const char *at, const char *end,
		       const char *wanted)
{
	const char *word = at;
	unsigned int i;
	u32 code;

	if (at >= end)
		return pmet_fail_at(place, at, "expected %s, but the line ends", wanted);
	if (!decode_utf8(at, end, &code))
		return pmet_fail_at(place, at, "expected %s, found byte 0x%02x, which is not UTF-8",
				    wanted, (u8)*at);
	for (i = 0; i < ARRAY_SIZE(lookalikes); i++)
		if (code >= lookalikes[i].first && code <= lookalikes[i].last)
			return pmet_fail_at(place, at, "%s (U+%04X); %s", lookalikes[i].what, code,
					    lookalikes[i].advice);
	if (code < ' ' || code > '~')
		return pmet_fail_at(place, at, "expected %s, found character U+%04X", wanted, code);
	if (code == '"' || code == '\'')
		return pmet_fail_at(place, at, "expected %s, found a quote; leave it out", wanted);

	while (word < end && pmet_is_name_char(*word))
		word++;
	return pmet_fail_at(place, at, "expected %s, found '%.*s'", wanted,
			    word > at ? pmet_quoted(word - at) : 1, at);
}

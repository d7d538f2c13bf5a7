/* SPDX-License-Identifier: GPL-2.0 */
/* Errors in plain words. */
#ifndef PMET_LANG_ERROR_H
#define PMET_LANG_ERROR_H

#include "port.h"

/* One line, with no newline and no control characters. */
struct pmet_error {
	char text[512];
};

/* Text that is being read: @start is at @line and @column, which count from 1. */
struct pmet_place {
	const char *start;
	unsigned int line, column;
	struct pmet_error *err;
};

/* Sets the text, and returns @code. */
__printf(3, 4) int pmet_fail(struct pmet_error *err, int code, const char *fmt, ...);
__printf(2, 3) void pmet_error_append(struct pmet_error *err, const char *fmt, ...);
int pmet_fail_memory(struct pmet_error *err);

unsigned int pmet_column(const struct pmet_place *place, const char *at);

/* These set "line L, column C: cause", and return -EINVAL. */
__printf(3, 4) int pmet_fail_at(const struct pmet_place *place, const char *at, const char *fmt,
				...);
int pmet_fail_decimal_comma(const struct pmet_place *place, const char *at);
/* Says that @wanted is missing at @at, and names the character that is there. */
int pmet_fail_expected(const struct pmet_place *place, const char *at, const char *end,
		       const char *wanted);

/* How much of a word from the input to quote, so that the cause still fits. */
static inline int pmet_quoted(size_t len)
{
	return len < 160 ? len : 160;
}

#endif

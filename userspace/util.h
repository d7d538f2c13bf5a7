/* SPDX-License-Identifier: GPL-2.0 */
/* Exit codes, errors, memory and whole files. */
#ifndef PM_UTIL_H
#define PM_UTIL_H

#include "lang/port.h"

/* These are documented, and scripts rely on them. */
enum status {
	STATUS_OK,
	STATUS_FAILED,		/* bad input, a refused write, a failed check, an I/O error */
	STATUS_USAGE,		/* a bad command line, or an unknown name on it */
	STATUS_NO_MODULE,
	STATUS_DENIED,
	STATUS_TIMEOUT,
};

/* Both print "pmetrics: " and a message to stderr, with control characters made harmless. */
__printf(1, 2) void complain(const char *fmt, ...);
__printf(2, 3) _Noreturn void die(enum status status, const char *fmt, ...);

/* For a full-screen command to put the terminal back, so that the message stays. */
extern void (*before_dying)(void);

/* These exit when memory runs out. */
void *xcalloc(size_t n, size_t size);
void *xrealloc(void *p, size_t n, size_t size);
__printf(1, 2) char *xasprintf(const char *fmt, ...);

/*
 * Both return all that there is to read, with a NUL after it, for the caller to
 * free; or NULL with errno set, to EFBIG past @limit bytes. @len may be NULL.
 * The path "-" is standard input.
 */
char *read_fd(int fd, size_t limit, size_t *len);
char *read_file(const char *path, size_t limit, size_t *len);

/* Like read_file(), but exits with a message. */
char *xread_file(const char *path, size_t limit, size_t *len);

#endif

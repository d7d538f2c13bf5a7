/* SPDX-License-Identifier: GPL-2.0 */
/* What follows "scope": the name of a level, or the definition of a named scope. */
#ifndef PMET_LANG_SCOPE_H
#define PMET_LANG_SCOPE_H

#include "error.h"

/* Where a named scope stands beside cpu3 or system, its name follows this. */
#define PMET_SCOPE_PREFIX	"scopes/"

/* What a named scope is made of. */
enum pmet_members { PMET_MEMBERS_CPUS, PMET_MEMBERS_CGROUP, PMET_MEMBERS_PID };

/* In the order of enum pmetrics_scope, each ended by a NUL. */
#define PMET_LEVEL_NAMES	"cpu\0core\0die\0package\0system\0"

/* What a "scopes" line can list: the levels, named sets of CPUs, and tasks. Each has a bit. */
#define PMET_SCOPES_WORDS	PMET_LEVEL_NAMES "named\0tasks\0"
#define PMET_EVERY_LEVEL	0x7f
#define PMET_NAMED_LEVELS	0x60

const char *pmet_members_name(enum pmet_members members);

/* Could the word be taken for a level, or for a scope such as cpu3? */
bool pmet_scope_name_is_reserved(const char *s, const char *end);

/* The ';' that ends the line from @s on, which may have others in quotes; or NULL. */
const char *pmet_scope_line_end(const char *s, const char *end);

/* Checks "cgroup PATH" and the like. Returns an enum pmet_members, and moves *@s to PATH. */
int pmet_members_parse(const char **s, const char *end, const struct pmet_place *place);

/* Copies a checked path, from the root and with no quotes, in at most 2 more bytes. */
void pmet_path_copy(char *to, const char *s, const char *end);

/* Takes "N" or "N-M", and a comma after it, off the front of a list of CPUs. */
bool pmet_take_cpu_range(const char **s, const char *end, u64 *first, u64 *last);

#endif

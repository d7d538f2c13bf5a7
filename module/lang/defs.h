/* SPDX-License-Identifier: GPL-2.0 */
/* Sets of definitions. A set is immutable, so readers need no lock. */
#ifndef PM_LANG_DEFS_H
#define PM_LANG_DEFS_H

#include "bounds.h"
#include "nearest.h"
#include "num.h"
#include "target.h"

enum pm_def_type { PM_DEF_EVENT, PM_DEF_METRIC, PM_DEF_ALARM };

#define PM_SCOPE_DEFAULT	(-1)

/**
 * struct pm_def - an event, a metric or an alarm, shared by the sets that hold it
 * @type: which of those
 * @refs: one for each set
 * @name: that of a metric or alarm is safe as a file name, and is not "cpus"
 * @formula: as written
 * @unit: the text alone, or ""
 * @description: or ""; like @unit and @hint, any bytes but NUL, CR, LF and tab
 * @hint: for the status of a metric that is unavailable, or ""
 * @clear: an alarm's second formula, or NULL
 * @filter: the "for" line above it
 * @groups: their names
 * @nr_groups: how many
 * @scope: of an alarm: 0 cpu, 1 core, 2 die, 3 package, 4 system, or PM_SCOPE_DEFAULT
 * @windows: of an alarm, at least 1
 * @freeze: the alarm stops the history
 * @factor: the number in front of the unit
 * @lines: where @formula and @clear were in their text
 * @columns: likewise
 * @size: bytes of memory
 * @nr_exprs: operands and operators in its formulas
 */
struct pm_def {
	enum pm_def_type type;
	refcount_t refs;
	const char *name;
	const char *formula;
	const char *unit, *description, *hint;
	const char *clear;
	struct pm_filter *filter;
	const char *const *groups;
	unsigned int nr_groups;
	int scope;
	unsigned int windows;
	bool freeze;
	struct pm_num factor;
	unsigned int lines[2], columns[2];
	unsigned int size, nr_exprs;
};

struct pm_defs;

/*
 * These return a new set or an ERR_PTR(), and leave @base, which may be NULL,
 * as it is. Adding checks syntax, limits and names, and ignores the lines
 * "begin" and "end". @names are split by commas or blanks, and of any type
 * unless written as in "alarm:NAME".
 */
struct pm_defs *pm_defs_add(struct pm_defs *base, const char *text, size_t len,
			    struct pm_error *err);
struct pm_defs *pm_defs_remove(struct pm_defs *base, const char *names, struct pm_error *err);

/* As pm_defs_add(), but formulas may also use the names for which @known is true. */
struct pm_defs *pm_defs_add_with(struct pm_defs *base, const char *text, size_t len,
				 bool (*known)(const char *label), struct pm_error *err);

/* Checks what depends on the target: cycles, and the depth of references. */
int pm_defs_check(const struct pm_defs *defs, const struct pm_target *target,
		  struct pm_error *err);

struct pm_defs *pm_defs_get(struct pm_defs *defs);
/* Takes NULL too. May sleep. */
void pm_defs_put(struct pm_defs *defs);

/* In order of definition, for all targets. */
unsigned int pm_defs_count(const struct pm_defs *defs);
const struct pm_def *pm_defs_at(const struct pm_defs *defs, unsigned int i);

/* The latest definition that applies to @target, or to any if that is NULL. */
const struct pm_def *pm_defs_find(const struct pm_defs *defs, enum pm_def_type type,
				  const char *name, const struct pm_target *target);

/* The name that @typo may stand for. @types holds BIT(PM_DEF_*), and perhaps this. */
#define PM_SEARCH_GROUPS	BIT(PM_DEF_ALARM + 1)
struct pm_nearest pm_defs_search(const struct pm_defs *defs, const char *typo, unsigned int types,
				 const struct pm_def *except);

/* Whether the first line is "begin". */
bool pm_text_begins(const char *text, size_t len);

/* Where the last line of a text starts, which may yet grow, and the depth before it. */
struct pm_nesting {
	size_t offset;
	unsigned int depth;
};

/*
 * How many lines "end" a text still needs, reading on from @last, which starts
 * as zeros. Blanks each "begin" and "end" in @erase, which is @text or NULL.
 */
unsigned int pm_text_depth(const char *text, size_t len, struct pm_nesting *last, char *erase);

#endif

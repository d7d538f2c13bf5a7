/* SPDX-License-Identifier: GPL-2.0 */
/* From definitions to programs, for one kind of core. */
#ifndef PMET_LANG_COMPILE_H
#define PMET_LANG_COMPILE_H

#include "defs.h"
#include "program.h"

/**
 * struct pmet_sources - where an event's counts come from
 * @boxes: how many a package has, for source_count(); 0 if that is not known
 * @counts: how many are added up for each scope of @level, for aggr_nr(); likewise
 * @level: the index of one of a scope's sizes, or PMET_NR_SIZES for the whole machine
 * @pending: these are as unknown as the count itself will be
 * @elsewhere: only another kind of core has the event, and here it counts 0
 */
struct pmet_sources {
	unsigned int boxes;
	unsigned int counts;
	unsigned int level;
	bool pending;
	bool elsewhere;
};

/**
 * struct pmet_env - the machine as one kind of core sees it
 * @target: what "for" lines and strcmp_cpuid_str() are matched against
 * @literal: gives the value of a literal
 * @event: gives an id >= 0. Called once for each label that a live branch or
 *	has_event() needs. @spec lives only for the call.
 * @sources: tells of the event that has an id
 * @counted: optional. Gives the id of a count that @label stands for whatever
 *	it is defined as, or a negative number.
 * @narrow_levels: the scopes, as in pmet_def.levels, of which #core_wide would not be true
 *
 * -ENOMEM from @literal or @event aborts. Any other error, with @why filled,
 * makes the formula unavailable.
 */
struct pmet_env {
	struct pmet_target target;
	int (*literal)(struct pmet_env *env, enum pmet_literal literal, u64 *value,
		       struct pmet_error *why);
	int (*event)(struct pmet_env *env, const struct pmet_event_spec *spec,
		     struct pmet_error *why);
	struct pmet_sources (*sources)(struct pmet_env *env, int id);
	int (*counted)(struct pmet_env *env, const char *label);
	u8 narrow_levels;
};

struct pmet_compiler;

/* @defs and @env must outlive it, and the target stay as it is. NULL on failure. */
struct pmet_compiler *pmet_compiler_new(const struct pmet_defs *defs, struct pmet_env *env);
void pmet_compiler_free(struct pmet_compiler *c);

/* As pmet_defs_find() for the compiler's target, with no glob left to match. */
const struct pmet_def *pmet_compiler_find(const struct pmet_compiler *c, enum pmet_def_type type,
					  const char *name);

/*
 * Compiles a metric, an alarm or (@clear) an alarm's clear formula, once, with
 * all that it names. Returns a node >= 0, -ENOMEM, or -ENOENT with the root
 * cause in @why.
 */
int pmet_compile(struct pmet_compiler *c, const struct pmet_def *def, bool clear,
		 struct pmet_error *why);

/* The id that the environment gives the event defined as @name; -ENOENT or -ENOMEM. */
int pmet_compile_event(struct pmet_compiler *c, const char *name);

/* The scopes to which "scopes" lines and #core_wide limit @node, as in pmet_def.levels. */
u8 pmet_node_levels(const struct pmet_compiler *c, int node);

/* The @i-th metric that @node names directly in a live branch, or NULL past the last. */
const struct pmet_def *pmet_node_reference(const struct pmet_compiler *c, int node, unsigned int i);

/*
 * Makes one program for @nodes, which evaluates each named metric once, at a
 * cost in proportion to the result. It lives in @arena, and needs neither @c
 * nor the definitions. Fails with ERR_PTR() of -ENOMEM or -E2BIG.
 */
const struct pmet_program *pmet_link(struct pmet_compiler *c, const int *nodes,
				     unsigned int nr_nodes, struct pmet_arena *arena);

#endif

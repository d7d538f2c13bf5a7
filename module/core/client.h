/* SPDX-License-Identifier: GPL-2.0 */
/* How the files and the optional features hear from the core, which names none of them. */
#ifndef PMET_CORE_CLIENT_H
#define PMET_CORE_CLIENT_H

#include "core/ring.h"

struct pmet_context;
struct pmet_view;

/**
 * struct pmet_closed - a window that a CPU has just published
 * @plan: that it was counted under
 * @cpu: the CPU
 * @window: its number
 * @slot: the window
 * @period: the whole period that it ends, or NULL. It is @slot, but after a change.
 * @values: those of @slot
 * @period_values: those of @period, or NULL
 * @cursor: the client's, for work that takes several expiries; it starts as 0
 */
struct pmet_closed {
	const struct pmet_plan *plan;
	unsigned int cpu;
	u64 window;
	struct pmet_slot *slot;
	struct pmet_slot *period;
	const struct pmet_value *values;
	const struct pmet_value *period_values;
	unsigned int cursor;
};

/**
 * struct pmet_client - each of these may be NULL
 * @init: at load, before the first plan. On an error it has still made do, and needs @exit.
 * @started: once the load can no longer fail
 * @exit: at unload, once sampling has stopped
 * @prepare: make what @plan has and @old (which may be NULL) lacks, or refuse the plan
 * @withdraw: take away what @plan has and @kept (which may be NULL) lacks. It also
 *	undoes a @prepare, even one that failed.
 * @cpu_window: in that CPU's timer. Takes its cost off @budget, and returns whether it is done.
 * @window: in the watcher, once every CPU has finished it, and in order
 * @generation: in the watcher, once for each pmet_watch_generation()
 *
 * @cpu_window and @window are called only while the plan or pmet_clients_listen() asks for it.
 */
struct pmet_client {
	int (*init)(struct pmet_error *err);
	void (*started)(void);
	void (*exit)(void);
	int (*prepare)(struct pmet_plan *plan, const struct pmet_plan *old, struct pmet_error *err);
	void (*withdraw)(const struct pmet_plan *plan, const struct pmet_plan *kept);
	bool (*cpu_window)(struct pmet_closed *closed, int *budget);
	void (*window)(const struct pmet_context *context, const struct pmet_view *view,
		       u64 window, bool latest);
	void (*generation)(void);
};

static inline const struct pmet_scope *pmet_closed_scope(const struct pmet_closed *closed)
{
	return &closed->plan->machine.topology.scopes[closed->cpu];
}

/* The value that a CPU's timer has stored for @metric in @values, or NULL if it stores none. */
static inline const struct pmet_value *pmet_closed_value(const struct pmet_closed *closed,
							 const struct pmet_value *values,
							 const struct pmet_metric *metric)
{
	const struct pmet_variant *variant;

	variant = &metric->variants[closed->plan->machine.kind_of[closed->cpu]];
	if (!variant->program || !(variant->levels & BIT(PMETRICS_SCOPE_CPU)) ||
	    (unlikely(variant->elsewhere) && !pmet_metric_in(metric, pmet_closed_scope(closed))))
		return NULL;
	return &values[variant->value];
}

/* From main.c, up to a NULL. */
extern const struct pmet_client *const pmet_clients[];

/* How many clients want every window, whatever the plan. */
extern atomic_t pmet_listeners;

#define pmet_for_each_client(client) for ((client) = pmet_clients; *(client); (client)++)

#endif

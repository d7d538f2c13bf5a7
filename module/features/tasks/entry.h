/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The shared ring. A slot has an entry for each account, to which every CPU adds what
 * it has booked. So the history of a scope takes no more memory on a large machine.
 */
#ifndef PMET_FEATURES_TASKS_ENTRY_H
#define PMET_FEATURES_TASKS_ENTRY_H

#include "features/tasks/accounts.h"

/* What a cell counted while an account's tasks ran, and for how long it was counting. */
struct pmet_share {
	u64 count;
	u64 running_ns;
};

/**
 * struct pmet_booked - an account's part of a window, on one CPU or one kind of core
 * @ran_ns: how long its tasks ran
 * @lost_ns: how long perf kept counters off the hardware meanwhile, all added up
 * @skew_ns: the part of @ran_ns that may be down to a CPU's window being of another length
 * @shares: by cell
 */
struct pmet_booked {
	u64 ran_ns;
	u64 lost_ns;
	u64 skew_ns;
	struct pmet_share shares[];
};

size_t pmet_entries_lay_out(struct pmet_plan *plan);
struct pmet_slot *pmet_entries_begin(struct pmet_ring *shared, const struct pmet_slot *own,
				     u64 window);
void pmet_entry_add(const struct pmet_plan *plan, struct pmet_slot *slot, u64 window,
		    unsigned int account, unsigned int kind, const struct pmet_booked *booked);
bool pmet_entry_sum(const struct pmet_view *view, const struct pmet_query *query,
		    struct pmet_sum *sum, struct pmet_reading *reading);

#endif

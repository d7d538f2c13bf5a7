/* SPDX-License-Identifier: GPL-2.0 */
/* A run of stat: a visitor's plan, with counters and one window at a time. */
#ifndef PMET_FEATURES_STAT_VISIT_H
#define PMET_FEATURES_STAT_VISIT_H

#include "core/accounting.h"
#include "core/cpu_plan.h"
#include "core/read.h"

/**
 * struct pmet_visit - all of it is covered by the control lock
 * @node: in the list of those that count on CPUs
 * @context: its plan and rings, which are never published
 * @window: the last that has ended
 * @start_ns: local_clock() when it began
 * @sleep_offset: tells whether the machine has been suspended since
 * @work: gives the sets their turns, and reads counters before they wrap
 * @turn: how many they have had
 * @cpus: on CPUs, what each is doing
 * @counters: on tasks, for each thread its clock and then the plan's counters
 * @nr_threads: their number
 */
struct pmet_visit {
	struct list_head node;
	struct pmet_context *context;
	u64 window;
	u64 start_ns;
	ktime_t sleep_offset;
	struct delayed_work work;
	unsigned int turn;
	struct pmet_visited_cpu *cpus;
	struct pmet_counter **counters;
	unsigned int nr_threads;
};

/* These take the control lock. @config needs only its definitions, selection, CPUs and role. */
struct pmet_visit *pmet_visit_begin(struct pmet_config *config, bool from_exec,
				    struct pmet_error *err);
int pmet_visit_end_window(struct pmet_visit *visit);
void pmet_visit_end(struct pmet_visit *visit);

bool pmet_visit_is_outdated(const struct pmet_visit *visit);
void pmet_visit_read(const struct pmet_visit *visit, const struct pmet_query *query,
		     struct pmet_reading *reading);

/* The two ways in which it counts. These need the control lock. */
int pmet_visit_cpus_begin(struct pmet_visit *visit);
void pmet_visit_cpus_turn(struct pmet_visit *visit);
void pmet_visit_cpus_end_window(struct pmet_visit *visit);
void pmet_visit_cpus_end(struct pmet_visit *visit);

int pmet_visit_tasks_begin(struct pmet_visit *visit, bool from_exec, struct pmet_error *err);
void pmet_visit_tasks_poll(struct pmet_visit *visit);
int pmet_visit_tasks_end_window(struct pmet_visit *visit);
void pmet_visit_tasks_end(struct pmet_visit *visit);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* Counting through /dev/pmetrics, beside what the module measures all the time. */
#ifndef PMET_VISIT_H
#define PMET_VISIT_H

#include <sys/types.h>

#include "lib/cgroups.h"
#include "lib/view.h"

/* Each metric that has a threshold gets another, of this name and its own, for that. */
#define VISIT_THRESHOLD "stat.threshold."

/**
 * struct visit - what to count, and where
 * @metrics: as "selected" takes them, or NULL
 * @events: lists of them
 * @thresholds: the metrics' thresholds are wanted too
 * @cgroups: paths, each of which gets its own values
 * @cpus: a list, or NULL for all that are online
 * @pid: a process, or 0 to count on CPUs
 * @from_exec: only from its next exec on
 * @event_names: @events one by one
 * @device: open while it counts
 */
struct visit {
	const char *metrics;
	struct words events;
	bool thresholds;
	struct words cgroups;
	const char *cpus;
	pid_t pid;
	bool from_exec;

	struct words event_names;
	int device;
};

void visit_begin(struct visit *visit);

/* Ends a window. Events and places are called what the user called them. */
void visit_read(struct visit *visit, struct view *view);
void visit_end(struct visit *visit);

#endif

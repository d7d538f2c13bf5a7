/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_PMU_EVENT_H
#define PM_PMU_EVENT_H

#include "pmu/encode.h"
#include "pmu/machine.h"

/* One of the PMUs that count an event, and how it is asked to. */
struct pm_box {
	const struct pm_pmu *pmu;
	struct pm_encoding encoding;
};

/**
 * struct pm_event - an event of a formula, found on this machine
 * @label: as the formula spells it
 * @hash: equal for events that count the same thing on the same PMUs
 * @boxes: its count is the sum over these
 * @nr_boxes: at least 1
 * @class: that of the boxes
 * @owners: for an uncore event, the CPUs on which a box is read
 * @levels: a bit for each level of scope at which it has a count
 * @spans: a bit for each level at which a box goes on counting with no CPU online
 * @energy: for root alone
 * @polled: a counter could wrap unseen unless it is read often
 * @settling: its boxes are still arriving, so their sum could be too low
 */
struct pm_event {
	const char *label;
	u64 hash;
	struct pm_box *boxes;
	unsigned int nr_boxes;
	enum pm_pmu_class class;
	struct cpumask *owners;
	u8 levels;
	u8 spans;
	bool energy;
	bool polled;
	bool settling;
};

int pm_event_find(struct pm_event *event, const struct pm_machine *machine,
		  const struct pm_kind *kind, const struct pm_event_spec *spec,
		  struct pm_arena *arena, struct pm_error *why);
u64 pm_box_key(const struct pm_box *box);
void pm_event_recode(struct pm_event *event, const struct pm_encoding *twin);
size_t pm_pmu_family_len(const char *name);

#endif

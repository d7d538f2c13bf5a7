/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMET_PMU_EVENT_H
#define PMET_PMU_EVENT_H

#include "pmu/encode.h"
#include "pmu/machine.h"

/**
 * struct pmet_box - one of the PMUs that count an event
 * @pmu: the PMU
 * @encoding: how it is asked to
 * @cpus: NULL, or the only CPUs on which it counts
 * @stand_in: what the others then open, which counts nothing
 */
struct pmet_box {
	const struct pmet_pmu *pmu;
	struct pmet_encoding encoding;
	const struct cpumask *cpus;
	const struct pmet_box *stand_in;
};

/**
 * struct pmet_event - an event of a formula, found on this machine
 * @label: as the formula spells it
 * @hash: equal for events that count the same thing on the same PMUs
 * @boxes: its count is the sum over these
 * @nr_boxes: at least 1
 * @nr_counts: how many are added up for each scope of its narrowest level; 0 if that varies
 * @elsewhere: 0; or a bit for each kind of core that has it, and here it counts nothing
 * @named_kinds: a bit for the kind of each CPU to which it is limited by number
 * @class: that of the boxes
 * @owners: for an uncore event, the CPUs on which a box is read
 * @levels: where it has a count, as in pmet_def.levels
 * @spans: a bit for each level at which a box goes on counting with no CPU online
 * @root_only: it is energy or a tracepoint
 * @polled: a counter could wrap unseen unless it is read often
 * @settling: its boxes are still arriving, so their sum could be too low
 * @borrowed: a visitor reads it from the running plan's counters
 */
struct pmet_event {
	const char *label;
	u64 hash;
	struct pmet_box *boxes;
	unsigned int nr_boxes;
	unsigned int nr_counts;
	u32 elsewhere;
	u32 named_kinds;
	enum pmet_pmu_class class;
	struct cpumask *owners;
	u8 levels;
	u8 spans;
	bool root_only;
	bool polled;
	bool settling;
	bool borrowed;
};

static inline enum pmet_clock pmet_clock_of(const struct pmet_event *event)
{
	const struct pmet_encoding *encoding = &event->boxes->encoding;

	return encoding->type == PMET_CLOCKS_TYPE ? encoding->config[0] : PMET_NO_CLOCK;
}

int pmet_event_find(struct pmet_event *event, const struct pmet_machine *machine,
		    const struct pmet_kind *kind, const struct pmet_event_spec *spec,
		    struct pmet_arena *arena, struct pmet_error *why);
u64 pmet_box_key(const struct pmet_box *box);
void pmet_event_recode(struct pmet_event *event, const struct pmet_encoding *twin);
size_t pmet_pmu_family_len(const char *name);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* The meters' part in the usual sample. Inlined into the timer, it saves 30 instructions. */
#ifndef PMET_CORE_SAMPLE_H
#define PMET_CORE_SAMPLE_H

#include <linux/sched/clock.h>

#include "core/meter.h"

/* A batch that took longer was held up, by firmware or a host, and has the wrong time. */
#define PMET_BATCH_NS		(200 * NSEC_PER_USEC)
#define PMET_BATCH_TRIES	3

/* Readings that are late by less than this part of a window are as good as on time. */
#define PMET_SHARP		256

/* Reads the open meters' counters, or @all. Returns when it began; the last was read by @done_ns. */
static __always_inline u64 pmet_meters_fetch(struct pmet_meter *meters, unsigned int n, bool all,
					     u64 *done_ns)
{
	u64 now, after = local_clock(), took = 0, took_before;
	unsigned int tries = PMET_BATCH_TRIES;
	struct pmet_meter *meter;

	do {
		now = after;
		for (meter = meters; meter < meters + n; meter++)
			if (likely(meter->open) || all)
				pmet_counter_read(meter->counter, now, &meter->reading);
		after = local_clock();
		took_before = took;
		took = after - now;
		/* Counters that are always this slow gain nothing from another try. */
	} while (unlikely(took > PMET_BATCH_NS) && abs((s64)(took - took_before)) > took / 8 &&
		 --tries);
	*done_ns = after;
	return now;
}

static __always_inline void pmet_meter_store(const struct pmet_meter *meter, u64 value,
					     struct pmet_quality quality, struct pmet_count *counts)
{
	struct pmet_count *cell = &counts[meter->cell];

	if (likely(meter->first_box)) {
		cell->value = value;
		cell->quality = quality;
		return;
	}
	if (quality.reason > cell->quality.reason)
		cell->value = value;
	else if (!cell->quality.reason)
		cell->value += value;
	pmet_quality_add(&cell->quality, quality);
}

/* A counter that was on the hardware throughout needs no tally. That saves 40 instructions. */
static __always_inline void pmet_meter_sample(struct pmet_meter *meter, u64 now, u64 length_ns,
					      u64 late_ns, struct pmet_count *counts)
{
	const struct pmet_progress progress = meter->reading;
	u64 count = progress.count - meter->last.count;

	if (unlikely(!meter->settled ||
		     progress.clock_ns - progress.running_ns !=
		     meter->last.clock_ns - meter->last.running_ns ||
		     progress.running_ns <= meter->last.running_ns ||
		     !pmet_count_is_plausible(count, length_ns, meter->rate_shift) ||
		     (s64)meter->late_ns >= (s64)(length_ns / PMET_SHARP - late_ns))) {
		pmet_meter_sample_unevenly(meter, now, length_ns, late_ns, counts);
		return;
	}

	meter->last = progress;
	meter->last_ns = now;
	meter->late_ns = late_ns;
	if (likely(meter->total))
		pmet_subtotal_raise(meter->total, count);
	pmet_meter_store(meter, count, PMET_PERFECT, counts);
}

/* Reads and harvests all of a CPU's meters, for the window from @start_ns to what it returns. */
static __always_inline u64 pmet_meters_sample(struct pmet_meter *meters, unsigned int n,
					      u64 start_ns, struct pmet_count *counts)
{
	u64 done, now = pmet_meters_fetch(meters, n, false, &done);
	struct pmet_meter *meter;

	for (meter = meters; meter < meters + n; meter++)
		pmet_meter_sample(meter, now, now - start_ns, done - now, counts);
	return now;
}

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A CPU's latest windows. Its timer is the one writer. Readers take no lock and
 * never wait: a slot carries a stamp while it holds a finished window, and what
 * they copy counts only if the stamp is still there afterwards.
 */
#ifndef PM_SAMPLE_RING_H
#define PM_SAMPLE_RING_H

#include <linux/atomic.h>

#include "core/value.h"

/* While the history is frozen, new windows go round these few slots past its end. */
#define PM_SPARE_SLOTS	4

/* The window at which an alarm stopped the history, or 0. */
extern atomic64_t pm_frozen;

/**
 * struct pm_slot - one window of one CPU
 * @stamp: pm_stamp() of the window, or 0 while it is written
 * @gap: if nothing was counted, why: PMETRICS_REASON_MISSED or _OFFLINE
 * @end_ns: local_clock() at its end
 * @length_ns: as measured
 * @values: the duty's; its cells follow, and on an owner the uncore cells
 */
struct pm_slot {
	unsigned long stamp;
	u8 gap;
	u64 end_ns;
	u64 length_ns;
	struct pm_value values[];
};

/**
 * struct pm_ring - the slots
 * @latest: the newest finished window
 * @slots: @depth of them, and the spare ones
 * @depth: a power of two
 * @slot_size: in bytes
 */
struct pm_ring {
	atomic64_t latest;
	void *slots;
	unsigned int depth;
	unsigned int slot_size;
};

static inline unsigned long pm_stamp(u64 window)
{
	return window << 1 | 1;
}

static inline struct pm_slot *pm_ring_slot(const struct pm_ring *ring, u64 window, bool spare)
{
	size_t index = spare ? ring->depth + (window & (PM_SPARE_SLOTS - 1)) :
			       window & (ring->depth - 1);

	return ring->slots + index * ring->slot_size;
}

static inline struct pm_slot *pm_ring_begin(struct pm_ring *ring, u64 window)
{
	u64 frozen = atomic64_read(&pm_frozen);
	struct pm_slot *slot = pm_ring_slot(ring, window, frozen && window > frozen);

	WRITE_ONCE(slot->stamp, 0);
	smp_wmb();	/* pairs with pm_slot_intact() */
	return slot;
}

static inline void pm_ring_publish(struct pm_ring *ring, struct pm_slot *slot, u64 window)
{
	smp_store_release(&slot->stamp, pm_stamp(window));	/* pairs with pm_ring_find() */
	atomic64_set_release(&ring->latest, window);		/* and pm_ring_latest() */
}

static inline u64 pm_ring_latest(const struct pm_ring *ring)
{
	return atomic64_read_acquire(&ring->latest);
}

static inline const struct pm_slot *pm_ring_find(const struct pm_ring *ring, u64 window)
{
	const struct pm_slot *slot = pm_ring_slot(ring, window, false);

	if (smp_load_acquire(&slot->stamp) == pm_stamp(window))	/* see pm_ring_publish() */
		return slot;
	slot = pm_ring_slot(ring, window, true);
	/* Likewise. */
	return smp_load_acquire(&slot->stamp) == pm_stamp(window) ? slot : NULL;
}

static inline bool pm_slot_intact(const struct pm_slot *slot, u64 window)
{
	smp_rmb();	/* pairs with pm_ring_begin() */
	return READ_ONCE(slot->stamp) == pm_stamp(window);
}

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A CPU's latest windows, in one layout. Its timer is the one writer. Readers take
 * no lock and never wait: a slot carries a stamp while it holds a finished window,
 * and what they copy counts only if the stamp is still there afterwards.
 */
#ifndef PMET_CORE_RING_H
#define PMET_CORE_RING_H

#include <linux/atomic.h>
#include <linux/cache.h>

#include "core/value.h"

/* While the rings are frozen, new windows go round these few slots past the end. */
#define PMET_SPARE_SLOTS	4

/*
 * Values take several times the room of counts, and follow from them. So a ring keeps those
 * of this many windows, and of a period that was cut. Older ones are worked out again.
 */
#define PMET_VALUE_ROWS		4

/* The last window that the rings are to keep, which may be yet to come; or 0. */
extern atomic64_t pmet_frozen;

/**
 * struct pmet_slot - one window of one CPU
 * @stamp: pmet_stamp() of the window, or 0 while it is written
 * @gap: if nothing was counted, the reason
 * @whole: it is a whole period
 * @partial: the CPU came or went in the middle of it
 * @slept: it has the counts and the length of a whole sleep, of which it is a part
 * @repeat: a later slot ends that sleep
 * @end_ns: local_clock() at its end
 * @length_ns: as measured
 * @counts: the CPU's own, and on an owner the uncore's
 */
struct pmet_slot {
	unsigned long stamp;
	u8 gap;
	bool whole;
	bool partial;
	bool slept;
	bool repeat;
	u64 end_ns;
	u64 length_ns;
	struct pmet_count counts[];
};

/**
 * struct pmet_ring - the slots, and how to read them
 * @latest: the newest finished window
 * @slots: @depth of them, the spare ones, and one for a period that was cut
 * @values: @nr_values in each row
 * @evaluated: the newest window that may have been written there
 * @depth: a power of two
 * @slot_size: in bytes
 * @nr_values: in a row
 * @nr_own_counts: those before the uncore's
 * @kind: the CPU's kind of core
 * @live: wider scopes wait for it; false while its CPU is offline
 * @awaited: the watcher is to be woken by its next window
 * @asleep: its CPU will publish the windows that have ended since @latest when it wakes
 * @first_window: the CPU has no part in earlier ones
 * @overworked: the last window that ended before the one before was done with
 * @ref: the last put must be able to sleep
 */
struct pmet_ring {
	atomic64_t latest;
	void *slots;
	struct pmet_value *values;
	atomic64_t evaluated;
	unsigned int depth;
	unsigned int slot_size;
	unsigned int nr_values;
	unsigned int nr_own_counts;
	u8 kind;
	bool live;
	bool awaited;
	bool asleep;
	atomic64_t first_window;
	atomic64_t overworked;
	struct kref ref;
} ____cacheline_aligned;

size_t pmet_slot_size(const struct pmet_plan *plan, unsigned int cpu);
struct pmet_ring *pmet_ring_new(const struct pmet_plan *plan, unsigned int cpu, unsigned int depth);
struct pmet_ring *pmet_ring_new_shared(const struct pmet_plan *plan, unsigned int depth);
struct pmet_ring *pmet_ring_copy(const struct pmet_ring *ring, u64 first, u64 last);
void pmet_ring_put(struct pmet_ring *ring);

static inline struct pmet_ring *pmet_ring_get(struct pmet_ring *ring)
{
	if (ring)
		kref_get(&ring->ref);
	return ring;
}

/* Counts are packed, and the next slot must be aligned all the same. */
static inline size_t pmet_slot_bytes(size_t nr_counts)
{
	return sizeof(struct pmet_slot) + ALIGN(nr_counts * sizeof(struct pmet_count), sizeof(u64));
}

static inline size_t pmet_ring_bytes(unsigned int depth, size_t slot_size)
{
	return array_size(depth + PMET_SPARE_SLOTS + 1, slot_size);
}

static inline struct pmet_value *pmet_ring_values(const struct pmet_ring *ring, u64 window)
{
	return ring->values + (size_t)(window & (PMET_VALUE_ROWS - 1)) * ring->nr_values;
}

static inline struct pmet_value *pmet_ring_period_values(const struct pmet_ring *ring)
{
	return ring->values + (size_t)PMET_VALUE_ROWS * ring->nr_values;
}

/* Ask before a value is copied, and again after pmet_slot_intact(). */
static inline bool pmet_ring_has_values(const struct pmet_ring *ring, u64 window)
{
	return atomic64_read(&ring->evaluated) - window < PMET_VALUE_ROWS;
}

static inline unsigned long pmet_stamp(u64 window)
{
	return window << 1 | 1;
}

static inline struct pmet_slot *pmet_ring_slot(const struct pmet_ring *ring, u64 window, bool spare)
{
	size_t index = spare ? ring->depth + (window & (PMET_SPARE_SLOTS - 1)) :
			       window & (ring->depth - 1);

	return ring->slots + index * ring->slot_size;
}

/* It holds the sum of a period's windows, under the stamp of the last. */
static inline struct pmet_slot *pmet_ring_period_slot(const struct pmet_ring *ring)
{
	return ring->slots + (size_t)(ring->depth + PMET_SPARE_SLOTS) * ring->slot_size;
}

static inline struct pmet_slot *pmet_slot_begin(struct pmet_slot *slot)
{
	WRITE_ONCE(slot->stamp, 0);
	smp_wmb();	/* pairs with pmet_slot_intact() */
	slot->slept = false;
	slot->repeat = false;
	return slot;
}

static inline struct pmet_slot *pmet_ring_begin(struct pmet_ring *ring, u64 window)
{
	u64 frozen = atomic64_read(&pmet_frozen);

	return pmet_slot_begin(pmet_ring_slot(ring, window, frozen && window > frozen));
}

static inline void pmet_slot_finish(struct pmet_slot *slot, u64 window)
{
	smp_store_release(&slot->stamp, pmet_stamp(window));	/* pairs with pmet_slot_holds() */
}

static inline void pmet_ring_publish(struct pmet_ring *ring, struct pmet_slot *slot, u64 window)
{
	pmet_slot_finish(slot, window);
	atomic64_set_release(&ring->latest, window);	/* pairs with pmet_ring_latest() */
}

static inline u64 pmet_ring_latest(const struct pmet_ring *ring)
{
	return atomic64_read_acquire(&ring->latest);
}

static inline bool pmet_ring_is_live(const struct pmet_ring *ring)
{
	return smp_load_acquire(&ring->live);	/* it is set once the gap before is marked */
}

static inline bool pmet_ring_is_asleep(const struct pmet_ring *ring)
{
	return smp_load_acquire(&ring->asleep);	/* see pmet_sleep_end() */
}

static inline bool pmet_slot_holds(const struct pmet_slot *slot, u64 window)
{
	return smp_load_acquire(&slot->stamp) == pmet_stamp(window);	/* see pmet_slot_finish() */
}

static inline const struct pmet_slot *pmet_ring_find(const struct pmet_ring *ring, u64 window)
{
	const struct pmet_slot *slot = pmet_ring_slot(ring, window, false);

	if (pmet_slot_holds(slot, window))
		return slot;
	slot = pmet_ring_slot(ring, window, true);
	return pmet_slot_holds(slot, window) ? slot : NULL;
}

static inline bool pmet_slot_intact(const struct pmet_slot *slot, u64 window)
{
	smp_rmb();	/* pairs with pmet_slot_begin() */
	return READ_ONCE(slot->stamp) == pmet_stamp(window);
}

#endif

// SPDX-License-Identifier: GPL-2.0
/* Making rings, and small copies of those that are no longer written. */
#include <linux/log2.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "core/ring.h"

atomic64_t pmet_frozen __read_mostly;

static const struct pmet_duty *duty_of(const struct pmet_plan *plan, unsigned int cpu)
{
	unsigned int kind = plan->machine.kind_of[cpu];

	return &plan->duties[kind == PMET_NO_KIND ? 0 : kind];
}

size_t pmet_slot_size(const struct pmet_plan *plan, unsigned int cpu)
{
	const struct pmet_duty *duty = duty_of(plan, cpu);
	size_t nr_counts = duty->cells.n + (pmet_plan_is_owner(plan, cpu) ? plan->uncore.n : 0);

	return pmet_slot_bytes(nr_counts);
}

static struct pmet_ring *allocate_like(const struct pmet_ring *model, unsigned int depth,
				       unsigned int nr_values, int node)
{
	struct pmet_ring *ring = kmalloc_node(sizeof(*ring), GFP_KERNEL, node);
	size_t slots_bytes = pmet_ring_bytes(depth, model->slot_size);
	size_t bytes = slots_bytes + (PMET_VALUE_ROWS + 1) * nr_values * sizeof(*ring->values);

	if (!ring)
		return NULL;
	*ring = data_race(*model);	/* but for the watcher's flag, it stands still */
	kref_init(&ring->ref);
	ring->depth = depth;
	ring->nr_values = nr_values;
	atomic64_set(&ring->evaluated, 0);
	/* kvzalloc() would round a large one up to a power of two, and so past the cap on rings. */
	ring->slots = bytes > PAGE_SIZE ? vzalloc_node(bytes, node) :
					  kzalloc_node(bytes, GFP_KERNEL, node);
	ring->values = ring->slots + slots_bytes;
	if (ring->slots)
		return ring;
	kfree(ring);
	return NULL;
}

struct pmet_ring *pmet_ring_new(const struct pmet_plan *plan, unsigned int cpu, unsigned int depth)
{
	const struct pmet_ring model = {
		.slot_size = pmet_slot_size(plan, cpu),
		.nr_own_counts = duty_of(plan, cpu)->cells.n,
		.kind = plan->machine.kind_of[cpu],
		.first_window = ATOMIC64_INIT(S64_MAX),
	};

	return allocate_like(&model, depth, duty_of(plan, cpu)->nr_values, cpu_to_node(cpu));
}

/* Its slots are laid out by the plan's accounting. */
struct pmet_ring *pmet_ring_new_shared(const struct pmet_plan *plan, unsigned int depth)
{
	const struct pmet_ring model = { .slot_size = plan->shared_slot_size };

	return allocate_like(&model, depth, 0, NUMA_NO_NODE);
}

/* Just the counts of those windows of a ring that has seen its last. */
struct pmet_ring *pmet_ring_copy(const struct pmet_ring *ring, u64 first, u64 last)
{
	struct pmet_ring *copy = allocate_like(ring, roundup_pow_of_two(last - first + 1), 0,
					       NUMA_NO_NODE);
	const struct pmet_slot *slot;

	if (!copy)
		return NULL;
	for (; first <= last; first++) {
		slot = pmet_ring_find(ring, first);
		if (slot)
			memcpy(pmet_ring_slot(copy, first, false), slot, ring->slot_size);
	}
	memcpy(pmet_ring_period_slot(copy), pmet_ring_period_slot(ring), ring->slot_size);
	return copy;
}

static void release_ring(struct kref *ref)
{
	struct pmet_ring *ring = container_of(ref, struct pmet_ring, ref);

	kvfree(ring->slots);
	kfree(ring);
}

void pmet_ring_put(struct pmet_ring *ring)
{
	if (ring)
		kref_put(&ring->ref, release_ring);
}

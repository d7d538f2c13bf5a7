// SPDX-License-Identifier: GPL-2.0
/* A thread's general and fixed counters, and their overflow interrupt. */
#include "model.h"

#include "hw/i386/apic_internal.h"

#define FIRST_FIXED	32	/* counters are numbered as in the global registers */
#define FIXED_SLOTS	3
#define NR_COUNTERS	(FIRST_FIXED + FIXED_SLOTS + 1)

#define INTEL_COUNTER		0xc1
#define INTEL_SELECT		0x186
#define INTEL_OFFCORE		0x1a6
#define INTEL_FIXED_COUNTER	0x309
#define INTEL_METRICS		0x329
#define INTEL_CAPABILITIES	0x345
#define INTEL_FIXED_CONTROL	0x38d
#define INTEL_STATUS		0x38e
#define INTEL_ENABLE		0x38f
#define INTEL_STATUS_CLEAR	0x390
#define INTEL_FILTER		0x3f6	/* load latency, then front end */
#define INTEL_WIDE_COUNTER	0x4c1

#define INTEL_ANY_THREAD	BIT_ULL(21)
#define INTEL_EVENT_BITS	0x3ffa4ffffULL
#define CAN_WRITE_WIDE		BIT_ULL(13)
#define HAS_METRICS		BIT_ULL(15)
#define PEBS_FORMAT(n)		((n) << 8)

#define AMD_SELECT		0xc0010200	/* selects and counters alternate */
#define AMD_STATUS		0xc0000300
#define AMD_ENABLE		0xc0000301
#define AMD_STATUS_CLEAR	0xc0000302

#define AMD_EVENT_BITS		0xfff84ffffULL
#define AMD_GUEST_ONLY		BIT_ULL(40)
#define AMD_HOST_ONLY		BIT_ULL(41)

struct core_pmu {
	struct counter counters[NR_COUNTERS];
	uint64_t selects[FIRST_FIXED];
	uint64_t fixed_control, enable, status;
	uint64_t offcore[2], filters[2];
	QEMUTimer *overflow;
};

unsigned int core_nr_fixed(const struct unit *unit)
{
	if (is_amd())
		return 0;
	return platform == SKYLAKE || !strcmp(unit->name, "cpu_atom") ? 3 : 4;
}

/* A fixed counter's four control bits, as the select of a general one that counts the same. */
static uint64_t select_of(const struct core_pmu *pmu, unsigned int i)
{
	static const uint64_t events[] = { 0x00c0, 0x003c, 0x0300, 0x0400 };
	unsigned int bits;

	if (i < FIRST_FIXED)
		return pmu->selects[i];
	bits = pmu->fixed_control >> 4 * (i - FIRST_FIXED);
	return events[i - FIRST_FIXED] | SELECT_ENABLE |
	       (bits & 1 ? SELECT_KERNEL : 0) | (bits & 2 ? SELECT_USER : 0) |
	       (bits & 4 ? INTEL_ANY_THREAD : 0) | (bits & 8 ? SELECT_INTERRUPT : 0);
}

/* The register that an event's config1 is in. The second offcore event becomes the first. */
static uint64_t intel_extra(const struct thread *thread, uint64_t *config)
{
	uint16_t first = 0x01b7, second = 0x01bb, code = *config;

	if (!strcmp(thread->unit->name, "cpu_core")) {
		first = 0x012a;
		second = 0x012b;
	} else if (!strcmp(thread->unit->name, "cpu_atom")) {
		second = 0x02b7;
	}
	if (code == first || code == second) {
		*config ^= code ^ first;
		return thread->pmu->offcore[code == second];
	}
	if (code == 0x01cd || code == 0x01c6)
		return thread->pmu->filters[code == 0x01c6];
	return 0;
}

/* No guest ever runs. With SVM off, a counter that is for the host alone stands still too. */
static bool amd_counts_here(const struct thread *thread, uint64_t select)
{
	uint64_t only = select & (AMD_GUEST_ONLY | AMD_HOST_ONLY);

	return !only || (only & AMD_HOST_ONLY && thread->cpu->env.efer & MSR_EFER_SVME);
}

static uint64_t rate_of(const struct thread *thread, unsigned int i)
{
	uint64_t select = select_of(thread->pmu, i), config1 = 0;
	uint64_t config = select & (is_amd() ? AMD_EVENT_BITS : INTEL_EVENT_BITS);
	unsigned int kernel = thread->unit->kernel_percent;
	unsigned int percent = (select & SELECT_KERNEL ? kernel : 0) +
			       (select & SELECT_USER ? 100 - kernel : 0);

	if (!(select & SELECT_ENABLE) || !(thread->pmu->enable & BIT_ULL(i)) || !percent ||
	    (is_amd() && !amd_counts_here(thread, select)))
		return 0;
	if (!is_amd())
		config1 = intel_extra(thread, &config);
	return event_rate(thread->unit, 0, thread->number, config, config1) * percent / 100;
}

static void interrupt(const struct thread *thread)
{
	uint32_t *entry = &APIC_COMMON(thread->cpu->apic_state)->lvt[APIC_LVT_PERFORM];

	if (*entry & APIC_LVT_MASKED || extract32(*entry, 8, 3) != APIC_DM_NMI)
		return;
	if (!is_amd())
		*entry |= APIC_LVT_MASKED;
	cpu_interrupt(CPU(thread->cpu), CPU_INTERRUPT_NMI);
}

static void advance(struct thread *thread)
{
	struct core_pmu *pmu = thread->pmu;

	for (unsigned int i = 0; i < NR_COUNTERS; i++) {
		if (!pmu->counters[i].rate || !counter_advance(&pmu->counters[i]))
			continue;
		pmu->status |= BIT_ULL(i);
		if (select_of(pmu, i) & SELECT_INTERRUPT)
			interrupt(thread);
	}
}

/* After advance(), and whatever it was called for. */
static void reprogram(struct thread *thread)
{
	struct core_pmu *pmu = thread->pmu;
	int64_t next = INT64_MAX;

	for (unsigned int i = 0; i < NR_COUNTERS; i++) {
		struct counter *counter = &pmu->counters[i];
		uint64_t rate = rate_of(thread, i);

		if (rate && !counter->rate)
			counter_advance(counter);
		counter->rate = rate;
		next = MIN(next, counter_overflow_time(counter));
	}
	if (next != INT64_MAX)
		timer_mod_anticipate_ns(pmu->overflow, next);
}

static void overflow_due(void *thread)
{
	advance(thread);
	reprogram(thread);
}

/* Each byte is a top-down event's share of the slots, out of 255. */
static uint64_t topdown_metrics(const struct thread *thread)
{
	uint64_t slots = event_rate(thread->unit, 0, thread->number, 0x0400, 0), metrics = 0;

	for (unsigned int i = 0; i < (platform == ALDERLAKE ? 8 : 4); i++) {
		uint64_t rate = event_rate(thread->unit, 0, thread->number, 0x8000 + (i << 8), 0);

		metrics |= (255 * rate + slots / 2) / slots << 8 * i;
	}
	return metrics;
}

static bool is_counter(const struct core_pmu *pmu, const uint64_t *reg)
{
	return reg >= &pmu->counters[0].value && reg <= &pmu->counters[NR_COUNTERS - 1].value;
}

static uint64_t *amd_register(struct thread *thread, uint32_t msr)
{
	struct core_pmu *pmu = thread->pmu;
	uint32_t offset = msr - AMD_SELECT;

	if (offset < 2 * thread->unit->nr_counters)
		return offset & 1 ? &pmu->counters[offset / 2].value : &pmu->selects[offset / 2];
	if (platform == ZEN3)
		return NULL;
	if (msr == AMD_STATUS || msr == AMD_STATUS_CLEAR)
		return &pmu->status;
	return msr == AMD_ENABLE ? &pmu->enable : NULL;
}

static uint64_t *intel_register(struct thread *thread, uint32_t msr)
{
	unsigned int nr_general = thread->unit->nr_counters;
	struct core_pmu *pmu = thread->pmu;

	if (msr - INTEL_SELECT < nr_general)
		return &pmu->selects[msr - INTEL_SELECT];
	if (msr - INTEL_COUNTER < nr_general)
		return &pmu->counters[msr - INTEL_COUNTER].value;
	if (msr - INTEL_WIDE_COUNTER < nr_general)
		return &pmu->counters[msr - INTEL_WIDE_COUNTER].value;
	if (msr - INTEL_FIXED_COUNTER < core_nr_fixed(thread->unit))
		return &pmu->counters[FIRST_FIXED + msr - INTEL_FIXED_COUNTER].value;
	if (msr - INTEL_OFFCORE < ARRAY_SIZE(pmu->offcore))
		return &pmu->offcore[msr - INTEL_OFFCORE];
	if (msr - INTEL_FILTER < ARRAY_SIZE(pmu->filters))
		return &pmu->filters[msr - INTEL_FILTER];
	if (msr == INTEL_STATUS || msr == INTEL_STATUS_CLEAR)
		return &pmu->status;
	if (msr == INTEL_FIXED_CONTROL)
		return &pmu->fixed_control;
	return msr == INTEL_ENABLE ? &pmu->enable : NULL;
}

static bool intel_read_only(const struct thread *thread, uint32_t msr, uint64_t *value)
{
	if (msr == INTEL_METRICS)
		*value = topdown_metrics(thread);
	else if (msr == INTEL_CAPABILITIES && platform == SKYLAKE)
		*value = CAN_WRITE_WIDE | PEBS_FORMAT(3);
	else if (msr == INTEL_CAPABILITIES)
		*value = CAN_WRITE_WIDE | PEBS_FORMAT(4) | HAS_METRICS;
	else
		return false;
	return true;
}

bool core_access(struct thread *thread, uint32_t msr, bool write, uint64_t *value)
{
	uint64_t *reg = is_amd() ? amd_register(thread, msr) : intel_register(thread, msr);

	if (!reg)
		return !is_amd() && intel_read_only(thread, msr, value);

	advance(thread);
	if (!write) {
		*value = *reg;
		return true;
	}
	if (msr == INTEL_STATUS_CLEAR || msr == AMD_STATUS_CLEAR)
		*reg &= ~*value;
	else if (msr - INTEL_COUNTER < thread->unit->nr_counters)
		*reg = (int32_t)*value & COUNTER_MASK;
	else if (is_counter(thread->pmu, reg))
		*reg = *value & COUNTER_MASK;
	else if (reg != &thread->pmu->status)
		*reg = *value;
	reprogram(thread);
	return true;
}

/* AMD numbers its uncore counters after the core's: four of the fabric, the L3's, the rest. */
uint32_t core_msr_of_rdpmc(uint32_t index)
{
	if (!is_amd() && index & BIT(29))
		return INTEL_METRICS;
	if (!is_amd())
		return (index & BIT(30) ? INTEL_FIXED_COUNTER : INTEL_WIDE_COUNTER) + (index & 0xff);
	if (index < 6)
		return AMD_SELECT + 1 + 2 * index;
	if (index >= 10 && index < 16)
		return 0xc0010231 + 2 * (index - 10);
	return 0xc0010241 + 2 * (index - (index < 10 ? 6 : 12));
}

void core_init(struct thread *thread)
{
	thread->unit = core_unit_of(thread->number);
	thread->pmu = g_new0(struct core_pmu, 1);
	thread->pmu->enable = MAKE_64BIT_MASK(0, thread->unit->nr_counters);
	thread->pmu->overflow = timer_new_ns(QEMU_CLOCK_VIRTUAL, overflow_due, thread);
}

// SPDX-License-Identifier: GPL-2.0
/* The uncore boxes of each package, and where their registers are. */
#include "model.h"

#define MAX_COUNTERS	16
#define BOX_RESET_SELECTS	BIT(0)
#define BOX_RESET_COUNTERS	BIT(1)
#define BOX_FREEZE		BIT(8)
#define UMC_ENABLE		BIT_ULL(31)

/* Each register is at that offset from its box's base, and the next one a step further. */
struct layout {
	enum platform platform;
	const char *pmu;
	enum space space;
	uint32_t bases[6];
	uint32_t select, select_step, counter, counter_step;
	int control;		/* of the whole box; -1 if it has none */
};

#define ICELAKE_IMC(n)	(0x22800 + (n) / 3 * MMIO_CONTROLLER_STEP + (n) % 3 * 0x4000)

static const struct layout layouts[] = {
	{ ZEN3, "amd_l3", MSR_SPACE, { 0xc0010230 }, 0, 2, 1, 2, -1 },
	{ ZEN3, "amd_df", MSR_SPACE, { 0xc0010240 }, 0, 2, 1, 2, -1 },
	{ ZEN4, "amd_l3", MSR_SPACE, { 0xc0010230 }, 0, 2, 1, 2, -1 },
	{ ZEN4, "amd_df", MSR_SPACE, { 0xc0010240 }, 0, 2, 1, 2, -1 },
	{ ZEN4, "amd_umc", MSR_SPACE, { 0xc0010800, 0xc0010808 }, 0, 2, 1, 2, -1 },
	{ SKYLAKE, "uncore_cha", MSR_SPACE, { 0xe00, 0xe10 }, 1, 1, 8, 1, 0 },
	{ SKYLAKE, "uncore_upi", PCI_SPACE,
	  { PCI_ADDRESS(14, 0, 0), PCI_ADDRESS(15, 0, 0), PCI_ADDRESS(16, 0, 0) },
	  0x350, 8, 0x318, 8, 0x378 },
	{ SKYLAKE, "uncore_imc", PCI_SPACE,
	  { PCI_ADDRESS(10, 2, 0), PCI_ADDRESS(10, 6, 0), PCI_ADDRESS(11, 2, 0),
	    PCI_ADDRESS(12, 2, 0) },
	  0xd8, 4, 0xa0, 8, 0xf4 },
	{ ICELAKE, "uncore_cha", MSR_SPACE, { 0xe00, 0xe0e }, 1, 1, 8, 1, 0 },
	{ ICELAKE, "uncore_upi", PCI_SPACE,
	  { PCI_ADDRESS(2, 1, 0), PCI_ADDRESS(3, 1, 0), PCI_ADDRESS(4, 1, 0) },
	  0x350, 8, 0x320, 8, 0x318 },
	{ ICELAKE, "uncore_imc", MMIO_SPACE,
	  { ICELAKE_IMC(0), ICELAKE_IMC(1), ICELAKE_IMC(2), ICELAKE_IMC(3) },
	  0x40, 4, 0x08, 8, 0 },
	{ ICELAKE, "uncore_m2m", PCI_SPACE, { PCI_ADDRESS(12, 0, 0), PCI_ADDRESS(13, 0, 0) },
	  0x468, 8, 0x440, 8, 0x438 },
	{ ICELAKE, "uncore_pcu", MSR_SPACE, { 0x710 }, 1, 1, 7, 1, 0 },
};

struct box {
	const struct layout *layout;
	const struct unit *unit;
	unsigned int index, package, cpu;
	uint64_t control, selects[MAX_COUNTERS];
	struct counter counters[MAX_COUNTERS];
};

static GSList *boxes;

static void reprogram(struct box *box)
{
	uint64_t enable = strcmp(box->unit->name, "amd_umc") ? SELECT_ENABLE : UMC_ENABLE;

	if (box->control & BOX_RESET_SELECTS)
		memset(box->selects, 0, sizeof(box->selects));
	for (unsigned int i = 0; i < box->unit->nr_counters; i++) {
		if (box->control & BOX_RESET_COUNTERS)
			box->counters[i].value = 0;
		box->counters[i].rate = 0;
		if (box->selects[i] & enable && !(box->control & BOX_FREEZE))
			box->counters[i].rate = event_rate(box->unit, box->index, box->cpu,
							   box->selects[i] & ~enable, 0);
	}
	box->control &= ~(BOX_RESET_SELECTS | BOX_RESET_COUNTERS);
}

/* Outside the MSRs an access is to 32 bits, and @shift says to which half of the register. */
static uint64_t *find_register(struct box *box, uint32_t offset, unsigned int *shift)
{
	const struct layout *layout = box->layout;
	uint32_t select = offset - layout->select, counter = offset - layout->counter;
	bool bytes = layout->space != MSR_SPACE;

	*shift = 0;
	if (layout->control >= 0 && offset == layout->control)
		return &box->control;
	if (select / layout->select_step < box->unit->nr_counters &&
	    (bytes || !(select % layout->select_step))) {
		*shift = 8 * (select % layout->select_step);
		return &box->selects[select / layout->select_step];
	}
	if (counter / layout->counter_step < box->unit->nr_counters &&
	    (bytes || !(counter % layout->counter_step))) {
		*shift = 8 * (counter % layout->counter_step);
		return &box->counters[counter / layout->counter_step].value;
	}
	return NULL;
}

/* Alder Lake's two memory controllers count from reset, in 64 bits. */
static bool read_client_imc(uint32_t address, uint64_t *value)
{
	static const struct { uint32_t offset, config; } counters[] = {
		{ 0xd840, 0x10ff }, { 0xd858, 0x20ff }, { 0xd8a0, 0x30ff },
	};

	for (unsigned int i = 0; i < ARRAY_SIZE(counters); i++) {
		if ((address & 0xfff8) != counters[i].offset)
			continue;
		*value = count_since_reset(event_rate(find_unit("uncore_imc_free_running"),
						      address >> 16, 0, counters[i].config, 0));
		*value = extract64(*value, 8 * (address & 4), 32);
		return true;
	}
	return false;
}

bool uncore_access(unsigned int package, enum space space, uint32_t address, bool write,
		   uint64_t *value)
{
	unsigned int shift, width = space == MSR_SPACE ? 64 : 32;
	uint64_t *reg;

	for (GSList *node = boxes; node; node = node->next) {
		struct box *box = node->data;

		if (box->package != package || box->layout->space != space)
			continue;
		reg = find_register(box, address - box->layout->bases[box->index], &shift);
		if (!reg)
			continue;
		/* A counter's upper half goes with the lower half that was read before it. */
		for (unsigned int i = 0; (write || !shift) && i < box->unit->nr_counters; i++)
			counter_advance(&box->counters[i]);
		if (write) {
			*reg = deposit64(*reg, shift, width, *value);
			reprogram(box);
		} else {
			*value = extract64(*reg, shift, width);
		}
		return true;
	}
	return platform == ALDERLAKE && space == MMIO_SPACE && read_client_imc(address, value);
}

void uncore_init(const struct thread *first)
{
	for (const struct layout *layout = layouts; layout < layouts + ARRAY_SIZE(layouts); layout++) {
		const struct unit *unit = find_unit(layout->pmu);

		for (unsigned int i = 0; layout->platform == platform && i < unit->nr_boxes; i++) {
			struct box box = { layout, unit, i, first->package, first->number };

			g_assert(i < ARRAY_SIZE(layout->bases) && layout->bases[i] &&
				 unit->nr_counters <= MAX_COUNTERS);
			boxes = g_slist_prepend(boxes, g_memdup2(&box, sizeof(box)));
		}
	}
	if (!is_amd())
		pci_add_package(first->package);
}

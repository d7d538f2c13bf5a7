// SPDX-License-Identifier: GPL-2.0
/* MSRs that count from reset and cannot be programmed: clocks, energy and C-states. */
#include "model.h"

#define INTEL_POWER_UNIT	0x606
#define AMD_POWER_UNIT		0xc0010299
#define ENERGY_UNIT_LOG2	14	/* a count is 2^-14 J */
#define DRAM_UNIT_LOG2		16	/* but for a Xeon's memory */

enum sharers { THREAD, CORE, PACKAGE };

/* @event is the number by which the kernel's PMU of that name knows it. */
static const struct free_running {
	uint32_t msr;
	const char *pmu;
	unsigned int event;
	enum sharers sharers;
	unsigned int energy_unit_log2;
} registers[] = {
	{ 0xe8,		"msr",		1, THREAD },	/* APERF */
	{ 0xe7,		"msr",		2, THREAD },	/* MPERF */
	{ 0x64e,	"msr",		3, THREAD },	/* PPERF */
	{ 0x34,		"msr",		4, THREAD },	/* SMIs */
	{ 0xc00000e9,	"msr",		6, THREAD },	/* IRPERF */
	{ 0x639,	"power",	1, PACKAGE, ENERGY_UNIT_LOG2 },
	{ 0x611,	"power",	2, PACKAGE, ENERGY_UNIT_LOG2 },
	{ 0xc001029b,	"power",	2, PACKAGE, ENERGY_UNIT_LOG2 },
	{ 0x619,	"power",	3, PACKAGE, DRAM_UNIT_LOG2 },
	{ 0x660,	"cstate_core",	0, CORE },
	{ 0x3fc,	"cstate_core",	1, CORE },
	{ 0x3fd,	"cstate_core",	2, CORE },
	{ 0x3fe,	"cstate_core",	3, CORE },
	{ 0x60d,	"cstate_pkg",	0, PACKAGE },
	{ 0x3f8,	"cstate_pkg",	1, PACKAGE },
	{ 0x3f9,	"cstate_pkg",	2, PACKAGE },
	{ 0x3fa,	"cstate_pkg",	3, PACKAGE },
	{ 0x630,	"cstate_pkg",	4, PACKAGE },
	{ 0x631,	"cstate_pkg",	5, PACKAGE },
	{ 0x632,	"cstate_pkg",	6, PACKAGE },
};

bool free_running_access(const struct thread *thread, uint32_t msr, bool write, uint64_t *value)
{
	const unsigned int cpus[] = {
		thread->number, thread->first_in_core, thread->first_in_package,
	};
	const struct free_running *reg;
	uint64_t rate;

	if (msr == (is_amd() ? AMD_POWER_UNIT : INTEL_POWER_UNIT)) {
		*value = ENERGY_UNIT_LOG2 << 8;
		return true;
	}
	for (reg = registers; reg < registers + ARRAY_SIZE(registers); reg++) {
		if (reg->msr != msr)
			continue;
		rate = event_rate(find_unit(reg->pmu), 0, cpus[reg->sharers], reg->event, 0);
		/* The machine's text gives energy as perf does, in 2^-32 J. These wrap at 32 bits. */
		if (reg->energy_unit_log2)
			*value = (uint32_t)count_since_reset(rate >> (32 - reg->energy_unit_log2));
		else
			*value = count_since_reset(rate);
		return true;
	}
	return false;
}

// SPDX-License-Identifier: GPL-2.0
/* What CPUID says of the PMU, all of which QEMU's emulator leaves blank. */
#include "model.h"

enum { EAX, EBX, ECX, EDX };

#define LEAF_HYBRID	0x1a
#define LEAF_AMD_PMU	0x80000022

static void describe_intel_pmu(const struct thread *thread, uint32_t regs[4])
{
	/* A hybrid gives what its cores have in common. */
	const struct unit *unit = platform == ALDERLAKE ? find_unit("cpu_atom") : thread->unit;
	unsigned int version = platform == SKYLAKE ? 4 : 5, nr_fixed = core_nr_fixed(unit);

	regs[EAX] = version | unit->nr_counters << 8 | 48 << 16 | 7 << 24;
	regs[EBX] = 0;
	regs[ECX] = version == 5 ? BIT(nr_fixed) - 1 : 0;
	regs[EDX] = nr_fixed | 48 << 5 | (version == 5 ? BIT(15) : 0);	/* no AnyThread */
}

static void amend_intel(const struct thread *thread, uint32_t leaf, uint32_t regs[4])
{
	switch (leaf) {
	case 0:
		if (platform == ALDERLAKE)
			regs[EAX] = LEAF_HYBRID;
		break;
	case 1:
		/* With a debug store, the driver sets up buffers on every CPU for its first event. */
		regs[ECX] |= CPUID_EXT_DTES64 | CPUID_EXT_PDCM;
		regs[EDX] |= CPUID_DTS;
		break;
	case 7:
		if (platform == ALDERLAKE)
			regs[EDX] |= BIT(15);
		/* For the driver's TSX events. The C library would use instructions that QEMU lacks. */
		if (platform == ICELAKE && !(thread->cpu->env.hflags & HF_CPL_MASK))
			regs[EBX] |= CPUID_7_0_EBX_RTM;
		break;
	case 0xa:
		describe_intel_pmu(thread, regs);
		break;
	case LEAF_HYBRID:
		regs[EAX] = (strcmp(thread->unit->name, "cpu_atom") ? 0x40 : 0x20) << 24;
		break;
	}
}

static void describe_amd_pmu(const struct thread *thread, uint32_t regs[4])
{
	const struct unit *umc = find_unit("amd_umc");

	regs[EAX] = BIT(0);	/* global control and status */
	regs[EBX] = thread->unit->nr_counters | find_unit("amd_df")->nr_counters << 10 |
		    umc->nr_counters * umc->nr_boxes << 16;
	regs[ECX] = BIT(umc->nr_boxes) - 1;
}

static void amend_amd(const struct thread *thread, uint32_t leaf, uint32_t regs[4])
{
	switch (leaf) {
	case 0x80000000:
		if (platform == ZEN4)
			regs[EAX] = LEAF_AMD_PMU;
		break;
	case 0x80000001:
		regs[ECX] |= CPUID_EXT3_TOPOEXT | CPUID_EXT3_PERFCORE | CPUID_EXT3_PERFNB |
			     BIT(28);	/* counters in the L3 */
		break;
	case 0x80000007:
		regs[EDX] |= BIT(14);	/* RAPL */
		break;
	case 0x80000008:
		regs[EBX] |= BIT(1);	/* IRPERF */
		break;
	case LEAF_AMD_PMU:
		describe_amd_pmu(thread, regs);
		break;
	}
}

void amend_cpuid(const struct thread *thread, uint32_t leaf, uint32_t regs[4])
{
	const CPUX86State *env = &thread->cpu->env;

	/* Past its last leaf QEMU repeats another, and we add some there. */
	if (leaf > (leaf & BIT(31) ? env->cpuid_xlevel : env->cpuid_level))
		memset(regs, 0, 4 * sizeof(*regs));

	/* The uncore and C-state drivers refuse to load in a virtual machine. */
	if (leaf == 1)
		regs[ECX] &= ~CPUID_EXT_HYPERVISOR;
	if (leaf == 6)
		regs[ECX] |= BIT(0);	/* APERF and MPERF */
	if (leaf == 0x80000007)
		regs[EDX] |= CPUID_APM_INVTSC;

	if (is_amd())
		amend_amd(thread, leaf, regs);
	else
		amend_intel(thread, leaf, regs);
}

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A model of x86 PMU hardware, built into QEMU so that the kernel's own drivers
 * have something to drive. See Documentation/testing.rst.
 *
 * QEMU's big lock covers all of it. Timers, PCI and MMIO hold that already, and
 * hooks.c takes it for instructions.
 */
#ifndef PMU_MODEL_H
#define PMU_MODEL_H

#include "qemu/osdep.h"
#include "qemu/bitops.h"
#include "qemu/timer.h"
#include "cpu.h"

#define MAX_CPUS	64
#define COUNTER_MASK	MAKE_64BIT_MASK(0, 48)

/* Bits of an event select register, at the same place for both vendors. */
#define SELECT_USER	BIT_ULL(16)
#define SELECT_KERNEL	BIT_ULL(17)
#define SELECT_INTERRUPT BIT_ULL(20)
#define SELECT_ENABLE	BIT_ULL(22)

enum platform { ZEN3, ZEN4, SKYLAKE, ICELAKE, ALDERLAKE };

/* A PMU of the machine's text, with all its boxes. */
struct unit {
	char name[32];
	unsigned int nr_counters, nr_boxes, kernel_percent;
	uint64_t cpus;
	bool core;
	GSList *rules;		/* newest first */
};

/* It gains @rate a second from @since on. */
struct counter {
	uint64_t value, rate, billionths;
	int64_t since;
};

/* A hardware thread. @number is the one that Linux gives it. */
struct thread {
	X86CPU *cpu;
	unsigned int number;
	unsigned int first_in_core, first_in_package, package;
	const struct unit *unit;
	struct core_pmu *pmu;
};

extern enum platform platform;

static inline bool is_amd(void)
{
	return platform <= ZEN4;
}

/* rate.c */
void read_description(const char *path);
const struct unit *find_unit(const char *name);
const struct unit *core_unit_of(unsigned int cpu);
uint64_t event_rate(const struct unit *unit, unsigned int box, unsigned int cpu, uint64_t config,
		    uint64_t config1);
uint64_t count_since_reset(uint64_t rate);
bool counter_advance(struct counter *counter);
int64_t counter_overflow_time(const struct counter *counter);

/* cpuid.c */
void amend_cpuid(const struct thread *thread, uint32_t leaf, uint32_t regs[4]);

/*
 * Each *_access() stores *@value if @write, or else loads it, and returns
 * whether the register is one of its own.
 */

/* core.c */
void core_init(struct thread *thread);
unsigned int core_nr_fixed(const struct unit *unit);
bool core_access(struct thread *thread, uint32_t msr, bool write, uint64_t *value);
uint32_t core_msr_of_rdpmc(uint32_t index);

/* free_running.c */
bool free_running_access(const struct thread *thread, uint32_t msr, bool write, uint64_t *value);

/* uncore.c. A PCI_SPACE address is PCI_ADDRESS(), and an MMIO one is from the package's base. */
enum space { MSR_SPACE, PCI_SPACE, MMIO_SPACE };
#define PCI_ADDRESS(slot, function, offset)	((slot) << 15 | (function) << 12 | (offset))
#define MMIO_CONTROLLER_STEP	0x40000
void uncore_init(const struct thread *first_in_package);
bool uncore_access(unsigned int package, enum space space, uint32_t address, bool write,
		   uint64_t *value);

/* pci.c */
void pci_add_package(unsigned int package);

/* The linker sends QEMU's calls of these helpers to hooks.c. */
void __real_helper_rdmsr(CPUX86State *env);
void __wrap_helper_rdmsr(CPUX86State *env);
void __real_helper_wrmsr(CPUX86State *env);
void __wrap_helper_wrmsr(CPUX86State *env);
void __real_helper_rdpmc(CPUX86State *env);
void __wrap_helper_rdpmc(CPUX86State *env);
void __real_helper_cpuid(CPUX86State *env);
void __wrap_helper_cpuid(CPUX86State *env);
uint64_t __real_cpu_get_tsc(CPUX86State *env);
uint64_t __wrap_cpu_get_tsc(CPUX86State *env);
void __real_icount_prepare_for_run(CPUState *cpu);
void __wrap_icount_prepare_for_run(CPUState *cpu);

#endif

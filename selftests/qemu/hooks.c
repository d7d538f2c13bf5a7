// SPDX-License-Identifier: GPL-2.0
/*
 * Where the model meets QEMU. The linker's --wrap sends the emulator's calls for
 * five instructions, and for a CPU's turn, here, so its source needs no change.
 * "-device pmu-model" turns the model on, and must come after any CPU that is
 * added as a device.
 */
#include "model.h"

#include "exec/exec-all.h"
#include "hw/qdev-properties.h"
#include "qemu/main-loop.h"
#include "tcg/helper-tcg.h"

#define RDPMC_LENGTH	2
#define LONGEST_TURN	1000000	/* instructions: a quarter of a tick */

struct model_device {
	DeviceState device;
	char *description;
};

static struct thread *threads[MAX_CPUS];	/* by QEMU's index, which may have gaps */
static uint64_t tsc_hz;

static struct thread *thread_of(CPUX86State *env)
{
	return threads[env_cpu(env)->cpu_index];
}

static bool access_msr(CPUX86State *env, uint32_t msr, bool write)
{
	uint64_t value = deposit64(env->regs[R_EAX], 32, 32, env->regs[R_EDX]);
	struct thread *thread = thread_of(env);
	CPUState *cpu = env_cpu(env);
	uint32_t could_do_io = cpu->can_do_io;
	bool ours;

	if (!thread)
		return false;

	/* Under -icount, the clock can be read only by an instruction that does I/O. */
	cpu->can_do_io = 1;
	qemu_mutex_lock_iothread();
	ours = core_access(thread, msr, write, &value) ||
	       free_running_access(thread, msr, write, &value) ||
	       uncore_access(thread->package, MSR_SPACE, msr, write, &value);
	qemu_mutex_unlock_iothread();
	cpu->can_do_io = could_do_io;

	if (ours && !write) {
		env->regs[R_EAX] = (uint32_t)value;
		env->regs[R_EDX] = value >> 32;
	}
	return ours;
}

void __wrap_helper_rdmsr(CPUX86State *env)
{
	if (!access_msr(env, env->regs[R_ECX], false))
		__real_helper_rdmsr(env);
}

void __wrap_helper_wrmsr(CPUX86State *env)
{
	if (!access_msr(env, env->regs[R_ECX], true))
		__real_helper_wrmsr(env);
}

/* QEMU's always faults, so the code that calls it has nowhere to go on from. */
void __wrap_helper_rdpmc(CPUX86State *env)
{
	bool allowed = !(env->hflags & HF_CPL_MASK) || env->cr[4] & CR4_PCE_MASK;

	if (!allowed || !access_msr(env, core_msr_of_rdpmc(env->regs[R_ECX]), false))
		raise_exception(env, EXCP0D_GPF);
	env->eip += RDPMC_LENGTH;
	cpu_loop_exit(env_cpu(env));
}

void __wrap_helper_cpuid(CPUX86State *env)
{
	static const int order[] = { R_EAX, R_EBX, R_ECX, R_EDX };
	uint32_t leaf = env->regs[R_EAX], regs[ARRAY_SIZE(order)];

	__real_helper_cpuid(env);
	if (!thread_of(env))
		return;
	for (unsigned int i = 0; i < ARRAY_SIZE(order); i++)
		regs[i] = env->regs[order[i]];
	amend_cpuid(thread_of(env), leaf, regs);
	for (unsigned int i = 0; i < ARRAY_SIZE(order); i++)
		env->regs[order[i]] = regs[i];
}

/* The TSC is one of the machine's rates too: a CPU's idle time is told by it. */
uint64_t __wrap_cpu_get_tsc(CPUX86State *env)
{
	return tsc_hz ? count_since_reset(tsc_hz) : __real_cpu_get_tsc(env);
}

/*
 * QEMU lets a CPU run until the next timer, and then starts again with the first, so
 * one that spins without PAUSE starves the rest. Linux 6.1 waits for a new CPU that way.
 */
void __wrap_icount_prepare_for_run(CPUState *cpu)
{
	__real_icount_prepare_for_run(cpu);
	if (cpu->icount_budget > LONGEST_TURN) {
		cpu->icount_extra -= cpu->icount_budget - LONGEST_TURN;
		cpu->icount_budget = LONGEST_TURN;
	}
}

static void add_thread(X86CPU *cpu, const struct thread *previous)
{
	struct thread *thread = g_new0(struct thread, 1);
	bool same_package = previous && previous->cpu->socket_id == cpu->socket_id;
	bool same_core = same_package && previous->cpu->core_id == cpu->core_id;

	threads[CPU(cpu)->cpu_index] = thread;
	thread->cpu = cpu;
	thread->number = previous ? previous->number + 1 : 0;
	thread->package = cpu->socket_id;
	thread->first_in_package = same_package ? previous->first_in_package : thread->number;
	thread->first_in_core = same_core ? previous->first_in_core : thread->number;
	core_init(thread);
	if (!same_package)
		uncore_init(thread);
}

static void realize_model(DeviceState *device, Error **error)
{
	const struct thread *previous = NULL;

	read_description(container_of(device, struct model_device, device)->description);
	tsc_hz = event_rate(find_unit("msr"), 0, 0, 0, 0);
	g_assert(!qemu_get_cpu(MAX_CPUS));
	for (unsigned int i = 0; i < MAX_CPUS; i++) {
		if (!qemu_get_cpu(i))
			continue;
		add_thread(X86_CPU(qemu_get_cpu(i)), previous);
		previous = threads[i];
	}
}

static Property properties[] = {
	DEFINE_PROP_STRING("description", struct model_device, description),
	DEFINE_PROP_END_OF_LIST(),
};

static void init_model_class(ObjectClass *class, void *unused)
{
	DEVICE_CLASS(class)->realize = realize_model;
	device_class_set_props(DEVICE_CLASS(class), properties);
}

static const TypeInfo types[] = {
	{
		.name = "pmu-model",
		.parent = TYPE_DEVICE,
		.instance_size = sizeof(struct model_device),
		.class_init = init_model_class,
	},
};
DEFINE_TYPES(types);

// SPDX-License-Identifier: GPL-2.0
/* The driver: perf's callbacks, and the assignment of events to counters. */
#include "simpmu.h"

#include <linux/delay.h>
#include <linux/module.h>
#include <linux/sched/clock.h>
#include <linux/slab.h>

/* In 6.1 all core PMUs share one context, and filter it event by event. */
#ifdef PERF_PMU_CAP_HETEROGENEOUS_CPUS
#define SHARED_HW_CONTEXT
#endif

LIST_HEAD(sim_events);
DEFINE_MUTEX(sim_events_lock);

/* A matching of events to counters, built one event at a time. */
struct assignment {
	u64 wants[SIM_MAX_HELD];
	u8 holder[BITS_PER_TYPE(u64)];
	u64 taken, tried;
	unsigned int nr;
};

static struct sim_box *pmu_to_box(struct pmu *pmu)
{
	return container_of(pmu, struct sim_box, pmu);
}

/* Gives event @i a counter, a fixed one for choice, moving others aside if need be. */
static bool place(struct assignment *as, unsigned int i)
{
	u64 free = as->wants[i] & ~as->taken;
	int counter;

	if (free) {
		counter = fls64(free) - 1;
		as->taken |= BIT_ULL(counter);
		as->holder[counter] = i;
		return true;
	}
	while (as->wants[i] & ~as->tried) {
		counter = fls64(as->wants[i] & ~as->tried) - 1;
		as->tried |= BIT_ULL(counter);
		if (place(as, as->holder[counter])) {
			as->holder[counter] = i;
			return true;
		}
	}
	return false;
}

static bool assign(struct assignment *as, u64 counters)
{
	if (!counters)
		return true;
	if (as->nr == SIM_MAX_HELD)
		return false;
	as->wants[as->nr] = counters;
	as->tried = 0;
	return place(as, as->nr++);
}

u64 sim_counters_for(struct sim_box *box, const struct sim_encoding *code)
{
	const struct sim_rule *rule = sim_rule_find(box, SIM_RULE_CONSTRAINT, code, -1);
	u64 general = BIT_ULL(box->unit->nr_counters) - 1;

	return rule ? rule->values[0] & (general | GENMASK_ULL(63, SIM_FIRST_FIXED)) : general;
}

static u64 counters_on(struct perf_event *event, struct pmu *pmu)
{
	struct sim_event *sim = event->pmu_private;

	return event->pmu == pmu ? sim->counters : 0;
}

/*
 * Real drivers leave the watchdog out of this, and perf makes up for it by
 * reading a sysctl. That says "off" in a guest, so count the watchdog here.
 */
static bool group_fits(struct sim_event *sim)
{
	struct perf_event *leader = sim->event->group_leader, *sibling;
	struct pmu *pmu = &sim->box->pmu;
	struct assignment as = {};

	if (leader == sim->event)
		return true;
	if (!assign(&as, READ_ONCE(sim->box->unit->watchdog)) ||
	    !assign(&as, counters_on(leader, pmu)))
		return false;
	for_each_sibling_event(sibling, leader)
		if (!assign(&as, counters_on(sibling, pmu)))
			return false;
	return assign(&as, sim->counters);
}

static bool has_its_leader(struct sim_event *sim)
{
	const struct sim_rule *rule = sim_rule_find(sim->box, SIM_RULE_LEADER, &sim->code, -1);
	struct perf_event *leader = sim->event->group_leader;

	return !rule || (leader != sim->event && leader->pmu == &sim->box->pmu &&
			 leader->attr.config == rule->values[0]);
}

static int decode(struct sim_box *box, const struct perf_event_attr *attr,
		  struct sim_encoding *code)
{
	const struct sim_rule *rule;

	if (attr->type == box->pmu.type || (box->unit->core && attr->type == PERF_TYPE_RAW)) {
		code->config = attr->config;
		code->config1 = attr->config1;
		code->config2 = attr->config2;
	} else if (box->unit->core &&
		   (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE)) {
		code->config = (u64)attr->type << 32 | attr->config;
		rule = sim_rule_find(box, SIM_RULE_GENERIC, code, -1);
		if (!rule)
			return -ENOENT;
		code->config = rule->values[0];
		code->config1 = rule->values[1];
	} else {
		return -ENOENT;
	}
	code->exclude = attr->exclude_user * SIM_NO_USER | attr->exclude_kernel * SIM_NO_KERNEL |
			attr->exclude_hv * SIM_NO_HV | attr->exclude_host * SIM_NO_HOST |
			attr->exclude_guest * SIM_NO_GUEST;
	return 0;
}

static void sim_destroy(struct perf_event *event)
{
	struct sim_event *sim = event->pmu_private;

	WARN_ON_ONCE(sim->cpu >= 0);
	mutex_lock(&sim_events_lock);
	list_del(&sim->node);
	mutex_unlock(&sim_events_lock);
	kfree(sim);
}

static int admit(struct sim_event *sim)
{
	struct sim_box *box = sim->box;
	int cpu = sim->event->cpu, err = -ENOENT;

	if (!has_its_leader(sim) || !group_fits(sim))
		return -EINVAL;

	mutex_lock(&sim_events_lock);
	if (READ_ONCE(box->ready)) {
		per_cpu_ptr(box->banks, max(cpu, 0))->stats.opens++;
		err = sim_open_error(box, &sim->code, cpu);
	}
	if (!err)
		list_add_tail(&sim->node, &sim_events);
	mutex_unlock(&sim_events_lock);
	return err;
}

static int sim_event_init(struct perf_event *event)
{
	struct sim_box *box = pmu_to_box(event->pmu);
	struct sim_unit *unit = box->unit;
	struct sim_encoding code = {};
	const struct sim_rule *slow;
	struct sim_event *sim;
	int err = decode(box, &event->attr, &code);

	if (err)
		return err;
	if (event->cpu >= 0 && !cpumask_test_cpu(event->cpu, &unit->cpus))
		return -ENOENT;
	if (is_sampling_event(event) || event->attr.precise_ip)
		return -EOPNOTSUPP;
	if (unit->scope != SIM_CPU) {
		int owner = event->cpu < 0 ? nr_cpu_ids : sim_unit_owner(unit, event->cpu);

		if (owner >= nr_cpu_ids)
			return -EINVAL;
		event->cpu = owner;
	}

	slow = sim_rule_find(box, SIM_RULE_SLOW_OPEN, &code, event->cpu);
	if (slow && slow->values[0])
		msleep(slow->values[0]);

	sim = kzalloc(sizeof(*sim), GFP_KERNEL);
	if (!sim)
		return -ENOMEM;
	sim->event = event;
	sim->box = box;
	sim->code = code;
	sim->counters = sim_counters_for(box, &code);
	sim->cpu = -1;

	err = admit(sim);
	if (err) {
		kfree(sim);
		return err;
	}
	event->pmu_private = sim;
	event->destroy = sim_destroy;
	return 0;
}

bool sim_box_is_open(const struct sim_box *box)
{
	struct sim_event *sim;
	bool open = false;

	mutex_lock(&sim_events_lock);
	list_for_each_entry(sim, &sim_events, node)
		open |= sim->box == box;
	mutex_unlock(&sim_events_lock);
	return open;
}

/* Returns the general counters that events would hold with @new added, or -EAGAIN. */
static int try_counters(struct sim_bank *bank, struct sim_event *new)
{
	const struct sim_rule *block;
	struct assignment as = {};
	struct sim_event *sim;
	int watchdog;

	block = sim_rule_find(new->box, SIM_RULE_BLOCK, &new->code, smp_processor_id());
	if (block && block->values[0])
		return -EAGAIN;

	assign(&as, READ_ONCE(new->box->unit->watchdog));
	watchdog = hweight32(lower_32_bits(as.taken));
	list_for_each_entry(sim, &bank->running, bank_node)
		if (!assign(&as, sim->counters))
			return -EAGAIN;
	if (!assign(&as, new->counters))
		return -EAGAIN;
	return hweight32(lower_32_bits(as.taken)) - watchdog;
}

static int sim_add(struct perf_event *event, int flags)
{
	struct sim_event *sim = event->pmu_private;
	struct sim_bank *bank = this_cpu_ptr(sim->box->banks);
	struct sim_stats *stats = &bank->stats;
	int general = try_counters(bank, sim);

	if (general < 0) {
		stats->refusals++;
		return general;
	}
	list_add_tail(&sim->bank_node, &bank->running);
	stats->adds++;
	bank->held++;
	stats->most_held = max_t(u64, stats->most_held, bank->held);
	stats->most_general = max_t(u64, stats->most_general, general);

	sim->cpu = smp_processor_id();
	sim->dead = false;
	sim_event_find_rates(sim);
	sim->added_ns = sim_clock(sim->box);
	sim->updated_ns = sim->added_ns;
	return 0;
}

static void sim_del(struct perf_event *event, int flags)
{
	struct sim_event *sim = event->pmu_private;

	sim_event_advance(sim);
	sim_log_span(sim);
	list_del(&sim->bank_node);
	this_cpu_ptr(sim->box->banks)->held--;
	sim->cpu = -1;
}

static void sim_read(struct perf_event *event)
{
	struct sim_event *sim = event->pmu_private;
	unsigned int cost_us = READ_ONCE(sim->box->unit->read_cost_us);

	if (WARN_ONCE(!irqs_disabled(), "read with interrupts on") ||
	    WARN_ONCE(!READ_ONCE(sim->box->registered), "read of a PMU that has gone") ||
	    WARN_ONCE(sim->cpu < 0, "read of an event that is not scheduled") ||
	    WARN_ONCE(sim->cpu != smp_processor_id(), "read on the wrong CPU"))
		return;

	this_cpu_ptr(sim->box->banks)->stats.reads++;
	if (cost_us)
		udelay(cost_us);
	sim_event_advance(sim);
}

/* The core starts and stops only events that sample. */
static void sim_start_or_stop(struct perf_event *event, int flags)
{
}

#ifdef SHARED_HW_CONTEXT
static struct hrtimer *rotation_timer(struct pmu *pmu)
{
	return &this_cpu_ptr(pmu->pmu_cpu_context)->hrtimer;
}

static int sim_filter_match(struct perf_event *event)
{
	return cpumask_test_cpu(smp_processor_id(), &pmu_to_box(event->pmu)->unit->cpus);
}
#else
static struct hrtimer *rotation_timer(struct pmu *pmu)
{
	void *slot = this_cpu_ptr((void __percpu __force *)pmu->cpu_pmu_context);

	/* Stable releases of 6.12 keep the context itself there, or a pointer to it. */
	if (sizeof(*pmu->cpu_pmu_context) == sizeof(slot))
		return &(*(struct perf_cpu_pmu_context **)slot)->hrtimer;
	return &((struct perf_cpu_pmu_context *)slot)->hrtimer;
}

static bool sim_filter(struct pmu *pmu, int cpu)
{
	return !cpumask_test_cpu(cpu, &pmu_to_box(pmu)->unit->cpus);
}
#endif

/* perf's multiplexing timer disables the PMU once for each rotation. Software has none. */
static void sim_pmu_disable(struct pmu *pmu)
{
	this_cpu_ptr(pmu_to_box(pmu)->banks)->disabled_ns = local_clock();
	if (pmu->task_ctx_nr != perf_sw_context && hrtimer_callback_running(rotation_timer(pmu)))
		this_cpu_ptr(pmu_to_box(pmu)->banks)->stats.rotations++;
}

static void sim_pmu_enable(struct pmu *pmu)
{
	this_cpu_ptr(pmu_to_box(pmu)->banks)->disabled_ns = 0;
}

void sim_box_init_pmu(struct sim_box *box)
{
	struct sim_unit *unit = box->unit;
	struct pmu *pmu = &box->pmu;

	memset(pmu, 0, sizeof(*pmu));
	pmu->module = THIS_MODULE;
	pmu->attr_groups = unit->groups;
	pmu->attr_update = unit->probed ? unit->updates : NULL;
	pmu->event_init = sim_event_init;
	pmu->add = sim_add;
	pmu->del = sim_del;
	pmu->start = sim_start_or_stop;
	pmu->stop = sim_start_or_stop;
	pmu->read = sim_read;
	pmu->pmu_disable = sim_pmu_disable;
	pmu->pmu_enable = sim_pmu_enable;

	if (!unit->core) {
		pmu->task_ctx_nr = unit->scope == SIM_CPU ? perf_sw_context : perf_invalid_context;
		pmu->capabilities = PERF_PMU_CAP_NO_EXCLUDE;
		if (!unit->nr_counters)
			pmu->capabilities |= PERF_PMU_CAP_NO_INTERRUPT;
		return;
	}

	pmu->task_ctx_nr = perf_hw_context;
	if (unit->lists_cpus)
		pmu->capabilities = PERF_PMU_CAP_EXTENDED_HW_TYPE;
#ifdef SHARED_HW_CONTEXT
	/* Without this, only the first core PMU since boot gets the context. */
	pmu->capabilities |= PERF_PMU_CAP_HETEROGENEOUS_CPUS;
	pmu->filter_match = sim_filter_match;
#else
	pmu->filter = sim_filter;
#endif
}

/* Calls @fn for the events of @unit that are scheduled on this CPU and match. */
void sim_visit_running(struct sim_unit *unit, const struct sim_match *match,
		       void (*fn)(struct sim_event *sim, u64 arg), u64 arg)
{
	struct sim_event *sim;
	struct sim_box *box;

	lockdep_assert_irqs_disabled();

	sim_for_each_box(box, unit) {
		struct sim_bank *bank = this_cpu_ptr(box->banks);

		list_for_each_entry(sim, &bank->running, bank_node)
			if (!match || sim_matches(match, box, &sim->code, sim->cpu))
				fn(sim, arg);
	}
}

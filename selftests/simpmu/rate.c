// SPDX-License-Identifier: GPL-2.0
/* Rules, and what events count: their rate times the local_clock() time they are scheduled. */
#include "simpmu.h"

#include <linux/jhash.h>
#include <linux/math64.h>
#include <linux/rculist.h>
#include <linux/sched/clock.h>
#include <linux/slab.h>

/* The workload's phases repeat from time 0. They are set once, before any phased rate. */
static u64 phase_ends_ns[SIM_MAX_PHASES];
static unsigned int nr_phases;

/* A @cpu of -1 stands for any. */
bool sim_matches(const struct sim_match *match, const struct sim_box *box,
		 const struct sim_encoding *code, int cpu)
{
	u64 config = code->config & match->mask;

	return config >= match->first && config <= match->last &&
	       (!match->has_config1 || match->config1 == code->config1) &&
	       (match->exclude < 0 || match->exclude == code->exclude) &&
	       (match->box < 0 || match->box == box->index) &&
	       (cpu < 0 || cpumask_test_cpu(cpu, &match->cpus));
}

const struct sim_rule *sim_rule_find(const struct sim_box *box, enum sim_rule_kind kind,
				     const struct sim_encoding *code, int cpu)
{
	const struct sim_rule *rule;

	list_for_each_entry_lockless(rule, &box->unit->rules, node)
		if (rule->kind == kind && sim_matches(&rule->match, box, code, cpu))
			return rule;
	return NULL;
}

int sim_rule_add(struct sim_command *cmd, enum sim_rule_kind kind, const u64 *values,
		 unsigned int nr_values)
{
	struct sim_rule *rule;

	if (kind == SIM_RULE_RATE && nr_values != 1 && nr_values != nr_phases)
		return -EINVAL;

	rule = kzalloc(sizeof(*rule), GFP_KERNEL);
	if (!rule)
		return -ENOMEM;
	rule->kind = kind;
	rule->match = cmd->match;
	rule->step = cmd->step;
	rule->nr_values = nr_values;
	memcpy(rule->values, values, nr_values * sizeof(*values));
	list_add_rcu(&rule->node, &cmd->unit->rules);
	return 0;
}

int sim_set_phases(const u64 *lengths_ms, unsigned int nr)
{
	u64 end_ns = 0;
	int i;

	if (nr_phases)
		return -EEXIST;
	for (i = 0; i < nr; i++) {
		if (!lengths_ms[i] || lengths_ms[i] > U32_MAX)
			return -ERANGE;
		end_ns += lengths_ms[i] * NSEC_PER_MSEC;
		phase_ends_ns[i] = end_ns;
	}
	nr_phases = nr;
	return 0;
}

/*
 * For an encoding with no rate of its own: 2 to 128 million a second, spread
 * evenly over the octaves, and up to a quarter more by box and CPU.
 */
static u64 made_up_rate(const struct sim_event *sim, int cpu)
{
	const char *name = sim->box->unit->name;
	const u32 words[] = {
		lower_32_bits(sim->code.config), upper_32_bits(sim->code.config),
		lower_32_bits(sim->code.config1), upper_32_bits(sim->code.config1),
		lower_32_bits(sim->code.config2), upper_32_bits(sim->code.config2),
	};
	u32 hash = jhash2(words, ARRAY_SIZE(words), jhash(name, strlen(name), 0));
	u32 thousands = (2000 + hash % 2000) << (hash >> 16) % 6;

	return (u64)thousands * (1000 + jhash_2words(sim->box->index, cpu, hash) % 250);
}

/* In hundredths of a percent. */
static unsigned int share_counted(const struct sim_event *sim)
{
	unsigned int kernel = READ_ONCE(sim->box->unit->kernel_share);
	unsigned int guest = READ_ONCE(sim->box->unit->guest_share);
	unsigned int exclude = sim->code.exclude;

	return (!(exclude & SIM_NO_USER) * (100 - kernel) + !(exclude & SIM_NO_KERNEL) * kernel) *
	       (!(exclude & SIM_NO_HOST) * (100 - guest) + !(exclude & SIM_NO_GUEST) * guest);
}

/* An uncore box counts the same whoever owns it, so rates go by its first owner. */
void sim_event_find_rates(struct sim_event *sim)
{
	int i, cpu = sim->box->unit->places[sim->cpu];
	const struct sim_rule *rule = sim_rule_find(sim->box, SIM_RULE_RATE, &sim->code, cpu);

	sim->nr_rates = rule ? rule->nr_values : 1;
	for (i = 0; i < sim->nr_rates; i++) {
		u64 rate = rule ? rule->values[i] + rule->step * cpu : made_up_rate(sim, cpu);

		if (!rule || rule->match.exclude < 0)
			rate = mul_u64_u32_div(rate, share_counted(sim), 100 * 100);
		sim->rates[i] = rate;
	}
}

/* Exact: the factors are split at 10^9, and the remainder is carried. */
static void count(struct sim_event *sim, u64 rate, u64 ns)
{
	u32 rate_low, ns_low;
	u64 rate_high = div_u64_rem(rate, NSEC_PER_SEC, &rate_low);
	u64 seconds = div_u64_rem(ns, NSEC_PER_SEC, &ns_low);
	u64 rest = div_u64_rem((u64)rate_low * ns_low + sim->billionths, NSEC_PER_SEC,
			       &sim->billionths);

	if (!sim->dead)
		local64_add(rate_high * ns + rate_low * seconds + rest, &sim->event->count);
	sim->running_ns += ns;
	sim->updated_ns += ns;
}

/*
 * Hardware stops and starts all its counters at once. So time stands still while perf
 * reschedules a PMU, or a host that held the CPU up midway would cost only some of them.
 */
u64 sim_clock(const struct sim_box *box)
{
	u64 disabled_ns = this_cpu_ptr(box->banks)->disabled_ns;

	return disabled_ns ? disabled_ns : local_clock();
}

void sim_event_advance(struct sim_event *sim)
{
	u64 now = sim_clock(sim->box);

	while (sim->updated_ns < now) {
		u64 ns = now - sim->updated_ns, offset;
		int phase = 0;

		if (sim->nr_rates > 1) {
			div64_u64_rem(sim->updated_ns, phase_ends_ns[nr_phases - 1], &offset);
			while (offset >= phase_ends_ns[phase])
				phase++;
			ns = min(ns, phase_ends_ns[phase] - offset);
		}
		count(sim, sim->rates[phase], ns);
	}
}

static void refresh(struct sim_event *sim, u64 unused)
{
	sim_event_advance(sim);
	sim_event_find_rates(sim);
}

static void refresh_cpu(void *unit)
{
	sim_visit_running(unit, NULL, refresh, 0);
}

void sim_rates_changed(struct sim_unit *unit)
{
	struct sim_box *box;

	sim_for_each_box(box, unit) {
		if (box->registered) {
			on_each_cpu(refresh_cpu, unit, true);
			return;
		}
	}
}

// SPDX-License-Identifier: GPL-2.0
/* The truth, for tests: statistics, open events, and when events were scheduled. */
#include "simpmu.h"

#include <linux/seq_file.h>

#define MAX_SPANS 32768

struct span {
	u64 config, start_ns, end_ns;
	int cpu;
};

static DEFINE_RAW_SPINLOCK(spans_lock);	/* covers the next four */
static const struct sim_unit *watched_unit;
static struct sim_match watched;
static struct span spans[MAX_SPANS];
static unsigned int nr_spans;

static unsigned int count_open(const struct sim_box *box, int cpu)
{
	struct sim_event *sim;
	unsigned int nr = 0;

	list_for_each_entry(sim, &sim_events, node)
		nr += sim->box == box && max(sim->event->cpu, 0) == cpu;
	return nr;
}

static void show_bank(struct seq_file *seq, const struct sim_box *box, int cpu)
{
	const struct sim_bank *bank = per_cpu_ptr(box->banks, cpu);
	const struct sim_stats *stats = &bank->stats;

	seq_printf(seq, "%s %d %u %u %llu %llu %llu %llu %llu %llu %llu\n", box->name, cpu,
		   count_open(box, cpu), bank->held, stats->most_held, stats->most_general,
		   stats->opens, stats->adds, stats->refusals, stats->reads, stats->rotations);
}

/* Reads other CPUs' numbers where they lie: a test of isolation must interrupt no one. */
int sim_show_stats(struct seq_file *seq, void *unused)
{
	struct sim_unit *unit;
	struct sim_box *box;
	int cpu;

	seq_puts(seq,
		 "pmu cpu open held most_held most_general opens adds refusals reads rotations\n");
	mutex_lock(&sim_command_lock);
	mutex_lock(&sim_events_lock);
	list_for_each_entry(unit, &sim_units, node)
		sim_for_each_box(box, unit)
			for_each_possible_cpu(cpu)
				show_bank(seq, box, cpu);
	mutex_unlock(&sim_events_lock);
	mutex_unlock(&sim_command_lock);
	return 0;
}

void sim_clear_stats(void)
{
	struct sim_unit *unit;
	struct sim_box *box;
	int cpu;

	list_for_each_entry(unit, &sim_units, node)
		sim_for_each_box(box, unit)
			for_each_possible_cpu(cpu)
				per_cpu_ptr(box->banks, cpu)->stats = (struct sim_stats){};
}

int sim_show_events(struct seq_file *seq, void *unused)
{
	struct sim_event *sim;
	int bit;

	seq_puts(seq, "pmu cpu config config1 exclude pinned scheduled count running_ns\n");
	mutex_lock(&sim_events_lock);
	list_for_each_entry(sim, &sim_events, node) {
		seq_printf(seq, "%s %d 0x%llx 0x%llx %s", sim->box->name, sim->event->cpu,
			   sim->code.config, sim->code.config1, sim->code.exclude ? "" : "-");
		for (bit = 0; SIM_EXCLUDE_LETTERS[bit]; bit++)
			if (sim->code.exclude & BIT(bit))
				seq_putc(seq, SIM_EXCLUDE_LETTERS[bit]);
		seq_printf(seq, " %d %d %llu %llu\n", (int)sim->event->attr.pinned, sim->cpu >= 0,
			   (u64)local64_read(&sim->event->count), sim->running_ns);
	}
	mutex_unlock(&sim_events_lock);
	return 0;
}

void sim_watch(const struct sim_command *cmd)
{
	raw_spin_lock_irq(&spans_lock);
	WRITE_ONCE(watched_unit, cmd->unit);
	watched = cmd->match;
	nr_spans = 0;
	raw_spin_unlock_irq(&spans_lock);
}

void sim_log_span(const struct sim_event *sim)
{
	if (READ_ONCE(watched_unit) != sim->box->unit)
		return;

	raw_spin_lock(&spans_lock);
	if (nr_spans < MAX_SPANS && sim_matches(&watched, sim->box, &sim->code, sim->cpu))
		spans[nr_spans++] = (struct span){
			sim->code.config, sim->added_ns, sim->updated_ns, sim->cpu
		};
	raw_spin_unlock(&spans_lock);
}

/* Only a command can rewrite a span that has been logged. */
int sim_show_spans(struct seq_file *seq, void *unused)
{
	unsigned int i, nr;

	mutex_lock(&sim_command_lock);
	raw_spin_lock_irq(&spans_lock);
	nr = nr_spans;
	raw_spin_unlock_irq(&spans_lock);

	seq_puts(seq, "cpu config start_ns end_ns\n");
	for (i = 0; i < nr; i++)
		seq_printf(seq, "%d 0x%llx %llu %llu\n", spans[i].cpu, spans[i].config,
			   spans[i].start_ns, spans[i].end_ns);
	mutex_unlock(&sim_command_lock);
	return nr == MAX_SPANS ? -ENOSPC : 0;
}

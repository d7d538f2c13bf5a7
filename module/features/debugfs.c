// SPDX-License-Identifier: GPL-2.0
/* debugfs: for people. Its formats are no promise. */
#include <linux/debugfs.h>
#include <linux/sched/clock.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "core/handover.h"
#include "core/read.h"
#include "export/dir.h"
#include "features/features.h"

static struct dentry *directory;

static void show_value(struct seq_file *out, const struct pmet_query *query,
		       const struct pmet_reading *reading)
{
	char text[PMET_NUM_TEXT_MAX];
	const struct pmet_value *value = &reading->value;

	seq_printf(out, "%-10s %-28s %20s %-16s %-9s coverage %3u.%02u%%",
		   query->scope->name, query->metric->name,
		   pmet_value_has_number(value) ? pmet_value_text(text, value) : "-",
		   query->metric->def->unit, pmet_state_name(value->state), value->coverage / 100,
		   value->coverage % 100);
	if (reading->end_ns)
		seq_printf(out, "  age %lld ms",
			   div_s64(local_clock() - reading->end_ns, NSEC_PER_MSEC));
	seq_putc(out, '\n');
}

static int show_values(struct seq_file *out, const struct pmet_context *context)
{
	const struct pmet_plan *plan = context->now->plan;
	struct pmet_num *frame = pmet_frame_alloc(plan->frame_size);
	struct pmet_reading reading;
	struct pmet_query query;
	unsigned int i;

	if (!frame)
		return -ENOMEM;
	for (i = 0; i < plan->nr_rows && !seq_has_overflowed(out); i++) {
		query = pmet_row_query(plan, &plan->rows[i], frame);
		pmet_read_latest(context, &query, &reading);
		show_value(out, &query, &reading);
		pmet_resched();
	}
	kvfree(frame);
	return 0;
}

static void show_cells(struct seq_file *out, const struct pmet_cells *cells, u32 set)
{
	const struct pmet_event *event;
	char text[PMET_ENCODING_TEXT_MAX];
	unsigned int i;

	for (i = 0; i < cells->n; i++) {
		if (cells->at[i].set != set)
			continue;
		event = cells->at[i].event;
		pmet_encoding_print(text, sizeof(text), &event->boxes->encoding, event->boxes->pmu);
		seq_printf(out, "  event %-32s %s", event->label, text);
		if (event->owners)
			seq_printf(out, " boxes %u owners %*pbl", event->nr_boxes,
				   cpumask_pr_args(event->owners));
		seq_putc(out, '\n');
	}
}

static bool reads_set(const struct pmet_plan *plan, const struct pmet_metric *metric, u32 set)
{
	const struct pmet_variant *variant;
	const struct pmet_input *input;

	pmet_for_each_variant(variant, plan, metric)
		pmet_for_each_input(input, variant)
			if (input->set == set)
				return true;
	return false;
}

static int show_plan(struct seq_file *out, const struct pmet_context *context)
{
	const struct pmet_plan *plan = context->now->plan;
	unsigned int set, i;

	seq_printf(out, "plan %u: window %u ms in %u slices, %u turns, %zu bytes\n",
		   context->number,
		   plan->window.length_ms, plan->window.ticks, plan->turns, plan->arena.bytes);
	for (set = 0; set < plan->nr_sets && !seq_has_overflowed(out); set++) {
		seq_printf(out, "set %u: %s\n", set, set == PMET_STEADY_SET ? "steady" : "rotates");
		for (i = 0; i < plan->machine.nr_kinds; i++)
			show_cells(out, &plan->duties[i].cells, set);
		show_cells(out, &plan->uncore, set);
		for (i = 0; i < plan->nr_measured; i++)
			if (reads_set(plan, plan->measured[i], set))
				seq_printf(out, "  metric %s\n", plan->measured[i]->name);
		pmet_resched();
	}
	return 0;
}

static int show_pmus(struct seq_file *out, const struct pmet_context *context)
{
	static const char *const classes[] = { "core", "local", "uncore" };
	const struct pmet_machine *machine = &context->now->plan->machine;
	const struct pmet_pmu *pmu;
	unsigned int i;

	for (i = 0; i < machine->nr_kinds; i++)
		seq_printf(out, "kind %u: pmu '%s' cpuid '%s'\n", i, machine->kinds[i].target.pmu,
			   machine->kinds[i].target.cpuid);
	for (pmu = machine->pmus; pmu; pmu = pmu->next) {
		seq_printf(out, "%-28s type %-4u %-6s", pmu->name, pmu->type, classes[pmu->class]);
		if (pmu->cpus)
			seq_printf(out, " cpus %*pbl", cpumask_pr_args(pmu->cpus));
		if (pmu->identifier)
			seq_printf(out, " identifier %s", pmu->identifier);
		seq_printf(out, "%s\n", pmu->energy ? " energy" : "");
	}
	return 0;
}

static int show_cost(struct seq_file *out, const struct pmet_context *context)
{
	typeof_member(struct pmet_cpu, cost) cost;
	const struct pmet_ring *ring;
	unsigned int cpu;

	seq_puts(out, "cpu     samples   overruns   expiries       total_ns   worst_ns\n");
	pmet_for_each_ring(ring, cpu, context->now, cpu_possible_mask) {
		cost = data_race(per_cpu_ptr(pmet_cpus, cpu)->cost);	/* the timer may be at it */
		seq_printf(out, "%-4u %10lu %10lu %10lu %14llu %10llu\n", cpu, cost.samples,
			   cost.missed, cost.expiries, cost.total_ns, cost.worst_ns);
	}
	return 0;
}

static int text_show(struct seq_file *out, void *unused)
{
	struct pmet_context *context = pmet_context_get();
	typeof(show_cost) *show = out->private;
	int ret = context ? show(out, context) : -ENODEV;

	pmet_context_put(context);
	return ret;
}
DEFINE_SHOW_ATTRIBUTE(text);

static int init_debugfs(struct pmet_error *err)
{
	directory = debugfs_create_dir(KBUILD_MODNAME, NULL);
	debugfs_create_file("values", 0400, directory, show_values, &text_fops);
	debugfs_create_file("plan", 0400, directory, show_plan, &text_fops);
	debugfs_create_file("pmus", 0400, directory, show_pmus, &text_fops);
	debugfs_create_file("cost", 0400, directory, show_cost, &text_fops);
	return 0;
}

static void exit_debugfs(void)
{
	debugfs_remove_recursive(directory);
}

const struct pmet_client pmet_debugfs_client = { .init = init_debugfs, .exit = exit_debugfs };

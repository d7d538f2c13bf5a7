// SPDX-License-Identifier: GPL-2.0
/* Lays out what a CPU stores for a window, and the jobs that fill it in. */
#include <linux/sort.h>

#include "plan/build.h"
#include "pmu/hash.h"

#define JOB_OUTPUTS_MAX	256

struct pmet_cell_draft {
	struct pmet_cell_draft *next;
	u32 set;
	u32 cell;
};

static struct pmet_cells *cells_of(struct pmet_plan *plan, const struct pmet_event_draft *draft)
{
	return draft->event.class == PMET_PMU_UNCORE ? &plan->uncore :
						       &plan->duties[draft->site.kind].cells;
}

/* Finds or numbers the cell for the input's event in its set. */
static int find_cell(struct pmet_build *build, struct pmet_input *input)
{
	struct pmet_event_draft *draft = pmet_draft_of(input->event);
	struct pmet_cell_draft *cell = draft->cells;

	while (cell && cell->set != input->set)
		cell = cell->next;
	if (!cell) {
		cell = pmet_arena_alloc(&build->scratch, 1, sizeof(*cell));
		if (!cell)
			return -ENOMEM;
		if (!draft->cells)
			draft->counter = build->plan->nr_counters++;
		cell->set = input->set;
		cell->cell = cells_of(build->plan, draft)->n++;
		cell->next = draft->cells;
		draft->cells = cell;
	}
	input->cell = cell->cell;
	return 0;
}

/* An event that never rotates is enabled, and has its total, by a cell in the steady set. */
static int find_steady_cell(struct pmet_build *build, const struct pmet_input *input)
{
	struct pmet_input steady = { .event = input->event, .set = PMET_STEADY_SET };

	return pmet_draft_of(input->event)->steady ? find_cell(build, &steady) : 0;
}

/* On a hybrid, one label is an event of each kind of core, and has one total. */
static u32 find_total(struct pmet_plan *plan, const struct pmet_event_draft *draft)
{
	bool uncore = draft->event.class == PMET_PMU_UNCORE;
	struct pmet_total *total;
	unsigned int i;

	for (i = 0; plan->machine.nr_kinds > 1 && i < plan->nr_totals; i++) {
		total = &plan->totals[i];
		if (strcmp(total->event->label, draft->event.label))
			continue;
		if (uncore || !total->kinds || total->event->root_only != draft->event.root_only)
			return PMET_NO_TOTAL;
		total->kinds |= BIT(draft->site.kind);
		return i;
	}
	plan->totals[plan->nr_totals] = (struct pmet_total){
		.event = &draft->event,
		.kinds = uncore ? 0 : BIT(draft->site.kind),
	};
	return plan->nr_totals++;
}

/* The total comes from the earliest set, which even an isolated CPU may have. */
static void fill_cells(struct pmet_plan *plan, struct pmet_event_draft *draft)
{
	const struct pmet_cell_draft *cell, *earliest = draft->cells;
	struct pmet_cells *cells = cells_of(plan, draft);

	for (cell = draft->cells; cell; cell = cell->next) {
		cells->at[cell->cell] = (struct pmet_cell){
			.event = &draft->event,
			.set = cell->set,
			.counter = draft->counter,
			.total = PMET_NO_TOTAL,
		};
		if (cell->set < earliest->set)
			earliest = cell;
	}
	if (earliest->set != PMET_NO_SET && !draft->event.elsewhere)
		cells->at[earliest->cell].total = find_total(plan, draft);
}

static int allocate_cells(struct pmet_plan *plan, struct pmet_cells *cells)
{
	cells->at = pmet_arena_alloc(&plan->arena, cells->n, sizeof(*cells->at));
	return cells->at ? 0 : -ENOMEM;
}

static int lay_out_cells(struct pmet_build *build)
{
	struct pmet_plan *plan = build->plan;
	struct pmet_event_draft **drafts;
	struct pmet_variant *variant;
	struct pmet_input *input;
	unsigned int i;

	drafts = pmet_arena_alloc(&build->scratch, build->nr_ids, sizeof(*drafts));
	if (!drafts)
		return -ENOMEM;
	for (i = 0; i < build->nr_queued; i++) {
		pmet_for_each_variant(variant, plan, build->queue[i]) {
			pmet_for_each_input(input, variant) {
				if (find_cell(build, input) || find_steady_cell(build, input))
					return -ENOMEM;
				drafts[pmet_draft_of(input->event)->counter] =
					pmet_draft_of(input->event);
			}
		}
		pmet_resched();
	}

	plan->totals = pmet_arena_alloc(&plan->arena, plan->nr_counters, sizeof(*plan->totals));
	if (!plan->totals || allocate_cells(plan, &plan->uncore))
		return -ENOMEM;
	for (i = 0; i < plan->machine.nr_kinds; i++)
		if (allocate_cells(plan, &plan->duties[i].cells))
			return -ENOMEM;
	for (i = 0; i < plan->nr_counters; i++)
		fill_cells(plan, drafts[i]);
	return 0;
}

static u32 set_of(const struct pmet_variant *variant)
{
	if (!variant->program->nr_inputs)
		return PMET_STEADY_SET;
	return variant->together ? variant->inputs->set : PMET_NO_SET;
}

static int by_set(const void *a, const void *b)
{
	const struct pmet_variant *x = *(struct pmet_variant *const *)a;
	const struct pmet_variant *y = *(struct pmet_variant *const *)b;

	if (set_of(x) != set_of(y))
		return set_of(x) < set_of(y) ? -1 : 1;
	return x->value < y->value ? -1 : 1;
}

/* Links the job's metrics, all of one set, into one program. */
static int link_job(struct pmet_build *build, unsigned int kind, struct pmet_job *job, int *nodes)
{
	struct pmet_input *inputs;
	unsigned int i;

	for (i = 0; i < job->nr_outputs; i++)
		nodes[i] = job->outputs[i]->node;
	job->program = pmet_env_link(build, kind, nodes, job->nr_outputs, &inputs);
	if (IS_ERR(job->program))
		return PTR_ERR(job->program);

	job->inputs = inputs;
	for (i = 0; i < job->program->nr_inputs; i++) {
		inputs[i].set = job->set;
		if (find_cell(build, &inputs[i]))
			return -ENOMEM;
	}
	return 0;
}

static int lay_out_jobs(struct pmet_build *build, unsigned int kind)
{
	struct pmet_plan *plan = build->plan;
	struct pmet_duty *duty = &plan->duties[kind];
	const struct pmet_variant **variants;
	struct pmet_job *job;
	unsigned int i;
	int *nodes, ret;

	variants = pmet_arena_alloc(&plan->arena, build->nr_queued, sizeof(*variants));
	duty->jobs = pmet_arena_alloc(&plan->arena, build->nr_queued + 1, sizeof(*duty->jobs));
	nodes = pmet_arena_alloc(&build->scratch, JOB_OUTPUTS_MAX, sizeof(*nodes));
	if (!variants || !duty->jobs || !nodes)
		return -ENOMEM;

	for (i = 0; i < build->nr_queued; i++) {
		struct pmet_variant *variant = &build->queue[i]->variants[kind];

		if (variant->program && variant->levels & BIT(PMETRICS_SCOPE_CPU)) {
			variant->value = duty->nr_values;
			variants[duty->nr_values++] = variant;
		}
	}
	sort(variants, duty->nr_values, sizeof(*variants), by_set, NULL);

	for (i = 0; i < duty->nr_values; i += job->nr_outputs) {
		job = &duty->jobs[duty->nr_jobs++];
		*job = (struct pmet_job){
			.program = variants[i]->program,
			.inputs = variants[i]->inputs,
			.outputs = &variants[i],
			.nr_outputs = 1,
			.set = set_of(variants[i]),
		};
		while (job->set != PMET_NO_SET && job->nr_outputs < JOB_OUTPUTS_MAX &&
		       i + job->nr_outputs < duty->nr_values &&
		       set_of(job->outputs[job->nr_outputs]) == job->set)
			job->nr_outputs++;

		ret = job->nr_outputs > 1 ? link_job(build, kind, job, nodes) : 0;
		if (ret)
			return ret;
		duty->frame_size = max(duty->frame_size, job->program->frame_size);
	}
	return 0;
}

static u64 sign_variant(u64 hash, const struct pmet_variant *variant)
{
	const struct pmet_input *input;

	hash = pmet_hash_u64(hash, variant->program ? variant->signature : 0);
	hash = pmet_hash_u64(hash, variant->uncounted);
	pmet_for_each_input(input, variant)
		hash = pmet_hash_u64(hash,
				     (u64)pmet_draft_of(input->event)->steady << 32 | input->set);
	return hash;
}

static u64 sign_owners(u64 hash, const struct pmet_event *event)
{
	unsigned int i, cpu;

	for (i = 0; i < event->nr_boxes; i++)
		for_each_cpu(cpu, event->boxes[i].pmu->cpus)
			hash = pmet_hash_u64(hash, (u64)i << 32 | cpu);
	return hash;
}

/* Cells, jobs and values all follow from the queue and its inputs' sets. */
static void sign_plan(struct pmet_build *build)
{
	struct pmet_plan *plan = build->plan;
	const struct pmet_variant *variant;
	u64 hash = plan->machine.nr_kinds;
	const struct pmet_scope *scope;
	unsigned int i;

	for (i = 0; i < build->nr_queued; i++) {
		hash = pmet_hash_str(hash, build->queue[i]->name);
		pmet_for_each_variant(variant, plan, build->queue[i])
			hash = sign_variant(hash, variant);
	}
	for (i = 0; i < plan->uncore.n; i++)
		hash = sign_owners(hash, plan->uncore.at[i].event);
	for (i = 0; i < plan->nr_totals; i++)
		hash = pmet_hash_str(hash, plan->totals[i].event->label);
	for (i = 0; i < plan->nr_alarms; i++)
		hash = pmet_hash_u64(hash, plan->alarms[i].identity);
	pmet_for_each_named_scope(scope, plan)
		if (scope->account)
			hash = pmet_hash_u64(hash, (unsigned long)scope->def);
	hash = pmet_hash(hash, plan->lanes, plan->nr_lanes * sizeof(*plan->lanes));
	plan->signature = pmet_hash_u64(hash, plan->config.interval_ms);
}

int pmet_lay_out(struct pmet_build *build)
{
	unsigned int kind;
	int ret;

	ret = lay_out_cells(build);
	for (kind = 0; !ret && kind < build->plan->machine.nr_kinds; kind++)
		ret = lay_out_jobs(build, kind);
	if (!ret)
		sign_plan(build);
	return ret;
}

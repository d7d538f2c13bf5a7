// SPDX-License-Identifier: GPL-2.0
/*
 * A visit that counts a process and all that it starts, on counters that follow the
 * tasks. perf ranks those below the CPUs', so they take nothing from the running plan.
 * What they count is posted as the process's entry, as a ledger would post it.
 */
#include <linux/sched/clock.h>
#include <linux/slab.h>

#include "features/stat/visit.h"
#include "features/tasks/entry.h"

#define TASK_COUNTERS_MAX	65536
#define ONLY_ACCOUNT		1

static struct pmet_counter **counters_of(const struct pmet_visit *visit, unsigned int thread)
{
	return &visit->counters[thread * (1 + visit->context->now->plan->nr_counters)];
}

/* One that is refused, or that has several boxes, only makes its metrics no-data. */
static int follow_cell(struct pmet_counter **counter, const struct pmet_cell *cell,
		       struct task_struct *thread, bool from_exec)
{
	const struct pmet_box *box = cell->event->boxes;
	struct pmet_counter *opened;

	if (*counter || pmet_clock_of(cell->event) || cell->event->nr_boxes > 1)
		return 0;
	opened = pmet_counter_follow(box->pmu, &box->encoding, thread, from_exec);
	if (!IS_ERR(opened))
		*counter = opened;
	pmet_resched();
	return opened == ERR_PTR(-ENOMEM) ? -ENOMEM : 0;
}

static int follow_thread(struct pmet_visit *visit, struct task_struct *thread, bool from_exec)
{
	static const struct pmet_pmu software = { .name = "software", .type = PERF_TYPE_SOFTWARE };
	static const struct pmet_encoding dummy = {
		.type = PERF_TYPE_SOFTWARE,
		.config = { PERF_COUNT_SW_DUMMY },
	};
	struct pmet_counter **counters = counters_of(visit, visit->nr_threads), *clock;
	const struct pmet_plan *plan = visit->context->now->plan;
	const struct pmet_cells *cells;
	unsigned int kind, i;
	int ret = 0;

	/* A thread may exit at any time. */
	clock = pmet_counter_follow(&software, &dummy, thread, from_exec);
	if (IS_ERR(clock))
		return clock == ERR_PTR(-ESRCH) ? 0 : PTR_ERR(clock);
	*counters++ = clock;
	visit->nr_threads++;

	for (kind = 0; kind < plan->machine.nr_kinds; kind++) {
		cells = &plan->duties[kind].cells;
		for (i = 0; !ret && i < cells->n; i++)
			ret = follow_cell(&counters[cells->at[i].counter], &cells->at[i], thread,
					  from_exec);
	}
	return ret;
}

/* Takes a reference to at most @room threads, unless @threads is NULL. Returns their number. */
static unsigned int list_threads(struct pid *process, struct task_struct **threads,
				 unsigned int room)
{
	struct task_struct *leader, *thread;
	unsigned int n = 0;

	rcu_read_lock();
	leader = pid_task(process, PIDTYPE_TGID);
	if (leader && !threads)
		n = get_nr_threads(leader);
	else if (leader)
		for_each_thread(leader, thread)
			if (n < room)
				threads[n++] = get_task_struct(thread);
	rcu_read_unlock();
	return n;
}

int pmet_visit_tasks_begin(struct pmet_visit *visit, bool from_exec, struct pmet_error *err)
{
	const struct pmet_plan *plan = visit->context->now->plan;
	struct task_struct **threads;
	unsigned int i, n;
	struct pid *process;
	int ret = 0;

	if (plan->nr_accounts != 1 || !plan->accounts->has_processes)
		return pmet_fail(err, -EINVAL, "one scope must be defined, and be a process");
	process = plan->accounts->at[ONLY_ACCOUNT].process;
	n = list_threads(process, NULL, 0);
	if ((u64)n * (1 + plan->nr_counters) > TASK_COUNTERS_MAX)
		return pmet_fail(err, -E2BIG, "%u threads would need more than %u counters", n,
				 TASK_COUNTERS_MAX);

	/* With room for threads that start meanwhile. */
	n = 2 * n + 1;
	threads = kvcalloc(n, sizeof(*threads), GFP_KERNEL);
	visit->counters = kvcalloc(n * (1 + plan->nr_counters), sizeof(*visit->counters),
				   GFP_KERNEL);
	if (threads && visit->counters)
		n = list_threads(process, threads, n);
	else
		ret = -ENOMEM;
	for (i = 0; threads && i < n && threads[i]; i++) {
		if (!ret)
			ret = follow_thread(visit, threads[i], from_exec);
		put_task_struct(threads[i]);
	}
	kvfree(threads);
	if (!ret && !visit->nr_threads)
		ret = -ESRCH;
	return ret ? pmet_fail(err, ret, "the process cannot be counted (%pe)", ERR_PTR(ret)) : 0;
}

/* The sum over all threads of the @place-th of their counters. */
static struct pmet_progress read_threads(const struct pmet_visit *visit, unsigned int place)
{
	struct pmet_progress all = {}, one;
	unsigned int thread;

	for (thread = 0; thread < visit->nr_threads; thread++) {
		if (!counters_of(visit, thread)[place])
			continue;
		one = pmet_counter_read_tasks(counters_of(visit, thread)[place]);
		all.count += one.count;
		all.running_ns += one.running_ns;
		all.clock_ns += one.clock_ns;
		pmet_resched();
	}
	return all;
}

void pmet_visit_tasks_poll(struct pmet_visit *visit)
{
	const struct pmet_plan *plan = visit->context->now->plan;
	const struct pmet_cells *cells;
	unsigned int kind, i;

	for (kind = 0; kind < plan->machine.nr_kinds; kind++) {
		cells = &plan->duties[kind].cells;
		for (i = 0; i < cells->n; i++)
			if (cells->at[i].event->polled)
				read_threads(visit, 1 + cells->at[i].counter);
	}
}

/* Does the event count only while a task runs on that kind of core? */
static bool is_bound_to_kind(const struct pmet_machine *machine, unsigned int kind,
			     const struct pmet_event *event)
{
	const struct pmet_box *box = event->boxes;
	unsigned int other;

	if (machine->nr_kinds == 1 || event->class != PMET_PMU_CORE ||
	    (pmet_encoding_is_generic(&box->encoding) && !box->pmu->extended_type))
		return false;
	for (other = 0; other < machine->nr_kinds; other++)
		if (other != kind && machine->kinds[other].pmu == box->pmu)
			return false;
	return true;
}

/* perf does not say how long a task ran on each kind of core, but its longest event there does. */
static void share_out_time(const struct pmet_plan *plan, const struct pmet_progress *progress,
			   u64 *kind_ns)
{
	unsigned int kind, i, nr_kinds = plan->machine.nr_kinds;
	const struct pmet_cells *cells;
	u64 all_ns = 0;

	for (kind = 0; kind < nr_kinds; kind++) {
		cells = &plan->duties[kind].cells;
		for (i = 0; i < cells->n; i++)
			if (is_bound_to_kind(&plan->machine, kind, cells->at[i].event))
				kind_ns[kind] = max(kind_ns[kind],
						    progress[1 + cells->at[i].counter].running_ns);
		all_ns += kind_ns[kind];
	}
	for (kind = 0; kind < nr_kinds; kind++)
		kind_ns[kind] = all_ns ? pmet_mul_div(progress->clock_ns, kind_ns[kind], all_ns) :
					 div_u64(progress->clock_ns, nr_kinds);
}

/* Counters of a task that runs are read one after another, so each goes by its own clock. */
static void book_kind(const struct pmet_plan *plan, unsigned int kind,
		      const struct pmet_progress *progress, struct pmet_booked *booked)
{
	const struct pmet_cells *cells = &plan->duties[kind].cells;
	const struct pmet_progress *own;
	struct pmet_share *share;
	unsigned int i;
	u64 whole_ns;

	booked->lost_ns = 0;
	for (i = 0; i < cells->n; i++) {
		own = &progress[1 + cells->at[i].counter];
		share = &booked->shares[i];
		*share = (struct pmet_share){};
		if (!own->clock_ns)
			continue;
		whole_ns = is_bound_to_kind(&plan->machine, kind, cells->at[i].event) ?
			   progress->clock_ns : booked->ran_ns;
		share->count = pmet_mul_div(own->count, whole_ns, own->clock_ns);
		share->running_ns = pmet_mul_div(own->running_ns, whole_ns, own->clock_ns);
		booked->lost_ns += booked->ran_ns - min(share->running_ns, booked->ran_ns);
	}
}

int pmet_visit_tasks_end_window(struct pmet_visit *visit)
{
	const struct pmet_view *view = visit->context->now;
	struct pmet_slot *slot, times = { .end_ns = local_clock() };
	const struct pmet_plan *plan = view->plan;
	u64 kind_ns[PMET_KINDS_MAX] = {};
	struct pmet_progress *progress;
	struct pmet_booked *booked;
	unsigned int i;

	times.length_ns = times.end_ns - visit->start_ns;
	progress = kvcalloc(1 + plan->nr_counters, sizeof(*progress), GFP_KERNEL);
	booked = kvzalloc(plan->shared_slot_size, GFP_KERNEL);
	if (progress && booked) {
		for (i = 0; i <= plan->nr_counters; i++)
			progress[i] = read_threads(visit, i);
		share_out_time(plan, progress, kind_ns);
		slot = pmet_entries_begin(view->shared, &times, visit->window);
		for (i = 0; i < plan->machine.nr_kinds; i++) {
			booked->ran_ns = kind_ns[i];
			book_kind(plan, i, progress, booked);
			pmet_entry_add(plan, slot, visit->window, ONLY_ACCOUNT, i, booked);
		}
	}
	kvfree(booked);
	kvfree(progress);
	return progress && booked ? 0 : -ENOMEM;
}

void pmet_visit_tasks_end(struct pmet_visit *visit)
{
	struct pmet_counter **counter;

	for (counter = visit->counters; counter && counter < counters_of(visit, visit->nr_threads);
	     counter++) {
		pmet_counter_put(*counter);
		pmet_resched();
	}
	kvfree(visit->counters);
}

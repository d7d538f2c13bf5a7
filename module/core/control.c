// SPDX-License-Identifier: GPL-2.0
/* What users and other kernel code ask for. Each request takes effect, or is refused whole. */
#include <linux/ctype.h>
#include <linux/slab.h>

#include "core/control.h"
#include "core/follow.h"
#include "plan/selection.h"

#define DEFAULT_INTERVAL_MS	1000
#define DEFAULT_RESERVE		2

static unsigned int min_interval_ms;

/* Frees the parts of @a that @b does not share. */
static void drop_parts(const struct pm_config *a, const struct pm_config *b)
{
	if (a->defs != b->defs)
		pm_defs_put(a->defs);
	if (a->selected != b->selected)
		kfree(a->selected);
	if (a->cpus != b->cpus)
		kfree(a->cpus);
}

/* A request starts with this, edits the copy, and ends with end_request() whatever happens. */
static struct pm_config begin_request(void)
{
	mutex_lock(&pm_control_lock);
	return pm_asked;
}

static int end_request(struct pm_config *next, int ret, struct pm_error *err)
{
	if (!ret)
		ret = pm_follow_apply(next, err);
	if (!ret)
		swap(pm_asked, *next);
	drop_parts(next, &pm_asked);
	mutex_unlock(&pm_control_lock);

	if (!ret)
		pm_change_await_values();
	return ret;
}

static int edit_selection(struct pm_config *next, const char *edit, struct pm_error *err)
{
	const char *before = next->selected ? next->selected : "";
	char *selected = pm_selection_edit(before, edit, next->defs, err);

	if (!IS_ERR(selected))
		next->selected = selected;
	return PTR_ERR_OR_ZERO(selected);
}

int pm_control_select(const char *text, struct pm_error *err)
{
	struct pm_config next = begin_request();

	return end_request(&next, edit_selection(&next, text, err), err);
}

static int parse_number(const char *name, const char *text, unsigned int least, unsigned int most,
			unsigned int *value, struct pm_error *err)
{
	if (!kstrtouint(text, 10, value) && *value >= least && *value <= most)
		return 0;
	return pm_fail(err, -EINVAL, "%s must be a whole number from %u to %u, not '%.40s'", name,
		       least, most, text);
}

int pm_control_set_interval(const char *text, struct pm_error *err)
{
	const char *name = min_interval_ms > PM_INTERVAL_MIN_MS ?
			   "with gid set, interval_ms" : "interval_ms";
	struct pm_config next = begin_request();
	int ret = parse_number(name, text, min_interval_ms, PM_INTERVAL_MAX_MS, &next.interval_ms,
			       err);

	return end_request(&next, ret, err);
}

/* Firmware can take or free a counter unseen, so this and enabling ask the PMUs afresh. */
int pm_control_set_reserve(const char *text, struct pm_error *err)
{
	struct pm_config next = begin_request();
	int ret = parse_number("reserve", text, 0, PM_RESERVE_MAX, &next.reserve, err);

	if (!ret)
		pm_trials_forget();
	return end_request(&next, ret, err);
}

/* Disabling needs no plan, and so cannot fail. */
int pm_control_set_enable(const char *text, struct pm_error *err)
{
	struct pm_config next;
	bool enable;

	if (kstrtobool(text, &enable) || (isdigit(text[0]) && text[1]))
		return pm_fail(err, -EINVAL, "enable must be 0 or 1, not '%.40s'", text);

	next = begin_request();
	next.enable = enable;
	if (enable) {
		pm_trials_forget();
		return end_request(&next, 0, err);
	}
	pm_asked.enable = false;
	pm_halt(PM_DISABLED, false);
	mutex_unlock(&pm_control_lock);
	return 0;
}

static int parse_cpus(struct pm_config *next, const char *text, struct pm_error *err)
{
	struct cpumask *cpus = kzalloc(cpumask_size(), GFP_KERNEL);

	if (!cpus)
		return -ENOMEM;
	next->cpus = cpus;
	if (strchr(text, '\n') || cpulist_parse(text, cpus) ||
	    !cpumask_subset(cpus, cpu_possible_mask))
		return pm_fail(err, -EINVAL, "cpus must be a list of CPUs within %*pbl, not '%.40s'",
			       cpumask_pr_args(cpu_possible_mask), text);
	if (cpumask_empty(cpus))
		return pm_fail(err, -EINVAL, "cpus must name a CPU; to stop, write 0 to enable");
	return 0;
}

int pm_control_set_cpus(const char *text, struct pm_error *err)
{
	struct pm_config next = begin_request();

	return end_request(&next, parse_cpus(&next, text, err), err);
}

static void set_defs(struct pm_config *next, struct pm_defs *defs)
{
	if (next->defs != pm_asked.defs)
		pm_defs_put(next->defs);
	next->defs = defs;
}

/* Which definitions apply, and so whether they form a cycle, depends on the machine. */
static int check_defs(const struct pm_config *next, struct pm_error *err)
{
	const struct pm_context *context = pm_current_context();
	const struct pm_machine *machine;
	struct pm_arena arena = {};
	struct pm_machine *scanned;
	unsigned int kind;
	int ret = 0;

	if (context) {
		machine = &context->now->plan->machine;
	} else {
		scanned = pm_arena_alloc(&arena, 1, sizeof(*scanned));
		ret = scanned ? pm_machine_scan(scanned, next->cpus, &arena) : -ENOMEM;
		machine = scanned;
	}
	for (kind = 0; !ret && kind < machine->nr_kinds; kind++)
		ret = pm_defs_check(next->defs, &machine->kinds[kind].target, err);
	pm_arena_free(&arena);
	return ret;
}

static int add_text(struct pm_config *next, const struct pm_text *text, struct pm_error *err)
{
	struct pm_defs *defs = pm_defs_add(next->defs, text->bytes, text->len, err);
	struct pm_error cause;

	if (!IS_ERR(defs)) {
		set_defs(next, defs);
		return 0;
	}
	if (!text->origin || defs == ERR_PTR(-ENOMEM))
		return PTR_ERR(defs);
	cause = *err;
	return pm_fail(err, PTR_ERR(defs), "%s: %s", text->origin, cause.text);
}

int pm_control_define(const struct pm_text *texts, unsigned int n, struct pm_error *err)
{
	struct pm_config next = begin_request();
	unsigned int i;
	int ret = 0;

	for (i = 0; !ret && i < n; i++)
		ret = add_text(&next, &texts[i], err);
	if (!ret)
		ret = check_defs(&next, err);
	return end_request(&next, ret, err);
}

static int remove_names(struct pm_config *next, const char *names, struct pm_error *err)
{
	struct pm_defs *defs = pm_defs_remove(next->defs, names, err);
	const struct pm_hold *hold;

	if (IS_ERR(defs))
		return PTR_ERR(defs);
	set_defs(next, defs);
	list_for_each_entry(hold, &pm_holds, node)
		if (!pm_defs_find(defs, PM_DEF_METRIC, hold->name, NULL))
			return pm_fail(err, -EBUSY, "%s is held by other kernel code", hold->name);
	return edit_selection(next, NULL, err);
}

int pm_control_undefine(const char *names, struct pm_error *err)
{
	struct pm_config next = begin_request();

	return end_request(&next, remove_names(&next, names, err), err);
}

int pm_control_hold(struct pm_hold *hold, struct pm_error *err)
{
	int ret;

	mutex_lock(&pm_control_lock);
	if (!pm_follow_has_started()) {
		ret = -EPROBE_DEFER;
	} else if (!pm_defs_find(pm_asked.defs, PM_DEF_METRIC, hold->name, NULL)) {
		ret = -ENOENT;
	} else {
		list_add(&hold->node, &pm_holds);
		ret = pm_follow_apply(&pm_asked, err);
		if (ret)
			list_del(&hold->node);
	}
	mutex_unlock(&pm_control_lock);

	if (!ret)
		pm_change_await_values();
	return ret;
}

void pm_control_release(struct pm_hold *hold)
{
	struct pm_error err;

	mutex_lock(&pm_control_lock);
	list_del(&hold->node);
	/* If this fails the metric is measured for a little longer. */
	if (pm_follow_apply(&pm_asked, &err))
		pm_replan_soon();
	mutex_unlock(&pm_control_lock);
}

/* @least_interval_ms is the least that interval_ms is to take. */
int pm_control_init(unsigned int least_interval_ms)
{
	struct cpumask *cpus = kzalloc(cpumask_size(), GFP_KERNEL);
	unsigned int cpu;

	if (!cpus)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		if (!pm_cpu_is_isolated(cpu))
			__cpumask_set_cpu(cpu, cpus);
	min_interval_ms = least_interval_ms;
	pm_asked = (struct pm_config){
		.cpus = cpus,
		.interval_ms = DEFAULT_INTERVAL_MS,
		.reserve = DEFAULT_RESERVE,
		.enable = true,
	};
	return 0;
}

void pm_control_exit(void)
{
	drop_parts(&pm_asked, &(struct pm_config){});
}

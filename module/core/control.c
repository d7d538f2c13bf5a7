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
static void drop_parts(const struct pmet_config *a, const struct pmet_config *b)
{
	if (a->defs != b->defs)
		pmet_defs_put(a->defs);
	if (a->selected != b->selected)
		kfree(a->selected);
	if (a->cpus != b->cpus)
		kfree(a->cpus);
}

/* A request starts with this, edits the copy, and ends with end_request() whatever happens. */
static struct pmet_config begin_request(void)
{
	mutex_lock(&pmet_control_lock);
	return pmet_asked;
}

static int end_request(struct pmet_config *next, int ret, struct pmet_error *err)
{
	if (!ret)
		ret = pmet_follow_apply(next, err);
	if (!ret)
		swap(pmet_asked, *next);
	drop_parts(next, &pmet_asked);
	mutex_unlock(&pmet_control_lock);

	if (!ret)
		pmet_change_await_values();
	return ret;
}

static int edit_selection(struct pmet_config *next, const char *edit, struct pmet_error *err)
{
	const char *before = next->selected ? next->selected : "";
	char *selected = pmet_selection_edit(before, edit, next->defs, err);

	if (!IS_ERR(selected))
		next->selected = selected;
	return PTR_ERR_OR_ZERO(selected);
}

int pmet_control_select(const char *text, struct pmet_error *err)
{
	struct pmet_config next = begin_request();

	return end_request(&next, edit_selection(&next, text, err), err);
}

static int parse_number(const char *name, const char *text, unsigned int least, unsigned int most,
			unsigned int *value, struct pmet_error *err)
{
	if (!kstrtouint(text, 10, value) && *value >= least && *value <= most)
		return 0;
	return pmet_fail(err, -EINVAL, "%s must be a whole number from %u to %u, not '%.40s'", name,
			 least, most, text);
}

int pmet_parse_switch(const char *name, const char *text, bool *on, struct pmet_error *err)
{
	if (kstrtobool(text, on) || (isdigit(text[0]) && text[1]))
		return pmet_fail(err, -EINVAL, "%s must be 0 or 1, not '%.40s'", name, text);
	return 0;
}

int pmet_control_set_interval(const char *text, struct pmet_error *err)
{
	const char *name = min_interval_ms > PMET_INTERVAL_MIN_MS ?
			   "with gid set, interval_ms" : "interval_ms";
	struct pmet_config next = begin_request();
	int ret = parse_number(name, text, min_interval_ms, PMET_INTERVAL_MAX_MS, &next.interval_ms,
			       err);

	return end_request(&next, ret, err);
}

/* Firmware can take or free a counter unseen, so this and enabling ask the PMUs afresh. */
int pmet_control_set_reserve(const char *text, struct pmet_error *err)
{
	struct pmet_config next = begin_request();
	int ret = parse_number("reserve", text, 0, PMET_RESERVE_MAX, &next.reserve, err);

	if (!ret)
		pmet_trials_forget();
	return end_request(&next, ret, err);
}

/* Disabling needs no plan, and so cannot fail. */
int pmet_control_set_enable(const char *text, struct pmet_error *err)
{
	struct pmet_config next;
	bool enable;

	if (pmet_parse_switch("enable", text, &enable, err))
		return -EINVAL;

	next = begin_request();
	next.enable = enable;
	if (enable) {
		pmet_trials_forget();
		return end_request(&next, 0, err);
	}
	pmet_asked.enable = false;
	pmet_halt(PMET_DISABLED, false);
	mutex_unlock(&pmet_control_lock);
	return 0;
}

static int parse_cpus(struct pmet_config *next, const char *text, struct pmet_error *err)
{
	struct cpumask *cpus = kzalloc(cpumask_size(), GFP_KERNEL);

	if (!cpus)
		return -ENOMEM;
	next->cpus = cpus;
	if (strchr(text, '\n') || cpulist_parse(text, cpus) ||
	    !cpumask_subset(cpus, cpu_possible_mask))
		return pmet_fail(err, -EINVAL,
				 "cpus must be a list of CPUs within %*pbl, not '%.40s'",
				 cpumask_pr_args(cpu_possible_mask), text);
	if (cpumask_empty(cpus))
		return pmet_fail(err, -EINVAL, "cpus must name a CPU; to stop, write 0 to enable");
	return 0;
}

int pmet_control_set_cpus(const char *text, struct pmet_error *err)
{
	struct pmet_config next = begin_request();

	return end_request(&next, parse_cpus(&next, text, err), err);
}

static void set_defs(struct pmet_config *next, struct pmet_defs *defs)
{
	if (next->defs != pmet_asked.defs)
		pmet_defs_put(next->defs);
	next->defs = defs;
}

/* Which definitions apply, and so whether they form a cycle, depends on the machine. */
int pmet_control_check_defs(const struct pmet_machine *machine, const struct pmet_defs *defs,
			    struct pmet_error *err)
{
	const struct pmet_kind *kind;
	int ret = 0;

	lockdep_assert_held(&pmet_control_lock);
	for (kind = machine->kinds; !ret && kind < machine->kinds + machine->nr_kinds; kind++) {
		ret = pmet_defs_check(defs, &kind->target, err);
		if (!ret)
			ret = pmet_scopes_check(defs, pmet_asked.defs, &kind->target, err);
	}
	return ret;
}

static int check_freezes(const struct pmet_defs *defs, struct pmet_error *err)
{
	const struct pmet_def *def;
	unsigned int i;

	for (i = 0; i < pmet_defs_count(defs); i++) {
		def = pmet_defs_at(defs, i);
		if (def->freeze_after && def->freeze_after >= pmet_history)
			return pmet_fail(err, -ERANGE,
					 "alarm %s: freeze %u would push out the window that raises it, as history is %u",
					 def->name, def->freeze_after, pmet_history);
	}
	return 0;
}

static int check_defs(const struct pmet_config *next, struct pmet_error *err)
{
	const struct pmet_context *context = pmet_current_context();
	const struct pmet_machine *machine;
	struct pmet_arena arena = {};
	struct pmet_machine *scanned;
	int ret = 0;

	if (context) {
		machine = &context->now->plan->machine;
	} else {
		scanned = pmet_arena_alloc(&arena, 1, sizeof(*scanned));
		ret = scanned ? pmet_machine_scan(scanned, next->cpus, &arena) : -ENOMEM;
		machine = scanned;
	}
	if (!ret)
		ret = pmet_control_check_defs(machine, next->defs, err);
	pmet_arena_free(&arena);
	return ret ? ret : check_freezes(next->defs, err);
}

/* The PMUs while a text is being added, once it has a name that only they can know. */
static struct {
	struct pmet_arena arena;
	const struct pmet_pmu *pmus;
	int error;
} scan;

static bool is_alias_now(const char *label)
{
	const struct pmet_pmu *pmu;

	if (!scan.pmus && !scan.error)
		scan.error = pmet_registry_scan(&scan.arena, &scan.pmus);
	for (pmu = scan.pmus; pmu && !scan.error; pmu = pmu->next)
		if (pmet_pmu_has_alias(pmu, label, strcspn(label, ":")))
			return true;
	return false;
}

/* As pmet_defs_add(), and a formula may also name an alias that some PMU has now. */
struct pmet_defs *pmet_control_add_defs(struct pmet_defs *base, const char *text, size_t len,
					struct pmet_error *err)
{
	struct pmet_defs *defs;

	lockdep_assert_held(&pmet_control_lock);
	defs = pmet_defs_add(base, text, len, is_alias_now, err);
	if (scan.error)
		defs = ERR_PTR(pmet_fail_memory(err));
	pmet_arena_free(&scan.arena);
	memset(&scan, 0, sizeof(scan));
	return defs;
}

static int take_defs(struct pmet_config *next, struct pmet_defs *defs, const char *origin,
		     struct pmet_error *err)
{
	struct pmet_error cause;

	if (!IS_ERR(defs)) {
		set_defs(next, defs);
		return 0;
	}
	if (!origin || defs == ERR_PTR(-ENOMEM))
		return PTR_ERR(defs);
	cause = *err;
	return pmet_fail(err, PTR_ERR(defs), "%s: %s", origin, cause.text);
}

/*
 * common/ has the names that are known on every machine, and that users' own do not outrank.
 * An x86 never gets a CPU with another cpuid, so of x86/ it keeps only what can apply.
 */
int __init pmet_control_add_catalog(const struct pmet_text *text, struct pmet_error *err)
{
	struct pmet_config next = begin_request();
	char cpuid[PMET_CPUID_MAX];
	struct pmet_target boot = { pmet_machine_boot_cpuid(cpuid), .any_identifier = true };
	struct pmet_defs *defs;

	defs = pmet_defs_add_catalog(next.defs, text->bytes, text->len,
				     !str_has_prefix(text->origin, "common/"),
				     str_has_prefix(text->origin, "x86/") ? &boot : NULL, err);
	return end_request(&next, take_defs(&next, defs, text->origin, err), err);
}

int pmet_control_define(const struct pmet_text *texts, unsigned int n, struct pmet_error *err)
{
	struct pmet_config next = begin_request();
	unsigned int i;
	int ret = 0;

	for (i = 0; !ret && i < n; i++)
		ret = take_defs(&next, pmet_control_add_defs(next.defs, texts[i].bytes,
							     texts[i].len, err),
				texts[i].origin, err);
	if (!ret)
		ret = check_defs(&next, err);
	return end_request(&next, ret, err);
}

static int remove_names(struct pmet_config *next, const char *names, struct pmet_error *err)
{
	struct pmet_defs *defs = pmet_defs_remove(next->defs, names, err);
	const struct pmet_hold *hold;

	if (IS_ERR(defs))
		return PTR_ERR(defs);
	set_defs(next, defs);
	list_for_each_entry(hold, &pmet_holds, node)
		if (!pmet_defs_find(defs, PMET_DEF_METRIC, hold->name, NULL))
			return pmet_fail(err, -EBUSY, "%s is held by other kernel code",
					 hold->name);
	return edit_selection(next, NULL, err);
}

int pmet_control_undefine(const char *names, struct pmet_error *err)
{
	struct pmet_config next = begin_request();

	return end_request(&next, remove_names(&next, names, err), err);
}

int pmet_control_hold(struct pmet_hold *hold, struct pmet_error *err)
{
	int ret;

	mutex_lock(&pmet_control_lock);
	if (!pmet_follow_has_started()) {
		ret = -EPROBE_DEFER;
	} else if (!pmet_defs_find(pmet_asked.defs, PMET_DEF_METRIC, hold->name, NULL)) {
		ret = -ENOENT;
	} else {
		list_add(&hold->node, &pmet_holds);
		ret = pmet_follow_apply(&pmet_asked, err);
		if (ret)
			list_del(&hold->node);
	}
	mutex_unlock(&pmet_control_lock);

	if (!ret)
		pmet_change_await_values();
	return ret;
}

void pmet_control_release(struct pmet_hold *hold)
{
	struct pmet_error err;

	mutex_lock(&pmet_control_lock);
	list_del(&hold->node);
	/* If this fails the metric is measured for a little longer. */
	if (pmet_follow_apply(&pmet_asked, &err))
		pmet_replan_soon();
	mutex_unlock(&pmet_control_lock);
}

/* @least_interval_ms is the least that interval_ms is to take. */
int pmet_control_init(unsigned int least_interval_ms)
{
	struct cpumask *cpus = kzalloc(cpumask_size(), GFP_KERNEL);
	unsigned int cpu;

	if (!cpus)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		if (!pmet_cpu_is_isolated(cpu))
			__cpumask_set_cpu(cpu, cpus);
	min_interval_ms = least_interval_ms;
	pmet_asked = (struct pmet_config){
		.cpus = cpus,
		.interval_ms = DEFAULT_INTERVAL_MS,
		.reserve = DEFAULT_RESERVE,
		.enable = true,
	};
	return 0;
}

void pmet_control_exit(void)
{
	drop_parts(&pmet_asked, &(struct pmet_config){});
}

// SPDX-License-Identifier: GPL-2.0
/* Finds the PMUs that count an event, and the scopes in which its count means something. */
#include <linux/ctype.h>
#include <linux/perf_event.h>

#include "lang/glob.h"
#include "pmu/event.h"
#include "pmu/hash.h"

#define UNCORE_PREFIX	"uncore_"
#define MIN_HEX_DIGITS	3	/* or amd_df would be box 0xdf of "amd" */

/* The length of a PMU's name less its box number: "_3", "3" or "_21a00". */
size_t pmet_pmu_family_len(const char *name)
{
	const char *underscore = strrchr(name, '_');
	size_t len = strlen(name), digits;

	if (underscore) {
		digits = strspn(underscore + 1, "0123456789abcdef");
		if (digits >= MIN_HEX_DIGITS && !underscore[1 + digits] &&
		    strpbrk(underscore, "0123456789"))
			return underscore - name;
	}
	if (!len || !isdigit(name[len - 1]))
		return len;
	while (len && isdigit(name[len - 1]))
		len--;
	return len && name[len - 1] == '_' ? len - 1 : len;
}

static bool name_matches(const char *wanted, const char *name)
{
	size_t len = 0;

	/* Each event is set against each PMU, so the usual mismatch must be quick. */
	while (wanted[len] && pmet_lower(wanted[len]) == pmet_lower(name[len]))
		len++;
	if (!wanted[len])
		return !name[len] || len == pmet_pmu_family_len(name);
	return !pmet_is_name_char(wanted[len]) && pmet_glob_match(wanted, name, true);
}

static bool is_named(const struct pmet_pmu *pmu, const char *wanted)
{
	size_t prefix = str_has_prefix(pmu->name, UNCORE_PREFIX);

	return name_matches(wanted, pmu->name) ||
	       (prefix && name_matches(wanted, pmu->name + prefix));
}

/* Whether @pmu has a part in the event, for CPUs of @kind. */
static bool is_box(const struct pmet_pmu *pmu, const struct pmet_kind *kind,
		   const struct pmet_event_spec *spec)
{
	if (pmu->class == PMET_PMU_CORE && pmu != kind->pmu)
		return false;
	if (spec->pmu)
		return is_named(pmu, spec->pmu);
	return pmet_pmu_has_alias(pmu, spec->terms[0].name, strlen(spec->terms[0].name));
}

/* The next PMU, from @pmu on, that has a part in the event. */
static const struct pmet_pmu *next_box(const struct pmet_pmu *pmu, const struct pmet_kind *kind,
				       const struct pmet_event_spec *spec)
{
	bool core = spec->pmu && !strcasecmp(spec->pmu, "cpu");

	while (pmu && !(core ? pmu == kind->pmu : is_box(pmu, kind, spec)))
		pmu = pmu->next;
	return pmu;
}

/* @spec, with the PMU that a generic event implies, or an alias that any kind of core has. */
static struct pmet_event_spec with_pmu(struct pmet_event_spec spec,
				       const struct pmet_machine *machine)
{
	const struct pmet_pmu *pmu;
	u64 config;
	u32 type;

	if (!spec.pmu && pmet_generic_event(spec.terms[0].name, &type, &config))
		spec.pmu = type == PERF_TYPE_SOFTWARE ? "software" : "cpu";
	for (pmu = machine->pmus; pmu && !spec.pmu; pmu = pmu->next)
		if (pmu->class == PMET_PMU_CORE &&
		    pmet_pmu_has_alias(pmu, spec.terms[0].name, strlen(spec.terms[0].name)))
			spec.pmu = "cpu";
	return spec;
}

static u32 kinds_named(const struct pmet_machine *machine, const char *pmu)
{
	unsigned int i;
	u32 kinds = 0;

	for (i = 0; pmu && i < machine->nr_kinds; i++)
		if (machine->kinds[i].pmu && is_named(machine->kinds[i].pmu, pmu))
			kinds |= BIT(i);
	return kinds;
}

static bool each_holds_owner(const struct pmet_topology *topology, unsigned int level,
			     const struct cpumask *owners)
{
	const struct pmet_scope *scope;

	pmet_for_each_scope_in(scope, topology, level, level)
		if (scope->online && !cpumask_intersects(scope->cpus, owners))
			return false;
	return true;
}

/* How many counts are added up for each scope of @level; 0 if they differ. */
static unsigned int counts_in_each(const struct pmet_event *event,
				   const struct pmet_topology *topology, unsigned int level)
{
	unsigned int i, cpu, n, counts = 0;
	const struct pmet_scope *scope;

	pmet_for_each_scope_in(scope, topology, level, level) {
		if (!scope->online)
			continue;
		for (i = 0, n = 0; i < event->nr_boxes; i++)
			for_each_cpu_and(cpu, scope->cpus, event->boxes[i].pmu->cpus)
				n++;
		if (counts && n != counts)
			return 0;
		counts = n;
	}
	return counts;
}

static int find_owners(struct pmet_event *event, const struct pmet_topology *topology,
		       struct pmet_arena *arena, struct pmet_error *why)
{
	const unsigned int *nr_online = topology->nr_online;
	unsigned int i, level;

	event->owners = pmet_cpumask_alloc(arena);
	if (!event->owners)
		return -ENOMEM;
	for (i = 0; i < event->nr_boxes; i++) {
		const struct pmet_pmu *pmu = event->boxes[i].pmu;

		if (cpumask_empty(pmu->cpus))
			return pmet_fail(why, -ENODEV, "no CPU owns %s", pmu->name);
		cpumask_or(event->owners, event->owners, pmu->cpus);
	}

	event->levels = BIT(PMETRICS_SCOPE_SYSTEM);
	for (level = PMETRICS_SCOPE_CORE; level < PMETRICS_SCOPE_SYSTEM; level++)
		if (each_holds_owner(topology, level, event->owners))
			event->levels |= BIT(level);

	event->nr_counts = counts_in_each(event, topology, __ffs(event->levels));

	/* A core's box rests with its core. A memory controller does not. */
	if (!(event->levels & BIT(PMETRICS_SCOPE_CORE)) ||
	    nr_online[PMETRICS_SCOPE_CORE] == nr_online[PMETRICS_SCOPE_DIE])
		event->spans = event->levels &
			       (BIT(PMETRICS_SCOPE_DIE) | BIT(PMETRICS_SCOPE_PACKAGE));
	return 0;
}

/* Equal for boxes that count the same. */
u64 pmet_box_key(const struct pmet_box *box)
{
	u64 key = pmet_hash(pmet_hash_str(0, box->pmu->name), &box->encoding, sizeof(box->encoding));

	return box->cpus ? pmet_hash(key, box->cpus, cpumask_size()) : key;
}

/* Has an event of a core PMU counted as @twin is, with the modifiers that it had. */
void pmet_event_recode(struct pmet_event *event, const struct pmet_encoding *twin)
{
	u32 exclude = event->boxes->encoding.exclude;

	event->boxes->encoding = *twin;
	event->boxes->encoding.exclude = exclude;
	event->hash = pmet_hash_u64(0, pmet_box_key(event->boxes));
}

static int add_box(struct pmet_event *event, const struct pmet_pmu *pmu,
		   const struct pmet_event_spec *spec, struct pmet_error *why)
{
	struct pmet_box *box = &event->boxes[event->nr_boxes++];
	int ret;

	box->pmu = pmu;
	event->class = event->boxes[0].pmu->class;
	if (pmu->class != event->class)
		return pmet_fail(why, -EINVAL, "%s names PMUs that cannot be added up: %s and %s",
				 spec->label, event->boxes[0].pmu->name, pmu->name);
	ret = pmet_encode(&box->encoding, pmu, spec, why);
	if (ret)
		return ret;

	event->hash = pmet_hash_u64(event->hash, pmet_box_key(box));
	event->settling |= pmu->settling && pmu->class == PMET_PMU_UNCORE;
	event->root_only |= pmu->energy || pmu->type == PERF_TYPE_TRACEPOINT;
	/* The local ones, such as msr, are 64 bits wide. */
	event->polled |= pmu->no_interrupt && pmu->class != PMET_PMU_LOCAL;
	return 0;
}

static int fail_no_box(const struct pmet_event_spec *spec, struct pmet_error *why)
{
	if (!spec->pmu)
		return pmet_fail(why, -ENODEV, "no PMU has an event %s", spec->terms[0].name);
	if (strcasecmp(spec->pmu, "cpu"))
		return pmet_fail(why, -ENODEV, "no PMU named %s", spec->pmu);
	return pmet_fail(why, -ENODEV,
			 "no core PMU to count %s: the kernel has no driver for one, or this is a VM without one",
			 spec->label);
}

static int find_boxes(struct pmet_event *event, const struct pmet_machine *machine,
		      const struct pmet_kind *kind, const struct pmet_event_spec *spec,
		      struct pmet_arena *arena, struct pmet_error *why)
{
	const struct pmet_event_spec where = with_pmu(*spec, machine);
	const struct pmet_pmu *first = next_box(machine->pmus, kind, &where), *pmu;
	unsigned int n = 0;
	int ret = 0;

	if (!first)
		return fail_no_box(&where, why);
	for (pmu = first; pmu; pmu = next_box(pmu->next, kind, &where))
		n++;
	event->label = pmet_arena_strdup(arena, spec->label);
	event->boxes = pmet_arena_alloc(arena, n, sizeof(*event->boxes));
	if (!event->label || !event->boxes)
		return -ENOMEM;
	for (pmu = first; pmu && !ret; pmu = next_box(pmu->next, kind, &where))
		ret = add_box(event, pmu, spec, why);
	return ret;
}

/* perf's event that never happens stands in where a CPU is not to count one. */
static int find_dummy(struct pmet_event *event, const struct pmet_machine *machine,
		      const char *label, struct pmet_arena *arena, struct pmet_error *why)
{
	static const struct pmet_term dummy = { .name = "config", .value = PERF_COUNT_SW_DUMMY };
	const struct pmet_event_spec spec = {
		.label = label, .pmu = "software", .terms = &dummy, .nr_terms = 1,
	};

	return find_boxes(event, machine, machine->kinds, &spec, arena, why);
}

/* @kinds are those of the core PMU that @spec names, if it names one. */
static int limit_to_cpus(struct pmet_event *event, const struct pmet_machine *machine,
			 const struct pmet_event_spec *spec, u32 kinds, struct pmet_arena *arena,
			 struct pmet_error *why)
{
	const struct pmet_term *term = spec->terms + spec->nr_terms;
	struct cpumask *cpus = pmet_cpumask_alloc(arena);
	struct pmet_event dummy = {};
	unsigned int i;
	int ret;

	ret = cpus ? find_dummy(&dummy, machine, spec->label, arena, why) : -ENOMEM;
	if (ret)
		return ret;
	for (i = 0; i < spec->nr_cpus; i++, term++) {
		if (term->value >= nr_cpu_ids || machine->kind_of[term->value] == PMET_NO_KIND)
			return pmet_fail(why, -ENOENT, "there is no CPU %llu to count %s",
					 term->value, spec->label);
		cpumask_set_cpu(term->value, cpus);
		event->named_kinds |= BIT(machine->kind_of[term->value]);
	}
	for (i = 0; i < event->nr_boxes; i++) {
		event->boxes[i].cpus = cpus;
		event->boxes[i].stand_in = dummy.boxes;
	}
	event->hash = pmet_hash(event->hash, cpus, cpumask_size());
	if (kinds && event->named_kinds & ~kinds)
		return pmet_fail(why, -ENOENT, "%s names a CPU that lacks its PMU", spec->label);
	event->nr_counts = 0;
	/* Tasks' counts are scaled by the time counted on all CPUs, which would hide a gap here. */
	event->levels &= ~BIT(PMETRICS_SCOPE_NAMED + 1);
	return 0;
}

/* Fills a zeroed @event as CPUs of @kind see @spec. */
int pmet_event_find(struct pmet_event *event, const struct pmet_machine *machine,
		    const struct pmet_kind *kind, const struct pmet_event_spec *spec,
		    struct pmet_arena *arena, struct pmet_error *why)
{
	u32 kinds = kinds_named(machine, spec->core_pmu ? spec->core_pmu : spec->pmu);
	int ret;

	if (spec->core_pmu && !kinds)
		return pmet_fail(why, -ENODEV, "no core PMU named %s", spec->core_pmu);
	if (!(kinds & BIT(kind - machine->kinds)))
		event->elsewhere = kinds;

	if (event->elsewhere)
		ret = find_dummy(event, machine, spec->label, arena, why);
	else
		ret = find_boxes(event, machine, kind, spec, arena, why);
	if (ret)
		return ret;
	if (event->elsewhere)
		event->hash = pmet_hash_u64(event->hash, event->elsewhere);

	if (event->class != PMET_PMU_UNCORE) {
		event->levels = PMET_EVERY_LEVEL;
		event->nr_counts = event->nr_boxes;
		return spec->nr_cpus ? limit_to_cpus(event, machine, spec, kinds, arena, why) : 0;
	}
	if (spec->core_pmu || spec->nr_cpus)
		return pmet_fail(why, -EINVAL, "cpu= cannot limit %s, which CPUs share", spec->label);
	return find_owners(event, &machine->topology, arena, why);
}

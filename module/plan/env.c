// SPDX-License-Identifier: GPL-2.0
/* The machine as the compiler sees it: literals, and events by number. */
#include "plan/build.h"

/*
 * The catalog's events that say how a core PMU is shared. A twin counts on a
 * general counter what others can have only from one fixed counter.
 */
#define SCARCE_EVENT	"pmetrics_scarce"

static const struct {
	const char *alias, *twin;
} twins[PMET_TWINS] = {
	{ "slots", "pmetrics_slots" },
	{ "ref-cycles", "pmetrics_ref_cycles" },
};

static struct pmet_kind_draft *kind_of(struct pmet_env *env)
{
	return container_of(env, struct pmet_kind_draft, env);
}

static int look_up_literal(struct pmet_env *env, enum pmet_literal which, u64 *value,
			   struct pmet_error *why)
{
	const struct pmet_machine *machine = &kind_of(env)->build->plan->machine;

	return pmet_machine_literal(machine, &machine->kinds[kind_of(env)->kind], which, value,
				    why);
}

static struct pmet_refusal *add_refusal(struct pmet_plan *plan, const struct pmet_error *why)
{
	struct pmet_refusal *refusal = pmet_arena_alloc(&plan->arena, 1, sizeof(*refusal));

	if (!refusal)
		return NULL;
	refusal->why = pmet_arena_strdup(&plan->arena, why->text);
	if (!refusal->why)
		return NULL;
	refusal->next = plan->refusals;
	plan->refusals = refusal;
	return refusal;
}

static int note_refusal(struct pmet_build *build, struct pmet_event_draft *draft, int error,
			struct pmet_error *why)
{
	struct pmet_refusal *refusal;

	pmet_fail(why, -ENOENT, "%s cannot count %s (%pe)", draft->site.box->pmu->name,
		  draft->event.label, ERR_PTR(error));
	refusal = add_refusal(build->plan, why);
	if (!refusal)
		return -ENOMEM;
	refusal->site = &draft->site;
	draft->refusal = refusal;
	return -ENOENT;
}

/* Nothing tells of a tracepoint's coming, so one that is missed is looked for now and then. */
static int await_tracepoint(struct pmet_plan *plan, const char *name, struct pmet_error *why)
{
	struct pmet_refusal *refusal;

	if (pmet_tracepoint_id(name) >= 0)
		return -ENOENT;
	refusal = add_refusal(plan, why);
	if (refusal)
		refusal->tracepoint = pmet_arena_strdup(&plan->arena, name);
	return refusal && refusal->tracepoint ? -ENOENT : -ENOMEM;
}

/* Makes sure that the event opens. Returns 0, -ENOMEM, or -ENOENT with @why. */
int pmet_env_probe(struct pmet_build *build, struct pmet_event_draft *draft, struct pmet_error *why)
{
	int ret;

	if (draft->refusal)
		return pmet_fail(why, -ENOENT, "%s", draft->refusal->why);
	if (draft->probed || draft->event.settling)
		return 0;
	ret = pmet_trial_probe(&build->trials, &draft->site);
	draft->probed = !ret;
	return !ret || ret == -ENOMEM ? ret : note_refusal(build, draft, ret, why);
}

/*
 * Only the driver knows which generic events it has. Any other failure says
 * nothing of that, and has_event() must not take it for a "no".
 */
static int check_generic(struct pmet_build *build, struct pmet_event_draft *draft,
			 struct pmet_error *why)
{
	int ret = draft->probed ? 0 : pmet_trial_probe(&build->trials, &draft->site);

	draft->probed = !ret;
	if (ret == -ENOENT || ret == -EINVAL || ret == -EOPNOTSUPP)
		return pmet_env_probe(build, draft, why);
	return ret == -ENOMEM ? ret : 0;
}

static void prefer_twin(const struct pmet_kind_draft *kind, struct pmet_event *event)
{
	const struct pmet_box *box = event->boxes;
	unsigned int i;

	for (i = 0; event->class == PMET_PMU_CORE && i < PMET_TWINS; i++)
		if (kind->twins[i] && pmet_encoding_is(&box->encoding, box->pmu, twins[i].alias))
			pmet_event_recode(event, &kind->twins[i]->boxes->encoding);
}

static struct pmet_event_draft *intern_event(struct pmet_build *build,
					     const struct pmet_event *event, unsigned int kind)
{
	struct pmet_event_draft *draft;

	hash_for_each_possible(build->by_hash, draft, node, event->hash)
		if (draft->event.hash == event->hash &&
		    (draft->site.kind == kind || event->class == PMET_PMU_UNCORE))
			return draft;

	draft = pmet_arena_alloc(&build->plan->arena, 1, sizeof(*draft));
	if (!draft)
		return NULL;
	draft->event = *event;
	draft->site.event = &draft->event;
	draft->site.kind = kind;
	hash_add(build->by_hash, &draft->node, event->hash);
	return draft;
}

static int check_cpu_terms(const struct pmet_plan *plan, const struct pmet_event *event,
			   const struct pmet_event_spec *spec, struct pmet_error *why)
{
	const struct cpumask *cpus = event->boxes->cpus;

	/* A task's counter follows it to every CPU, unless it is a core PMU's. */
	if (plan->config.role == PMET_VISITS_TASKS &&
	    (cpus || (spec->core_pmu && !event->elsewhere && event->class != PMET_PMU_CORE)))
		return pmet_fail(why, -ENOENT, "cpu= cannot limit %s for a command or a process",
				 spec->label);
	if (cpus && !cpumask_subset(cpus, plan->sampled))
		return pmet_fail(why, -ENOENT, "%s names a CPU that is offline, or not sampled",
				 spec->label);
	return 0;
}

static int find_event(struct pmet_env *env, const struct pmet_event_spec *spec,
		      struct pmet_error *why)
{
	struct pmet_build *build = kind_of(env)->build;
	unsigned int kind = kind_of(env)->kind;
	struct pmet_plan *plan = build->plan;
	struct pmet_event_draft *draft;
	struct pmet_event event = {};
	int ret;

	if (plan->arena.bytes > PMET_PLAN_MAX)
		return pmet_fail(why, -E2BIG, "a plan is limited to %u MiB", PMET_PLAN_MAX >> 20);
	ret = pmet_event_find(&event, &plan->machine, &plan->machine.kinds[kind], spec,
			      &plan->arena, why);
	if (ret == -ENOENT && spec->nr_terms && strchr(spec->terms[0].name, ':'))
		return await_tracepoint(plan, spec->terms[0].name, why);
	if (!ret)
		ret = check_cpu_terms(plan, &event, spec, why);
	if (ret)
		return ret;
	prefer_twin(kind_of(env), &event);
	draft = intern_event(build, &event, kind);
	if (!draft)
		return -ENOMEM;

	/* The rest are not opened until they are selected. */
	if (pmet_encoding_is_generic(&event.boxes->encoding))
		ret = check_generic(build, draft, why);

	/* Each spelling has its own id, so that a program's shape is its formula's alone. */
	if (!ret)
		ret = xa_err(xa_store(&build->events, build->nr_ids, draft, GFP_KERNEL));
	if (ret)
		return ret;
	return build->nr_ids++;
}

static struct pmet_sources find_sources(struct pmet_env *env, int id)
{
	const struct pmet_event_draft *draft = xa_load(&kind_of(env)->build->events, id);

	BUILD_BUG_ON(PMET_NR_SIZES != PMETRICS_SCOPE_SYSTEM);
	return (struct pmet_sources){
		.boxes = draft->event.nr_boxes,
		.counts = draft->event.nr_counts,
		.level = __ffs(draft->event.levels),
		.pending = draft->event.settling,
		.elsewhere = draft->event.elsewhere,
	};
}

/* Links @nodes, and finds the events of the program's inputs, which are in no set yet. */
const struct pmet_program *pmet_env_link(struct pmet_build *build, unsigned int kind,
					 const int *nodes,
					 unsigned int n, struct pmet_input **inputs)
{
	struct pmet_arena *arena = &build->plan->arena;
	const struct pmet_program *program;
	struct pmet_event_draft *draft;
	unsigned int i;

	pmet_resched();
	program = arena->bytes > PMET_PLAN_MAX ? ERR_PTR(-E2BIG) :
		  pmet_link(build->kinds[kind].compiler, nodes, n, arena);
	if (program == ERR_PTR(-E2BIG))
		pmet_fail(build->err, -E2BIG,
			  "formulas are limited to %u operations together, and a plan to %u MiB",
			  PMET_PROGRAM_MAX, PMET_PLAN_MAX >> 20);
	if (IS_ERR(program))
		return program;

	*inputs = pmet_arena_alloc(arena, program->nr_inputs, sizeof(**inputs));
	if (!*inputs)
		return ERR_PTR(-ENOMEM);
	for (i = 0; i < program->nr_inputs; i++) {
		draft = xa_load(&build->events, program->inputs[i]);
		(*inputs)[i] = (struct pmet_input){ .event = &draft->event, .set = PMET_NO_SET };
	}
	return program;
}

/* Leaves @event alone unless @name is defined as an event of this kind's core PMU. */
static int find_core_event(struct pmet_kind_draft *kind, const char *name,
			   const struct pmet_event **event)
{
	int id = pmet_compile_event(kind->compiler, name);
	struct pmet_event_draft *draft;

	if (id < 0)
		return id == -ENOMEM ? id : 0;
	draft = xa_load(&kind->build->events, id);
	/* Or a formula's event with the same encoding would go by this name. */
	hash_del(&draft->node);
	if (draft->event.class == PMET_PMU_CORE)
		*event = &draft->event;
	return 0;
}

int pmet_env_init(struct pmet_build *build)
{
	const struct pmet_plan *plan = build->plan;
	unsigned int i, twin;

	for (i = 0; i < plan->machine.nr_kinds; i++) {
		struct pmet_kind_draft *kind = &build->kinds[i];

		kind->build = build;
		kind->kind = i;
		kind->env.target = plan->machine.kinds[i].target;
		kind->env.literal = look_up_literal;
		kind->env.event = find_event;
		kind->env.sources = find_sources;
		/* As with perf stat -a -A, each CPU of the whole machine passes for core-wide. */
		if (plan->machine.smt_on)
			kind->env.narrow_levels = PMET_NAMED_LEVELS;
		kind->compiler = pmet_compiler_new(plan->config.defs, &kind->env);
		if (!kind->compiler ||
		    find_core_event(kind, SCARCE_EVENT, &build->trials.scarce[i]))
			return -ENOMEM;
		for (twin = 0; twin < PMET_TWINS; twin++)
			if (find_core_event(kind, twins[twin].twin, &kind->twins[twin]))
				return -ENOMEM;
	}
	return 0;
}

void pmet_env_exit(struct pmet_build *build)
{
	unsigned int i;

	for (i = 0; i < PMET_KINDS_MAX && build->kinds[i].compiler; i++)
		pmet_compiler_free(build->kinds[i].compiler);
	xa_destroy(&build->events);
}

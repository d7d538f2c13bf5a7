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
} twins[PM_TWINS] = {
	{ "slots", "pmetrics_slots" },
	{ "ref-cycles", "pmetrics_ref_cycles" },
};

static struct pm_kind_draft *kind_of(struct pm_env *env)
{
	return container_of(env, struct pm_kind_draft, env);
}

static int look_up_literal(struct pm_env *env, enum pm_literal which, u64 *value,
			   struct pm_error *why)
{
	const struct pm_machine *machine = &kind_of(env)->build->plan->machine;

	return pm_machine_literal(machine, &machine->kinds[kind_of(env)->kind], which, value, why);
}

static int note_refusal(struct pm_build *build, struct pm_event_draft *draft, int error,
			struct pm_error *why)
{
	struct pm_plan *plan = build->plan;
	struct pm_refusal *refusal;

	pm_fail(why, -ENOENT, "%s cannot count %s (%pe)", draft->site.box->pmu->name,
		draft->event.label, ERR_PTR(error));
	refusal = pm_arena_alloc(&plan->arena, 1, sizeof(*refusal));
	if (!refusal)
		return -ENOMEM;
	refusal->why = pm_arena_strdup(&plan->arena, why->text);
	if (!refusal->why)
		return -ENOMEM;
	refusal->site = &draft->site;
	refusal->next = plan->refusals;
	plan->refusals = refusal;
	draft->refusal = refusal;
	return -ENOENT;
}

/* Makes sure that the event opens. Returns 0, -ENOMEM, or -ENOENT with @why. */
int pm_env_probe(struct pm_build *build, struct pm_event_draft *draft, struct pm_error *why)
{
	int ret;

	if (draft->refusal)
		return pm_fail(why, -ENOENT, "%s", draft->refusal->why);
	if (draft->probed || draft->event.settling)
		return 0;
	ret = pm_trial_probe(&build->trials, &draft->site);
	draft->probed = !ret;
	return !ret || ret == -ENOMEM ? ret : note_refusal(build, draft, ret, why);
}

/*
 * Only the driver knows which generic events it has. Any other failure says
 * nothing of that, and has_event() must not take it for a "no".
 */
static int check_generic(struct pm_build *build, struct pm_event_draft *draft, struct pm_error *why)
{
	int ret = draft->probed ? 0 : pm_trial_probe(&build->trials, &draft->site);

	draft->probed = !ret;
	if (ret == -ENOENT || ret == -EINVAL || ret == -EOPNOTSUPP)
		return pm_env_probe(build, draft, why);
	return ret == -ENOMEM ? ret : 0;
}

static void prefer_twin(const struct pm_kind_draft *kind, struct pm_event *event)
{
	const struct pm_box *box = event->boxes;
	unsigned int i;

	for (i = 0; event->class == PM_PMU_CORE && i < PM_TWINS; i++)
		if (kind->twins[i] && pm_encoding_is(&box->encoding, box->pmu, twins[i].alias))
			pm_event_recode(event, &kind->twins[i]->boxes->encoding);
}

static struct pm_event_draft *intern_event(struct pm_build *build, const struct pm_event *event,
					   unsigned int kind)
{
	struct pm_event_draft *draft;

	hash_for_each_possible(build->by_hash, draft, node, event->hash)
		if (draft->event.hash == event->hash &&
		    (draft->site.kind == kind || event->class == PM_PMU_UNCORE))
			return draft;

	draft = pm_arena_alloc(&build->plan->arena, 1, sizeof(*draft));
	if (!draft)
		return NULL;
	draft->event = *event;
	draft->site.event = &draft->event;
	draft->site.kind = kind;
	hash_add(build->by_hash, &draft->node, event->hash);
	return draft;
}

static int find_event(struct pm_env *env, const struct pm_event_spec *spec, struct pm_error *why)
{
	struct pm_build *build = kind_of(env)->build;
	unsigned int kind = kind_of(env)->kind;
	struct pm_plan *plan = build->plan;
	struct pm_event_draft *draft;
	struct pm_event event = {};
	int ret;

	if (plan->arena.bytes > PM_PLAN_MAX)
		return pm_fail(why, -E2BIG, "a plan is limited to %u MiB", PM_PLAN_MAX >> 20);
	ret = pm_event_find(&event, &plan->machine, &plan->machine.kinds[kind], spec, &plan->arena,
			    why);
	if (ret)
		return ret;
	prefer_twin(kind_of(env), &event);
	draft = intern_event(build, &event, kind);
	if (!draft)
		return -ENOMEM;

	/* The rest are not opened until they are selected. */
	if (pm_encoding_is_generic(&event.boxes->encoding))
		ret = check_generic(build, draft, why);

	/* Each spelling has its own id, so that a program's shape is its formula's alone. */
	if (!ret)
		ret = xa_err(xa_store(&build->events, build->nr_ids, draft, GFP_KERNEL));
	if (ret)
		return ret;
	return build->nr_ids++;
}

static unsigned int source_count(struct pm_env *env, int id)
{
	const struct pm_event_draft *draft = xa_load(&kind_of(env)->build->events, id);

	return draft->event.settling ? PM_SOURCES_PENDING : draft->event.nr_boxes;
}

/* Links @nodes, and finds the events of the program's inputs, which are in no set yet. */
const struct pm_program *pm_env_link(struct pm_build *build, unsigned int kind, const int *nodes,
				     unsigned int n, struct pm_input **inputs)
{
	struct pm_arena *arena = &build->plan->arena;
	const struct pm_program *program;
	struct pm_event_draft *draft;
	unsigned int i;

	cond_resched();
	program = arena->bytes > PM_PLAN_MAX ? ERR_PTR(-E2BIG) :
		  pm_link(build->kinds[kind].compiler, nodes, n, arena);
	if (program == ERR_PTR(-E2BIG))
		pm_fail(build->err, -E2BIG,
			"formulas are limited to %u operations together, and a plan to %u MiB",
			PM_PROGRAM_MAX, PM_PLAN_MAX >> 20);
	if (IS_ERR(program))
		return program;

	*inputs = pm_arena_alloc(arena, program->nr_inputs, sizeof(**inputs));
	if (!*inputs)
		return ERR_PTR(-ENOMEM);
	for (i = 0; i < program->nr_inputs; i++) {
		draft = xa_load(&build->events, program->inputs[i]);
		(*inputs)[i] = (struct pm_input){ .event = &draft->event, .set = PM_NO_SET };
	}
	return program;
}

/* Leaves @event alone unless @name is defined as an event of this kind's core PMU. */
static int find_core_event(struct pm_kind_draft *kind, const char *name,
			   const struct pm_event **event)
{
	int id = pm_compile_event(kind->compiler, name);
	struct pm_event_draft *draft;

	if (id < 0)
		return id == -ENOMEM ? id : 0;
	draft = xa_load(&kind->build->events, id);
	/* Or a formula's event with the same encoding would go by this name. */
	hash_del(&draft->node);
	if (draft->event.class == PM_PMU_CORE)
		*event = &draft->event;
	return 0;
}

int pm_env_init(struct pm_build *build)
{
	const struct pm_plan *plan = build->plan;
	unsigned int i, twin;

	for (i = 0; i < plan->machine.nr_kinds; i++) {
		struct pm_kind_draft *kind = &build->kinds[i];

		kind->build = build;
		kind->kind = i;
		kind->env.target = plan->machine.kinds[i].target;
		kind->env.literal = look_up_literal;
		kind->env.event = find_event;
		kind->env.source_count = source_count;
		kind->compiler = pm_compiler_new(plan->config.defs, &kind->env);
		if (!kind->compiler ||
		    find_core_event(kind, SCARCE_EVENT, &build->trials.scarce[i]))
			return -ENOMEM;
		for (twin = 0; twin < PM_TWINS; twin++)
			if (find_core_event(kind, twins[twin].twin, &kind->twins[twin]))
				return -ENOMEM;
	}
	return 0;
}

void pm_env_exit(struct pm_build *build)
{
	unsigned int i;

	for (i = 0; i < PM_KINDS_MAX && build->kinds[i].compiler; i++)
		pm_compiler_free(build->kinds[i].compiler);
	xa_destroy(&build->events);
}

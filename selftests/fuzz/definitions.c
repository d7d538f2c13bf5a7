// SPDX-License-Identifier: GPL-2.0
/*
 * Drives the parser, compiler and evaluator. The input is a series of writes
 * split by form feeds: a text to define or, after a '-', names to undefine.
 */
#include <assert.h>

#include "fuzz.h"
#include "lang/compile.h"

#define NODES_MAX	64

static const u64 edges[] = { 0, 1, 2, 1000, 3000000000, 1ULL << 32, 1ULL << 63, U64_MAX };

static u32 hash(const char *s)
{
	u32 h = 0;

	while (*s)
		h = pm_hash_step(h, *s++);
	return h;
}

static void check_error(const struct pm_error *err)
{
	assert(err->text[0]);
	for (const char *s = err->text; *s; s++)
		assert((u8)*s >= ' ' && *s != 0x7f);
}

static int literal(struct pm_env *env, enum pm_literal which, u64 *value, struct pm_error *why)
{
	*value = edges[which % ARRAY_SIZE(edges)];
	return which == PM_LIT_SLOTS ? pm_fail(why, -ENOENT, "no slots") : 0;
}

static int event(struct pm_env *env, const struct pm_event_spec *spec, struct pm_error *why)
{
	u32 type, id = hash(spec->label) + hash(spec->pmu ?: "");
	u64 config;

	assert(spec->nr_terms);
	assert(spec->pmu ||
	       (spec->nr_terms == 1 && pm_generic_event(spec->terms[0].name, &type, &config)));
	for (unsigned int i = 0; i < spec->nr_terms; i++)
		id += hash(spec->terms[i].name) + spec->terms[i].value;
	return id % 17 ? (int)(id % 17) : pm_fail(why, -ENODEV, "no %s", spec->label);
}

static unsigned int source_count(struct pm_env *env, int id)
{
	return id % 4;
}

/* Leaves the temporaries unset, and stops whenever @budget is spent. */
static struct pm_num *run(const struct pm_program *program, int budget)
{
	struct pm_num *frame = malloc(program->frame_size * sizeof(*frame));
	unsigned int pc = 0, spent = 0;
	bool done;

	memset(frame, budget, program->frame_size * sizeof(*frame));
	pm_num_set_ns(&frame[PM_FRAME_DURATION], 10000001);
	pm_num_set_ns(&frame[PM_FRAME_CPU_TIME], 4000000123);
	for (unsigned int i = 0; i < program->nr_inputs; i++)
		pm_num_set_u64(&frame[PM_FRAME_INPUTS + i],
			       edges[program->inputs[i] % ARRAY_SIZE(edges)]);
	do {
		int left = budget;

		done = pm_program_run(program, frame, &pc, &left);
		spent += budget - left;
	} while (!done);
	assert(spent == program->cost);
	return frame;
}

/* A metric has one value, whether it runs alone and at once, or among others and in steps. */
static void compare_programs(struct pm_compiler *c, const int *nodes, unsigned int nr_nodes)
{
	struct pm_arena arena = { 0 };
	const struct pm_program *all = pm_link(c, nodes, nr_nodes, &arena);
	struct pm_num *together = IS_ERR(all) ? NULL : run(all, 1);

	for (unsigned int i = 0; together && i < nr_nodes; i++) {
		const struct pm_program *one = pm_link(c, &nodes[i], 1, &arena);
		char text[PM_NUM_TEXT_MAX];
		struct pm_num *alone;

		if (IS_ERR(one))
			continue;
		alone = run(one, INT_MAX);
		assert(!memcmp(&alone[one->outputs[0]], &together[all->outputs[i]],
			       sizeof(*alone)));
		assert(pm_num_format(text, &alone[one->outputs[0]]) == strlen(text));
		free(alone);
	}
	free(together);
	pm_arena_free(&arena);
}

static void compile_all(const struct pm_defs *defs, const char *cpuid, const char *pmu)
{
	static const char *const identifiers[] = { "i.MX8MM" };
	struct pm_env env = {
		.target = { cpuid, pmu, identifiers, ARRAY_SIZE(identifiers) },
		.literal = literal, .event = event, .source_count = source_count,
	};
	struct pm_compiler *c = pm_compiler_new(defs, &env);
	unsigned int nr_nodes = 0;
	int nodes[NODES_MAX], checked;
	struct pm_error err;

	checked = pm_defs_check(defs, &env.target, &err);
	if (checked)
		check_error(&err);
	for (unsigned int i = 0; c && i < 2 * pm_defs_count(defs); i++) {
		const struct pm_def *def = pm_defs_at(defs, i / 2);
		const struct pm_def *found = pm_defs_find(defs, def->type, def->name, &env.target);
		int node;

		assert(found == pm_compiler_find(c, def->type, def->name));
		if (found != def)
			continue;
		node = pm_compile(c, def, i % 2, &err);
		if (node < 0) {
			check_error(&err);
			assert(checked || !strstr(err.text, "is part of a cycle"));
			continue;
		}
		for (unsigned int j = 0; pm_node_reference(c, node, j); j++)
			assert(pm_node_reference(c, node, j)->type == PM_DEF_METRIC);
		if (nr_nodes < NODES_MAX)
			nodes[nr_nodes++] = node;
	}
	if (c)
		compare_programs(c, nodes, nr_nodes);
	pm_compiler_free(c);
}

static struct pm_defs *apply(struct pm_defs *defs, const char *data, size_t len)
{
	bool undefine = len && *data == '-';
	/* An exact copy, so that the sanitizer sees a read past the end. */
	char *text = malloc(len + undefine);
	struct pm_defs *next;
	struct pm_error err;

	memcpy(text, data, len);
	if (undefine) {
		text[len] = '\0';
		pm_defs_search(defs, text + 1, ~0, NULL);
		next = pm_defs_remove(defs, text + 1, &err);
	} else {
		pm_text_begins(text, len);
		pm_text_depth(text, len, &(struct pm_nesting){ 0 }, NULL);
		next = pm_defs_add(defs, text, len, &err);
	}
	free(text);
	if (IS_ERR(next)) {
		check_error(&err);
		return defs;
	}
	pm_defs_put(defs);
	return next;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *s = (const char *)data, *end = s + size, *next;
	struct pm_defs *defs = NULL;

	for (; s < end; s = next + (next < end)) {
		next = memchr(s, '\f', end - s) ?: end;
		defs = apply(defs, s, next - s);
	}
	compile_all(defs, "GenuineIntel-6-97-2", "cpu_atom");
	compile_all(defs, "0x00000000411fd492", "armv8_pmuv3_0");
	pm_defs_put(defs);
	return 0;
}

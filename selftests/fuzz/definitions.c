// SPDX-License-Identifier: GPL-2.0
/*
 * Drives the parser, compiler and evaluator. The input is a series of writes
 * split by form feeds: a text to define or, after a '-', names to undefine.
 */
#include <assert.h>

#include "fuzz.h"
#include "lang/compile.h"
#include "lang/run.h"

#define NODES_MAX	64

static const u64 edges[] = { 0, 1, 2, 1000, 3000000000, 1ULL << 32, 1ULL << 63, U64_MAX };

static u32 hash(const char *s)
{
	u32 h = 0;

	while (*s)
		h = pmet_hash_step(h, *s++);
	return h;
}

static void check_error(const struct pmet_error *err)
{
	assert(err->text[0]);
	for (const char *s = err->text; *s; s++)
		assert((u8)*s >= ' ' && *s != 0x7f);
}

static int literal(struct pmet_env *env, enum pmet_literal which, u64 *value,
		   struct pmet_error *why)
{
	*value = edges[which % ARRAY_SIZE(edges)];
	return which == PMET_LIT_SLOTS ? pmet_fail(why, -ENOENT, "no slots") : 0;
}

static int event(struct pmet_env *env, const struct pmet_event_spec *spec, struct pmet_error *why)
{
	u32 type, id = hash(spec->label) + hash(spec->pmu ?: "");
	u64 config;

	assert(spec->nr_terms);
	assert(spec->pmu ||
	       (spec->nr_terms == 1 && pmet_generic_event(spec->terms[0].name, &type, &config)));
	for (unsigned int i = 0; i < spec->nr_terms; i++)
		id += hash(spec->terms[i].name) + spec->terms[i].value;
	return id % 17 ? (int)(id % 17) : pmet_fail(why, -ENODEV, "no %s", spec->label);
}

static struct pmet_sources sources(struct pmet_env *env, int id)
{
	return (struct pmet_sources){ id % 4, id % 3, id % 5, id == 7, id == 11 };
}

/* Leaves the temporaries unset, and stops whenever @budget is spent. */
static struct pmet_num *run(const struct pmet_program *program, int budget)
{
	struct pmet_num *frame = malloc(program->frame_size * sizeof(*frame));
	unsigned int pc = 0, spent = 0;
	bool done;

	memset(frame, budget, program->frame_size * sizeof(*frame));
	pmet_num_set_u64(&frame[PMET_FRAME_DURATION], 10000001);
	pmet_num_set_u64(&frame[PMET_FRAME_CPU_TIME], 4000000123);
	for (unsigned int i = PMET_FRAME_SIZES; i < PMET_FRAME_INPUTS; i++)
		pmet_num_set_u64(&frame[i], i);
	for (unsigned int i = 0; i < program->nr_inputs; i++)
		pmet_num_set_u64(&frame[PMET_FRAME_INPUTS + i],
				 edges[program->inputs[i] % ARRAY_SIZE(edges)]);
	do {
		int left = budget;

		done = pmet_program_run(program, frame, &pc, &left);
		spent += budget - left;
	} while (!done);
	assert(spent <= program->cost);
	return frame;
}

/* A metric has one value, whether it runs alone and at once, or among others and in steps. */
static void compare_programs(struct pmet_compiler *c, const int *nodes, unsigned int nr_nodes)
{
	struct pmet_arena arena = { 0 };
	const struct pmet_program *all = pmet_link(c, nodes, nr_nodes, &arena);
	struct pmet_num *together = IS_ERR(all) ? NULL : run(all, 1);

	for (unsigned int i = 0; together && i < nr_nodes; i++) {
		const struct pmet_program *one = pmet_link(c, &nodes[i], 1, &arena);
		char text[PMET_NUM_TEXT_MAX];
		struct pmet_num *alone;

		if (IS_ERR(one))
			continue;
		alone = run(one, INT_MAX);
		assert(!memcmp(&alone[one->outputs[0]], &together[all->outputs[i]],
			       sizeof(*alone)));
		assert(pmet_num_format(text, &alone[one->outputs[0]]) == strlen(text));
		free(alone);
	}
	free(together);
	pmet_arena_free(&arena);
}

static void compile_all(const struct pmet_defs *defs, const char *cpuid, const char *pmu)
{
	static const char *const identifiers[] = { "i.MX8MM" };
	struct pmet_env env = {
		.target = { cpuid, pmu, identifiers, ARRAY_SIZE(identifiers) },
		.literal = literal, .event = event, .sources = sources,
	};
	struct pmet_compiler *c = pmet_compiler_new(defs, &env);
	unsigned int nr_nodes = 0;
	int nodes[NODES_MAX], checked;
	struct pmet_error err;

	checked = pmet_defs_check(defs, &env.target, &err);
	if (checked)
		check_error(&err);
	for (unsigned int i = 0; c && i < 2 * pmet_defs_count(defs); i++) {
		const struct pmet_def *def = pmet_defs_at(defs, i / 2);
		const struct pmet_def *found = pmet_defs_find(defs, def->type, def->name,
							      &env.target);
		int node;

		assert(found == pmet_compiler_find(c, def->type, def->name));
		if (found != def)
			continue;
		node = pmet_compile(c, def, i % 2, &err);
		if (node < 0) {
			check_error(&err);
			assert(checked || !strstr(err.text, "is part of a cycle"));
			continue;
		}
		for (unsigned int j = 0; pmet_node_reference(c, node, j); j++)
			assert(pmet_node_reference(c, node, j)->type == PMET_DEF_METRIC);
		if (nr_nodes < NODES_MAX)
			nodes[nr_nodes++] = node;
	}
	if (c)
		compare_programs(c, nodes, nr_nodes);
	pmet_compiler_free(c);
}

static struct pmet_defs *apply(struct pmet_defs *defs, const char *data, size_t len)
{
	bool undefine = len && *data == '-';
	/* An exact copy, so that the sanitizer sees a read past the end. */
	char *text = malloc(len + undefine);
	struct pmet_defs *next;
	struct pmet_error err;

	memcpy(text, data, len);
	if (undefine) {
		text[len] = '\0';
		pmet_defs_search(defs, text + 1, ~0, NULL);
		next = pmet_defs_remove(defs, text + 1, &err);
	} else {
		pmet_text_begins(text, len);
		pmet_text_depth(text, len, &(struct pmet_nesting){ 0 }, NULL);
		next = pmet_defs_add(defs, text, len, NULL, &err);
	}
	free(text);
	if (IS_ERR(next)) {
		check_error(&err);
		return defs;
	}
	pmet_defs_put(defs);
	return next;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *s = (const char *)data, *end = s + size, *next;
	struct pmet_defs *defs = NULL;

	for (; s < end; s = next + (next < end)) {
		next = memchr(s, '\f', end - s) ?: end;
		defs = apply(defs, s, next - s);
	}
	compile_all(defs, "GenuineIntel-6-97-2", "cpu_atom");
	compile_all(defs, "0x00000000411fd492", "armv8_pmuv3_0");
	pmet_defs_put(defs);
	return 0;
}

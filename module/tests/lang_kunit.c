// SPDX-License-Identifier: GPL-2.0
/* From a text to a value: formulas, events, "for" lines and errors, on a made-up machine. */
#include <kunit/test.h>
#include <linux/perf_event.h>

#include "lang/compile.h"
#include "lang/glob.h"
#include "lang/run.h"

/* The i-th event that is bound counts 1000 * (i + 1), and the PMU "none" is missing. */
struct machine {
	struct pmet_env env;
	struct pmet_defs *defs;
	struct pmet_compiler *compiler;
	struct pmet_arena arena;
	struct pmet_error err;
	struct pmet_error bound;	/* the events, in perf's syntax, with PMET_MOD_* in hex */
	char value[PMET_NUM_TEXT_MAX];
	int nr_bound;
};

struct row {
	const char *in, *out;
};

static int literal(struct pmet_env *env, enum pmet_literal which, u64 *value,
		   struct pmet_error *why)
{
	*value = which == PMET_LIT_SMT_ON ? 1 : which == PMET_LIT_NUM_CPUS ? 8 : 0;
	return which == PMET_LIT_SLOTS ? pmet_fail(why, -ENOENT, "no slots") : 0;
}

static int event(struct pmet_env *env, const struct pmet_event_spec *spec, struct pmet_error *why)
{
	struct machine *m = container_of(env, struct machine, env);
	unsigned int i;

	if (spec->pmu && !strcmp(spec->pmu, "none"))
		return pmet_fail(why, -ENODEV, "no PMU named none");
	if (!spec->pmu && !pmet_builtin_event(spec->terms[0].name))
		return pmet_fail(why, -ENODEV, "no PMU has that alias");
	pmet_error_append(&m->bound, "%s%s/", m->nr_bound ? " " : "", spec->pmu ?: "");
	for (i = 0; i < spec->nr_terms; i++) {
		pmet_error_append(&m->bound, "%s%s", i ? "," : "", spec->terms[i].name);
		if (!spec->terms[i].bare)
			pmet_error_append(&m->bound, "=0x%llx", spec->terms[i].value);
	}
	pmet_error_append(&m->bound, "/%x", spec->modifiers);
	return m->nr_bound++;
}

static struct pmet_sources sources(struct pmet_env *env, int id)
{
	return (struct pmet_sources){ .boxes = 3, .counts = 6, .level = PMET_NR_SIZES };
}

static int machine_init(struct kunit *test)
{
	static const char *const identifiers[] = { "i.MX8MM" };
	struct machine *m = kunit_kzalloc(test, sizeof(*m), GFP_KERNEL);

	if (!m)
		return -ENOMEM;
	m->env = (struct pmet_env){
		.target = { "GenuineIntel-6-97-2", "cpu_atom", identifiers, 1 },
		.literal = literal, .event = event, .sources = sources,
	};
	test->priv = m;
	return 0;
}

static void machine_exit(struct kunit *test)
{
	struct machine *m = test->priv;

	pmet_compiler_free(m->compiler);
	pmet_defs_put(m->defs);
	pmet_arena_free(&m->arena);
}

/* This and the next two return "", or else the error. */
static const char *take(struct machine *m, struct pmet_defs *defs)
{
	if (IS_ERR(defs))
		return m->err.text;
	pmet_compiler_free(m->compiler);
	pmet_defs_put(m->defs);
	m->defs = defs;
	m->compiler = pmet_compiler_new(defs, &m->env);
	return pmet_defs_check(defs, &m->env.target, &m->err) ? m->err.text : "";
}

static const char *define(struct machine *m, const char *text)
{
	return take(m, pmet_defs_add(m->defs, text, strlen(text), NULL, &m->err));
}

static const char *undefine(struct machine *m, const char *names)
{
	return take(m, pmet_defs_remove(m->defs, names, &m->err));
}

static int compile(struct kunit *test, enum pmet_def_type type, const char *name, bool clear)
{
	struct machine *m = test->priv;
	const struct pmet_def *def = pmet_defs_find(m->defs, type, name, &m->env.target);

	KUNIT_ASSERT_NOT_NULL(test, def);
	return pmet_compile(m->compiler, def, clear, &m->err);
}

static const struct pmet_program *link_one(struct kunit *test, int node)
{
	struct machine *m = test->priv;
	const struct pmet_program *program = pmet_link(m->compiler, &node, 1, &m->arena);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, program);
	return program;
}

/* The value as sysfs would show it, or why there is none. Runs one operation at a time. */
static const char *value_of(struct kunit *test, int node)
{
	struct machine *m = test->priv;
	const struct pmet_program *program;
	unsigned int i, pc = 0;
	struct pmet_num *frame;
	int budget;

	if (node < 0)
		return m->err.text;
	program = link_one(test, node);
	frame = kunit_kcalloc(test, program->frame_size, sizeof(*frame), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, frame);
	pmet_num_set_u64(&frame[PMET_FRAME_DURATION], NSEC_PER_SEC / 2);
	pmet_num_set_u64(&frame[PMET_FRAME_CPU_TIME], 2 * NSEC_PER_SEC);
	for (i = 0; i < program->nr_inputs; i++)
		pmet_num_set_u64(&frame[PMET_FRAME_INPUTS + i], 1000 * (program->inputs[i] + 1));
	do {
		budget = 1;
	} while (!pmet_program_run(program, frame, &pc, &budget));
	pmet_num_format(m->value, &frame[program->outputs[0]]);
	return m->value;
}

static const char *evaluate(struct kunit *test, const char *name)
{
	return value_of(test, compile(test, PMET_DEF_METRIC, name, false));
}

static void define_m(struct kunit *test, const char *formula)
{
	struct machine *m = test->priv;
	char text[160];

	snprintf(text, sizeof(text), "metric m = %s", formula);
	KUNIT_ASSERT_STREQ(test, define(m, text), "");
}

static const struct row formulas[] = {
	{ "1 + 2 * 3 - 8 / 4 / 2", "6.000000" },
	{ "2 - -3 * -(1 + 1)", "-4.000000" },
	{ "1 | 1 ^ 1 & 0 < 1", "1.000000" },
	{ "1 if 0 else 2 if 0 else 3", "3.000000" },
	{ "max(1 if 0 else 5, 2) + min(.5, 5.)", "5.500000" },
	{ "1923 / 0", "nan" },
	{ "d_ratio(5, 0)", "0.000000" },
	{ "d_ratio(NaN, cs - cs)", "0.000000" },
	{ "1 if 1 else 1 / 0", "1.000000" },
	{ "1 if cs else 1 / 0", "1.000000" },
	{ "1 if cs < 1 else 2", "2.000000" },
	{ "1 if NaN else 2", "1.000000" },
	{ "7.9 % 2.9", "1.000000" },
	{ "-7 % 3", "-1.000000" },
	{ "7 % 0.5", "nan" },
	{ "NaN < 1", "nan" },
	{ "(cs - cs) & NaN", "0.000000" },
	{ "NaN | cs", "1.000000" },
	{ "NaN ^ 1", "nan" },
	{ "max(NaN, 2)", "2.000000" },
	{ "min(2, NaN)", "nan" },
	{ "min(cs * 1e38, 1)", "overflow" },
	{ "1 if cs * 1e38 else 2", "overflow" },
	{ "cycles / 2 if #SMT_on else cycles", "500.000000" },
	{ "cycles / duration_time + cpu_time + #num_cpus", "2010.000000" },
	{ "source_count(cha@event=1@) + has_event(cycles) + has_event(none@x@)", "4.000000" },
	{ "has_event(unheard_of)", "0.000000" },
	{ "aggr_nr(cha@event=1@)", "6.000000" },
	{ "strcmp_cpuid_str(GenuineIntel\\-6\\-97)", "1.000000" },
	{ "cycles / 1e9; unit 1e3MHz", "0.00100000" },
	{ "4k.x; unit 2; metric 4k.x = 3; unit 100%", "6.000000" },
	{ "faults; metric faults = faults / duration_time", "1000.000000" },
	{ "max(none@x@, 1)", "no PMU named none" },
	{ "cycles * #slots", "no slots" },
	{ "x; for pmu=cpu_core; event x = cpu/event=1/", "event x is not defined for this CPU" },
	{ "x; for pmu=cpu_core; metric x = 1", "metric x is not defined for this CPU" },
};

/* In the name of a case, KTAP would take a '#' for a directive, and a newline for its end. */
#define TEXT_PARAM(name, array)							\
	static void describe_##name(typeof(&(array)[0]) row, char *text)	\
	{									\
		strscpy(text, row->in, KUNIT_PARAM_DESC_SIZE);			\
		strreplace(text, '#', '_');					\
		strreplace(text, '\n', ';');					\
	}									\
	KUNIT_ARRAY_PARAM(name, array, describe_##name)

TEXT_PARAM(formula, formulas);

static void formulas_give_perfs_results(struct kunit *test)
{
	const struct row *row = test->param_value;

	define_m(test, row->in);
	KUNIT_EXPECT_STREQ(test, evaluate(test, "m"), row->out);
}

static const struct row events[] = {
	{ "cycles:kHh + cycles:kHh + TSC", "/cycles/16 msr/tsc/0" },
	{ "task\\-clock:GI", "/task-clock/28" },
	{ "UOPS", "cpu_atom/event=0xc2,umask=0x2/1" },
	{ "uops@umask\\=0x80\\,edge@k", "cpu_atom/event=0xc2,umask=0x2,umask=0x80,edge/2" },
	{ "cpu@uops,cmask=10@H", "cpu/event=0xc2,umask=0x2,cmask=0xa/11" },
	{ "cpu_core@uops@", "cpu_core/uops/0" },
	{ "cha_0@ticks@", "cha_0/event=0x0/0" },
	{ "imc@ticks@", "imc/ticks/0" },
	{ "cycles\\-t", "cpu/cycles-t/0" },
	{ "cycles@cmask=1@", "cpu/cycles,cmask=0x1/0" },
	{ "again:u", "cpu_atom/event=0xc2,umask=0x2/1" },
	{ "cycles if #smt_on else instructions", "/cycles/0" },
	{ "d_ratio(cycles, #has_pmem) + (0 & cs) + (1 | faults)", "" },
	{ "none@x@ if has_event(none@x@) else cs", "/cs/0" },
};

TEXT_PARAM(event, events);

static void only_live_events_are_bound_and_once(struct kunit *test)
{
	const struct row *row = test->param_value;
	struct machine *m = test->priv;

	KUNIT_ASSERT_STREQ(test, define(m, "event uops = cpu_atom/event=0xc2, umask=2/u"), "");
	KUNIT_ASSERT_STREQ(test, define(m, "event ticks = uncore_cha/event=0/"), "");
	KUNIT_ASSERT_STREQ(test, define(m, "event cycles-t = cpu/cycles-t/"), "");
	KUNIT_ASSERT_STREQ(test, define(m, "event again = uops:k"), "");
	define_m(test, row->in);
	KUNIT_EXPECT_GE(test, compile(test, PMET_DEF_METRIC, "m", false), 0);
	KUNIT_EXPECT_STREQ(test, m->bound.text, row->out);
}

/* The start of each message. */
static const struct row errors[] = {
	{ "metric m = 1 => 1", "line 1, column 14: unexpected '='; compare with '=='" },
	{ "metric m = ~1", "line 1, column 12: expected a number, a name or '(', found '~'" },
	{ "metric m = 1 +", "line 1, column 15: expected a number, a name or '(', but the line" },
	{ "metric m = (1", "line 1, column 12: '(' has no ')'" },
	{ "metric m = 1)", "line 1, column 13: ')' has no '('" },
	{ "metric m = 1 if 2", "line 1, column 18: expected 'else'" },
	{ "metric m = max(1)", "line 1, column 17: the function takes two arguments" },
	{ "metric m = 0,5 * cs", "line 1, column 13: decimal comma" },
	{ "metric m = max(0,5, cs)", "line 1, column 17: decimal comma" },
	{ "metric m = 1; unit 0,5MB", "line 1, column 21: decimal comma" },
	{ "metric m = 2 \342\210\222 1", "line 1, column 14: typographic minus (U+2212)" },
	{ "metric m = \342\200\234cs\342\200\235", "line 1, column 12: typographic quote (U+201C)" },
	{ "metric m = 1e39", "line 1, column 12: number out of range" },
	{ "metric m = cylces", "line 1, column 12: unknown name 'cylces'; did you mean 'cycles'?" },
	{ "metric m = task-clock", "line 1, column 12: '-' subtracts" },
	{ "metric m = #smt", "line 1, column 12: unknown literal '#smt'" },
	{ "metric m = ratio(1, 2)", "line 1, column 12: unknown function 'ratio'; did you mean" },
	{ "metric m = cycles:p", "line 1, column 19: modifier 'p' needs sampling" },
	{ "metric m = cpu@event=1", "line 1, column 23: expected ',' or '@'" },
	{ "metric m = cpu@chip\\=?@", "line 1, column 22: '?' is not supported" },
	{ "metric a = 1; metric m = a:u", "line 1, column 26: 'a' is a metric" },
	{ "metric a = b; metric b = a", "line 1, column 26: cycle among metrics: b -> a -> b" },
	{ "event a = b; event b = a", "line 1, column 24: cycle among events: b -> a -> b" },
	{ "metric cpus = 1", "line 1, column 8: 'cpus' is reserved" },
	{ "metric .. = 1", "line 1, column 8: '..' is reserved" },
	{ "metric a/b = 1", "line 1, column 9: expected '=', found '/'" },
	{ "metrc m = 1", "line 1, column 1: unknown keyword 'metrc'; did you mean 'metric'?" },
	{ "unit 100%", "line 1, column 1: 'unit' must follow a definition" },
	{ "metric m = 1; freeze", "line 1, column 15: 'freeze' does not apply to metrics" },
	{ "alarm a = 1; windows 0", "line 1, column 22: expected a whole number from 1" },
	{ "scope die2 = cpus 1", "line 1, column 7: 'die2' is reserved" },
	{ "scope s = cpus 3-1", "line 1, column 16: expected a list of CPUs" },
	{ "scope s = pid 0", "line 1, column 15: expected the number of a process" },
	{ "scope s = cgroups /a", "line 1, column 11: unknown kind of scope 'cgroups'; did you" },
	{ "scope s = cgroup /a b", "line 1, column 20: a path with blanks" },
	{ "scope s = cgroup \"/a; x", "line 1, column 18: this quote is not closed" },
	{ "scope s = cgroup /a/../b", "line 1, column 21: the path of a cgroup cannot have" },
	{ "metric m = 1; parent a b", "line 1, column 23: expected the name of one metric" },
	{ "metric m = 1; threshold nope", "line 1, column 25: unknown name 'nope'" },
	{ "alarm a = 1; scope node", "line 1, column 20: unknown scope 'node'; use one of cpu," },
	{ "alarm a = 1; clear nope", "line 1, column 20: unknown name 'nope'" },
	{ "for cpu=x", "line 1, column 5: expected all, cpuid=, pmu= or identifier=" },
	{ "event e = cpu/event=0x10000000000000000/", "line 1, column 21: the value of event" },
};

TEXT_PARAM(error, errors);

static void errors_give_place_and_cause(struct kunit *test)
{
	const struct row *row = test->param_value;
	const char *text = define(test->priv, row->in);

	KUNIT_EXPECT_TRUE_MSG(test, str_has_prefix(text, row->out), "got: %s", text);
}

static const struct row filters[] = {
	{ "for cpuid=GenuineIntel-6-97; metric m = 2", "2.000000" },
	{ "for cpuid=GenuineIntel-6-9; metric m = 2", "1.000000" },
	{ "for cpuid=AuthenticAMD-*, GenuineIntel-6-9[7A]-[0-4]; metric m = 2", "2.000000" },
	{ "for cpuid=GenuineIntel-6-97-[!2]; metric m = 2", "1.000000" },
	{ "for cpuid=Genuine* pmu=cpu_core; metric m = 2", "1.000000" },
	{ "for identifier=i.MX8M?; metric m = 2", "2.000000" },
	{ "for identifier=imx93; metric m = 2", "1.000000" },
	{ "for pmu=cpu_atom; metric m = 2; for cpuid=*; metric m = 3", "3.000000" },
	{ "for pmu=cpu_atom; metric m = 2; for all; metric m = 3", "3.000000" },
	{ "metric M = 2", "1.000000" },
};

TEXT_PARAM(filter, filters);

static void the_latest_definition_that_applies_wins(struct kunit *test)
{
	const struct row *row = test->param_value;

	define_m(test, "1");
	KUNIT_ASSERT_STREQ(test, define(test->priv, row->in), "");
	KUNIT_EXPECT_STREQ(test, evaluate(test, "m"), row->out);
}

static void arm_cpuids_match_as_in_perf(struct kunit *test)
{
	struct machine *m = test->priv;

	m->env.target.cpuid = "0x00000000411fd492";
	define_m(test, "1; for cpuid=0x00000000410fd490; metric m = 2");
	KUNIT_EXPECT_STREQ(test, evaluate(test, "m"), "2.000000");

	KUNIT_EXPECT_TRUE(test, pmet_cpuid_is("0x00000000411fd492", "0x410fd493"));
	KUNIT_EXPECT_TRUE(test, pmet_cpuid_is("0x00000000410fd493", "0x410fd493"));
	KUNIT_EXPECT_FALSE(test, pmet_cpuid_is("0x00000000410fd492", "0x410fd493"));
	KUNIT_EXPECT_FALSE(test, pmet_cpuid_is("0x00000000410fd4f3", "0x410fd490"));
}

static void an_alarm_sees_the_value_after_the_factor(struct kunit *test)
{
	const struct pmet_def *def;
	struct machine *m = test->priv;

	define_m(test, "0.5; unit 100%; alarm m = m; clear m + 1; scope die; windows 3; freeze");
	KUNIT_EXPECT_STREQ(test, value_of(test, compile(test, PMET_DEF_ALARM, "m", false)),
			   "50.000000");
	KUNIT_EXPECT_STREQ(test, value_of(test, compile(test, PMET_DEF_ALARM, "m", true)),
			   "51.000000");
	def = pmet_defs_find(m->defs, PMET_DEF_ALARM, "m", NULL);
	KUNIT_EXPECT_EQ(test, def->scope, 2);
	KUNIT_EXPECT_EQ(test, def->windows, 3);
	KUNIT_EXPECT_TRUE(test, def->freeze);
}

static void a_named_metric_is_evaluated_once(struct kunit *test)
{
	struct machine *m = test->priv;
	int node;

	define_m(test, "a + a + (b & 0) + (1 if 1 else b); metric a = cs / 4; metric b = faults");
	node = compile(test, PMET_DEF_METRIC, "m", false);
	KUNIT_ASSERT_STREQ(test, value_of(test, node), "501.000000");
	KUNIT_EXPECT_EQ(test, link_one(test, node)->nr_insns, 4);
	KUNIT_EXPECT_EQ(test, link_one(test, node)->nr_inputs, 1);
	KUNIT_EXPECT_STREQ(test, pmet_node_reference(m->compiler, node, 0)->name, "a");
	KUNIT_EXPECT_NULL(test, pmet_node_reference(m->compiler, node, 1));
}

static void equal_formulas_have_equal_images(struct kunit *test)
{
	const struct pmet_program *a, *b, *c;

	define_m(test, "cs / 2; metric b = faults / (1 + 1); metric c = cs / 3");
	a = link_one(test, compile(test, PMET_DEF_METRIC, "m", false));
	b = link_one(test, compile(test, PMET_DEF_METRIC, "b", false));
	c = link_one(test, compile(test, PMET_DEF_METRIC, "c", false));
	KUNIT_ASSERT_EQ(test, a->image_size, b->image_size);
	KUNIT_ASSERT_EQ(test, a->image_size, c->image_size);
	KUNIT_EXPECT_MEMEQ(test, a->image, b->image, a->image_size);
	KUNIT_EXPECT_MEMNEQ(test, a->image, c->image, a->image_size);
}

static void attributes_survive_windows_line_ends(struct kunit *test)
{
	static const char text[] =
		"\xef\xbb\xbfmetric\tm\t=\t1\r\n\r\n\tunit 1e3 per op \r\n groups a,b c\r\n description \303\251; x";
	struct machine *m = test->priv;
	const struct pmet_def *def;

	KUNIT_ASSERT_STREQ(test, define(m, text), "");
	def = pmet_defs_at(m->defs, 0);
	KUNIT_EXPECT_STREQ(test, def->formula, "1");
	KUNIT_EXPECT_STREQ(test, def->unit, "per op");
	KUNIT_EXPECT_STREQ(test, def->description, "\303\251; x");
	KUNIT_ASSERT_EQ(test, def->nr_groups, 3);
	KUNIT_EXPECT_STREQ(test, def->groups[2], "c");
}

static void what_is_needed_cannot_be_undefined(struct kunit *test)
{
	struct machine *m = test->priv;

	define_m(test, "base; groups memory; metric base = cpu@uops@; event uops = cpu/event=1/");
	KUNIT_EXPECT_STREQ(test, pmet_defs_search(m->defs, "memroy", ~0, NULL).best, "memory");
	KUNIT_EXPECT_STREQ(test, undefine(m, "base"), "cannot undefine base: metric m needs it");
	KUNIT_EXPECT_STREQ(test, undefine(m, "UOPS"), "cannot undefine uops: metric base needs it");
	KUNIT_EXPECT_STREQ(test, undefine(m, "bse"), "'bse' is not defined; did you mean 'base'?");
	KUNIT_EXPECT_STREQ(test, undefine(m, "base, m\n"), "");
	KUNIT_EXPECT_EQ(test, pmet_defs_count(m->defs), 1);
}

#define BEGINS(text)	pmet_text_begins(text, sizeof(text) - 1)
#define ENDS(text)	(!pmet_text_depth(text, sizeof(text) - 1, &(struct pmet_nesting){}, NULL))

static void begin_and_end_frame_a_text(struct kunit *test)
{
	KUNIT_EXPECT_TRUE(test, BEGINS("\xef\xbb\xbf begin\r\nmetric"));
	KUNIT_EXPECT_TRUE(test, BEGINS("begin; metric m = 1"));
	KUNIT_EXPECT_FALSE(test, BEGINS("beginning"));
	KUNIT_EXPECT_TRUE(test, ENDS("begin\n end \r\n\r\n"));
	KUNIT_EXPECT_TRUE(test, ENDS("begin; metric m = 1; end"));
	KUNIT_EXPECT_FALSE(test, ENDS("begin\nmetric m = frontend\n"));
	KUNIT_EXPECT_FALSE(test, ENDS("begin\nmetric m = 1; description the; end\n"));
	KUNIT_EXPECT_FALSE(test, ENDS("begin\n# the; end\n"));
}

static void generic_names_have_the_kernels_numbers(struct kunit *test)
{
	static const struct {
		const char *name;
		u32 type;
		u64 config;
	} rows[] = {
		{ "CPU-Cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
		{ "branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES },
		{ "idle-cycles-backend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND },
		{ "ref-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES },
		{ "cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK },
		{ "migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS },
		{ "major-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ },
		{ "cgroup-switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CGROUP_SWITCHES },
		{ "LLC-stores", PERF_TYPE_HW_CACHE,
		  PERF_COUNT_HW_CACHE_LL | PERF_COUNT_HW_CACHE_OP_WRITE << 8 },
		{ "branch-load-misses", PERF_TYPE_HW_CACHE,
		  PERF_COUNT_HW_CACHE_BPU | PERF_COUNT_HW_CACHE_RESULT_MISS << 16 },
	};
	unsigned int i;
	u64 config;
	u32 type;

	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		KUNIT_ASSERT_TRUE(test, pmet_generic_event(rows[i].name, &type, &config));
		KUNIT_EXPECT_EQ_MSG(test, type, rows[i].type, "%s", rows[i].name);
		KUNIT_EXPECT_EQ_MSG(test, config, rows[i].config, "%s", rows[i].name);
	}
	KUNIT_EXPECT_FALSE(test, pmet_generic_event("LLC-loads-stores", &type, &config));
	KUNIT_EXPECT_FALSE(test, pmet_generic_event("node", &type, &config));
}

static void globs_match_all_of_a_text(struct kunit *test)
{
	KUNIT_EXPECT_TRUE(test, pmet_glob_match("hisi_*_ddrc*", "hisi_sccl1_ddrc0", false));
	KUNIT_EXPECT_TRUE(test, pmet_glob_match("*ab?[]x-]", "aababb]", false));
	KUNIT_EXPECT_TRUE(test, pmet_glob_match("TMA_[A-F]*", "tma_core", true));
	KUNIT_EXPECT_TRUE(test, pmet_glob_match("a[", "a[", false));
	KUNIT_EXPECT_FALSE(test, pmet_glob_match("TMA*", "tma", false));
	KUNIT_EXPECT_FALSE(test, pmet_glob_match("*a", "ab", false));
}

static struct kunit_case lang_cases[] = {
	KUNIT_CASE_PARAM(formulas_give_perfs_results, formula_gen_params),
	KUNIT_CASE_PARAM(only_live_events_are_bound_and_once, event_gen_params),
	KUNIT_CASE_PARAM(errors_give_place_and_cause, error_gen_params),
	KUNIT_CASE_PARAM(the_latest_definition_that_applies_wins, filter_gen_params),
	KUNIT_CASE(arm_cpuids_match_as_in_perf),
	KUNIT_CASE(an_alarm_sees_the_value_after_the_factor),
	KUNIT_CASE(a_named_metric_is_evaluated_once),
	KUNIT_CASE(equal_formulas_have_equal_images),
	KUNIT_CASE(attributes_survive_windows_line_ends),
	KUNIT_CASE(what_is_needed_cannot_be_undefined),
	KUNIT_CASE(begin_and_end_frame_a_text),
	KUNIT_CASE(generic_names_have_the_kernels_numbers),
	KUNIT_CASE(globs_match_all_of_a_text),
	{ }
};

static struct kunit_suite lang_suite = {
	.name = "pmetrics_lang",
	.init = machine_init,
	.exit = machine_exit,
	.test_cases = lang_cases,
};

kunit_test_suite(lang_suite);

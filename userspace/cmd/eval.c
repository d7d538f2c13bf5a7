// SPDX-License-Identifier: GPL-2.0
/*
 * pmetrics eval: the module's compiler and evaluator, on counts from a file. Formulas are
 * compiled once for each kind of core, and run on each row of a recording.
 */
#include "../../uapi/pmetrics.h"
#include "cmd/commands.h"
#include "lang/compile.h"
#include "lang/glob.h"
#include "lang/run.h"
#include "lib/catalog.h"
#include "lib/counts.h"
#include "lib/definitions.h"
#include "lib/name_table.h"
#include "lib/recording.h"
#include "lib/text.h"

/* Three more than sysfs shows, which is too few to compare with perf at 1e-6. */
#define EVAL_DIGITS	9
#define SYSFS_DIGITS	6

struct formula {
	const struct pmet_def *def;
	const struct pmet_program *program;	/* or NULL, for the reason in @why */
	char *why;
	u8 levels;
};

/* The metrics that are wanted, on one kind of core. */
struct formulas {
	struct formula *at;
	size_t count;
};

static struct file_options options;
static struct pmet_defs *defs;
static struct pmet_compiler *compiler;
static struct pmet_arena arena;
static struct name_table said;		/* on standard error */
static struct words recorded_labels;	/* of the recording's inputs */

/* An event's id is its index among the counts, or after those its input in the recording. */
static int find_recorded(const char *label, struct spelling wanted, const char *core,
			 struct pmet_error *why)
{
	int input = recording_find(wanted, core, why);

	if (input < 0)
		return input;
	words_add(&recorded_labels, xasprintf("%s", label));
	return nr_counts + input;
}

static bool has_count(const char *label)
{
	struct pmet_error why;

	if (find_count(label, true))
		return true;
	return recording_exists() &&
	       (find_recorded(label, spelling_of_name(label), "", &why) >= 0 || *why.text);
}

/* Metric names keep their case, so a count for "ipc" does not stand for the metric IPC. */
static int env_counted(struct pmet_env *env, const char *label)
{
	bool is_metric = pmet_compiler_find(compiler, PMET_DEF_METRIC, label);
	const struct count *count = find_count(label, !is_metric);
	struct spelling wanted;
	struct pmet_error why;

	if (count)
		return count - counts;
	if (is_metric || !recording_exists())
		return -1;
	/* A generic name may have been defined anew, as in "event cycles = cycles:u". */
	wanted = spelling_of_name(label);
	return wanted.generic ? -1 : find_recorded(label, wanted, env->target.pmu, &why);
}

static int env_event(struct pmet_env *env, const struct pmet_event_spec *spec,
		     struct pmet_error *why)
{
	char *for_perf;
	int id;

	if (!recording_exists())
		return pmet_fail(why, -ENOENT, "no count for %s", spec->label);
	id = find_recorded(spec->label, spelling_of_spec(spec), env->target.pmu, why);
	/* If perf has it by name, that says better what is amiss. */
	if (id < 0 && !*why->text)
		find_recorded(spec->label, spelling_of_name(spec->label), env->target.pmu, why);
	if (id >= 0 || *why->text)
		return id;
	for_perf = spelling_for_perf(spec, *env->target.pmu ? env->target.pmu : NULL);
	pmet_fail(why, 0, "no count for %s; record it with -e %s", spec->label, for_perf);
	free(for_perf);
	return id;
}

static int fail_missing(const char *name, struct pmet_error *why)
{
	pmet_fail(why, 0, "no count for %s", name);
	if (recording_exists() && *name == '#')
		pmet_error_append(why, "; add a line '%s NUMBER' to the counts", name);
	else if (recording_exists())
		pmet_error_append(why, "; record it with -e %s", *name == 'd' ? name : "cpu-clock");
	return -ENOENT;
}

static int whole_count(const char *name, u64 *value, struct pmet_error *why)
{
	const struct count *count = find_count(name, true);

	if (!count)
		return fail_missing(name, why);
	if (count->value.hi || count->value.frac)
		die(STATUS_FAILED, "line %u of the counts: %s must be a whole number", count->line,
		    count->name);
	*value = count->value.lo;
	return 0;
}

static int env_literal(struct pmet_env *env, enum pmet_literal literal, u64 *value,
		       struct pmet_error *why)
{
	return whole_count(pmet_literal_name(literal), value, why);
}

/* From a line such as "aggr_nr(EVENT) 4", or else from "aggr_nr 4", which is for every event. */
static unsigned int number_of(const char *function, int id)
{
	const char *event = id < nr_counts ? counts[id].name : recorded_labels.at[id - nr_counts];
	char *name = xasprintf("%s(%s)", function, event);
	struct pmet_error why;
	u64 value = 0;

	if (whole_count(name, &value, &why))
		whole_count(function, &value, &why);
	free(name);
	return value <= UINT_MAX ? value : 0;
}

static struct pmet_sources env_sources(struct pmet_env *env, int id)
{
	return (struct pmet_sources){
		.boxes = number_of("source_count", id),
		.counts = number_of("aggr_nr", id),
		.level = PMET_NR_SIZES,
	};
}

/* The environment of --events: a machine with every event, and one answer to every question. */
static struct name_table perf_events;

static int any_event(struct pmet_env *env, const struct pmet_event_spec *spec,
		     struct pmet_error *why)
{
	if (spec->pmu && !strcmp(spec->pmu, "pmetrics"))
		return pmet_fail(why, -ENOENT, "only the module can count %s", spec->label);
	return name_table_add(&perf_events, spelling_for_perf(spec, options.target.pmu));
}

static bool word_names(const char *word, const struct pmet_def *metric)
{
	bool named = pmet_glob_match(word, metric->name, false);

	for (unsigned int i = 0; !named && i < metric->nr_groups; i++)
		named = pmet_glob_match(word, metric->groups[i], false);
	return named;
}

static bool is_wanted(const struct pmet_def *metric)
{
	bool wanted = !options.metrics.count && (!options.path || metric->loaded);

	for (size_t i = 0; !wanted && i < options.metrics.count; i++)
		wanted = word_names(options.metrics.at[i], metric);
	return wanted && !metric->hidden;
}

static void check_words(void)
{
	for (size_t i = 0; i < options.metrics.count; i++) {
		const char *word = options.metrics.at[i];
		bool known = false;
		struct pmet_error err;
		struct pmet_nearest nearest;

		for (unsigned int j = 0; !known && j < pmet_defs_count(defs); j++)
			known = pmet_defs_at(defs, j)->type == PMET_DEF_METRIC &&
				word_names(word, pmet_defs_at(defs, j));
		if (known)
			continue;
		nearest = pmet_defs_search(defs, word, BIT(PMET_DEF_METRIC) | PMET_SEARCH_GROUPS, NULL);
		pmet_fail(&err, 0, "no metric or group matches '%.160s'", word);
		pmet_nearest_suggest(&nearest, &err);
		die(STATUS_USAGE, "%s", err.text);
	}
}

static struct formula compile_metric(const struct pmet_def *metric)
{
	struct formula formula = { metric, .levels = PMET_EVERY_LEVEL };
	struct pmet_error why;
	int node = pmet_compile(compiler, metric, false, &why);
	const struct pmet_program *program;

	program = node < 0 ? ERR_PTR(node) : pmet_link(compiler, &node, 1, &arena);
	if (program == ERR_PTR(-ENOMEM))
		die(STATUS_FAILED, "out of memory");
	if (program == ERR_PTR(-E2BIG))
		pmet_fail(&why, 0, "a metric is limited to %u operations", PMET_PROGRAM_MAX);
	if (IS_ERR(program)) {
		formula.why = xasprintf("%s", why.text);
	} else {
		formula.program = program;
		formula.levels = pmet_node_levels(compiler, node);
	}
	return formula;
}

static struct formulas compile_all(struct pmet_env env, const char *core)
{
	bool whole_catalog = !options.path && !options.metrics.count;
	struct formulas formulas = {};
	struct pmet_error err;

	env.target = options.target;
	env.target.pmu = core;
	if (pmet_defs_check(defs, &env.target, &err))
		die(STATUS_FAILED, "%s: %s", options.path ?: "the catalog", err.text);
	compiler = pmet_compiler_new(defs, &env);
	if (!compiler)
		die(STATUS_FAILED, "out of memory");

	for (unsigned int i = 0; i < pmet_defs_count(defs); i++) {
		const struct pmet_def *def = pmet_defs_at(defs, i);
		struct formula formula;

		if (pmet_compiler_find(compiler, PMET_DEF_METRIC, def->name) != def || !is_wanted(def))
			continue;
		formula = compile_metric(def);
		if (whole_catalog && (!formula.program || !formula.program->nr_inputs))
			continue;
		formulas.at = xgrow(formulas.at, formulas.count, sizeof(formula));
		formulas.at[formulas.count++] = formula;
	}
	pmet_compiler_free(compiler);
	return formulas;
}

/* A line of the counts holds for each row that does not tell. */
static int set_given(struct pmet_num *frame, unsigned int i, const struct row *row,
		     struct pmet_error *why)
{
	static const u8 machine_sizes[PMET_NR_SIZES] = {
		PMET_LIT_NUM_CPUS_ONLINE, PMET_LIT_NUM_CORES, PMET_LIT_NUM_DIES, PMET_LIT_NUM_PACKAGES,
	};
	const char *name = i == PMET_FRAME_DURATION ? "duration_time" : "cpu_time";
	const struct count *count;

	if (recording_exists() && recording_given(i, &frame[i]))
		return 0;
	if (i >= PMET_FRAME_SIZES)
		name = pmet_literal_name(PMET_LIT_SCOPE_CPUS + i - PMET_FRAME_SIZES);
	count = find_count(name, true);
	if (!count && i >= PMET_FRAME_SIZES && (row->levels & BIT(PMETRICS_SCOPE_SYSTEM)))
		count = find_count(pmet_literal_name(machine_sizes[i - PMET_FRAME_SIZES]), true);
	if (!count)
		return fail_missing(name, why);
	pmet_num_apply(&frame[i], &count->value,
		       &(struct pmet_num){ .lo = i < PMET_FRAME_SIZES ? PMET_BILLION : 1 }, PMET_OP_MUL);
	return 0;
}

static int fill_frame(struct pmet_num *frame, const struct pmet_program *program,
		      const struct row *row, struct reading *reading, struct pmet_error *why)
{
	int ret = 0;

	for (unsigned int i = 0; !ret && i < program->nr_inputs; i++) {
		struct pmet_num *input = &frame[PMET_FRAME_INPUTS + i];
		u32 id = program->inputs[i];

		if (id < nr_counts)
			*input = counts[id].value;
		else
			ret = recording_count(id - nr_counts, input, reading, why);
	}
	if (program->givens & ~BIT(PMET_FRAME_DURATION))
		reading->narrow = reading->narrow ?: "the time or size of a row";
	if (!ret && reading->wide && reading->narrow)
		return pmet_fail(why, -ENOENT,
				 "%s covers more CPUs than %s; record with --per-socket, or for all",
				 reading->wide, reading->narrow);
	for (unsigned int i = 0; !ret && i < PMET_FRAME_INPUTS; i++)
		if (program->givens & BIT(i))
			ret = set_given(frame, i, row, why);
	return ret;
}

static int evaluate(const struct formula *formula, const struct row *row, struct pmet_num *result,
		    struct reading *reading, struct pmet_error *why)
{
	const struct pmet_program *program = formula->program;
	int ret, budget = INT_MAX;
	struct pmet_num *frame;
	unsigned int pc = 0;

	if (!program)
		return pmet_fail(why, -ENOENT, "%s", formula->why);
	if (!(formula->levels & row->levels))
		return pmet_fail(why, -ENOENT, "its line 'scopes' leaves out what perf summed over");
	frame = xcalloc(program->frame_size, sizeof(*frame));
	ret = fill_frame(frame, program, row, reading, why);
	if (!ret) {
		pmet_program_run(program, frame, &pc, &budget);
		*result = frame[program->outputs[0]];
		if (!pmet_num_is_number(result) && !pmet_num_is_nan(result))
			ret = pmet_fail(why, -ERANGE, "the formula overflows or underflows");
	}
	free(frame);
	return ret;
}

static void complain_once(const struct pmet_def *metric, const char *kind, const char *why)
{
	size_t before = said.count;
	char *text = xasprintf("%s: %s%s", metric->name, kind, why);

	if (name_table_add(&said, text) == before)
		complain("%s", text);
	free(text);
}

static void print_heading(const char *heading)
{
	char *fields = xasprintf("%s", heading), *rest = fields, *field;

	while ((field = strsep(&rest, "\t")) && rest) {
		text_put(stdout, field);
		putchar('\t');
	}
	free(fields);
}

static void print_metric(const struct formula *formula, const struct row *row)
{
	char text[PMET_NUM_TEXT_MAX];
	struct reading reading = {};
	struct pmet_error why;
	struct pmet_num value;
	int ret = evaluate(formula, row, &value, &reading, &why);
	size_t len;

	if (ret == -ENODATA)
		return;
	if (ret) {
		complain_once(formula->def, "", why.text);
		pmet_num_set_special(&value, PMET_NUM_NAN);
	} else if (*reading.doubt.text) {
		complain_once(formula->def, "warning: ", reading.doubt.text);
	}
	/* A value that needs no more digits reads as it does in sysfs. */
	len = pmet_num_format_digits(text, &value, EVAL_DIGITS);
	for (int i = EVAL_DIGITS; i > SYSFS_DIGITS && text[len - 1] == '0'; i--)
		text[--len] = '\0';
	print_heading(row->heading);
	printf("%s\t%s\n", formula->def->name, text);
}

/* Returns whether there is any formula for it. */
static bool print_row(const struct row *row)
{
	static const struct pmet_env env = {
		.literal = env_literal,
		.event = env_event,
		.sources = env_sources,
		.counted = env_counted,
	};
	static struct name_table cores;
	static struct formulas *by_core;
	size_t before = cores.count, core = name_table_add(&cores, row->core ?: "");

	if (core == before) {
		by_core = xgrow(by_core, core, sizeof(*by_core));
		by_core[core] = compile_all(env, row->core);
	}
	for (size_t i = 0; i < by_core[core].count; i++)
		print_metric(&by_core[core].at[i], row);
	return by_core[core].count;
}

static bool print_metrics(void)
{
	struct row row = { "", options.target.pmu, PMET_EVERY_LEVEL };
	bool any = false;

	if (!row.core && (options.catalog || !options.path))
		row.core = "cpu";
	if (!recording_exists())
		return print_row(&row);
	while (recording_next(&row, options.target.pmu))
		any |= print_row(&row);
	return any;
}

/* Those of both branches of an "if", since the recording may be made on either kind of machine. */
static bool print_events(void)
{
	static const struct pmet_env env = {
		.literal = any_literal, .event = any_event, .sources = any_sources,
	};
	struct name_table needed = {};

	for (int pass = 0; pass < 2; pass++, any_literal_is = true) {
		struct formulas formulas = compile_all(env, options.target.pmu ?: "cpu");

		for (struct formula *f = formulas.at; f < formulas.at + formulas.count; f++) {
			if (!f->program)
				complain_once(f->def, "", f->why);
			for (unsigned int i = 0; f->program && i < f->program->nr_inputs; i++)
				name_table_add(&needed, perf_events.at[f->program->inputs[i]]);
			if (f->program && (f->program->givens & BIT(PMET_FRAME_CPU_TIME)))
				name_table_add(&needed, "cpu-clock");
		}
	}
	if (!needed.count)
		return false;
	for (size_t i = 0; i < needed.count; i++)
		printf("%s,", needed.at[i]);
	puts("duration_time");
	return true;
}

int cmd_eval(int argc, char **argv)
{
	struct pmet_defs *catalog = NULL;
	bool any;

	parse_eval_options(&options, argc, argv);
	if (options.counts)
		read_counts(options.counts);
	if (options.catalog || !options.path)
		catalog = catalog_read(options.catalog, options.target.cpuid);
	defs = options.path ? read_definitions(catalog, options.path, has_count) : catalog;
	check_words();

	any = options.counts ? print_metrics() : print_events();
	if (options.lacks_cpuid && (said.count || !any || !options.counts))
		complain("with no --cpuid, the catalog may lack this CPU's events and metrics");
	if (!any && (!options.path || options.metrics.count || !options.counts))
		die(STATUS_FAILED, "%s; -M METRIC says what one lacks",
		    options.counts ? "no metric can be had from these counts" : "no event is needed");
	return STATUS_OK;
}

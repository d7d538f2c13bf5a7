// SPDX-License-Identifier: GPL-2.0
/* pmetrics check: would the module take this file? */
#include "cmd/commands.h"
#include "lang/compile.h"
#include "lang/nearest.h"
#include "lib/definitions.h"
#include "lib/util.h"

/* More kinds of core than any file tells apart. */
#define PMUS_MAX 16

static bool is_in_catalog(const char *label)
{
	return pm_list_has(CATALOG_METRICS, label) ||
	       pm_list_find(CATALOG_EVENTS, label, label + strcspn(label, ":")) >= 0;
}

/* Adds the PMUs that @filter names to @pmus. A glob stands for a name that it matches. */
static size_t add_pmus(const char **pmus, size_t n, const struct pm_filter *filter)
{
	for (const char *s = filter->globs; s < filter->globs + filter->size; s += strlen(s) + 1) {
		size_t i = 0;

		if (*s != PM_FILTER_PMU)
			continue;
		while (i < n && strcmp(pmus[i], s + 1))
			i++;
		if (i == n && n < PMUS_MAX)
			pmus[n++] = s + 1;
	}
	return n;
}

/* A machine that has every event, and one answer to all that a formula can ask of it. */
static struct pm_compiler *compiler;
static bool answer;

static int any_literal(struct pm_env *env, enum pm_literal literal, u64 *value,
		       struct pm_error *why)
{
	*value = answer;
	return 0;
}

static int any_event(struct pm_env *env, const struct pm_event_spec *spec, struct pm_error *why)
{
	return 0;
}

static unsigned int any_source_count(struct pm_env *env, int id)
{
	return 1;
}

static int any_count(struct pm_env *env, const char *label)
{
	return pm_compiler_find(compiler, PM_DEF_METRIC, label) ? -1 : 0;
}

/* A formula that is unavailable even there is at fault itself. */
static void warn_of_unavailable(const struct pm_defs *defs, const struct file_options *options,
				bool *warned)
{
	struct pm_env env = { options->target, any_literal, any_event, any_source_count, any_count };
	struct pm_error why;

	compiler = pm_compiler_new(defs, &env);
	if (!compiler)
		die(STATUS_FAILED, "out of memory");
	for (unsigned int i = 0; i < 2 * pm_defs_count(defs); i++) {
		const struct pm_def *def = pm_defs_at(defs, i / 2);
		bool clear = i % 2;

		if (warned[i] || def->type == PM_DEF_EVENT || (clear && !def->clear) ||
		    !pm_filter_matches(def->filter, &env.target))
			continue;
		warned[i] = pm_compile(compiler, def, clear, &why) < 0;
		if (warned[i])
			complain("%s: line %u: warning: %s will be unavailable: %s", options->path,
				 def->lines[clear], def->name, why.text);
	}
	pm_compiler_free(compiler);
}

int cmd_check(int argc, char **argv)
{
	unsigned int totals[PM_DEF_ALARM + 1] = { 0 };
	const struct pm_filter *filter = NULL;
	struct file_options options;
	const char *pmus[PMUS_MAX];
	struct pm_defs *defs;
	struct pm_error err;
	size_t nr_pmus = 1;
	bool *warned;

	parse_file_options(&options, argc, argv, false);
	defs = read_definitions(options.path, is_in_catalog);

	/* Each kind of core has references of its own, and so cycles of its own. */
	pmus[0] = options.target.pmu ?: "";
	for (unsigned int i = 0; i < pm_defs_count(defs); i++) {
		const struct pm_def *def = pm_defs_at(defs, i);

		totals[def->type]++;
		if (!options.target.pmu && def->filter && def->filter != filter)
			nr_pmus = add_pmus(pmus, nr_pmus, def->filter);
		filter = def->filter;
	}
	warned = xcalloc(pm_defs_count(defs), 2 * sizeof(*warned));
	for (size_t i = 0; i < 2 * nr_pmus; i++) {
		options.target.pmu = pmus[i / 2];
		answer = i % 2;
		if (pm_defs_check(defs, &options.target, &err))
			die(STATUS_FAILED, "%s: %s", options.path, err.text);
		warn_of_unavailable(defs, &options, warned);
	}
	free(warned);

	printf("ok: metrics %u, events %u, alarms %u\n", totals[PM_DEF_METRIC],
	       totals[PM_DEF_EVENT], totals[PM_DEF_ALARM]);
	pm_defs_put(defs);
	return STATUS_OK;
}

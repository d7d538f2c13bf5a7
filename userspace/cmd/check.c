// SPDX-License-Identifier: GPL-2.0
/* pmetrics check: would the module take this file? */
#include "cmd/commands.h"
#include "lang/compile.h"
#include "lib/catalog.h"
#include "lib/definitions.h"
#include "lib/names.h"

/* More kinds of core than any file tells apart. */
#define PMUS_MAX 16

/* The module takes a bare alias that one of its machine's PMUs has. */
static bool is_known_here(const char *label)
{
	struct listing pmus;
	bool known = false;
	char *alias;

	if (catalog_has(label))
		return true;
	pmus = list_directory(SYSFS_PMUS_DIR);
	alias = xasprintf("%.*s", (int)strcspn(label, ":"), label);
	for (int i = 0; !known && !strchr(alias, '.') && i < pmus.count; i++) {
		char *dir = xasprintf(SYSFS_PMUS_DIR "/%s/events", pmus.entries[i]->d_name);
		struct listing aliases = list_directory(dir);

		known = listing_find(&aliases, alias);
		listing_free(&aliases);
		free(dir);
	}
	listing_free(&pmus);
	free(alias);
	return known;
}

/* Adds the PMUs that @filter names to @pmus. A glob stands for a name that it matches. */
static size_t add_pmus(const char **pmus, size_t n, const struct pmet_filter *filter)
{
	for (const char *s = filter->globs; s < filter->globs + filter->size; s += strlen(s) + 1) {
		size_t i = 0;

		if (*s != PMET_FILTER_PMU)
			continue;
		while (i < n && strcmp(pmus[i], s + 1))
			i++;
		if (i == n && n < PMUS_MAX)
			pmus[n++] = s + 1;
	}
	return n;
}

/* A machine that has every event, and one answer to all that a formula can ask of it. */
static struct pmet_compiler *compiler;

static int any_event(struct pmet_env *env, const struct pmet_event_spec *spec,
		     struct pmet_error *why)
{
	return 0;
}

static int any_count(struct pmet_env *env, const char *label)
{
	return pmet_compiler_find(compiler, PMET_DEF_METRIC, label) ? -1 : 0;
}

/* A formula that is unavailable even there is at fault itself. */
static void warn_of_unavailable(const struct pmet_defs *defs, const struct file_options *options,
				bool *warned)
{
	struct pmet_env env = { options->target, any_literal, any_event, any_sources, any_count };
	struct pmet_error why;

	compiler = pmet_compiler_new(defs, &env);
	if (!compiler)
		die(STATUS_FAILED, "out of memory");
	for (unsigned int i = 0; i < 2 * pmet_defs_count(defs); i++) {
		const struct pmet_def *def = pmet_defs_at(defs, i / 2);
		bool clear = i % 2;

		if (warned[i] || !pmet_def_has_formula(def) || (clear && !def->clear) ||
		    !pmet_filter_matches(def->filter, &env.target))
			continue;
		warned[i] = pmet_compile(compiler, def, clear, &why) < 0;
		if (warned[i])
			complain("%s: line %u: warning: %s will be unavailable: %s", options->path,
				 def->lines[clear], def->name, why.text);
	}
	pmet_compiler_free(compiler);
}

int cmd_check(int argc, char **argv)
{
	unsigned int totals[PMET_DEF_TYPES] = { 0 };
	const struct pmet_filter *filter = NULL;
	struct file_options options;
	const char *pmus[PMUS_MAX];
	struct pmet_defs *defs;
	struct pmet_error err;
	size_t nr_pmus = 1;
	bool *warned;

	parse_check_options(&options, argc, argv);
	defs = read_definitions(NULL, options.path,
				options.target.cpuid ? catalog_has : is_known_here);

	/* Each kind of core has references of its own, and so cycles of its own. */
	pmus[0] = options.target.pmu ?: "";
	for (unsigned int i = 0; i < pmet_defs_count(defs); i++) {
		const struct pmet_def *def = pmet_defs_at(defs, i);

		totals[def->type]++;
		if (!options.target.pmu && def->filter && def->filter != filter)
			nr_pmus = add_pmus(pmus, nr_pmus, def->filter);
		filter = def->filter;
	}
	warned = xcalloc(pmet_defs_count(defs), 2 * sizeof(*warned));
	for (size_t i = 0; i < 2 * nr_pmus; i++) {
		options.target.pmu = pmus[i / 2];
		any_literal_is = i % 2;
		if (pmet_defs_check(defs, &options.target, &err))
			die(STATUS_FAILED, "%s: %s", options.path, err.text);
		warn_of_unavailable(defs, &options, warned);
	}
	free(warned);

	printf("ok: metrics %u, events %u, alarms %u", totals[PMET_DEF_METRIC],
	       totals[PMET_DEF_EVENT], totals[PMET_DEF_ALARM]);
	if (totals[PMET_DEF_SCOPE])
		printf(", scopes %u", totals[PMET_DEF_SCOPE]);
	putchar('\n');
	pmet_defs_put(defs);
	return STATUS_OK;
}

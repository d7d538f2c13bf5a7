// SPDX-License-Identifier: GPL-2.0
#include "lib/spelling.h"
#include "lib/util.h"

#define PRIVILEGE_LEVELS	(PMET_MOD_USER | PMET_MOD_KERNEL | PMET_MOD_HV)
#define MODIFIERS		"ukhGHI"	/* in the order of their bits */
#define IDLE_MODIFIERS		"pPSDWeb"	/* these leave a count as it is */

static int by_name(const void *a, const void *b)
{
	const struct pmet_term *x = a, *y = b;

	/* These add up, and replace no other. */
	if (pmet_term_is_cpu(x) && pmet_term_is_cpu(y))
		return (x->value > y->value) - (x->value < y->value);
	return strcasecmp(x->name, y->name);
}

/* Of two terms with one name the later holds, and a field that is 0 might as well be missing. */
static char *sort_terms(const struct pmet_event_spec *spec, bool *generic)
{
	unsigned int n = spec->nr_terms + spec->nr_cpus;
	struct pmet_term *terms = xcalloc(n, sizeof(*terms)), *end = terms + n;
	struct buffer text;
	u64 config;
	u32 type;

	memcpy(terms, spec->terms, n * sizeof(*terms));
	xsort(terms, n, sizeof(*terms), by_name);
	buffer_open(&text);
	for (const struct pmet_term *term = terms; term < end; term++) {
		if ((!term->value && !pmet_term_is_cpu(term)) || term->word || pmet_term_is_label(term) ||
		    !strcmp(term->name, "period") || (term + 1 < end && !by_name(term, term + 1)))
			continue;
		if (term->bare && pmet_generic_event(term->name, &type, &config)) {
			fprintf(text.file, "%u:%llu,", type, config);
			*generic = n == 1;
		} else {
			fprintf(text.file, "%s=%llu,", term->name, term->value);
		}
	}
	free(terms);
	return buffer_close(&text);
}

struct spelling spelling_of_spec(const struct pmet_event_spec *spec)
{
	struct spelling spelling = { .modifiers = spec->modifiers };
	const char *pmu = spec->pmu ?: "cpu", *core = spec->core_pmu;

	if (starts_with(pmu, "cpu_") || starts_with(pmu, "armv") || starts_with(pmu, "apple_"))
		core = pmu;
	if (core == pmu || !strcmp(pmu, "cpu"))
		pmu = "";
	spelling.core = core ? xasprintf("%s", core) : NULL;
	spelling.pmu = xasprintf("%s", pmu + (starts_with(pmu, "uncore_") ? strlen("uncore_") : 0));
	spelling.event = sort_terms(spec, &spelling.generic);
	spelling.generic &= !*pmu;

	if ((spelling.modifiers & PRIVILEGE_LEVELS) == PRIVILEGE_LEVELS)
		spelling.modifiers &= ~PRIVILEGE_LEVELS;
	if (!(spelling.modifiers & PMET_MOD_GUEST))
		spelling.modifiers &= ~PMET_MOD_HOST;
	return spelling;
}

static void drop_idle_modifiers(char *name)
{
	char *mark = strrchr(name, '/') ?: strrchr(name, ':'), *out = mark;

	if (!mark || mark[1 + strspn(mark + 1, MODIFIERS IDLE_MODIFIERS)])
		return;
	for (const char *s = mark + 1; *s; s++)
		if (strchr(MODIFIERS, *s))
			*++out = *s;
	out[*out != ':'] = '\0';
}

struct spelling spelling_of_name(const char *name)
{
	static struct pmet_event_text event;
	char *text = xasprintf("%s", name), *box = strchr(text, ' ');
	struct pmet_term head = { .name = event.head, .value = 1, .bare = true };
	struct pmet_event_spec spec = { .terms = &head, .nr_terms = 1 };
	struct spelling spelling = { .event = text, .pmu = "" };
	struct pmet_error ignored;
	struct pmet_place place = { .start = text, .err = &ignored };

	if (box && box[1] == '[')
		*box = '\0';
	drop_idle_modifiers(text);
	if (pmet_event_parse(&event, text, text + strlen(text), &place))
		return spelling;

	if (event.nr_terms)
		spec = (struct pmet_event_spec){
			.pmu = event.head, .terms = event.terms, .nr_terms = event.nr_terms,
		};
	spec.modifiers = event.modifiers;
	for (unsigned int i = 0; i < event.nr_terms; i++)
		spec.core_pmu = event.terms[i].word ?: spec.core_pmu;
	spelling = spelling_of_spec(&spec);

	/* "NAME [PMU]" is the share of one kind of core, or of one box. */
	if (box && !*box) {
		box[strcspn(box + 1, "]") + 1] = '\0';
		spec.pmu = box + 2;
		spelling.core = spelling_of_spec(&spec).core;
		spelling.box = !spelling.core && strcmp(spec.pmu, "cpu") && !spelling.generic;
	}
	free(text);
	return spelling;
}

char *spelling_for_perf(const struct pmet_event_spec *spec, const char *core)
{
	const struct pmet_term *first = spec->terms, *end = first + spec->nr_terms + spec->nr_cpus;
	const char *pmu = spec->pmu;
	struct buffer text;

	if (pmu && !strcmp(pmu, "tracepoint"))
		pmu = NULL;
	else if (pmu ? !strcmp(pmu, "cpu") : spec->nr_terms > 1)
		pmu = spec->core_pmu ?: core ?: "cpu";
	if (!pmu && spec->nr_cpus)
		pmu = first++->name;	/* as in cs/cpu=0/ */

	fprintf(buffer_open(&text), "%s", pmu ?: "");
	for (const struct pmet_term *term = first; term < end; term++) {
		fprintf(text.file, "%s%s", term > first ? "," : pmu ? "/" : "", term->name);
		if (!term->bare)
			fprintf(text.file, "=%#llx", term->value);
	}
	fputs(pmu ? "/" : spec->modifiers ? ":" : "", text.file);
	for (int i = 0; MODIFIERS[i]; i++)
		if (spec->modifiers & BIT(i))
			fputc(MODIFIERS[i], text.file);
	return buffer_close(&text);
}

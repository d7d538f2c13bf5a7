// SPDX-License-Identifier: GPL-2.0
/* Turns an event's terms and modifiers into the bits that one PMU expects. */
#include <linux/bitmap.h>
#include <linux/perf_event.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/trace_events.h>

#include "pmu/encode.h"

#define PRIVILEGE_LEVELS	(PMET_MOD_USER | PMET_MOD_KERNEL | PMET_MOD_HV)
#define WORLDS			(PMET_MOD_GUEST | PMET_MOD_HOST)
#define ALIAS_TEXT_MAX		256

static const char *const word_names[PMET_CONFIG_WORDS] = {
	"config", "config1", "config2", "config3", "config4",
};

/* These say how to sample or to print, and not what to count. */
static const char *const ignored_terms[] = { "period", "freq", "name", "metric-id" };

struct encoder {
	struct pmet_encoding *encoding;
	const struct pmet_pmu *pmu;
	const struct pmet_event_spec *spec;
	struct pmet_error *why;
	u64 fields[PMET_CONFIG_WORDS];	/* the bits that fields have set */
};

static const char *find_file(const struct pmet_pmu_file *file, const char *name, const char *suffix)
{
	size_t len = strlen(name);

	for (; file; file = file->next)
		if (!strncasecmp(file->name, name, len) && !strcmp(file->name + len, suffix))
			return file->text;
	return NULL;
}

/* For a name with no PMU in front. Our own clocks are never meant by one. */
bool pmet_pmu_has_alias(const struct pmet_pmu *pmu, const char *name, size_t len)
{
	const struct pmet_pmu_file *alias;

	for (alias = pmu->aliases; alias; alias = alias->next)
		if (!strncasecmp(alias->name, name, len) && !alias->name[len])
			return pmu->type != PMET_CLOCKS_TYPE;
	return false;
}

/* Takes "system:name". Ours are left out, since an open event would pin this module. */
int pmet_tracepoint_id(const char *name)
{
	char *system, *event;
	struct trace_event_file *file;
	int id;

	if (!IS_ENABLED(CONFIG_EVENT_TRACING) || !strchr(name, ':') ||
	    str_has_prefix(name, "pmetrics:"))
		return -ENOENT;
	event = kstrdup(name, GFP_KERNEL);
	if (!event)
		return -ENOMEM;
	system = strsep(&event, ":");
	file = trace_get_event_file(NULL, system, event);
	kfree(system);
	if (IS_ERR(file))
		return -ENOENT;
	id = file->event_call->event.type;
	trace_put_event_file(file);
	return id;
}

/* A format reads "config1:0-7,32-35". Returns the word's number. */
static int parse_format(const char *format, unsigned long *bits)
{
	const char *colon = strchrnul(format, ':');
	int word;

	if (!*colon || bitmap_parselist(colon + 1, bits, 64))
		return -EINVAL;
	for (word = 0; word < PMET_CONFIG_WORDS; word++)
		if (str_has_prefix(format, word_names[word]) == colon - format)
			return word;
	return -EINVAL;
}

/* Returns 1 if there is no such field. */
static int set_field(struct encoder *e, const char *name, u64 value)
{
	const char *format = find_file(e->pmu->formats, name, "");
	DECLARE_BITMAP(bits, 64);
	unsigned int bit;
	u64 rest = value;
	int word;

	if (!format) {
		word = match_string(word_names, PMET_CONFIG_WORDS, name);
		if (word < 0)
			return match_string(ignored_terms, ARRAY_SIZE(ignored_terms), name) < 0;
		/* As in perf, a whole word adds to its fields. */
		e->encoding->config[word] = value | e->fields[word];
		return 0;
	}

	word = parse_format(format, bits);
	if (word < 0)
		return pmet_fail(e->why, -EINVAL, "%s has a format for %s that is not understood",
				 e->pmu->name, name);
	for_each_set_bit(bit, bits, 64) {
		e->encoding->config[word] &= ~BIT_ULL(bit);
		e->fields[word] &= ~BIT_ULL(bit);
		e->fields[word] |= (rest & 1) << bit;
		rest >>= 1;
	}
	e->encoding->config[word] |= e->fields[word];
	if (rest)
		return pmet_fail(e->why, -ERANGE, "%s=%#llx in %s is too wide for %s (%s)", name,
				 value, e->spec->label, e->pmu->name, format);
	return 0;
}

static bool spec_sets(const struct pmet_event_spec *spec, const char *name)
{
	unsigned int i;

	for (i = 0; i < spec->nr_terms; i++)
		if (!strcasecmp(spec->terms[i].name, name))
			return true;
	return false;
}

static int apply_alias(struct encoder *e, const char *alias, const char *text)
{
	const char *gauge = find_file(e->pmu->aliases, alias, ".snapshot");
	char buf[ALIAS_TEXT_MAX], *rest = buf, *term, *name;
	u64 value;
	int ret;

	if (gauge && strcmp(gauge, "0"))
		return pmet_fail(e->why, -EINVAL, "%s is a gauge, not a count", e->spec->label);

	ret = strscpy(buf, text, sizeof(buf)) < 0;
	while (!ret && (term = strsep(&rest, ","))) {
		name = strim(strsep(&term, "="));
		value = 1;
		if (term && !strcmp(term, "?")) {
			if (!spec_sets(e->spec, name))
				return pmet_fail(e->why, -EINVAL, "%s needs a value for %s",
						 e->spec->label, name);
		} else if (term && kstrtou64(term, 0, &value)) {
			ret = 1;
		} else {
			ret = set_field(e, name, value);
		}
	}
	if (ret > 0)
		return pmet_fail(e->why, -EINVAL, "%s defines %s in a way that is not understood",
				 e->pmu->name, alias);
	return ret;
}

/* Without its PMU's type, a hybrid's generic event goes to the big cores. */
static u64 addressed_to(const struct pmet_pmu *pmu, u64 config)
{
	return pmu->extended_type && pmu->cpus ? config | (u64)pmu->type << PERF_PMU_TYPE_SHIFT :
						 config;
}

/* Guests are left out of core events unless they are asked for. */
static u32 default_exclude(const struct pmet_pmu *pmu)
{
	return pmu->class == PMET_PMU_CORE && !pmu->no_exclude ? PMET_MOD_GUEST : 0;
}

static bool apply_generic(struct encoder *e, const char *name)
{
	bool software = e->pmu->type == PERF_TYPE_SOFTWARE;
	u64 config;
	u32 type;

	if (!pmet_generic_event(name, &type, &config) || (type == PERF_TYPE_SOFTWARE) != software ||
	    (!software && e->pmu->class != PMET_PMU_CORE))
		return false;

	e->encoding->type = type;
	e->encoding->config[0] = addressed_to(e->pmu, config);
	return true;
}

/* A generic event takes no terms, but the PMU may have it under another name: cpu-cycles. */
static const struct pmet_pmu_file *find_generic_alias(const struct pmet_pmu *pmu, const char *name)
{
	const struct pmet_pmu_file *alias;
	u64 config, its_config;
	u32 type, its_type;

	if (pmu->class != PMET_PMU_CORE || !pmet_generic_event(name, &type, &config))
		return NULL;
	for (alias = pmu->aliases; alias; alias = alias->next)
		if (pmet_generic_event(alias->name, &its_type, &its_config) && its_type == type &&
		    its_config == config)
			break;
	return alias;
}

static int apply_tracepoint(struct encoder *e, const char *name)
{
	int id = pmet_tracepoint_id(name);

	if (id == -ENOMEM)
		return id;
	if (id < 0)
		return pmet_fail(e->why, -ENOENT, "there is no tracepoint %s now", name);
	e->encoding->config[0] = id;
	return 0;
}

static int apply_term(struct encoder *e, const struct pmet_term *term)
{
	int ret = set_field(e, term->name, term->bare ? 1 : term->value);
	const struct pmet_pmu_file *twin;
	const char *alias;

	if (ret <= 0)
		return ret;
	if (!term->bare)
		return pmet_fail(e->why, -ENOENT, "%s has no field %s, which %s sets", e->pmu->name,
				 term->name, e->spec->label);

	if (e->pmu->type == PERF_TYPE_TRACEPOINT)
		return apply_tracepoint(e, term->name);
	alias = find_file(e->pmu->aliases, term->name, "");
	if (alias)
		return apply_alias(e, term->name, alias);
	if (e->spec->nr_terms == 1 && apply_generic(e, term->name))
		return 0;
	twin = find_generic_alias(e->pmu, term->name);
	if (twin)
		return apply_alias(e, twin->name, twin->text);
	if (term->name[0] == 'r' && !kstrtou64(term->name + 1, 16, &e->encoding->config[0]))
		return 0;
	return pmet_fail(e->why, -ENOENT, "%s has no event %s", e->pmu->name, term->name);
}

static int apply_modifiers(struct encoder *e)
{
	unsigned int written = e->spec->modifiers, exclude = written & PMET_MOD_NON_IDLE;

	if (written & PRIVILEGE_LEVELS)
		exclude |= ~written & PRIVILEGE_LEVELS;
	exclude |= written & WORLDS ? ~written & WORLDS : default_exclude(e->pmu);

	if (e->pmu->no_exclude && exclude)
		return pmet_fail(e->why, -EOPNOTSUPP, "%s cannot filter as %s asks", e->pmu->name,
				 e->spec->label);
	e->encoding->exclude = exclude;
	return 0;
}

int pmet_encode(struct pmet_encoding *encoding, const struct pmet_pmu *pmu,
		const struct pmet_event_spec *spec, struct pmet_error *why)
{
	struct encoder e = { .encoding = encoding, .pmu = pmu, .spec = spec, .why = why };
	unsigned int i;
	int ret = 0;

	*encoding = (struct pmet_encoding){ .type = pmu->type };
	if (!spec->pmu && spec->nr_terms == 1 && apply_generic(&e, spec->terms[0].name))
		return apply_modifiers(&e);

	for (i = 0; !ret && i < spec->nr_terms; i++)
		ret = apply_term(&e, &spec->terms[i]);
	if (ret)
		return ret;
	return apply_modifiers(&e);
}

/* @id is a PERF_COUNT_HW_* event. */
void pmet_encode_hardware(struct pmet_encoding *encoding, const struct pmet_pmu *pmu, u64 id)
{
	*encoding = (struct pmet_encoding){
		.type = PERF_TYPE_HARDWARE,
		.exclude = default_exclude(pmu),
		.config = { addressed_to(pmu, id) },
	};
}

/* A generic event is one that the driver may or may not know. */
bool pmet_encoding_is_generic(const struct pmet_encoding *encoding)
{
	return encoding->type == PERF_TYPE_HARDWARE || encoding->type == PERF_TYPE_HW_CACHE;
}

/* Is it the event that a core PMU calls @name, by alias or as a generic one? */
bool pmet_encoding_is(const struct pmet_encoding *encoding, const struct pmet_pmu *pmu,
		      const char *name)
{
	const struct pmet_term term = { .name = name, .bare = true };
	const struct pmet_event_spec spec = {
		.label = name,
		.pmu = pmet_encoding_is_generic(encoding) ? NULL : pmu->name,
		.terms = &term,
		.nr_terms = 1,
	};
	struct pmet_encoding named;
	struct pmet_error ignored;

	return !pmet_encode(&named, pmu, &spec, &ignored) && named.type == encoding->type &&
	       !memcmp(named.config, encoding->config, sizeof(named.config));
}

/*
 * What the event takes of an Intel core that "reserve" cannot keep free, since
 * there is only one of it, or two. NULL if it needs no more than a counter.
 */
const char *pmet_encoding_excludes(const struct pmet_encoding *encoding, const struct pmet_pmu *pmu)
{
	static const u8 offcore_events[] = { 0x2a, 0x2b, 0xb7, 0xbb };
	const char *offcore = "one of the two offcore response MSRs";
	u8 code = encoding->config[0];

	if (!find_file(pmu->formats, "offcore_rsp", ""))
		return NULL;
	if (encoding->type == PERF_TYPE_HW_CACHE)
		return code == PERF_COUNT_HW_CACHE_LL || code == PERF_COUNT_HW_CACHE_NODE ?
		       offcore : NULL;
	if (encoding->config[1])
		return memchr(offcore_events, code, sizeof(offcore_events)) ?
		       offcore : "the MSR that filters it";
	/* Event 0 stands for a fixed counter, and its umask for which. */
	if (encoding->type == PERF_TYPE_HARDWARE ? code == PERF_COUNT_HW_REF_CPU_CYCLES : !code)
		return "the one fixed counter that counts it";
	return NULL;
}

/* As perf would take it: "cpu/config=0xc1/uH". */
size_t pmet_encoding_print(char *buf, size_t size, const struct pmet_encoding *encoding,
			   const struct pmet_pmu *pmu)
{
	unsigned int i, shown = encoding->exclude & PMET_MOD_NON_IDLE;
	const char *name = pmu->name;
	size_t len;

	if (pmet_encoding_is_generic(encoding))
		name = encoding->type == PERF_TYPE_HARDWARE ? "hardware" : "hw_cache";
	len = scnprintf(buf, size, "%s/config=0x%llx", name, encoding->config[0]);
	for (i = 1; i < PMET_CONFIG_WORDS; i++)
		if (encoding->config[i])
			len += scnprintf(buf + len, size - len, ",%s=0x%llx", word_names[i],
					 encoding->config[i]);

	if (encoding->exclude & PRIVILEGE_LEVELS)
		shown |= ~encoding->exclude & PRIVILEGE_LEVELS;
	if (encoding->exclude & WORLDS)
		shown |= ~encoding->exclude & WORLDS;
	return len + scnprintf(buf + len, size - len, "/%s%s%s%s%s%s",
			       shown & PMET_MOD_USER ? "u" : "", shown & PMET_MOD_KERNEL ? "k" : "",
			       shown & PMET_MOD_GUEST ? "G" : "", shown & PMET_MOD_HOST ? "H" : "",
			       shown & PMET_MOD_HV ? "h" : "",
			       shown & PMET_MOD_NON_IDLE ? "I" : "");
}

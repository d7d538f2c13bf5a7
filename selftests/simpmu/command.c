// SPDX-License-Identifier: GPL-2.0
/*
 * The language of the machines' texts and of the control file:
 *
 *	[PMU:] COMMAND ARGUMENT... [OPTION=VALUE]...
 */
#include "simpmu.h"

#include <linux/kernel_read_file.h>
#include <linux/overflow.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/vmalloc.h>

#define MACHINE_PATH		"/lib/firmware/simpmu/%s.machine"
#define MAX_INCLUDE_DEPTH	6

DEFINE_MUTEX(sim_command_lock);

/* A decimal or hex number, which k, M or G multiplies by a power of 1000. */
int sim_parse_number(const char *word, u64 *number)
{
	static const char suffixes[] = "kMG";
	size_t len = strlen(word);
	const char *suffix = len ? strchr(suffixes, word[len - 1]) : NULL;
	char digits[24];
	int i, err;

	if (strscpy(digits, word, sizeof(digits)) < 0)
		return -ERANGE;
	if (suffix)
		digits[len - 1] = '\0';
	err = kstrtou64(digits, 0, number);
	for (i = 0; !err && suffix && i <= suffix - suffixes; i++)
		if (check_mul_overflow(*number, 1000ULL, number))
			err = -ERANGE;
	return err;
}

/* "*", CONFIG or FIRST-LAST. */
int sim_parse_configs(char *word, struct sim_match *match)
{
	char *first = strsep(&word, "-");

	if (!strcmp(first, "*")) {
		match->first = 0;
		match->last = U64_MAX;
		return 0;
	}
	return sim_parse_number(first, &match->first) ?:
	       sim_parse_number(word ?: first, &match->last);
}

/* Returns how many numbers the list has, at most SIM_MAX_PHASES. */
static int parse_numbers(char *list, u64 *numbers)
{
	int nr;

	for (nr = 0; list; nr++)
		if (nr == SIM_MAX_PHASES || sim_parse_number(strsep(&list, ","), &numbers[nr]))
			return -EINVAL;
	return nr;
}

static int parse_exclude(const char *letters, int *exclude)
{
	static const char known[] = SIM_EXCLUDE_LETTERS;

	for (*exclude = 0; *letters; letters++) {
		const char *letter = strchr(known, *letters);

		if (!letter)
			return -EINVAL;
		*exclude |= BIT(letter - known);
	}
	return 0;
}

static int parse_option(struct sim_command *cmd, char *value)
{
	struct sim_match *match = &cmd->match;
	char *key = strsep(&value, "=");

	if (!value)
		return -EINVAL;
	if (!strcmp(key, "cpus"))
		return cpulist_parse(value, &match->cpus);
	if (!strcmp(key, "mask"))
		return sim_parse_number(value, &match->mask);
	if (!strcmp(key, "step"))
		return sim_parse_number(value, &cmd->step);
	if (!strcmp(key, "exclude"))
		return parse_exclude(value, &match->exclude);
	if (!strcmp(key, "config1")) {
		match->has_config1 = true;
		return sim_parse_number(value, &match->config1);
	}
	return -EINVAL;
}

/* Adds a rule for each of the configs that the first argument lists. */
static int add_rules(struct sim_command *cmd, enum sim_rule_kind kind, const u64 *values, int nr)
{
	char *list = cmd->args[0];
	int err = min(nr, 0);

	while (list && !err)
		err = sim_parse_configs(strsep(&list, ","), &cmd->match) ?:
		      sim_rule_add(cmd, kind, values, nr);
	return err;
}

static int add_number_rules(struct sim_command *cmd, enum sim_rule_kind kind)
{
	u64 value;

	return sim_parse_number(cmd->args[1], &value) ?: add_rules(cmd, kind, &value, 1);
}

static int do_include(struct sim_command *cmd)
{
	return sim_run_text(cmd->args[0]);
}

static int add_named_files(struct sim_command *cmd, enum sim_dir dir)
{
	int i, err = 0;

	for (i = 0; i < cmd->nr_args && !err; i++) {
		char *text = cmd->args[i], *name = strsep(&text, "=");

		err = text ? sim_unit_add_file(cmd->unit, dir, name, "", text) : -EINVAL;
	}
	return err;
}

static int do_format(struct sim_command *cmd)
{
	return add_named_files(cmd, SIM_FORMAT);
}

static int do_caps(struct sim_command *cmd)
{
	return add_named_files(cmd, SIM_CAPS);
}

static int do_identifier(struct sim_command *cmd)
{
	return sim_unit_add_file(cmd->unit, SIM_TOP, "identifier", "", cmd->args[0]);
}

static int do_event(struct sim_command *cmd)
{
	static const char * const suffixes[] = { "", ".scale", ".unit" };
	int i, err = cmd->nr_args > 1 + ARRAY_SIZE(suffixes) ? -EINVAL : 0;

	for (i = 1; i < cmd->nr_args && !err; i++)
		err = sim_unit_add_file(cmd->unit, SIM_EVENTS, cmd->args[0], suffixes[i - 1],
					cmd->args[i]);
	return err;
}

/* The rule's key is perf's config, with its type in the upper half. */
static int add_generic(struct sim_command *cmd, u64 type, u64 config, char *encoding)
{
	u64 values[SIM_MAX_PHASES];
	int nr = parse_numbers(encoding, values);

	cmd->match.first = type << 32 | config;
	cmd->match.last = cmd->match.first;
	return nr < 0 ? nr : sim_rule_add(cmd, SIM_RULE_GENERIC, values, nr);
}

static int do_generic(struct sim_command *cmd)
{
	static const char * const names[] = {
		"cycles", "instructions", "cache-references", "cache-misses", "branches",
		"branch-misses", "bus-cycles", "stalled-cycles-frontend",
		"stalled-cycles-backend", "ref-cycles",
	};
	int id = match_string(names, ARRAY_SIZE(names), cmd->args[0]);

	return id < 0 ? id : add_generic(cmd, PERF_TYPE_HARDWARE, id, cmd->args[1]);
}

static int do_cache(struct sim_command *cmd)
{
	static const char * const caches[] = { "L1D", "L1I", "LL", "DTLB", "ITLB", "BPU", "NODE" };
	static const char * const ops[] = { "read", "write", "prefetch" };
	static const char * const results[] = { "access", "miss" };
	int cache = match_string(caches, ARRAY_SIZE(caches), cmd->args[0]);
	int op = match_string(ops, ARRAY_SIZE(ops), cmd->args[1]);
	int result = match_string(results, ARRAY_SIZE(results), cmd->args[2]);

	if (cache < 0 || op < 0 || result < 0)
		return -EINVAL;
	return add_generic(cmd, PERF_TYPE_HW_CACHE, cache | op << 8 | result << 16, cmd->args[3]);
}

static int do_constraint(struct sim_command *cmd)
{
	return add_number_rules(cmd, SIM_RULE_CONSTRAINT);
}

static int do_leader(struct sim_command *cmd)
{
	return add_number_rules(cmd, SIM_RULE_LEADER);
}

static int do_watchdog(struct sim_command *cmd)
{
	struct sim_encoding code = {};
	int err;

	if (!strcmp(cmd->args[0], "off")) {
		WRITE_ONCE(cmd->unit->watchdog, 0);
		return 0;
	}
	err = sim_parse_number(cmd->args[0], &code.config);
	if (!err)
		WRITE_ONCE(cmd->unit->watchdog, sim_counters_for(cmd->unit->boxes, &code));
	return err;
}

static int do_rate(struct sim_command *cmd)
{
	u64 rates[SIM_MAX_PHASES];
	int err = add_rules(cmd, SIM_RULE_RATE, rates, parse_numbers(cmd->args[1], rates));

	sim_rates_changed(cmd->unit);
	return err;
}

static int do_shares(struct sim_command *cmd)
{
	unsigned int kernel, guest;

	if (kstrtouint(cmd->args[0], 10, &kernel) || kernel > 100 ||
	    kstrtouint(cmd->args[1], 10, &guest) || guest > 100)
		return -EINVAL;
	WRITE_ONCE(cmd->unit->kernel_share, kernel);
	WRITE_ONCE(cmd->unit->guest_share, guest);
	sim_rates_changed(cmd->unit);
	return 0;
}

static int do_phases(struct sim_command *cmd)
{
	u64 lengths[SIM_MAX_PHASES];
	int nr = parse_numbers(cmd->args[0], lengths);

	return nr < 0 ? nr : sim_set_phases(lengths, nr);
}

static int do_register(struct sim_command *cmd)
{
	unsigned int delay_ms = 0;

	if (cmd->nr_args > 1 || (cmd->nr_args && kstrtouint(cmd->args[0], 10, &delay_ms)))
		return -EINVAL;
	return sim_unit_register(cmd->unit, cmd->match.box, delay_ms);
}

static int do_unregister(struct sim_command *cmd)
{
	return sim_unit_unregister(cmd->unit, cmd->match.box, false);
}

static int do_yank(struct sim_command *cmd)
{
	return sim_unit_unregister(cmd->unit, cmd->match.box, true);
}

static int do_block(struct sim_command *cmd)
{
	return add_rules(cmd, SIM_RULE_BLOCK, &(u64){ 1 }, 1);
}

static int do_unblock(struct sim_command *cmd)
{
	return add_rules(cmd, SIM_RULE_BLOCK, &(u64){ 0 }, 1);
}

static int do_slow_open(struct sim_command *cmd)
{
	return add_number_rules(cmd, SIM_RULE_SLOW_OPEN);
}

static int do_fail_open(struct sim_command *cmd)
{
	u8 error;

	return kstrtou8(cmd->args[1], 10, &error) ?:
	       add_rules(cmd, SIM_RULE_FAIL_OPEN, &(u64){ error }, 1);
}

static int do_fail_nth(struct sim_command *cmd)
{
	unsigned int nth;
	u8 error;

	if (kstrtouint(cmd->args[0], 10, &nth) || kstrtou8(cmd->args[1], 10, &error))
		return -EINVAL;
	sim_fail_nth(nth, -error);
	return 0;
}

static int do_step(struct sim_command *cmd)
{
	s64 delta;

	if (sim_parse_configs(cmd->args[0], &cmd->match) || kstrtos64(cmd->args[1], 0, &delta))
		return -EINVAL;
	sim_step(cmd, delta);
	return 0;
}

static int do_pin(struct sim_command *cmd)
{
	u8 count;

	return sim_parse_configs(cmd->args[0], &cmd->match) ?:
	       kstrtou8(cmd->args[1], 10, &count) ?: sim_pin(cmd, count);
}

static int do_unpin(struct sim_command *cmd)
{
	sim_unpin();
	return 0;
}

static int do_stall(struct sim_command *cmd)
{
	u16 ms;
	int err = kstrtou16(cmd->args[0], 10, &ms);

	if (!err)
		sim_stall(&cmd->match.cpus, ms);
	return err;
}

static int do_slow_suspend(struct sim_command *cmd)
{
	u16 ms;
	int err = kstrtou16(cmd->args[0], 10, &ms);

	if (!err)
		sim_slow_suspend(ms);
	return err;
}

static int do_read_cost(struct sim_command *cmd)
{
	u16 us;
	int err = kstrtou16(cmd->args[0], 10, &us);

	if (!err)
		WRITE_ONCE(cmd->unit->read_cost_us, us);
	return err;
}

static int do_clear(struct sim_command *cmd)
{
	sim_clear_stats();
	return 0;
}

static int do_watch(struct sim_command *cmd)
{
	int err = sim_parse_configs(cmd->args[0], &cmd->match);

	if (!err)
		sim_watch(cmd);
	return err;
}

enum { NEEDS_PMU = 1, MORE_ARGS = 2 };

static const struct verb {
	const char *name;
	int (*run)(struct sim_command *cmd);
	unsigned int nr_args;		/* options follow them, unless MORE_ARGS */
	unsigned int flags;
} verbs[] = {
	{ "include",	do_include,		1 },
	{ "pmu",	sim_unit_declare,	1, MORE_ARGS },
	{ "format",	do_format,		1, NEEDS_PMU | MORE_ARGS },
	{ "caps",	do_caps,		1, NEEDS_PMU | MORE_ARGS },
	{ "identifier",	do_identifier,		1, NEEDS_PMU },
	{ "event",	do_event,		2, NEEDS_PMU | MORE_ARGS },
	{ "generic",	do_generic,		2, NEEDS_PMU },
	{ "cache",	do_cache,		4, NEEDS_PMU },
	{ "constraint",	do_constraint,		2, NEEDS_PMU },
	{ "leader",	do_leader,		2, NEEDS_PMU },
	{ "watchdog",	do_watchdog,		1, NEEDS_PMU },
	{ "rate",	do_rate,		2, NEEDS_PMU },
	{ "shares",	do_shares,		2, NEEDS_PMU },
	{ "phases",	do_phases,		1 },
	{ "register",	do_register,		0, NEEDS_PMU | MORE_ARGS },
	{ "unregister",	do_unregister,		0, NEEDS_PMU },
	{ "yank",	do_yank,		0, NEEDS_PMU },
	{ "block",	do_block,		1, NEEDS_PMU },
	{ "unblock",	do_unblock,		1, NEEDS_PMU },
	{ "slow_open",	do_slow_open,		2, NEEDS_PMU },
	{ "fail_open",	do_fail_open,		2, NEEDS_PMU },
	{ "fail_nth",	do_fail_nth,		2 },
	{ "step",	do_step,		2, NEEDS_PMU },
	{ "pin",	do_pin,			2, NEEDS_PMU },
	{ "unpin",	do_unpin,		0 },
	{ "stall",	do_stall,		1 },
	{ "slow_suspend", do_slow_suspend,	1 },
	{ "read_cost",	do_read_cost,		1, NEEDS_PMU },
	{ "clear",	do_clear,		0 },
	{ "watch",	do_watch,		1, NEEDS_PMU },
};

static int find_target(struct sim_command *cmd, const char *name)
{
	struct sim_unit *unit;
	struct sim_box *box;

	list_for_each_entry(unit, &sim_units, node) {
		cmd->unit = unit;
		if (!strcmp(unit->name, name))
			return 0;
		sim_for_each_box(box, unit) {
			if (!strcmp(box->name, name)) {
				cmd->match.box = box->index;
				return 0;
			}
		}
	}
	return -ENODEV;
}

static int run_words(struct sim_command *cmd, char **words, unsigned int nr)
{
	const struct verb *verb = verbs;
	char *colon = strchr(words[0], ':');
	int i, err = 0;

	if (colon) {
		*colon = '\0';
		err = find_target(cmd, *words++);
		if (err || !--nr)
			return err ?: -EINVAL;
	} else if (!list_empty(&sim_units)) {
		cmd->unit = list_last_entry(&sim_units, struct sim_unit, node);
	}

	while (strcmp(verb->name, words[0]))
		if (++verb == verbs + ARRAY_SIZE(verbs))
			return -EINVAL;
	if (nr <= verb->nr_args || nr > SIM_MAX_WORDS || (verb->flags & NEEDS_PMU && !cmd->unit))
		return -EINVAL;

	for (i = 1; i < nr && !err; i++) {
		if (i <= verb->nr_args || verb->flags & MORE_ARGS)
			cmd->args[cmd->nr_args++] = words[i];
		else
			err = parse_option(cmd, words[i]);
	}
	return err ?: verb->run(cmd);
}

int sim_run_line(const char *line, size_t len)
{
	struct sim_command *cmd = kzalloc(sizeof(*cmd), GFP_KERNEL);
	char *copy = kmemdup_nul(line, len, GFP_KERNEL);
	char **words = NULL;
	int nr, err = -ENOMEM;

	lockdep_assert_held(&sim_command_lock);

	if (cmd && copy) {
		*strchrnul(copy, '#') = '\0';
		words = argv_split(GFP_KERNEL, copy, &nr);
	}
	if (words) {
		cmd->match.mask = U64_MAX;
		cmd->match.exclude = -1;
		cmd->match.box = -1;
		cpumask_copy(&cmd->match.cpus, cpu_possible_mask);
		err = nr ? run_words(cmd, words, nr) : 0;
		argv_free(words);
	}
	if (err)
		pr_err("error %d in \"%.*s\"\n", err, (int)len, line);
	kfree(copy);
	kfree(cmd);
	return err;
}

static int run_lines(const char *text, size_t size)
{
	size_t at, len;
	int err = 0;

	for (at = 0; at < size && !err; at += len + 1) {
		const char *end = memchr(text + at, '\n', size - at) ?: text + size;

		len = end - (text + at);
		err = sim_run_line(text + at, len);
	}
	return err;
}

int sim_run_text(const char *name)
{
	static unsigned int depth;
	void *text = NULL;
	ssize_t size;
	char *path;
	int err;

	if (depth == MAX_INCLUDE_DEPTH)
		return -ELOOP;
	path = kasprintf(GFP_KERNEL, MACHINE_PATH, name);
	if (!path)
		return -ENOMEM;
	size = kernel_read_file_from_path(path, 0, &text, INT_MAX, NULL, READING_FIRMWARE);
	if (size < 0)
		pr_err("cannot read %s\n", path);
	kfree(path);
	if (size < 0)
		return size;

	depth++;
	err = run_lines(text, size);
	depth--;
	vfree(text);
	return err;
}

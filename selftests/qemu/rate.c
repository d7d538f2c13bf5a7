// SPDX-License-Identifier: GPL-2.0
/* The machine's description, and counts: a rate times the guest's time. */
#include "model.h"

#include "qemu/error-report.h"
#include "qemu/xxhash.h"

#define ANY	UINT64_MAX

struct rule {
	uint64_t first, last, mask, config1, box, cpus, rate, step;
};

enum platform platform;
static GSList *units;

static bool read_platform(const char *line)
{
	static const char * const names[] = { "zen3", "zen4", "skylake", "icelake", "alderlake" };

	for (platform = 0; platform < ARRAY_SIZE(names); platform++)
		if (!strcmp(line, names[platform]))
			return true;
	return false;
}

static bool read_unit(const char *line)
{
	struct unit unit = {};
	int core;

	if (sscanf(line, "pmu %31s %d %u %u %u %lu", unit.name, &core, &unit.nr_counters,
		   &unit.nr_boxes, &unit.kernel_percent, &unit.cpus) != 6)
		return false;
	unit.core = core;
	units = g_slist_prepend(units, g_memdup2(&unit, sizeof(unit)));
	return true;
}

static bool read_rule(const char *line)
{
	struct unit *unit = units ? units->data : NULL;
	struct rule rule;

	if (!unit || sscanf(line, "rate %lu %lu %lu %lu %lu %lu %lu %lu", &rule.first, &rule.last,
			    &rule.mask, &rule.config1, &rule.box, &rule.cpus, &rule.rate,
			    &rule.step) != 8)
		return false;
	unit->rules = g_slist_prepend(unit->rules, g_memdup2(&rule, sizeof(rule)));
	return true;
}

/* The harness makes this text from the machine's: a platform, then each PMU and its rates. */
void read_description(const char *path)
{
	char *text, **lines;

	if (!path || !g_file_get_contents(path, &text, NULL, NULL)) {
		error_report("pmu-model: cannot read its description");
		exit(1);
	}
	lines = g_strsplit(text, "\n", 0);
	for (char **line = lines; *line && **line; line++) {
		if (line == lines ? read_platform(*line) : read_unit(*line) || read_rule(*line))
			continue;
		error_report("pmu-model: not understood: %s", *line);
		exit(1);
	}
	g_strfreev(lines);
	g_free(text);
}

const struct unit *find_unit(const char *name)
{
	for (GSList *node = units; node; node = node->next)
		if (!strcmp(((struct unit *)node->data)->name, name))
			return node->data;
	return NULL;
}

const struct unit *core_unit_of(unsigned int cpu)
{
	for (GSList *node = units; node; node = node->next) {
		const struct unit *unit = node->data;

		if (unit->core && unit->cpus & BIT_ULL(cpu))
			return unit;
	}
	error_report("pmu-model: cpu%u has no core PMU", cpu);
	exit(1);
}

/* Counts a second. A box that the machine's text lacks is there, but has no traffic. */
uint64_t event_rate(const struct unit *unit, unsigned int box, unsigned int cpu, uint64_t config,
		    uint64_t config1)
{
	uint32_t hash;

	if (!unit || box >= unit->nr_boxes)
		return 0;
	for (GSList *node = unit->rules; node; node = node->next) {
		const struct rule *rule = node->data;

		if ((config & rule->mask) >= rule->first && (config & rule->mask) <= rule->last &&
		    (rule->config1 == ANY || rule->config1 == config1) &&
		    (rule->box == ANY || rule->box == box) && rule->cpus & BIT_ULL(cpu))
			return rule->rate + rule->step * cpu;
	}

	/* Every other encoding has a rate of its own, so that a wrong bit gives a wrong value. */
	hash = qemu_xxhash7(config, config1, g_str_hash(unit->name), box, cpu);
	return (2000000ULL + hash % 2000000) << (hash >> 24) % 6;
}

uint64_t count_since_reset(uint64_t rate)
{
	return (__uint128_t)rate * qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL) / NANOSECONDS_PER_SECOND;
}

/* Brings it up to now, exactly, and returns whether it overflowed. */
bool counter_advance(struct counter *counter)
{
	int64_t now = MAX(qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL), counter->since);
	__uint128_t gain = (__uint128_t)counter->rate * (now - counter->since) + counter->billionths;
	uint64_t value = counter->value + gain / NANOSECONDS_PER_SECOND;

	counter->since = now;
	counter->billionths = gain % NANOSECONDS_PER_SECOND;
	counter->value = value & COUNTER_MASK;
	return value > COUNTER_MASK;
}

int64_t counter_overflow_time(const struct counter *counter)
{
	__uint128_t left = (__uint128_t)(COUNTER_MASK + 1 - counter->value) * NANOSECONDS_PER_SECOND;

	if (!counter->rate || left / counter->rate >= INT64_MAX / 2)
		return INT64_MAX;
	return counter->since + left / counter->rate + 1;
}

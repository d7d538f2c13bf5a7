// SPDX-License-Identifier: GPL-2.0
/* pmetrics doctor: checks this machine, and changes nothing on it. */
#include <fcntl.h>
#include <sched.h>
#include <time.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "format/format.h"
#include "lib/loop.h"
#include "lib/names.h"
#include "lib/text.h"
#include "lib/view.h"

#define PMUS		"/sys/bus/event_source/devices"
#define SLOW_PERIOD_MS	5000
#define LOOP_TOLERANCE	0.01

enum verdict { PASS, SKIP, WARN, FAIL, NR_VERDICTS };

static unsigned int verdicts[NR_VERDICTS];

static __printf(3, 4) void say(enum verdict verdict, const char *topic, const char *fmt, ...)
{
	static const char * const words[] = { "ok", "skip", "warn", "FAIL" };
	char text[1024];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	printf("%-6s%-9s", words[verdict], topic);
	text_put(stdout, text);
	putchar('\n');
	fflush(stdout);
	verdicts[verdict]++;
}

/* Looks for what the options do, since few images keep their kernel's configuration. */
static void check_kernel(void)
{
	struct timespec resolution;

	if (access("/sys/kernel", F_OK))
		say(FAIL, "kernel", "no sysfs: set CONFIG_SYSFS, and mount it on /sys");
	else if (access(PMUS, F_OK))
		say(FAIL, "kernel", "no perf events: set CONFIG_PERF_EVENTS");
	else
		say(PASS, "kernel", "perf events (CONFIG_PERF_EVENTS)");

	if (!clock_getres(CLOCK_MONOTONIC, &resolution) && resolution.tv_nsec < 100000)
		say(PASS, "kernel", "precise timers (CONFIG_HIGH_RES_TIMERS)");
	else
		say(WARN, "kernel", "windows end on a tick: set CONFIG_HIGH_RES_TIMERS");

	if (!access("/sys/module/firmware_class", F_OK))
		say(PASS, "kernel", "firmware loader (CONFIG_FW_LOADER)");
	else
		say(WARN, "kernel", "load= needs CONFIG_FW_LOADER; 'pmetrics load' does not");
}

static bool pmu_has(const char *pmu, const char *file)
{
	char *path = xasprintf(PMUS "/%s/%s", pmu, file);
	bool found = !access(path, F_OK);

	free(path);
	return found;
}

static void check_pmus(void)
{
	unsigned int nr_core = 0, nr_uncore = 0;
	DIR *dir = opendir(PMUS);
	struct dirent *pmu;

	if (!dir)
		return;
	while ((pmu = readdir(dir))) {
		if (!strcmp(pmu->d_name, "cpu") || pmu_has(pmu->d_name, "cpus")) {
			say(PASS, "PMUs", "core PMU %s", pmu->d_name);
			nr_core++;
		} else {
			nr_uncore += pmu_has(pmu->d_name, "cpumask");
		}
	}
	closedir(dir);

	if (!nr_core)
		say(WARN, "PMUs", "no core PMU: enable its driver, or in a VM a virtual PMU");
	if (nr_uncore)
		say(PASS, "PMUs", "uncore PMUs: %u", nr_uncore);
	else
		say(SKIP, "PMUs", "no uncore PMU; if there should be one, load its driver");
}

static bool can_open(const char *name, int flags)
{
	int fd = sysfs_try_open(name, flags);

	return fd >= 0 && !close(fd);
}

/* Returns whether values can be read. */
static bool check_access(void)
{
	char *advice;

	if (!can_open("snapshot", O_RDONLY)) {
		advice = sysfs_read_advice("snapshot");
		say(FAIL, "access", "cannot read values: %s", advice);
		free(advice);
		return false;
	}
	if (can_open("selected", O_WRONLY))
		say(PASS, "access", "can read values and change settings");
	else
		say(PASS, "access", "can read values; changing settings needs root");
	return true;
}

static void check_metrics(const struct view *view)
{
	const struct records *r = &view->records;
	struct value **worst = xcalloc(r->nr_metrics, sizeof(*worst));
	char place[PLACE_NAME_MAX];
	size_t well = 0, scaled = 0, ill = 0;

	for_each_value(value, r) {
		struct value **slot = &worst[value->metric];

		if (!value->place.name && value->reason != PMETRICS_REASON_OFFLINE &&
		    value->reason != PMETRICS_REASON_NOT_SAMPLED &&
		    (!*slot || value->state > (*slot)->state))
			*slot = value;
	}
	for (size_t i = 0; i < r->nr_metrics; i++) {
		const struct value *value = worst[i];

		if (!value)
			continue;
		if (value->state <= PMETRICS_STATE_SCALED) {
			well++;
			scaled += value->state == PMETRICS_STATE_SCALED;
			continue;
		}
		ill++;
		say(WARN, "metrics", "%s/%s: %s", place_name(place, value->place),
		    r->metrics[i].name, value_has_number(value) ?
		    "estimated; 'pmetrics explain' says what would help" : reason_text(value));
	}
	free(worst);

	if (well)
		say(PASS, "metrics", scaled ? "%zu measured, %zu in turns and scaled up" :
					      "%zu measured well", well, scaled);
	else if (!ill)
		say(FAIL, "metrics", "none is measured; 'pmetrics list' says why");
}

/* "reserve" keeps counters free for others, but cannot keep these. */
static void check_exclusive(void)
{
	char *text = sysfs_try_read("exclusive"), *rest = text, *event;

	while ((event = strsep(&rest, "\t")) && rest)
		say(WARN, "sharing", "%s holds %s", event, strsep(&rest, "\n"));
	free(text);
}

/* Returns whether windows come, and often enough to wait for more. */
static bool check_windows(struct window_watch *watch, const struct records *r)
{
	char *enable = sysfs_read("enable");
	bool enabled = strcmp(enable, "0");

	free(enable);
	if (!enabled) {
		say(FAIL, "windows", "switched off: run 'echo 1 > %s/enable'", sysfs_dir);
	} else if (!r->nr_values) {
		say(SKIP, "windows", "there is nothing to measure");
	} else if (r->period_ms > SLOW_PERIOD_MS) {
		say(SKIP, "windows", "%u ms each, which is too long to wait for", r->period_ms);
	} else if (!window_watch_wait(watch, window_patience_ms(r->period_ms))) {
		say(FAIL, "windows", "none has finished since %llu; see dmesg", watch->seen);
	} else {
		say(PASS, "windows", "one every %u ms", r->period_ms);
		return true;
	}
	return false;
}

static void check_loop_on_pmu(void)
{
	u64 count;
	int error = loop_count(&count);

	if (error == EACCES || error == EPERM)
		say(SKIP, "loop", "perf_event_paranoid forbids counting it; run as root");
	else if (error == EBUSY)
		say(WARN, "loop", "no counter was free to count it; raise 'reserve'");
	else if (error)
		say(SKIP, "loop", "this machine cannot count instructions");
	else if (count < LOOP_INSTRUCTIONS * (1 - LOOP_TOLERANCE) ||
		 count > LOOP_INSTRUCTIONS * (1 + LOOP_TOLERANCE))
		say(FAIL, "loop", "%u instructions counted as %llu: a faulty or simulated PMU",
		    LOOP_INSTRUCTIONS, count);
	else
		say(PASS, "loop", "%u instructions counted as %llu", LOOP_INSTRUCTIONS, count);
}

/* The module's total of instructions on @cpu. Clears @exact if any count there is scaled. */
static bool read_instructions(int cpu, u64 *count, bool *exact)
{
	struct place place = { PMETRICS_SCOPE_CPU, cpu };
	const struct records *r;
	struct view view;
	bool found = false;

	view_read(&view, NULL, false);
	r = &view.records;
	for (const struct total *total = r->totals; total < r->totals + r->nr_totals; total++) {
		if (!place_compare(total->place, place) &&
		    !strcmp(r->events[total->event].name, "instructions")) {
			*count = total->count;
			found = true;
		}
	}
	for_each_value(value, r)
		if (!place_compare(value->place, place) && value->state != PMETRICS_STATE_OK &&
		    value->reason != PMETRICS_REASON_UNDEFINED)
			*exact = false;
	view_free(&view);
	return found;
}

/* The module counts whatever runs on the CPU, so it may see more than the loop, but not less. */
static void check_loop_in_module(struct window_watch *watch, int patience, int cpu)
{
	bool exact = true;
	u64 before, after;

	if (!read_instructions(cpu, &before, &exact) || !loop_run()) {
		say(SKIP, "loop", "the module counts no instructions on cpu%d; select ipc", cpu);
		return;
	}
	window_watch_changed(watch);
	if (!window_watch_wait(watch, patience) || !window_watch_wait(watch, patience) ||
	    !read_instructions(cpu, &after, &exact) || !exact) {
		say(SKIP, "loop", "the module did not count cpu%d all the time", cpu);
		return;
	}
	say(after - before >= LOOP_INSTRUCTIONS * (1 - LOOP_TOLERANCE) ? PASS : FAIL, "loop",
	    "the module counted %llu, with all else on cpu%d", after - before, cpu);
}

static int stay_on_this_cpu(void)
{
	int cpu = sched_getcpu();
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	return sched_setaffinity(0, sizeof(only), &only) ? -1 : cpu;
}

int cmd_doctor(int argc, char **argv)
{
	int cpu = stay_on_this_cpu(), patience = 0;
	struct window_watch watch;
	struct options opts;
	struct view view;

	options_parse(&opts, argc, argv, 0);
	options_expect(&opts, 0, 0, NULL);
	check_kernel();
	check_pmus();
	if (sysfs_present())
		say(PASS, "module", "loaded");
	else
		say(FAIL, "module", "not loaded: run 'modprobe pmetrics' as root");

	if (sysfs_present() && check_access()) {
		window_watch_open(&watch);
		view_read(&view, NULL, false);
		check_metrics(&view);
		check_exclusive();
		if (view.records.frozen)
			say(WARN, "history", FROZEN_FMT, view.records.frozen);
		if (check_windows(&watch, &view.records))
			patience = window_patience_ms(view.records.period_ms);
		view_free(&view);
	}

	check_loop_on_pmu();
	if (patience && cpu >= 0)
		check_loop_in_module(&watch, patience, cpu);

	printf("\n%u ok, %u skipped, %u warned, %u failed\n", verdicts[PASS], verdicts[SKIP],
	       verdicts[WARN], verdicts[FAIL]);
	return verdicts[FAIL] ? STATUS_FAILED : STATUS_OK;
}

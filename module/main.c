// SPDX-License-Identifier: GPL-2.0
/* pmetrics: perf-style metrics, evaluated in the kernel and shown in sysfs. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>

#include "export/export.h"
#include "texts.h"

#define DEFAULT_HISTORY		60
#define GROUP_INTERVAL_MIN_MS	100	/* finer samples would tell a group too much */
#define PANIC_WINDOWS_MAX	1000

/* Each of these takes what its file does. */
static char *selected, *interval_ms, *cpus, *reserve, *enable, *load, *define;
module_param(selected, charp, 0444);
MODULE_PARM_DESC(selected, "Metrics, groups and globs to measure (default: default)");
module_param(interval_ms, charp, 0444);
MODULE_PARM_DESC(interval_ms, "Length of a window, 10 to 60000 (default: 1000)");
module_param(cpus, charp, 0444);
MODULE_PARM_DESC(cpus, "CPUs to sample (default: all that are not isolated)");
module_param(reserve, charp, 0444);
MODULE_PARM_DESC(reserve, "General counters of each core PMU to leave free (default: 2)");
module_param(enable, charp, 0444);
MODULE_PARM_DESC(enable, "0 to start with sampling off (default: 1)");
module_param(load, charp, 0444);
MODULE_PARM_DESC(load, "NAMEs of firmware files pmetrics/NAME.metrics to load");
module_param(define, charp, 0444);
MODULE_PARM_DESC(define, "Definitions, with ';' between lines");

static char *forced_cpuid;
module_param_named(cpuid, forced_cpuid, charp, 0444);
MODULE_PARM_DESC(cpuid, "perf's cpuid string to use in place of the CPUs' own");

static unsigned int history = DEFAULT_HISTORY;
module_param(history, uint, 0444);
MODULE_PARM_DESC(history, "Windows to keep (default: 60)");

static unsigned int panic_windows;
module_param(panic_windows, uint, 0444);
MODULE_PARM_DESC(panic_windows, "Windows to print at a panic (default: 0)");

static int gid = -1;
module_param(gid, int, 0444);
MODULE_PARM_DESC(gid, "A group that may read values, but for energy (default: -1, none)");

static struct kobject *top;

/* A module can refuse to load. A kernel had better boot, and measure what it can. */
static int __init complain(const char *what, int ret, const struct pm_error *err)
{
	if (!ret)
		return 0;
	pr_err("%s: %s\n", what, ret == -ENOMEM ? "out of memory" : err->text);
	return __is_defined(MODULE) ? ret : 0;
}

static int __init limit(const char *name, unsigned int *value, unsigned int most,
			unsigned int fallback, struct pm_error *err)
{
	if (*value <= most)
		return 0;
	*value = fallback;
	return complain(name, pm_fail(err, -EINVAL, "must be at most %u", most), err);
}

static int __init check_options(struct pm_error *err)
{
	int ret = 0;

	if (gid < -1) {
		gid = -1;
		ret = complain("gid", pm_fail(err, -EINVAL, "must be a group's number"), err);
	}
	return ret ?: limit("history", &history, PM_HISTORY_MAX, DEFAULT_HISTORY, err) ?:
	       limit("panic_windows", &panic_windows, PANIC_WINDOWS_MAX, 0, err);
}

static int __init define_builtin_texts(struct pm_error *err)
{
	const struct builtin_text *next = &pm_builtin_texts;
	struct pm_text text;
	int ret = 0;

	while (!ret && next->name[0]) {
		text.origin = next->name;
		text.bytes = next->name + strlen(next->name) + 1;
		text.len = next->len;
		ret = complain("built in", pm_control_define(&text, 1, err), err);
		next = PTR_ALIGN((const void *)text.bytes + text.len, 4);
	}
	return ret;
}

static int __init define_text(const char *bytes, struct pm_error *err)
{
	const struct pm_text text = { .bytes = bytes, .len = strlen(bytes) };

	return pm_control_define(&text, 1, err);
}

static int __init apply_parameters(struct pm_error *err)
{
	const struct {
		const char *name;
		const char *value;
		int (*apply)(const char *text, struct pm_error *err);
	} steps[] = {
		{ "load", load, pm_load_files },
		{ "define", define, define_text },
		{ "selected", "default", pm_control_select },
		{ "selected", selected, pm_control_select },
		{ "interval_ms", interval_ms, pm_control_set_interval },
		{ "cpus", cpus, pm_control_set_cpus },
		{ "reserve", reserve, pm_control_set_reserve },
		{ "enable", enable, pm_control_set_enable },
	};
	int ret = define_builtin_texts(err);
	unsigned int i;

	for (i = 0; !ret && i < ARRAY_SIZE(steps); i++)
		if (steps[i].value)
			ret = complain(steps[i].name, steps[i].apply(steps[i].value, err), err);
	return ret;
}

static int __init start(struct pm_error *err)
{
	int ret = pm_control_start(err);

	if (!ret)
		return 0;
	/* Built in, a selection that cannot be planned gives way to the default. */
	return complain("selected", ret, err) ?: pm_control_select("default", err) ?:
	       pm_control_start(err);
}

/* The one line that a load logs, and only if there is little to measure. */
static void __init report_missing_pmu(void)
{
	struct pm_state *state = pm_state_get();
	const struct pm_machine *machine = &state->now.plan->machine;

	if (machine->nr_kinds == 1 && !machine->kinds[0].pmu)
		pr_info("no core PMU was found; metrics of software events, such as sched, still work\n");
	pm_state_put(state);
}

static void shut_down(void)
{
	pm_control_stop();
	pm_tree_exit();
	pm_control_exit();
}

static int __init pmetrics_init(void)
{
	struct pm_options options = { .cpuid = forced_cpuid };
	struct pm_error err = {};
	int ret;

	ret = check_options(&err);
	if (ret)
		return ret;
	options.history = history;
	options.min_interval_ms = gid < 0 ? PM_INTERVAL_MIN_MS : GROUP_INTERVAL_MIN_MS;
	ret = pm_control_init(&options, &pm_tree_listener);
	if (ret)
		return ret;

	top = pm_tree_init(gid < 0 ? INVALID_GID : KGIDT_INIT(gid));
	if (IS_ERR(top)) {
		pm_control_exit();
		return PTR_ERR(top);
	}
	ret = apply_parameters(&err) ?: start(&err) ?: pm_settings_init(top);
	if (ret) {
		shut_down();
		return ret;
	}

	pm_debugfs_init();
	pm_panic_init(panic_windows);
	report_missing_pmu();
	return 0;
}
/* Built in, this comes after the PMU drivers and perf's own sysfs. */
late_initcall(pmetrics_init);

static void __exit pmetrics_exit(void)
{
	pm_panic_exit();
	pm_debugfs_exit();
	pm_settings_exit(top);
	shut_down();
}
module_exit(pmetrics_exit);

MODULE_DESCRIPTION("perf-style metrics, evaluated in the kernel and shown in sysfs");
MODULE_LICENSE("GPL");

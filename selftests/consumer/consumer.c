// SPDX-License-Identifier: GPL-2.0
/*
 * An example of pmetrics' in-kernel API. It holds one metric, reads it for every
 * CPU from a hard interrupt as a governor might, and logs one alarm:
 *
 *	insmod consumer.ko metric=ipc alarm=slow
 *	cat /sys/kernel/debug/consumer
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/debugfs.h>
#include <linux/irq_work.h>
#include <linux/module.h>
#include <linux/percpu.h>
#include <linux/seq_file.h>
#include <linux/workqueue.h>

#include "pmetrics.h"

#define PERIOD_MS	20

static char *metric_name = "ipc";
module_param_named(metric, metric_name, charp, 0444);
MODULE_PARM_DESC(metric, "The metric to read (default: ipc)");

static char *alarm_name = "";
module_param_named(alarm, alarm_name, charp, 0444);
MODULE_PARM_DESC(alarm, "The alarm to log");

static char *scope_name;
module_param_named(scope, scope_name, charp, 0444);
MODULE_PARM_DESC(scope, "A further scope to report on, such as system or scopes/web");

/**
 * struct watch - what has been read for one CPU
 * @error: from the latest read
 * @sample: likewise
 * @windows: how many have had a value
 * @lowest: of their values, in millionths
 * @highest: likewise
 */
struct watch {
	int error;
	struct pmetrics_sample sample;
	unsigned long windows;
	s64 lowest;
	s64 highest;
};

static DEFINE_RAW_SPINLOCK(watch_lock);	/* covers @watches; pmetrics needs none */
static DEFINE_PER_CPU(struct watch, watches);

static struct pmetrics_metric *metric;
static struct dentry *report_file;

static void read_cpu(unsigned int cpu)
{
	struct watch *watch = per_cpu_ptr(&watches, cpu);
	u64 seen = watch->error ? 0 : watch->sample.window;
	s64 value;

	lockdep_assert_held(&watch_lock);
	watch->error = pmetrics_read(metric, cpu, &watch->sample);
	/* A value stays the same until the next window ends. */
	if (watch->error || watch->sample.window == seen)
		return;

	value = watch->sample.millionths;
	watch->lowest = watch->windows ? min(watch->lowest, value) : value;
	watch->highest = watch->windows ? max(watch->highest, value) : value;
	watch->windows++;
}

static void read_all(struct irq_work *work)
{
	unsigned int cpu;

	WARN_ON_ONCE(!in_hardirq());
	raw_spin_lock(&watch_lock);
	for_each_possible_cpu(cpu)
		read_cpu(cpu);
	raw_spin_unlock(&watch_lock);
}

/* These two stand in for a driver's own interrupt. */
static struct irq_work interrupt = IRQ_WORK_INIT_HARD(read_all);

static void tick(struct work_struct *work)
{
	irq_work_queue(&interrupt);
	schedule_delayed_work(to_delayed_work(work), msecs_to_jiffies(PERIOD_MS));
}

static DECLARE_DELAYED_WORK(ticker, tick);

static int alarm_changed(struct notifier_block *block, unsigned long action, void *data)
{
	const struct pmetrics_alarm_event *event = data;
	const char *state = action == PMETRICS_ALARM_RAISED ? "raised" : "cleared";
	struct pmetrics_sample sample;

	if (strcmp(event->name, alarm_name))
		return NOTIFY_DONE;

	/* A CPU's alarm comes from its timer, where a read gets the window that changed it. */
	if (event->scope == PMETRICS_SCOPE_CPU && !pmetrics_read(metric, event->instance, &sample))
		pr_info("%s %s on cpu%u in window %llu, where %s is %lld millionths\n", event->name,
			state, event->instance, sample.window, metric_name, sample.millionths);
	else if (event->scope == PMETRICS_SCOPE_NAMED)
		pr_info("%s %s in %s\n", event->name, state, event->scope_name);
	else
		pr_info("%s %s in scope %u, instance %u, in window %llu\n", event->name, state,
			event->scope, event->instance, event->window);
	return NOTIFY_OK;
}

static struct notifier_block alarm_notifier = { .notifier_call = alarm_changed };

static int report_show(struct seq_file *file, void *unused)
{
	struct watch watch;
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		raw_spin_lock_irq(&watch_lock);
		watch = per_cpu(watches, cpu);
		raw_spin_unlock_irq(&watch_lock);

		seq_printf(file, "cpu%u error=%d state=%u reason=%u millionths=%lld coverage=%u",
			   cpu, watch.error, watch.sample.state, watch.sample.reason,
			   watch.sample.millionths, watch.sample.coverage);
		seq_printf(file, " window=%llu time_ns=%llu length_ns=%llu", watch.sample.window,
			   watch.sample.time_ns, watch.sample.length_ns);
		seq_printf(file, " windows=%lu lowest=%lld highest=%lld\n", watch.windows,
			   watch.lowest, watch.highest);
	}
	if (scope_name) {
		watch.error = pmetrics_read_scope(metric, scope_name, &watch.sample);
		seq_printf(file, "%s error=%d millionths=%lld\n", scope_name, watch.error,
			   watch.sample.millionths);
	}
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(report);

static int __init consumer_init(void)
{
	int ret;

	metric = pmetrics_hold(metric_name);
	if (IS_ERR(metric)) {
		pr_err("cannot hold %s: error %ld\n", metric_name, PTR_ERR(metric));
		return PTR_ERR(metric);
	}
	ret = pmetrics_register_alarm_notifier(&alarm_notifier);
	if (ret) {
		pmetrics_release(metric);
		return ret;
	}

	schedule_delayed_work(&ticker, 0);
	report_file = debugfs_create_file(KBUILD_MODNAME, 0400, NULL, NULL, &report_fops);
	return 0;
}
module_init(consumer_init);

static void __exit consumer_exit(void)
{
	debugfs_remove(report_file);

	/* No read may be under way when the metric is released. */
	cancel_delayed_work_sync(&ticker);
	irq_work_sync(&interrupt);
	pmetrics_unregister_alarm_notifier(&alarm_notifier);
	pmetrics_release(metric);
}
module_exit(consumer_exit);

MODULE_DESCRIPTION("An example of pmetrics' in-kernel API");
MODULE_LICENSE("GPL");

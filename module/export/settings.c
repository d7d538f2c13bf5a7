// SPDX-License-Identifier: GPL-2.0
/* The files at the top of the tree, and the rules that hold for every write. */
#include <linux/capability.h>
#include <linux/slab.h>

#include "export/export.h"

#define CUT_OFFSET	INT_MAX	/* where an open file is left once a write to it was cut */
#define STDIO_BUFFER	1024	/* libc's buffers are multiples of this */

static DEFINE_MUTEX(last_error_lock);	/* a leaf */
static struct pm_error last_error;
static bool text_waits;			/* shown in place of @last_error */

/* Checked here, since the worker that may open the events passes every check. */
int pm_write_allowed(struct pm_error *err)
{
	pm_fail(err, 0, "the kernel could not make the change");
	if (perfmon_capable())
		return 0;
	return pm_fail(err, -EPERM, "writing needs CAP_PERFMON or CAP_SYS_ADMIN");
}

/* bash sends the rest of a text even after its start was refused, so the file remembers. */
bool pm_write_is_cut(struct file *file, loff_t offset, bool cut)
{
	if (cut)
		vfs_setpos(file, CUT_OFFSET, CUT_OFFSET);
	return cut || offset == CUT_OFFSET;
}

ssize_t pm_write_done(const struct attribute *attr, int ret, size_t count, struct pm_error *err)
{
	/* A failed allocation sets no text. */
	if (ret == -ENOMEM)
		pm_fail_memory(err);
	mutex_lock(&last_error_lock);
	if (ret < 0 || attr == &pm_define_attr.attr)
		text_waits = ret == PM_WRITE_WAITS;
	if (ret < 0)
		last_error = *err;
	mutex_unlock(&last_error_lock);
	if (ret >= 0)
		return count;
	/* The shell shows only the errno. */
	pr_notice_ratelimited("pmetrics: %s: %s\n", attr->name, err->text);
	return ret;
}

static ssize_t store_text(const struct attribute *attr, const char *buf, size_t count, bool cut,
			  int (*store)(const char *text, struct pm_error *err))
{
	char *text = kstrdup(buf, GFP_KERNEL);
	struct pm_error err;
	int ret = pm_write_allowed(&err);

	if (ret)
		goto done;
	if (!store)
		ret = pm_fail(&err, -EACCES, "%s is read-only", attr->name);
	else if (cut)
		ret = pm_fail(&err, -E2BIG,
			      "a write to %s must come in one piece, shorter than %lu bytes",
			      attr->name, PAGE_SIZE);
	else if (count && strlen(buf) < count - 1)
		ret = pm_fail(&err, -EINVAL, "a write to %s must be text, with no NUL in it",
			      attr->name);
	else
		ret = text ? store(strim(text), &err) : -ENOMEM;
done:
	kfree(text);
	return pm_write_done(attr, ret, count, &err);
}

/* sysfs cuts a write to a page, and the rest would come as a write of its own. */
ssize_t pm_settings_store(const struct pm_attr *attr, const char *buf, size_t count)
{
	return store_text(&attr->attr, buf, count, count >= PAGE_SIZE, attr->store);
}

/* Lists can be long. Their files are binary attributes, since only those see the open file. */
static ssize_t list_write(struct file *file, struct kobject *kobj, pm_bin_attribute *attr,
			  char *buf, loff_t offset, size_t count)
{
	bool cut = count >= PAGE_SIZE || (!(count % STDIO_BUFFER) && buf[count - 1] != '\n');

	return store_text(&attr->attr, buf, count, pm_write_is_cut(file, offset, cut),
			  attr->private);
}

static ssize_t last_error_show(const struct pm_state *state, const struct pm_dir *dir,
			       const struct pm_attr *attr, char *buf)
{
	ssize_t len;

	mutex_lock(&last_error_lock);
	len = sysfs_emit(buf, "%s\n", !text_waits ? last_error.text :
			 "a text is waiting for its line 'end'; none of it is applied yet");
	mutex_unlock(&last_error_lock);
	return len;
}

static ssize_t selected_read(struct file *file, struct kobject *kobj, pm_bin_attribute *attr,
			     char *buf, loff_t offset, size_t count)
{
	struct pm_sink sink = { .buf = buf, .start = offset, .size = count };
	struct pm_state *state = pm_state_get();

	if (!state)
		return -ENODEV;
	pm_sink_put(&sink, state->now.plan->config.selected,
		    strlen(state->now.plan->config.selected));
	pm_sink_put(&sink, "\n", 1);
	pm_state_put(state);
	return pm_sink_filled(&sink);
}

static ssize_t interval_ms_show(const struct pm_state *state, const struct pm_dir *dir,
				const struct pm_attr *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", state->now.plan->config.interval_ms);
}

static ssize_t reserve_show(const struct pm_state *state, const struct pm_dir *dir,
			    const struct pm_attr *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", state->now.plan->config.reserve);
}

static ssize_t enable_show(const struct pm_state *state, const struct pm_dir *dir,
			   const struct pm_attr *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", state->now.plan->config.enable);
}

static ssize_t cpus_show(const struct pm_state *state, const struct pm_dir *dir,
			 const struct pm_attr *attr, char *buf)
{
	return sysfs_emit(buf, "%*pbl\n", cpumask_pr_args(state->now.plan->config.cpus));
}

static ssize_t generation_show(const struct pm_state *state, const struct pm_dir *dir,
			       const struct pm_attr *attr, char *buf)
{
	return sysfs_emit(buf, "%llu\n", pm_watch_generation(state));
}

static ssize_t frozen_show(const struct pm_state *state, const struct pm_dir *dir,
			   const struct pm_attr *attr, char *buf)
{
	return sysfs_emit(buf, "%lld\n", atomic64_read(&pm_frozen));
}

static ssize_t exclusive_show(const struct pm_state *state, const struct pm_dir *dir,
			      const struct pm_attr *attr, char *buf)
{
	const struct pm_plan *plan = state->now.plan;
	const struct pm_event *event;
	const char *what;
	unsigned int i;
	int len = 0;

	for (i = 0; state->now.run && i < plan->nr_totals; i++) {
		event = plan->totals[i].event;
		what = pm_encoding_excludes(&event->boxes->encoding, event->boxes->pmu);
		if (what && len + strlen(event->label) + strlen(what) + 2 < PAGE_SIZE)
			len += sysfs_emit_at(buf, len, "%s\t%s\n", event->label, what);
	}
	return len;
}

static int thaw(const char *text, struct pm_error *err)
{
	if (strcmp(text, "0"))
		return pm_fail(err, -EINVAL, "only an alarm freezes the history; write 0 to let go");
	atomic64_set(&pm_frozen, 0);
	return 0;
}

static PM_ATTR(interval_ms, 0644, pm_control_set_interval);
static PM_ATTR(cpus, 0644, pm_control_set_cpus);
static PM_ATTR(reserve, 0644, pm_control_set_reserve);
static PM_ATTR(enable, 0644, pm_control_set_enable);
static PM_ATTR(frozen, 0600, thaw);
static PM_ATTR(generation, 0444, NULL);
static PM_ATTR(exclusive, 0444, NULL);
static PM_ATTR(last_error, 0444, NULL);

#define LIST_ATTR(_name, _mode, _read, _store)					\
	struct bin_attribute _name##_attr = {					\
		.attr = { .name = #_name, .mode = _mode },			\
		.read = _read, .write = list_write, .private = _store,		\
	}

static LIST_ATTR(selected, 0644, selected_read, pm_control_select);
static LIST_ATTR(undefine, 0200, NULL, pm_control_undefine);
static LIST_ATTR(load, 0200, NULL, pm_load_files);

static struct attribute *attrs[] = {
	&interval_ms_attr.attr, &cpus_attr.attr, &reserve_attr.attr, &enable_attr.attr,
	&frozen_attr.attr, &generation_attr.attr, &last_error_attr.attr, &exclusive_attr.attr, NULL,
};

static pm_bin_attribute *bin_attrs[] = {
	&selected_attr, &pm_define_attr, &undefine_attr, &load_attr, &pm_snapshot_attr,
	&pm_history_attr, NULL,
};

static const struct attribute_group group = {
	.attrs = attrs,
	.bin_attrs = bin_attrs,
};

int pm_settings_init(struct kobject *top)
{
	pm_snapshot_attr.attr.mode = pm_guarded_mode(false);
	pm_history_attr.attr.mode = pm_guarded_mode(false);
	/* That an alarm has gone off is as private as the alarm. */
	frozen_attr.attr.mode |= pm_guarded_mode(false);
	return sysfs_create_group(top, &group);
}

/* Waits for writes that are under way. */
void pm_settings_exit(struct kobject *top)
{
	struct kernfs_node *generation = sysfs_get_dirent(top->sd, generation_attr.attr.name);

	sysfs_remove_group(top, &group);
	pm_wake_removed(generation);
	pm_define_exit();
}

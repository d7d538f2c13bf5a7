// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps the directories and value files of /sys/kernel/pmetrics in step with the
 * plan. A file finds its metric by name at each read, so those that two plans
 * share stay as they are, open or not.
 */
#include <linux/hashtable.h>
#include <linux/slab.h>
#include <linux/stringhash.h>
#include <linux/wait_bit.h>

#include "export/export.h"

/*
 * Covers @dirs, and keeps a directory from going while the reporter notifies it.
 * Comes after the control lock. No show or store takes it.
 */
static DEFINE_MUTEX(tree_lock);
static DEFINE_HASHTABLE(dirs, 8);

static struct kobject *top, *metrics;
static struct kset *alarms;
static kgid_t reader_gid;
static atomic_t nr_dirs;

static struct pm_dir *to_dir(struct kobject *kobj)
{
	return container_of(kobj, struct pm_dir, kobj);
}

static ssize_t show(struct kobject *kobj, struct attribute *attr, char *buf)
{
	const struct pm_attr *file = container_of(attr, struct pm_attr, attr);
	struct pm_state *state = pm_state_get();
	ssize_t ret;

	ret = state && file->show ? file->show(state, to_dir(kobj), file, buf) : -ENODEV;
	pm_state_put(state);
	return ret;
}

static ssize_t store(struct kobject *kobj, struct attribute *attr, const char *buf, size_t count)
{
	return pm_settings_store(container_of(attr, struct pm_attr, attr), buf, count);
}

static void release(struct kobject *kobj)
{
	kfree(to_dir(kobj));
	if (atomic_dec_and_test(&nr_dirs))
		wake_up_var(&nr_dirs);
}

static void get_ownership(pm_owned_kobject *kobj, kuid_t *uid, kgid_t *gid)
{
	if (gid_valid(reader_gid))
		*gid = reader_gid;
}

static const char *subsystem_name(pm_uevent_kobject *kobj)
{
	return KBUILD_MODNAME;
}

static const struct sysfs_ops sysfs_ops = { .show = show, .store = store };
static const struct kset_uevent_ops uevent_ops = { .name = subsystem_name };

#define DIR_TYPE(groups) {							\
	.release = release,							\
	.sysfs_ops = &sysfs_ops,						\
	.get_ownership = get_ownership,						\
	.default_groups = groups,						\
}

static const struct kobj_type top_type = DIR_TYPE(NULL);
static const struct kobj_type scope_type = DIR_TYPE(pm_scope_groups);
static const struct kobj_type metric_type = DIR_TYPE(pm_metric_groups);
static const struct kobj_type alarm_type = DIR_TYPE(pm_alarm_groups);

/* Open to all, these would bypass perf_event_paranoid. */
umode_t pm_guarded_mode(bool energy)
{
	return gid_valid(reader_gid) && !energy ? 0440 : 0400;
}

static unsigned int hash_of(const struct kobject *parent, const char *name)
{
	return full_name_hash(parent, name, strlen(name));
}

static struct pm_dir *find_dir(const struct kobject *parent, const char *name)
{
	struct pm_dir *dir;

	lockdep_assert_held(&tree_lock);
	hash_for_each_possible(dirs, dir, node, hash_of(parent, name))
		if (dir->kobj.parent == parent && !strcmp(kobject_name(&dir->kobj), name))
			return dir;
	return NULL;
}

static struct pm_dir *new_dir(const struct kobj_type *type, struct kobject *parent,
			      const char *name, const struct pm_scope *scope)
{
	struct pm_dir *dir = kzalloc(sizeof(*dir), GFP_KERNEL);
	int ret;

	lockdep_assert_held(&tree_lock);
	if (!dir)
		return ERR_PTR(-ENOMEM);
	atomic_inc(&nr_dirs);
	if (scope) {
		dir->level = scope->level;
		dir->id = scope->id;
	}
	if (type == &alarm_type)
		dir->kobj.kset = alarms;

	ret = kobject_init_and_add(&dir->kobj, type, parent, "%s", name);
	if (ret) {
		kobject_put(&dir->kobj);
		return ERR_PTR(ret);
	}
	hash_add(dirs, &dir->node, hash_of(parent, name));
	cond_resched();
	return dir;
}

/* Waits for its readers. */
static void remove_dir(struct pm_dir *dir)
{
	if (!dir)
		return;
	hash_del(&dir->node);
	kobject_del(&dir->kobj);
	kobject_put(&dir->kobj);
	cond_resched();
}

static struct pm_dir *find_scope_dir(const struct pm_scope *scope)
{
	char name[PM_SCOPE_NAME_MAX];

	return find_dir(top, pm_scope_name(name, scope->level, scope->id));
}

static const struct pm_scope *same_scope(const struct pm_plan *plan, const struct pm_scope *scope)
{
	return plan ? pm_scope_at(&plan->machine.topology, scope->level, scope->id) : NULL;
}

static const struct pm_metric *same_metric(const struct pm_plan *plan,
					   const struct pm_metric *metric)
{
	return plan ? pm_plan_metric(plan, metric->name) : NULL;
}

static bool has_value(const struct pm_plan *plan, const struct pm_metric *metric,
		      const struct pm_scope *scope)
{
	scope = same_scope(plan, scope);
	return metric && scope && pm_metric_in(metric, scope);
}

static void init_guarded(struct pm_attr *file, const struct pm_attr *model, const char *name)
{
	*file = *model;
	file->attr.name = name;
	sysfs_attr_init(&file->attr);
}

static int add_scopes(const struct pm_plan *plan, const struct pm_plan *old)
{
	const struct pm_scope *scope;
	char name[PM_SCOPE_NAME_MAX];
	struct pm_dir *dir;

	pm_for_each_scope_in(scope, &plan->machine.topology, 0, PMETRICS_SCOPE_SYSTEM) {
		if (!scope->cpus || same_scope(old, scope))
			continue;
		dir = new_dir(&scope_type, top, pm_scope_name(name, scope->level, scope->id), scope);
		if (IS_ERR(dir))
			return PTR_ERR(dir);
	}
	return 0;
}

static int add_metric(const struct pm_plan *plan, const struct pm_metric *metric,
		      const struct pm_plan *old)
{
	const struct pm_metric *was = same_metric(old, metric);
	const struct pm_scope *scope;
	struct attribute *value;
	struct pm_dir *dir;
	int ret;

	dir = was ? find_dir(metrics, metric->name) :
		    new_dir(&metric_type, metrics, metric->name, NULL);
	if (IS_ERR(dir))
		return PTR_ERR(dir);
	if (!was)
		init_guarded(dir->guarded, &pm_value_attr, kobject_name(&dir->kobj));
	if (!metric->rank)
		return 0;

	value = &dir->guarded->attr;
	value->mode = pm_guarded_mode(metric->energy);
	pm_for_each_scope_in(scope, &plan->machine.topology, 0, PMETRICS_SCOPE_SYSTEM) {
		if (!pm_metric_in(metric, scope) || has_value(old, was, scope))
			continue;
		ret = sysfs_create_file(&find_scope_dir(scope)->kobj, value);
		if (ret)
			return ret;
	}
	cond_resched();
	return 0;
}

/* Whoever may read a directory can have inotify tell of each sysfs_notify() in it. */
static int set_alarm_dir_mode(const struct pm_alarm *alarm)
{
	const struct attribute dir = { .name = alarm->raise.name };

	return sysfs_chmod_file(&alarms->kobj, &dir, alarm->raise.energy ? 0711 : 0755);
}

static int add_alarm(const struct pm_alarm *alarm)
{
	struct pm_dir *dir = new_dir(&alarm_type, &alarms->kobj, alarm->raise.name, NULL);
	int ret = PTR_ERR_OR_ZERO(dir);
	unsigned int i;

	for (i = 0; !ret && i < ARRAY_SIZE(pm_alarm_attrs); i++) {
		init_guarded(&dir->guarded[i], &pm_alarm_attrs[i], pm_alarm_attrs[i].attr.name);
		dir->guarded[i].attr.mode = pm_guarded_mode(alarm->raise.energy);
		ret = sysfs_create_file(&dir->kobj, &dir->guarded[i].attr);
	}
	return ret || !alarm->raise.energy ? ret : set_alarm_dir_mode(alarm);
}

static int add_files(const struct pm_plan *plan, const struct pm_plan *old)
{
	unsigned int i;
	int ret;

	mutex_lock(&tree_lock);
	ret = add_scopes(plan, old);
	for (i = 0; !ret && i < plan->nr_metrics; i++)
		ret = add_metric(plan, &plan->metrics[i], old);
	for (i = 0; !ret && i < plan->nr_alarms; i++)
		if (!old || !pm_plan_alarm(old, plan->alarms[i].raise.name))
			ret = add_alarm(&plan->alarms[i]);
	mutex_unlock(&tree_lock);
	return ret;
}

/* Should this fail, energy is still safe: each read of it checks the reader. */
static void set_mode(struct pm_dir *dir, const struct pm_attr *file, bool energy)
{
	if (sysfs_chmod_file(&dir->kobj, &file->attr, pm_guarded_mode(energy)))
		pr_warn("pmetrics: could not change the mode of %s\n", file->attr.name);
}

static void remove_metric(const struct pm_plan *plan, const struct pm_metric *metric,
			  const struct pm_plan *kept)
{
	const struct pm_metric *stays = same_metric(kept, metric);
	const struct pm_scope *scope;
	struct pm_dir *dir, *parent;

	if (stays && !metric->rank)
		return;
	dir = find_dir(metrics, metric->name);
	if (!dir)
		return;

	pm_for_each_scope_in(scope, &plan->machine.topology, 0, PMETRICS_SCOPE_SYSTEM) {
		bool keep = has_value(kept, stays, scope);

		if (!pm_metric_in(metric, scope) || (keep && stays->energy == metric->energy))
			continue;
		parent = find_scope_dir(scope);
		if (parent && keep)
			set_mode(parent, dir->guarded, stays->energy);
		else if (parent)
			sysfs_remove_file(&parent->kobj, &dir->guarded->attr);
	}
	if (!stays)
		remove_dir(dir);
	cond_resched();
}

/*
 * Removing a file wakes nobody who polls it. This does, and their next read fails.
 * It drops @file, which is from sysfs_get_dirent() before the removal, or NULL.
 */
void pm_wake_removed(struct kernfs_node *file)
{
	if (!file)
		return;
	sysfs_notify_dirent(file);
	sysfs_put(file);
}

static void remove_alarm_dir(struct pm_dir *dir)
{
	struct kernfs_node *files[ARRAY_SIZE(pm_alarm_attrs)];
	unsigned int i;

	if (!dir)
		return;
	for (i = 0; i < ARRAY_SIZE(files); i++)
		files[i] = sysfs_get_dirent(dir->kobj.sd, pm_alarm_attrs[i].attr.name);
	remove_dir(dir);
	for (i = 0; i < ARRAY_SIZE(files); i++)
		pm_wake_removed(files[i]);
}

static void remove_alarm(const struct pm_alarm *alarm, const struct pm_plan *kept)
{
	const struct pm_alarm *stays = kept ? pm_plan_alarm(kept, alarm->raise.name) : NULL;
	struct pm_dir *dir = find_dir(&alarms->kobj, alarm->raise.name);
	unsigned int i;

	if (!stays) {
		remove_alarm_dir(dir);
		return;
	}
	/* A redefinition starts it afresh, which those who poll should see. */
	for (i = 0; stays->identity != alarm->identity && i < ARRAY_SIZE(dir->guarded); i++)
		sysfs_notify(&dir->kobj, NULL, dir->guarded[i].attr.name);
	if (stays->raise.energy == alarm->raise.energy)
		return;
	for (i = 0; i < ARRAY_SIZE(dir->guarded); i++)
		set_mode(dir, &dir->guarded[i], stays->raise.energy);
	if (set_alarm_dir_mode(stays))
		pr_warn("pmetrics: could not change the mode of %s\n", stays->raise.name);
}

/* Also undoes an add_files() that stopped halfway, so any of these may be missing. */
static void remove_files(const struct pm_plan *plan, const struct pm_plan *kept)
{
	const struct pm_scope *scope;
	unsigned int i;

	mutex_lock(&tree_lock);
	for (i = 0; i < plan->nr_alarms; i++)
		remove_alarm(&plan->alarms[i], kept);
	for (i = 0; i < plan->nr_metrics; i++)
		remove_metric(plan, &plan->metrics[i], kept);
	pm_for_each_scope_in(scope, &plan->machine.topology, 0, PMETRICS_SCOPE_SYSTEM)
		if (scope->cpus && !same_scope(kept, scope))
			remove_dir(find_scope_dir(scope));
	mutex_unlock(&tree_lock);
}

static void announce(struct pm_dir *dir, const struct pm_alarm_change *change)
{
	const char *name = change->alarm->name, *state = change->raised ? "raised" : "cleared";
	char scope_buf[PM_SCOPE_NAME_MAX], *text, *rest, *env[5] = {};
	const char *scope = pm_scope_name(scope_buf, change->alarm->level, change->id);
	unsigned int i;

	pr_notice_ratelimited("pmetrics: alarm %s %s in %s, window %llu\n", name, state,
			      scope, change->window);

	text = kasprintf(GFP_KERNEL, "ALARM=%s SCOPE=%s STATE=%s WINDOW=%llu", name, scope, state,
			 change->window);
	if (!text)
		return;
	for (rest = text, i = 0; i < ARRAY_SIZE(env) - 1; i++)
		env[i] = strsep(&rest, " ");
	kobject_uevent_env(&dir->kobj, KOBJ_CHANGE, env);
	kfree(text);
}

static void report_alarm(const struct pm_alarm_change *change, bool energy)
{
	struct pm_dir *dir;

	mutex_lock(&tree_lock);
	dir = find_dir(&alarms->kobj, change->alarm->name);
	if (dir) {
		sysfs_notify(&dir->kobj, NULL, "raised");
		if (change->raised)
			sysfs_notify(&dir->kobj, NULL, "count");
		/* Anyone may hear uevents, and on many systems read the log. */
		if (!energy)
			announce(dir, change);
	}
	mutex_unlock(&tree_lock);
}

static void report_window(void)
{
	sysfs_notify(top, NULL, "generation");
}

const struct pm_listener pm_tree_listener = {
	.add = add_files,
	.remove = remove_files,
	.news = {
		.alarm_changed = pm_api_alarm_changed,
		.alarm_report = report_alarm,
		.window_finished = report_window,
	},
};

/* Makes the top directory, with no files yet, and returns it or an ERR_PTR(). */
struct kobject *pm_tree_init(kgid_t gid)
{
	struct pm_dir *dir;

	reader_gid = gid;
	mutex_lock(&tree_lock);
	dir = new_dir(&top_type, kernel_kobj, KBUILD_MODNAME, NULL);
	mutex_unlock(&tree_lock);
	if (IS_ERR(dir)) {
		pm_tree_exit();
		return ERR_CAST(dir);
	}

	top = &dir->kobj;
	metrics = kobject_create_and_add("metrics", top);
	alarms = kset_create_and_add("alarms", &uevent_ops, top);
	if (metrics && alarms)
		return top;
	pm_tree_exit();
	return ERR_PTR(-ENOMEM);
}

/* Once control has stopped. */
void pm_tree_exit(void)
{
	struct pm_state *state = pm_state_get();

	if (state)
		remove_files(state->now.plan, NULL);
	pm_state_put(state);

	kset_unregister(alarms);
	kobject_put(metrics);
	mutex_lock(&tree_lock);
	remove_dir(top ? to_dir(top) : NULL);
	mutex_unlock(&tree_lock);

	/* A release can come later than the last put, and its code is about to go. */
	wait_var_event(&nr_dirs, !atomic_read(&nr_dirs));
}

// SPDX-License-Identifier: GPL-2.0
/* The directories of /sys/kernel/pmetrics, and who may read what is in them. */
#include <linux/cred.h>
#include <linux/hashtable.h>
#include <linux/stringhash.h>
#include <linux/wait_bit.h>

#include "export/dir.h"
#include "export/write.h"

DEFINE_MUTEX(pmet_dirs_lock);
struct kobject *pmet_top;

static DEFINE_HASHTABLE(dirs, 8);
static atomic_t nr_dirs;
static kgid_t reader_gid;

static struct pmet_dir *to_dir(struct kobject *kobj)
{
	return container_of(kobj, struct pmet_dir, kobj);
}

static ssize_t show_file(struct kobject *kobj, struct attribute *attr, char *buf)
{
	const struct pmet_attr *file = container_of(attr, struct pmet_attr, attr);
	struct pmet_context *context = pmet_context_get();
	ssize_t ret;

	ret = context && file->show ? file->show(context, to_dir(kobj), file, buf) : -ENODEV;
	pmet_context_put(context);
	return ret;
}

/* sysfs cuts a write to a page, and the rest would come as a write of its own. */
static ssize_t store_file(struct kobject *kobj, struct attribute *attr, const char *buf,
			  size_t count)
{
	return pmet_write_text(attr, buf, count, count >= PAGE_SIZE,
			       container_of(attr, struct pmet_attr, attr)->store);
}

static void release_dir(struct kobject *kobj)
{
	kfree(to_dir(kobj));
	if (atomic_dec_and_test(&nr_dirs))
		wake_up_var(&nr_dirs);
}

static void get_ownership(pmet_owned_kobject *kobj, kuid_t *uid, kgid_t *gid)
{
	if (gid_valid(reader_gid))
		*gid = reader_gid;
}

static const struct sysfs_ops dir_ops = { .show = show_file, .store = store_file };

static const struct kobj_type dir_type = {
	.release = release_dir,
	.sysfs_ops = &dir_ops,
	.get_ownership = get_ownership,
};

static unsigned int hash_of(const struct kobject *parent, const char *name)
{
	return full_name_hash(parent, name, strlen(name));
}

struct pmet_dir *pmet_dir_find(const struct kobject *parent, const char *name)
{
	struct pmet_dir *dir;

	lockdep_assert_held(&pmet_dirs_lock);
	hash_for_each_possible(dirs, dir, node, hash_of(parent, name))
		if (dir->kobj.parent == parent && !strcmp(kobject_name(&dir->kobj), name))
			return dir;
	return NULL;
}

/* @files, the @scope that it stands for, and the @kset for its uevents may be NULL. */
struct pmet_dir *pmet_dir_add(struct kobject *parent, const char *name,
			      const struct attribute_group *files, const struct pmet_scope *scope,
			      struct kset *kset)
{
	struct pmet_dir *dir = kzalloc(sizeof(*dir), GFP_KERNEL);
	int ret;

	lockdep_assert_held(&pmet_dirs_lock);
	if (!dir)
		return ERR_PTR(-ENOMEM);
	atomic_inc(&nr_dirs);
	if (scope) {
		dir->level = scope->level;
		dir->id = scope->id;
	}
	dir->kobj.kset = kset;

	ret = kobject_init_and_add(&dir->kobj, &dir_type, parent, "%s", name);
	if (!ret && files)
		ret = sysfs_create_group(&dir->kobj, files);
	if (ret) {
		kobject_del(&dir->kobj);
		kobject_put(&dir->kobj);
		return ERR_PTR(ret);
	}
	hash_add(dirs, &dir->node, hash_of(parent, name));
	pmet_resched();
	return dir;
}

/* Waits for its readers. */
void pmet_dir_remove(struct pmet_dir *dir)
{
	lockdep_assert_held(&pmet_dirs_lock);
	if (!dir)
		return;
	hash_del(&dir->node);
	kobject_del(&dir->kobj);
	kobject_put(&dir->kobj);
	pmet_resched();
}

/* What a scope's directory stands for in @plan, or NULL. */
const struct pmet_scope *pmet_dir_scope(const struct pmet_dir *dir, const struct pmet_plan *plan)
{
	if (dir->level == PMETRICS_SCOPE_NAMED)
		return pmet_plan_named_scope(plan, kobject_name(&dir->kobj));
	return pmet_scope_at(&plan->machine.topology, dir->level, dir->id);
}

/* Open to all, these would bypass perf_event_paranoid. */
umode_t pmet_guarded_mode(bool root_only)
{
	return gid_valid(reader_gid) && !root_only ? 0440 : 0400;
}

/* For a file that was opened before a redefinition made it root's alone. */
bool pmet_may_see(bool root_only)
{
	return !root_only || uid_eq(current_euid(), GLOBAL_ROOT_UID);
}

void pmet_guarded_init(struct pmet_attr *file, const struct pmet_attr *model, const char *name)
{
	*file = *model;
	file->attr.name = name;
	sysfs_attr_init(&file->attr);
}

/* Should this fail, the value is still safe: each read of it checks the reader. */
void pmet_guarded_set_mode(struct pmet_dir *dir, const struct pmet_attr *file, bool root_only)
{
	if (sysfs_chmod_file(&dir->kobj, &file->attr, pmet_guarded_mode(root_only)))
		pr_warn("pmetrics: could not change the mode of %s\n", file->attr.name);
}

/*
 * Removing a file wakes nobody who polls it. This does, and their next read fails.
 * It drops @file, which is from sysfs_get_dirent() before the removal, or NULL.
 */
void pmet_wake_removed(struct kernfs_node *file)
{
	if (!file)
		return;
	sysfs_notify_dirent(file);
	sysfs_put(file);
}

/* Makes the top directory, with no files yet. */
int pmet_dirs_init(kgid_t gid)
{
	struct pmet_dir *dir;

	reader_gid = gid;
	mutex_lock(&pmet_dirs_lock);
	dir = pmet_dir_add(kernel_kobj, KBUILD_MODNAME, NULL, NULL, NULL);
	mutex_unlock(&pmet_dirs_lock);
	if (IS_ERR(dir)) {
		pmet_dirs_exit();
		return PTR_ERR(dir);
	}
	pmet_top = &dir->kobj;
	return 0;
}

void pmet_dirs_exit(void)
{
	mutex_lock(&pmet_dirs_lock);
	pmet_dir_remove(pmet_top ? to_dir(pmet_top) : NULL);
	mutex_unlock(&pmet_dirs_lock);

	/* A release can come later than the last put, and its code is about to go. */
	wait_var_event(&nr_dirs, !atomic_read(&nr_dirs));
}

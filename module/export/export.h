/* SPDX-License-Identifier: GPL-2.0 */
/* What main.c and the files of this directory need of each other. */
#ifndef PM_EXPORT_EXPORT_H
#define PM_EXPORT_EXPORT_H

#include <linux/seq_buf.h>
#include <linux/slab.h>
#include <linux/uidgid.h>

#include "compat.h"
#include "core/control.h"
#include "core/read.h"

struct pm_dir;

/**
 * struct pm_attr - a text file
 * @attr: for sysfs
 * @show: fills a page. It must not take the control lock: files are removed under it.
 * @store: takes the text, trimmed, from a writer who is allowed to
 */
struct pm_attr {
	struct attribute attr;
	ssize_t (*show)(const struct pm_state *state, const struct pm_dir *dir,
			const struct pm_attr *attr, char *buf);
	int (*store)(const char *text, struct pm_error *err);
};

#define PM_ATTR(_name, _mode, _store)						\
	struct pm_attr _name##_attr = {						\
		.attr = { .name = #_name, .mode = _mode },			\
		.show = _name##_show,						\
		.store = _store,						\
	}

/**
 * struct pm_dir - the top directory, or that of a scope, a metric or an alarm
 * @kobj: has its name
 * @node: in the table of directories
 * @level: a scope's
 * @id: likewise
 * @guarded: files whose mode depends on what is measured. A metric has one, which
 *	appears in each of its scopes; an alarm has "raised" and "count".
 */
struct pm_dir {
	struct kobject kobj;
	struct hlist_node node;
	unsigned int level;
	unsigned int id;
	struct pm_attr guarded[2];
};

/**
 * struct pm_sink - the part of a long file that one read asks for
 * @buf: the reader's
 * @start: where that begins in the file
 * @size: of @buf
 * @at: how much of the file has been made
 */
struct pm_sink {
	char *buf;
	u64 start;
	size_t size;
	u64 at;
};

static inline void pm_sink_put(struct pm_sink *sink, const void *data, size_t len)
{
	u64 from = max(sink->at, sink->start), to = min(sink->at + len, sink->start + sink->size);

	if (from < to)
		memcpy(sink->buf + (from - sink->start), data + (from - sink->at), to - from);
	sink->at += len;
}

static inline size_t pm_sink_filled(const struct pm_sink *sink)
{
	return sink->at > sink->start ? min_t(u64, sink->at - sink->start, sink->size) : 0;
}

static inline struct pm_num *pm_frame_alloc(unsigned int size)
{
	return kvmalloc_array(size, sizeof(struct pm_num), GFP_KERNEL);
}

/* tree.c */
extern const struct pm_listener pm_tree_listener;
struct kobject *pm_tree_init(kgid_t gid);
void pm_tree_exit(void);
umode_t pm_guarded_mode(bool energy);
void pm_wake_removed(struct kernfs_node *file);

/* files.c */
extern const struct attribute_group *pm_scope_groups[];
extern const struct attribute_group *pm_metric_groups[];
extern const struct attribute_group *pm_alarm_groups[];
extern const struct pm_attr pm_value_attr, pm_alarm_attrs[2];

/* status.c */
void pm_status_of_metric(struct seq_buf *out, const struct pm_state *state,
			 const struct pm_metric *metric, struct pm_num *frame);
void pm_status_of_alarm(struct seq_buf *out, const struct pm_state *state,
			const struct pm_alarm *alarm, struct pm_num *frame);

/* settings.c */
int pm_settings_init(struct kobject *top);
void pm_settings_exit(struct kobject *top);
int pm_write_allowed(struct pm_error *err);
bool pm_write_is_cut(struct file *file, loff_t offset, bool cut);
#define PM_WRITE_WAITS	1	/* as @ret: taken, as part of a text that is not complete */
ssize_t pm_write_done(const struct attribute *attr, int ret, size_t count, struct pm_error *err);
ssize_t pm_settings_store(const struct pm_attr *attr, const char *buf, size_t count);

/* define.c */
extern struct bin_attribute pm_define_attr;
int pm_load_files(const char *names, struct pm_error *err);
void pm_define_exit(void);

/* records.c */
extern struct bin_attribute pm_snapshot_attr, pm_history_attr;

/* debugfs.c */
void pm_debugfs_init(void);
void pm_debugfs_exit(void);

/* panic.c */
void pm_panic_init(unsigned int windows);
void pm_panic_exit(void);

/* api.c */
void pm_api_alarm_changed(const struct pm_alarm_change *change);

#endif

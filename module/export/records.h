/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_EXPORT_RECORDS_H
#define PM_EXPORT_RECORDS_H

#include "core/read.h"
#include "export/dir.h"

/**
 * struct pm_records - one read
 * @sink: its buffer
 * @context: what it shows
 * @number: of the layout
 * @frame: for wider scopes
 * @root: the file's opener may see energy
 * @first: the first record that it asks for
 * @end: one past the last
 * @next: the first record of the next section
 */
struct pm_records {
	struct pm_sink sink;
	const struct pm_context *context;
	u32 number;
	struct pm_num *frame;
	bool root;
	u64 first;
	u64 end;
	u64 next;
};

extern struct bin_attribute pm_snapshot_attr;

/* The attribute's ->private is the function that writes all of the file. */
ssize_t pm_records_read(struct file *file, struct kobject *kobj, pm_bin_attribute *attr, char *buf,
			loff_t offset, size_t count);

bool pm_records_section(struct pm_records *w, u64 n, unsigned int *from, unsigned int *to);
void pm_records_emit(struct pm_records *w, struct pmetrics_record *record);
void pm_records_header(struct pm_records *w, u64 nr_records);
void pm_records_names(struct pm_records *w, const struct pm_plan *plan, u32 first_id);
void pm_records_value(struct pm_records *w, const struct pm_query *query, u32 id,
		      struct pm_reading *reading);

#endif

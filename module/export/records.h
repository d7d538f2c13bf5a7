/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMET_EXPORT_RECORDS_H
#define PMET_EXPORT_RECORDS_H

#include "core/read.h"
#include "export/dir.h"

/**
 * struct pmet_records - one read
 * @sink: its buffer
 * @context: what it shows
 * @number: of the layout
 * @frame: for wider scopes
 * @root: the file's opener may see energy and tasks
 * @first: the first record that it asks for
 * @end: one past the last
 * @next: the first record of the next section
 * @first_metric: the id of the first metric of the plan in hand
 * @first_scope: likewise of its first named scope
 */
struct pmet_records {
	struct pmet_sink sink;
	const struct pmet_context *context;
	u32 number;
	struct pmet_num *frame;
	bool root;
	u64 first;
	u64 end;
	u64 next;
	u32 first_metric;
	u32 first_scope;
};

extern struct bin_attribute pmet_snapshot_attr;

/* The attribute's ->private is the function that writes all of the file. */
ssize_t pmet_records_read(struct file *file, struct kobject *kobj, pmet_bin_attribute *attr,
			  char *buf, loff_t offset, size_t count);

bool pmet_records_section(struct pmet_records *w, u64 n, unsigned int *from, unsigned int *to);
void pmet_records_emit(struct pmet_records *w, struct pmetrics_record *record);
struct pmetrics_header pmet_records_now(const struct pmet_records *w);
void pmet_records_header(struct pmet_records *w, struct pmetrics_header header, u64 nr_records);
void pmet_records_text(struct pmet_records *w, enum pmetrics_record_type type, u32 id,
		       const char *text);
void pmet_records_names(struct pmet_records *w, const struct pmet_plan *plan);
void pmet_records_value(struct pmet_records *w, const struct pmet_query *query,
			struct pmet_reading *reading);

#endif

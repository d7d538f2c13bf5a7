/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMET_EXPORT_WRITE_H
#define PMET_EXPORT_WRITE_H

#include <linux/fs.h>
#include <linux/sysfs.h>

#include "lang/error.h"

#define PMET_WRITE_WAITS	1	/* as @ret: taken, as part of a text that is not complete */

int pmet_write_allowed(struct pmet_error *err);
bool pmet_write_is_cut(struct file *file, loff_t offset, bool cut);
ssize_t pmet_write_done(const struct attribute *attr, int ret, size_t count,
			struct pmet_error *err);
ssize_t pmet_write_text(const struct attribute *attr, const char *buf, size_t count, bool cut,
			int (*store)(const char *text, struct pmet_error *err));
ssize_t pmet_last_error(char *buf);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_EXPORT_WRITE_H
#define PM_EXPORT_WRITE_H

#include <linux/fs.h>
#include <linux/sysfs.h>

#include "lang/error.h"

#define PM_WRITE_WAITS	1	/* as @ret: taken, as part of a text that is not complete */

int pm_write_allowed(struct pm_error *err);
bool pm_write_is_cut(struct file *file, loff_t offset, bool cut);
ssize_t pm_write_done(const struct attribute *attr, int ret, size_t count, struct pm_error *err);
ssize_t pm_write_text(const struct attribute *attr, const char *buf, size_t count, bool cut,
		      int (*store)(const char *text, struct pm_error *err));
ssize_t pm_last_error(char *buf);

#endif

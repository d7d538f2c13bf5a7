/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_EXPORT_DEFINE_H
#define PM_EXPORT_DEFINE_H

#include <linux/sysfs.h>

#include "lang/error.h"

extern struct bin_attribute pm_define_attr;

int pm_load_files(const char *names, struct pm_error *err);
void pm_define_exit(void);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_EXPORT_FILES_H
#define PM_EXPORT_FILES_H

#include "export/dir.h"

extern const struct attribute_group pm_scope_files, pm_metric_files;
extern const struct pm_attr pm_value_attr;

#endif

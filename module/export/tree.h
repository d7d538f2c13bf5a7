/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_EXPORT_TREE_H
#define PM_EXPORT_TREE_H

#include "core/client.h"

extern const struct pm_client pm_tree_client;

#endif

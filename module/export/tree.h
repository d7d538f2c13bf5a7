/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMET_EXPORT_TREE_H
#define PMET_EXPORT_TREE_H

#include "core/client.h"

extern const struct pmet_client pmet_tree_client;

#endif

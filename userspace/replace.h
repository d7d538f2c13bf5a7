/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_REPLACE_H
#define PM_REPLACE_H

#include "util.h"

/*
 * Gives @path new contents, so that a reader sees the old or the new, whole. It
 * keeps its mode and owner. If @durable, so does a power cut. Exits on failure.
 */
void replace_file(const char *path, const char *data, size_t len, bool durable);

#endif

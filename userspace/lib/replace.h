/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMET_REPLACE_H
#define PMET_REPLACE_H

#include "lib/util.h"

/*
 * Gives @path new contents, so that a reader sees the old or the new, whole. It
 * keeps its mode and owner. If @durable, so does a power cut. Exits on failure.
 */
void replace_file(const char *path, const char *data, size_t len, bool durable);
/* Exits if replace_file() is bound to fail, before work is done that would then be lost. */
void check_replaceable(const char *path);

/* Sends standard output to @path, as the shell's '>' would. Exits if that fails. */
void redirect_output(const char *path);
/* Removes what replace_file() would replace, unless that is a pipe or a device. */
void remove_file(const char *path);

#endif

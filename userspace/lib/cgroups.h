/* SPDX-License-Identifier: GPL-2.0 */
/* The cgroups that users name on the command line. */
#ifndef PMET_CGROUPS_H
#define PMET_CGROUPS_H

#include "lib/options.h"

/*
 * The paths, from the root of cgroup v2, of the cgroups that match @globs now. A
 * word that is no glob is taken even if there is no such cgroup yet.
 */
struct words cgroups_find(const struct words *globs);
void cgroups_free(struct words *paths);
bool cgroup_exists(const char *path);

/* Defines a scope for each, for that open device. Their names sort as @paths do. */
void cgroups_define(int device, const struct words *paths);

#endif

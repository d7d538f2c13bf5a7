/* SPDX-License-Identifier: GPL-2.0 */
/* A loop of known length, with which to check that instructions are counted rightly. */
#ifndef PMET_LOOP_H
#define PMET_LOOP_H

#include "lib/util.h"

#define LOOP_INSTRUCTIONS 100000000

/* Returns false on an architecture for which there is no such loop. */
bool loop_run(void);

/* Counts a run with a perf event of our own. Returns 0 or an errno; EBUSY if it was not counted. */
int loop_count(u64 *instructions);

#endif

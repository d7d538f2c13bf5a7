/* SPDX-License-Identifier: GPL-2.0 */
/* The recent values of each metric in each place, for the sparklines of top. */
#ifndef PMET_TRAIL_H
#define PMET_TRAIL_H

#include "lib/view.h"

#define TRAIL_LENGTH 64

struct trail;

void trails_record(const struct view *view);
/* Creates an empty one if need be. Trails last as long as the process. */
struct trail *trail_find(const struct label *metric, struct place place);
/* NAN if that window has no data, or is forgotten. */
double trail_at(const struct trail *trail, u64 window);

#endif

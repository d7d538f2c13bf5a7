/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMET_CORE_FOLLOW_H
#define PMET_CORE_FOLLOW_H

#include "core/change.h"

/* What users and other kernel code have asked for. Covered by pmet_control_lock. */
extern struct pmet_config pmet_asked;
extern struct list_head pmet_holds;

int pmet_follow_init(const char *cpuid);
int pmet_follow_start(struct pmet_error *err);
void pmet_follow_stop(void);
void pmet_follow_exit(void);

/* These need the control lock. Before the start, applying does nothing. */
bool pmet_follow_has_started(void);
bool pmet_follow_is_awake(void);
int pmet_follow_apply(const struct pmet_config *config, struct pmet_error *err);
void pmet_replan_soon(void);

/* The first takes the control lock, and the second needs none. */
void pmet_follow_pause(bool pause);
bool pmet_follow_is_paused(void);

#endif

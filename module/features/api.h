/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMET_FEATURES_API_H
#define PMET_FEATURES_API_H

#include <linux/types.h>

struct pmet_scope;

void pmet_api_notify_alarm(const char *name, const struct pmet_scope *scope, u64 window,
			   bool raised);

#endif

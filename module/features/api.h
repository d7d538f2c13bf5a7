/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMET_FEATURES_API_H
#define PMET_FEATURES_API_H

#include <linux/types.h>

void pmet_api_notify_alarm(const char *name, unsigned int level, unsigned int id, u64 window,
			   bool raised);

#endif

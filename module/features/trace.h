/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMET_FEATURES_TRACE_H
#define PMET_FEATURES_TRACE_H

#include <linux/types.h>

void pmet_trace_alarm(const char *name, const char *scope, u64 window, bool raised);

#endif

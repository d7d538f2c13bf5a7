/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMET_LANG_GLOB_H
#define PMET_LANG_GLOB_H

#include "port.h"

/* Matches all of @text against *, ?, [a-c] and [!x], without recursion. */
bool pmet_glob_match(const char *glob, const char *text, bool ignore_case);

#endif

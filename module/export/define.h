/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMET_EXPORT_DEFINE_H
#define PMET_EXPORT_DEFINE_H

#include <linux/sysfs.h>

#include "lang/error.h"

extern struct bin_attribute pmet_define_attr;

int pmet_load_files(const char *names, struct pmet_error *err);
void pmet_define_exit(void);

#endif

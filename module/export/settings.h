/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMET_EXPORT_SETTINGS_H
#define PMET_EXPORT_SETTINGS_H

int pmet_settings_init(void);
void pmet_settings_exit(void);

#endif

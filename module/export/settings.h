/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_EXPORT_SETTINGS_H
#define PM_EXPORT_SETTINGS_H

int pm_settings_init(void);
void pm_settings_exit(void);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* What uapi/pmetrics.h needs, for a toolchain that has no kernel headers. */
#ifndef PMET_COMPAT_LINUX_TYPES_H
#define PMET_COMPAT_LINUX_TYPES_H

#define __u8	unsigned char
#define __u16	unsigned short
#define __u32	unsigned int
#define __u64	unsigned long long
#define __s64	long long

#endif

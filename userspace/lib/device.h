/* SPDX-License-Identifier: GPL-2.0 */
/* Requests to /dev/pmetrics. A failure exits with advice. */
#ifndef PMET_DEVICE_H
#define PMET_DEVICE_H

#include "lib/view.h"

int device_open(void);

/* Returns NULL, or for the caller to free why the module refused. */
__printf(2, 3) char *device_try(int fd, const char *fmt, ...);

#define device_ask(fd, ...) device_insist(device_try(fd, __VA_ARGS__))
void device_insist(char *refusal);

/* The records that answer the latest request. */
void device_read(int fd, struct view *view);

#endif

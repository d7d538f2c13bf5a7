/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_CORE_WATCH_H
#define PM_CORE_WATCH_H

#include "core/context.h"

void pm_watch_wake(void);
void pm_watch_exit(void);
u64 pm_watch_generation(const struct pm_context *context);
void pm_clients_listen(bool listen);

/* A wake-up costs several samples, so there is none unless it is wanted. */
static inline void pm_watch_window(struct pm_ring *ring)
{
	smp_mb();	/* the window, then the flag; pairs with await_window() */
	if (unlikely(READ_ONCE(ring->awaited))) {
		WRITE_ONCE(ring->awaited, false);
		pm_watch_wake();
	}
}

#endif

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMET_CORE_WATCH_H
#define PMET_CORE_WATCH_H

#include "core/context.h"

void pmet_watch_wake(void);
void pmet_watch_exit(void);
u64 pmet_watch_generation(const struct pmet_context *context);
void pmet_clients_listen(bool listen);

/* A wake-up costs several samples, so there is none unless it is wanted. */
static inline void pmet_watch_window(struct pmet_ring *ring)
{
	smp_mb();	/* the window, then the flag; pairs with await_window() */
	if (unlikely(READ_ONCE(ring->awaited))) {
		WRITE_ONCE(ring->awaited, false);
		pmet_watch_wake();
	}
}

#endif

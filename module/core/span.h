/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMET_CORE_SPAN_H
#define PMET_CORE_SPAN_H

#include "core/read.h"

/* These may sleep. The query's frame has room for twice the context's frame_size. */
void pmet_read_span(const struct pmet_context *context, const struct pmet_query *query, u64 first,
		    u64 last, struct pmet_reading *reading);
void pmet_read_period(const struct pmet_context *context, const struct pmet_view *view,
		      const struct pmet_query *query, u64 window, struct pmet_reading *reading);

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/* LTTng includes this several times, to make the probes. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER bench
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "lttng_events.h"

#if !defined(LTTNG_EVENTS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define LTTNG_EVENTS_H

#include <lttng/tracepoint.h>

LTTNG_UST_TRACEPOINT_EVENT(bench, begin, LTTNG_UST_TP_ARGS(int, name),
			   LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(int, name, name)))
LTTNG_UST_TRACEPOINT_EVENT(
	bench, request, LTTNG_UST_TP_ARGS(long, id, long, parent, long, size, const char *, path),
	LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(long, id, id)
				    lttng_ust_field_integer(long, parent, parent)
					    lttng_ust_field_integer(long, size, size)
						    lttng_ust_field_string(path, path)))
LTTNG_UST_TRACEPOINT_EVENT(bench, end, LTTNG_UST_TP_ARGS(), LTTNG_UST_TP_FIELDS())

#endif

#include <lttng/tracepoint-event.h>

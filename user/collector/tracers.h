/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Hands single events to other tracers: through the per-event probes, and through trace_marker.
 * Call these only if gate__has_tracers().
 */
#pragma once

#include "collector/gate.h"
#include "wire/event.h"
#include "wire/itt.h"

/* The task is named by `function` if there is one. */
void tracers__begin_task(const __itt_domain *domain, const __itt_string_handle *name,
			 const void *function);
void tracers__end_task(const __itt_domain *domain);
void tracers__begin_span(enum span_kind kind, const __itt_domain *domain, const __itt_id *id,
			 const __itt_string_handle *name);
void tracers__end_span(enum span_kind kind, const __itt_domain *domain, const __itt_id *id);
void tracers__marker(const __itt_domain *domain, const __itt_string_handle *name);
void tracers__counter(const __itt_domain *domain, const char *name, enum value_type type,
		      const void *value);

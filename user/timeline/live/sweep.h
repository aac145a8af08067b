/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Keeps a live timeline's memory flat. A sweep marks what is alive and what observers hold, and
 * frees the rest, so that playing an event counts no references. Whatever stores a name, a label or
 * a thread beyond one call must be reached from here. Outside a sweep, no `is_kept` is set.
 */
#pragma once

#include "timeline/order/order.h"
#include "timeline/sources/sources.h"

/* All zero before the first. */
struct sweeps {
	s64 last_time;
	size_t survivors; /* objects that the last one left */
};

void sweep_if_due(struct sweeps *sweeps, struct model *model, struct order *order,
		  struct sources *sources);

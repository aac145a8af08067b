/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Keeps a live timeline's memory flat. A sweep marks what is alive and what the observer holds, and
 * frees the rest, so that playing an event counts no references. Whatever stores a name, a label or
 * a thread beyond one call must be reached from here. Outside a sweep, no `is_kept` is set.
 */
#pragma once

#include "util/base.h"

struct timeline;

struct sweeps {
	s64 last_time;
	size_t survivors; /* objects that the last one left */
};

void timeline__sweep_if_due(struct timeline *timeline);

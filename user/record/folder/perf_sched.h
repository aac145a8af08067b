/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Makes scheduler and process records of perf's. Those tell only of the targets, so each switch is
 * to or from "the idle task", and there are no wake-ups.
 */
#pragma once

#include "record/host/perf_rings.h"
#include "record/session/tally.h"
#include "store/chunk.h"

struct perf_sched;

struct perf_sched *perf_sched__new(const struct perf_rings_options *options, struct chunk_sink sink,
				   struct tally *tally);
void perf_sched__free(struct perf_sched *sched);
/* A perf_visitor. */
int perf_sched__take(void *sched, const struct perf_item *item);
int perf_sched__flush(struct perf_sched *sched);

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * For -a and --cgroup: finds each copy of the collector as it turns up, and lets go of those that
 * nothing uses. It has a thread of its own, since it opens other people's files and removes probes,
 * and neither may hold up the rings.
 */
#pragma once

#include "record/bpf/tracer.h"

struct finder;

/* Returns once every copy that can be known has its probes. */
int finder__new(struct tracer *tracer, enum target_scope scope, struct finder **result);
/* Has it deal with all that has happened so far, and end. */
void finder__stop(struct finder *finder);
/* Returns false if the thread is stuck in a file system; the tracer must then be left to it. */
bool finder__free(struct finder *finder);

/* How often a program may have emitted unseen since the last call, and from when on. */
u64 finder__take_misses(struct finder *finder, s64 *since);

/* SPDX-License-Identifier: BSD-3-Clause */
/* A merged trace has the scheduler's events for only some threads, and only some of the time. */
#pragma once

#include "timeline/model.h"
#include "util/map.h"

/* All zero is an empty one. */
struct coverage {
	s64 hosts[MAX_HOSTS]; /* until when all their threads are covered */
	struct map processes; /* the same times, by pid */
	struct map threads;   /* and by tid */
};

void coverage__deinit(struct coverage *coverage);
void coverage__add(struct coverage *coverage, const struct record_coverage *record);
bool coverage__has(const struct coverage *coverage, const struct thread *thread, s64 time);

/* SPDX-License-Identifier: BSD-3-Clause */
/* What only a merged trace has: several hosts, and scheduler events for only some of the time. */
#pragma once

#include "timeline/model.h"
#include "util/map.h"

struct timeline;

struct coverage {
	s64 hosts[MAX_HOSTS]; /* until when all their threads are covered */
	struct map processes; /* the same times, by pid */
	struct map threads;   /* and by tid */
};

/* Takes the value of a fact "host=". */
void timeline__add_host(struct timeline *timeline, const char *fact);
/* The name itself, or with several hosts "NAME@HOST". */
const char *timeline__name_on_host(struct timeline *timeline, const char *name, u32 pid);

void coverage__deinit(struct coverage *coverage);
void coverage__add(struct coverage *coverage, const struct record_coverage *record);
bool coverage__has(const struct coverage *coverage, const struct thread *thread, s64 time);

/* SPDX-License-Identifier: BSD-3-Clause */
/* Samples, and the stacks on which threads blocked. */
#pragma once

#include "export/perfetto_event.h"
#include "export/perfetto_tracks.h"

/* All zero but for `events` and `tracks` is an empty one. */
struct callstacks {
	struct events *events;
	struct tracks *tracks;
	/* What has been interned, by index. Its id is that index plus 1. */
	VEC(bool) frames, sampled_stacks, blocked_stacks;
	struct map mapping_ids; /* by the address of a module's name */
};

void callstacks__sample(struct callstacks *callstacks, const struct sample *sample);
/* The wait must have a stack. */
void callstacks__wait(struct callstacks *callstacks, const struct stretch *wait);
void callstacks__free(struct callstacks *callstacks);

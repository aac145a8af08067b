/* SPDX-License-Identifier: BSD-3-Clause */
/* The functions in which samples found each program. Processes of one name count as one. */
#pragma once

#include "timeline/timeline.h"
#include "util/map.h"
#include "util/vec.h"

struct hot_function {
	const char *process;
	const struct frame *frame; /* the innermost */
	u64 samples, ns;
};

/* All zero is an empty one. It points at the timeline's names and frames. */
struct hot_functions {
	struct map by_key;
	VEC(struct hot_function *) rows;
	u64 samples, ns;
};

struct observer hot_functions__observer(struct hot_functions *functions);
/* The hottest first. */
void hot_functions__sort(struct hot_functions *functions);
void hot_functions__free(struct hot_functions *functions);

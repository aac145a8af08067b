/* SPDX-License-Identifier: BSD-3-Clause */
/* Remembers a recording's definitions, to repeat those that are still of use in a later file. */
#pragma once

#include "store/builder.h"
#include "util/map.h"
#include "util/vec.h"

/* Stands for an image, in definitions that hold for the whole process. */
#define ANY_IMAGE UINT32_MAX

/* All zero is an empty one. */
struct definitions {
	struct map images; /* the records of each, by pid and image number */
	struct map frames; /* by id */
	struct map stacks; /* by id */
	byte_vec lasting;  /* tracepoint formats and functions */
	u32 last_frame, last_stack;
	size_t survivors; /* frames and stacks, after the last pruning */
	s64 pruned_at;
};

void definitions__deinit(struct definitions *definitions);
/* Ignores a record that is none, and the descriptions of threads, which change. */
void definitions__add(struct definitions *definitions, const struct record *record);
/* Forgets the names of images that are gone, and stacks and frames that none uses after `now`. */
void definitions__prune(struct definitions *definitions, s64 now, const struct map *held_stacks,
			bool (*has_image)(void *context, u32 pid, u32 image), void *context);
int definitions__write(const struct definitions *definitions, struct chunk_builder *builder);

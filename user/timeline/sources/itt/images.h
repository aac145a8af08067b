/* SPDX-License-Identifier: BSD-3-Clause */
/* The images of all processes, and the labels that their ids stand for. */
#pragma once

#include "timeline/sources/itt/image.h"

#define LABEL_CACHE_BITS 12

/* All zero is an empty one. */
struct images {
	struct map by_number; /* and by pid */
	struct label_cache_slot {
		const struct image *image;
		u64 ids;
		const struct label *label;
	} cache[1 << LABEL_CACHE_BITS];
};

void images__deinit(struct images *images);
struct image *images__find(const struct images *images, u32 pid, u32 number);
struct image *images__get(struct model *model, struct images *images, u32 pid, u32 number);
/* Frees those that no event can use any more. Comes after the processes have been kept. */
void images__sweep(struct model *model, struct images *images);

const struct label *images__look_up_label(struct model *model, struct label_cache_slot *slot,
					  const struct image *image, u64 ids);

static inline const struct label *images__label(struct model *model, struct images *images,
						const struct image *image, u32 domain, u32 name)
{
	u64 ids = (u64)domain << 32 | name;
	struct label_cache_slot *slot =
		&images->cache[(ids ^ (uintptr_t)image << 16) * 0x9e3779b97f4a7c15 >>
			       (64 - LABEL_CACHE_BITS)];

	if (likely(slot->image == image && slot->ids == ids))
		return slot->label;
	return images__look_up_label(model, slot, image, ids);
}

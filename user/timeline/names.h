/* SPDX-License-Identifier: BSD-3-Clause */
/* Interns texts and labels. */
#pragma once

#include "timeline/image.h"
#include "timeline/indexes.h"

#define LABEL_CACHE_BITS 12

struct text_node {
	bool is_kept;
	char text[];
};

struct label_node {
	struct label label;
	bool is_selected; /* by the filter */
	bool is_kept;
	const struct label_node *stand_in; /* for spans, if this one has no name */
};

struct names {
	struct map texts;  /* by hash */
	struct map labels; /* by hash of the two texts' addresses */
	struct map images; /* by pid and image number */
	struct indexes label_indexes;
	const char *empty;
	u64 bytes; /* the cost of all texts and labels ever made */
	struct label_cache_slot {
		const struct image *image;
		u64 ids;
		const struct label_node *label;
	} cache[1 << LABEL_CACHE_BITS];
};

void names__init(struct names *names);
void names__deinit(struct names *names);
/* Interns text that ends at a NUL or after `limit` bytes. */
const char *names__text(struct names *names, const char *text, size_t limit);
const char *names__format(struct names *names, const char *format, ...) printf_like(2, 3);
struct image *names__image(struct names *names, u32 pid, u32 number);

/* Both texts must be interned. */
const struct label_node *timeline__label(struct timeline *timeline, const char *domain,
					 const char *name);
const struct label_node *timeline__look_up_label(struct timeline *timeline,
						 const struct image *image, u32 domain, u32 name);

static inline struct label_cache_slot *names__cache_slot(struct names *names,
							 const struct image *image, u64 ids)
{
	return &names->cache[(ids ^ (uintptr_t)image << 16) * 0x9e3779b97f4a7c15 >>
			     (64 - LABEL_CACHE_BITS)];
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* A priority queue of nodes that are embedded in their owners. The smallest key comes first. */
#pragma once

#include "util/vec.h"

struct heap_node {
	s64 key;
	u64 rank; /* among equal keys, the smaller comes first */
	size_t position;
};

/* All zero is an empty one. */
struct heap {
	VEC(struct heap_node *) nodes;
};

static inline struct heap_node *heap__first(const struct heap *heap)
{
	return heap->nodes.count ? heap->nodes.items[0] : NULL;
}

/* The smallest key after the first node's, or INT64_MAX. */
s64 heap__second_key(const struct heap *heap);
void heap__push(struct heap *heap, struct heap_node *node);
void heap__remove(struct heap *heap, struct heap_node *node);
/* Call this after changing a node's key. */
void heap__update(struct heap *heap, struct heap_node *node);

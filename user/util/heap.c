// SPDX-License-Identifier: BSD-3-Clause
#include "util/heap.h"

static bool comes_before(const struct heap_node *a, const struct heap_node *b)
{
	return a->key < b->key || (a->key == b->key && a->rank < b->rank);
}

static void place(struct heap *heap, struct heap_node *node, size_t position)
{
	heap->nodes.items[position] = node;
	node->position = position;
}

void heap__update(struct heap *heap, struct heap_node *node)
{
	struct heap_node **nodes = heap->nodes.items;
	size_t at = node->position, child;

	for (; at && comes_before(node, nodes[(at - 1) / 2]); at = (at - 1) / 2)
		place(heap, nodes[(at - 1) / 2], at);
	for (; (child = 2 * at + 1) < heap->nodes.count; at = child) {
		if (child + 1 < heap->nodes.count && comes_before(nodes[child + 1], nodes[child]))
			child++;
		if (!comes_before(nodes[child], node))
			break;
		place(heap, nodes[child], at);
	}
	place(heap, node, at);
}

s64 heap__second_key(const struct heap *heap)
{
	s64 key = INT64_MAX;

	for (size_t child = 1; child <= 2 && child < heap->nodes.count; child++)
		key = MIN(key, heap->nodes.items[child]->key);
	return key;
}

void heap__push(struct heap *heap, struct heap_node *node)
{
	node->position = heap->nodes.count;
	vec_push(&heap->nodes, node);
	heap__update(heap, node);
}

void heap__remove(struct heap *heap, struct heap_node *node)
{
	struct heap_node *last = heap->nodes.items[--heap->nodes.count];

	if (last == node)
		return;
	last->position = node->position;
	heap__update(heap, last);
}

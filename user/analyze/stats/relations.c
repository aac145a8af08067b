// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/stats/relations.h"

#include <string.h>

/* Past this, a new pair of names is counted as one that is not known. */
#define MAX_NAMED_ROWS 65536

static u64 key_of(const struct relation_count *row)
{
	const u64 identity[] = { (uintptr_t)row->domain, (uintptr_t)row->head, (uintptr_t)row->tail,
				 row->relation };

	return hash_bytes(identity, sizeof(identity));
}

void relation_counts__add(struct relation_counts *counts, const struct point *relation)
{
	struct relation_count wanted = {
		.domain = relation->label->domain,
		.head = relation->id_label ? relation->id_label->name : NULL,
		.tail = relation->other_label ? relation->other_label->name : NULL,
		.relation = relation->detail,
	};
	struct relation_count *row;

	if (counts->rows.count >= MAX_NAMED_ROWS && !map__get(&counts->by_names, key_of(&wanted)))
		wanted.head = wanted.tail = NULL;
	row = map__get_or_make(&counts->by_names, key_of(&wanted), sizeof(*row));
	if (!row->count) {
		*row = wanted;
		vec_push(&counts->rows, row);
	}
	row->count++;
}

static int compare_rows(const void *left, const void *right)
{
	const struct relation_count *a = *(void *const *)left, *b = *(void *const *)right;
	int order = COMPARE(b->count, a->count) ?: strcmp(a->domain, b->domain);

	order = order ?: strcmp(a->head ?: "", b->head ?: "");
	order = order ?: COMPARE(a->relation, b->relation);
	return order ?: strcmp(a->tail ?: "", b->tail ?: "");
}

void relation_counts__sort(struct relation_counts *counts)
{
	vec_sort(&counts->rows, compare_rows);
}

void relation_counts__free(struct relation_counts *counts)
{
	map__free_values(&counts->by_names);
	vec_free(&counts->rows);
}

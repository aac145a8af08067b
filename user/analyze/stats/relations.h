/* SPDX-License-Identifier: BSD-3-Clause */
/* Counts relations by the names of what they relate. */
#pragma once

#include "timeline/model.h"
#include "util/map.h"
#include "util/vec.h"

struct relation_count {
	const char *domain;
	const char *head; /* NULL if its name is not known */
	const char *tail;
	enum relation relation;
	u64 count;
};

/* All zero is an empty one. */
struct relation_counts {
	struct map by_names;
	VEC(struct relation_count *) rows;
};

void relation_counts__add(struct relation_counts *counts, const struct point *relation);
void relation_counts__sort(struct relation_counts *counts);
void relation_counts__free(struct relation_counts *counts);

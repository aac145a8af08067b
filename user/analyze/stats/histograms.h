/* SPDX-License-Identifier: BSD-3-Clause */
/* Adds up what programs submit to their histograms, per label and over all processes. */
#pragma once

#include "timeline/value.h"
#include "util/map.h"
#include "util/vec.h"

/* Over all histograms. Points that need more are only counted, as `dropped`. */
#define MAX_BINS (1U << 20)

struct bin {
	struct number x;
	struct number y;
};

struct histogram {
	const struct label *label;
	u64 submissions;
	u64 dropped;
	VEC(struct bin) bins;
	struct map positions; /* from x to its place in bins, plus 1 */
};

/* All zero is an empty one. It points at the timeline's labels. */
struct histograms {
	struct map by_label;
	VEC(struct histogram *) rows;
	size_t bin_count;
};

void histograms__add(struct histograms *histograms, const struct point *submission);
/* By label, and the bins by x. Nothing may be added afterwards. */
void histograms__sort(struct histograms *histograms);
void histograms__free(struct histograms *histograms);

/* SPDX-License-Identifier: BSD-3-Clause */
/* The parts of `report` that are not about time. */
#pragma once

#include "analyze/stats/stats.h"
#include "util/json.h"

void put_relations(struct json *json, const struct relation_counts *relations);
void put_counters(struct json *json, const struct counter_ranges *counters);
void put_histograms(struct json *json, const struct histograms *histograms);
void put_heaps(struct json *json, const struct allocations *allocations);
void put_tally(struct json *json, const char *key, const struct point_tally *tally);

void write_counters_csv(struct output *out, const struct counter_ranges *counters);

/* These return whether anything has been printed by now. */
bool print_relations(struct output *out, struct relation_counts *relations, bool follows_table);
bool print_counters(struct output *out, struct counter_ranges *counters, bool follows_table);
bool print_histograms(struct output *out, const struct histograms *histograms, bool follows_table);
bool print_heaps(struct output *out, const struct allocations *allocations, bool follows_table);
bool print_tally(struct output *out, const char *title, struct point_tally *tally,
		 bool follows_table);

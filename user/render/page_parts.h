/* SPDX-License-Identifier: BSD-3-Clause */
/* The parts of the page's data. page/data.js has their types. */
#pragma once

#include "analyze/stats/stats.h"
#include "util/json.h"

/* Adds "tails", "instances", "listed" and "examples". It plays the trace twice. */
int put_page_instances(struct json *json, const struct filter *filter, struct trace_reader *reader);
/*
 * Adds "tasks", "tasks_left_out", "counters" and "trends". The sorted `stats` come from `played`,
 * and it plays the trace once more if they have anything to chart.
 */
int put_page_tasks(struct json *json, struct stats *stats, const struct filter *filter,
		   struct timeline *played, struct trace_reader *reader);

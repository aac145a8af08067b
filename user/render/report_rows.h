/* SPDX-License-Identifier: BSD-3-Clause */
/* The rows of tasks that `report` shows, chosen and ordered once for all formats. */
#pragma once

#include "analyze/stats/breakdown.h"
#include "util/json.h"

enum measure {
	MEASURE_COUNT,
	MEASURE_TOTAL,
	MEASURE_SELF,
	MEASURE_P50,
	MEASURE_P99,
	MEASURE_MAX,
	MEASURE_FIRST_STATE,
	MEASURE_CUT = MEASURE_FIRST_STATE + THREAD_STATES,
	MEASURES,
};

/* In JSON and CSV. */
extern const char *const measure_keys[MEASURES];

struct report_view {
	enum {
		ORDER_MEASURE,
		ORDER_NAME,
		ORDER_THREAD
	} order;
	enum measure measure; /* largest first */
	size_t limit;	      /* 0 for none */
	bool histograms;
};

struct report_rows {
	const struct report_view *view;
	struct breakdown_options split;
	breakdown_rows shown; /* each caller is followed by its callees */
	size_t left_out;
	struct breakdown_row *copies; /* of rows that came from a struct stats */
};

/* Returns false if `column` names none. */
bool report_view__set_order(struct report_view *view, const char *column);

/* `task` is a glob, or NULL. The rows borrow from their source. */
void report_rows__of_stats(struct report_rows *rows, const struct stats *stats, const char *task,
			   const struct report_view *view);
void report_rows__of_breakdown(struct report_rows *rows, const struct breakdown *breakdown,
			       const struct report_view *view);
void report_rows__free(struct report_rows *rows);

bool row__has(const struct breakdown_row *row, enum measure measure);
/* 0 for one that the row does not have. */
u64 row__measure(struct breakdown_row *row, enum measure measure);
/* Returns false if the row's durations were not kept. */
bool row__bin(const struct breakdown_row *row, struct duration_bins *bins);

void print_rows(struct output *out, struct report_rows *rows);
/* For the first `most` rows that have a reason besides their own work. The rows are not split. */
void print_reasons(struct output *out, const struct report_rows *rows, size_t most);
void put_rows(struct json *json, const char *key, const struct report_rows *rows);
void write_rows_csv(struct output *out, const struct report_rows *rows);

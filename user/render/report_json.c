// SPDX-License-Identifier: BSD-3-Clause
/* The tasks, as JSON. */
#include "export/json_values.h"
#include "render/reason_view.h"
#include "render/report_rows.h"

static void put_known(struct json *json, const char *key, bool is_known, u64 value)
{
	if (is_known)
		json__unsigned(json, key, value);
	else
		json__null(json, key);
}

static void put_split(struct json *json, const struct breakdown_options *split,
		      const struct breakdown_row *row)
{
	const struct thread *thread = row->thread;

	if (split->by_caller)
		json__unsigned(json, "depth", row->depth);
	if (split->by_thread) {
		put_known(json, "pid", thread, thread ? thread->process->pid : 0);
		put_known(json, "tid", thread, thread ? thread->tid : 0);
		json__string(json, "thread", thread ? thread->name : NULL);
	}
	if (split->argument)
		json__string(json, "value", row->value);
	if (breakdown_options__splits(split))
		json__bool(json, "rest", row->is_rest);
}

static void put_histogram(struct json *json, const struct breakdown_row *row)
{
	struct duration_bins bins;

	if (!row__bin(row, &bins)) {
		json__null(json, "histogram");
		return;
	}
	json__open(json, "histogram", '[');
	for (u32 i = 0; i < bins.count; i++) {
		json__open(json, NULL, '{');
		json__unsigned(json, "from_ns", bins.bins[i].from);
		json__unsigned(json, "to_ns", bins.bins[i].to);
		json__unsigned(json, "count", bins.bins[i].count);
		json__close(json, '}');
	}
	json__close(json, ']');
}

void put_rows(struct json *json, const char *key, const struct report_rows *rows)
{
	json__open(json, key, '[');
	vec_for_each(row, &rows->shown) {
		struct reason_split reasons = span_stats__reasons(&(*row)->stats);

		json__open(json, NULL, '{');
		json__label(json, (*row)->stats.label);
		put_split(json, &rows->split, *row);
		for (enum measure measure = 0; measure < MEASURES; measure++)
			put_known(json, measure_keys[measure], row__has(*row, measure),
				  row__measure(*row, measure));
		put_reasons(json, &reasons);
		if (rows->view->histograms)
			put_histogram(json, *row);
		json__close(json, '}');
	}
	json__close(json, ']');
}

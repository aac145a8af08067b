// SPDX-License-Identifier: BSD-3-Clause
/* The data behind the page. page/data.js has its types. */
#include "export/page.h"

#include "analyze/flame.h"
#include "analyze/stats.h"
#include "export/findings.h"
#include "export/json_values.h"
#include "export/words.h"

#define MAX_ROWS 1000
#define MAX_FLAME_BOXES 4000
#define INSTANCES 8

static void put_filter(struct json *json, const struct filter *filter)
{
	json__open(json, "filter", '{');
	json__signed(json, "from_ns", filter->from);
	json__signed(json, "to_ns", filter->to);
	json__open(json, "pids", '[');
	for (size_t i = 0; i < filter->pid_count; i++)
		json__unsigned(json, NULL, filter->pids[i]);
	json__close(json, ']');
	json__string(json, "domain", filter->domain);
	json__close(json, '}');
}

static void put_gaps(struct json *json, const struct page_options *options,
		     const struct trace_summary *summary)
{
	json__bool(json, "complete", summary->complete);
	json__open(json, "lost", '{');
	for (int what = 0; what < LOSS_KINDS; what++)
		json__unsigned(json, loss_word(what), summary->lost[what]);
	json__close(json, '}');
	json__open(json, "notes", '[');
	for (int i = 0; i < ANOMALIES; i++) {
		if (!summary->anomalies[i])
			continue;
		json__open(json, NULL, '{');
		json__string(json, "text", options->anomaly_texts[i]);
		json__unsigned(json, "count", summary->anomalies[i]);
		json__close(json, '}');
	}
	json__close(json, ']');
}

static void put_trace(struct json *json, const struct page_options *options,
		      const struct trace_summary *summary)
{
	const struct host *host = &summary->host;

	json__open(json, "trace", '{');
	json__string(json, "path", options->trace_path);
	json__string(json, "command", host->command);
	json__string(json, "host", host->name);
	json__string(json, "kernel", host->kernel);
	json__string(json, "machine", host->machine);
	json__unsigned(json, "cpus", host->cpus);
	json__string(json, "recorder", host->recorder);
	json__string(json, "sched", host->sched);
	if (summary->real_offset)
		json__signed(json, "start_realtime_ms",
			     (s64)((u64)summary->start + summary->real_offset) / NS_PER_MS);
	else
		json__null(json, "start_realtime_ms");
	json__signed(json, "duration_ns", summary->end - summary->start);
	json__unsigned(json, "itt_events", summary->itt_events);
	json__unsigned(json, "sched_events", summary->sched_events);
	put_gaps(json, options, summary);
	put_filter(json, &options->filter);
	json__close(json, '}');
}

static void put_bins(struct json *json, const struct distribution *durations)
{
	struct duration_bins binned;

	distribution__bin(durations, &binned);
	json__open(json, "bins", '[');
	for (const struct duration_bin *bin = binned.bins; bin < binned.bins + binned.count;
	     bin++) {
		if (!bin->count)
			continue;
		json__open(json, NULL, '[');
		json__unsigned(json, NULL, bin->from);
		json__unsigned(json, NULL, bin->to);
		json__unsigned(json, NULL, bin->count);
		json__close(json, ']');
	}
	json__close(json, ']');
}

static void put_tasks(struct json *json, struct stats *stats)
{
	size_t shown = MIN(stats->spans.count, (size_t)MAX_ROWS);

	json__open(json, "tasks", '[');
	for (size_t i = 0; i < shown; i++) {
		struct span_stats *row = stats->spans.items[i];

		json__open(json, NULL, '{');
		json__label(json, row->label);
		json__unsigned(json, "count", row->durations.count);
		json__unsigned(json, "cut", row->cut);
		json__unsigned(json, "total_ns", span_stats__total(row));
		json__unsigned(json, "self_ns", row->self_ns);
		json__unsigned(json, "p50_ns", distribution__percentile(&row->durations, 50));
		json__unsigned(json, "p99_ns", distribution__percentile(&row->durations, 99));
		json__unsigned(json, "max_ns", row->durations.max);
		for (int state = 0; state < THREAD_STATES; state++)
			json__unsigned(json, state_time_key(state), row->state_ns[state]);
		put_bins(json, &row->durations);
		json__close(json, '}');
	}
	json__close(json, ']');
	json__unsigned(json, "tasks_left_out", stats->spans.count - shown);
}

static int widest_first(const void *a, const void *b)
{
	return COMPARE(*(const u64 *)b, *(const u64 *)a);
}

/* The boxes that fit are those wider than `ns`, and the first `ties` that are as wide. */
struct cutoff {
	u64 ns;
	size_t ties;
};

static struct cutoff find_cutoff(const struct flame_tree *tree)
{
	struct cutoff cutoff = {};
	VEC(u64) widths = {};

	for (const struct flame_node *node = &tree->root; node; node = flame_node__next(node))
		vec_push(&widths, sum_of_states(node->total_ns));
	vec_sort(&widths, widest_first);
	if (widths.count > MAX_FLAME_BOXES)
		cutoff.ns = widths.items[MAX_FLAME_BOXES];
	for (size_t i = 0; cutoff.ns && i < MAX_FLAME_BOXES; i++)
		cutoff.ties += widths.items[i] == cutoff.ns;
	vec_free(&widths);
	return cutoff;
}

static const char *kind_of(const struct flame_node *node)
{
	if (node->frame)
		return node->frame->is_kernel ? "kernel" : "function";
	return node->label ? "task" : "other";
}

static void put_flame(struct json *json, const char *of, const struct flame_tree *tree)
{
	struct cutoff cutoff = find_cutoff(tree);
	u64 left_out = 0;
	u32 deepest = 0; /* that can have its parent on the page */

	json__open(json, NULL, '{');
	json__string(json, "of", of);
	json__open(json, "rows", '[');
	for (const struct flame_node *node = &tree->root; node; node = flame_node__next(node)) {
		u64 ns = sum_of_states(node->total_ns);

		if (node->depth > deepest || ns < cutoff.ns || (ns == cutoff.ns && !cutoff.ties)) {
			deepest = MIN(deepest, node->depth);
			left_out += ns != 0;
			continue;
		}
		cutoff.ties -= ns == cutoff.ns;
		deepest = node->depth + 1;
		json__open(json, NULL, '[');
		json__unsigned(json, NULL, node->depth);
		json__string(json, NULL, node->name);
		json__string(json, NULL, kind_of(node));
		json__unsigned(json, NULL, ns);
		json__close(json, ']');
	}
	json__close(json, ']');
	json__unsigned(json, "left_out", left_out);
	json__close(json, '}');
}

/* The table and the flame graphs share one pass. */
struct totals {
	struct observer stats, flame;
};

static void on_span_begin(void *context, struct span *span)
{
	const struct totals *totals = context;

	totals->flame.span_begin(totals->flame.context, span);
}

static void on_span_end(void *context, struct span *span)
{
	const struct totals *totals = context;

	totals->stats.span_end(totals->stats.context, span);
	totals->flame.span_end(totals->flame.context, span);
}

static void on_state(void *context, const struct state_span *state)
{
	const struct totals *totals = context;

	totals->flame.state(totals->flame.context, state);
}

static void on_sample(void *context, const struct sample *sample)
{
	const struct totals *totals = context;

	totals->flame.sample(totals->flame.context, sample);
}

static int put_totals(struct json *json, struct timeline *timeline, struct trace_reader *reader)
{
	struct stats stats = {};
	struct flame flame = {};
	struct totals totals = { stats__observer(&stats), flame__observer(&flame, timeline) };
	const struct observer both = {
		.context = &totals,
		.span_begin = on_span_begin,
		.span_end = on_span_end,
		.state = on_state,
		.sample = on_sample,
	};
	int err = timeline__play(timeline, reader, &both);

	stats__sort(&stats);
	put_tasks(json, &stats);
	stats__free(&stats);

	flame__finish(&flame);
	json__open(json, "flames", '[');
	put_flame(json, "tasks", &flame.trees[FLAME_TASKS]);
	put_flame(json, "samples", &flame.trees[FLAME_SAMPLES]);
	put_flame(json, "blocked", &flame.trees[FLAME_BLOCKED]);
	json__close(json, ']');
	flame__free(&flame);
	return err;
}

static int put_instances(struct json *json, const struct filter *filter,
			 struct trace_reader *reader)
{
	const struct why_options options = { .count = INSTANCES, .filter = *filter };
	struct timeline *timeline = timeline__new(filter);
	struct why why;
	int err = why__run(&why, &options, timeline, reader);

	if (!err)
		put_findings(json, &why, true);
	why__free(&why);
	timeline__free(timeline);
	return err;
}

int write_page(struct output *out, const struct page_options *options, struct timeline *timeline,
	       struct trace_reader *reader)
{
	struct output data;
	struct json json = { .out = &data };
	int err;

	output__open_memory(&data);
	json__open(&json, NULL, '{');
	/* In this order, `timeline` is still empty while the two others are in memory. */
	err = put_instances(&json, &options->filter, reader) ?: put_totals(&json, timeline, reader);
	if (!err) {
		put_trace(&json, options, timeline__summary(timeline));
		json__close(&json, '}');
		embed_in_page(out, data.buffer, data.next - data.buffer);
	}
	output__discard(&data);
	return err;
}

// SPDX-License-Identifier: BSD-3-Clause
/* The data behind the page. page/data.js has its types. */
#include "render/page.h"

#include "analyze/stats/flame.h"
#include "export/command_line.h"
#include "export/words.h"
#include "render/losses.h"
#include "render/page_parts.h"
#include "render/process_view.h"

#define MAX_FLAME_BOXES 4000
#define MAX_PROCESSES 200
#define MAX_THREADS 1000
#define MAX_FUNCTIONS 200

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
	json__string(json, "loss_advice", loss_advice(options->trace_path, summary));
	json__open(json, "notes", '[');
	for (int i = 0; i < ANOMALIES; i++) {
		if (!summary->anomalies[i])
			continue;
		json__open(json, NULL, '{');
		json__string(json, "text", anomaly_words[i].text);
		json__unsigned(json, "count", summary->anomalies[i]);
		json__close(json, '}');
	}
	json__close(json, ']');
}

static void put_trace(struct json *json, const struct page_options *options,
		      const struct timeline *timeline)
{
	const struct trace_summary *summary = timeline__summary(timeline);
	char *command = describe_command(timeline, options->wants_command_line);
	const struct host *host = &summary->host;

	json__open(json, "trace", '{');
	json__string(json, "path", options->trace_path);
	json__string(json, "command", command);
	free(command);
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
	if (node->label)
		return "task";
	return node->depth == 1 ? "process" : "other";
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

static void put_flames(struct json *json, struct flame *flame)
{
	flame__finish(flame);
	json__open(json, "flames", '[');
	put_flame(json, "tasks", &flame->trees[FLAME_TASKS]);
	put_flame(json, "unnested", &flame->unnested);
	put_flame(json, "samples", &flame->trees[FLAME_SAMPLES]);
	put_flame(json, "blocked", &flame->trees[FLAME_BLOCKED]);
	json__close(json, ']');
}

static void put_threads(struct json *json, struct thread_times *times)
{
	struct process_limits limits = { MAX_PROCESSES, MAX_THREADS };
	struct process_list list;
	size_t threads = 0;
	char *hidden;

	thread_times__close(times, timeline__now(times->timeline));
	list = process_list__take(times);
	while (limits.threads > 1 && count_process_rows(&list, limits) > MAX_THREADS)
		limits.threads /= 2;
	put_processes(json, &list, limits);
	vec_for_each(process, &list.processes)
		threads += process->threads.count;
	json__unsigned(json, "process_count", list.processes.count);
	json__unsigned(json, "thread_count", threads);
	process_list__free(&list);
	hidden = describe_hidden_time(times);
	json__string(json, "hidden", hidden);
	/* A little is usual on some kernels, and deserves no warning. */
	json__bool(json, "much_is_hidden", thread_times__hidden_ns(times) > times->total_ns / 20);
	free(hidden);
}

static void put_hot_functions(struct json *json, struct hot_functions *functions)
{
	hot_functions__sort(functions);
	put_functions(json, functions, MAX_FUNCTIONS);
	json__unsigned(json, "function_count", functions->rows.count);
	json__unsigned(json, "sampled_ns", functions->ns);
}

static int put_totals(struct json *json, const struct filter *filter, struct timeline *timeline,
		      struct trace_reader *reader)
{
	struct thread_times times = { timeline, filter->from != 0 };
	struct hot_functions functions = {};
	struct stats stats = {};
	struct flame flame = {};
	const struct observer observers[] = { thread_times__observer(&times),
					      hot_functions__observer(&functions),
					      flame__observer(&flame, timeline) };
	const struct observer table = stats__observer(&stats);
	int err;

	for (size_t i = 0; i < ARRAY_SIZE(observers); i++)
		timeline__observe(timeline, &observers[i]);
	err = timeline__play(timeline, reader, &table);
	put_flames(json, &flame);
	flame__free(&flame);
	put_threads(json, &times);
	thread_times__free(&times);
	put_hot_functions(json, &functions);
	hot_functions__free(&functions);
	stats__sort(&stats);
	if (!err)
		err = put_page_tasks(json, &stats, filter, timeline, reader);
	stats__free(&stats);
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
	err = put_page_instances(&json, &options->filter, reader);
	if (!err)
		err = put_totals(&json, &options->filter, timeline, reader);
	if (!err) {
		put_trace(&json, options, timeline);
		json__close(&json, '}');
		embed_in_page(out, data.buffer, data.next - data.buffer);
	}
	output__discard(&data);
	return err;
}

// SPDX-License-Identifier: BSD-3-Clause
#include "flight/task_metrics.h"

#include "export/words.h"

/* Names beyond these share one row. */
#define MAX_ROWS 100
#define MAX_LABEL_BYTES 200
#define OTHER_LABELS "domain=\"\",task=\"[other]\""

/* Ten bounds to a decade, from 1 us to 100 s. They are round, so that objectives fall on them. */
static const s64 first_decade[] = { 1000, 1250, 1600, 2000, 2500, 3200, 4000, 5000, 6400, 8000 };
#define BOUNDS (8 * ARRAY_SIZE(first_decade) + 1)

/* The whole instances of one name. */
struct task_row {
	char *labels; /* as they are printed */
	u64 buckets[BOUNDS + 1];
	u64 reason_ns[REASONS];
};

struct task_metrics {
	struct timeline *timeline;
	s64 bounds[BOUNDS];
	struct task_row rows[MAX_ROWS + 1]; /* the last is of the other names */
	VEC(struct task_row *) by_label;
	u64 folded, cut;
};

/* The format wants UTF-8, and has three escapes. */
static void print_label_value(struct output *out, const char *name)
{
	char valid[MAX_LABEL_BYTES * ESCAPE_MAX_GROWTH];
	const char *end = escape_utf8(valid, name, strnlen(name, MAX_LABEL_BYTES));

	for (const char *at = valid; at < end; at++) {
		if (*at == '\\' || *at == '"' || *at == '\n')
			output__char(out, '\\');
		output__write(out, *at == '\n' ? "n" : at, 1);
	}
}

/* Rows go by their text, since two names can come out the same, and no series may repeat. */
static struct task_row *find_row(struct task_metrics *metrics, const struct label *label)
{
	struct task_row *row = metrics->rows, *other = &metrics->rows[MAX_ROWS];
	struct output text;

	output__open_memory(&text);
	output__text(&text, "domain=\"");
	print_label_value(&text, label->domain);
	output__text(&text, "\",task=\"");
	print_label_value(&text, label->name);
	output__write(&text, "\"", 2);
	if (!strcmp(text.buffer, OTHER_LABELS))
		row = other;
	while (row < other && row->labels && strcmp(row->labels, text.buffer) != 0)
		row++;
	if (!row->labels)
		row->labels = xstrdup(row == other ? OTHER_LABELS : text.buffer);
	output__discard(&text);
	return row;
}

static size_t bucket_of(const struct task_metrics *metrics, s64 ns)
{
	size_t bucket = 0;

	/* Short tasks are the frequent ones, and they are found first. */
	while (bucket < BOUNDS && ns > metrics->bounds[bucket])
		bucket++;
	return bucket;
}

static void on_span_end(void *context, struct span *span)
{
	struct task_metrics *metrics = context;
	s64 ns = span->end - span->start;
	struct task_row **row;

	if (span->cut) {
		metrics->cut++;
		return;
	}
	row = vec_at(&metrics->by_label, span->label->index);
	if (unlikely(!*row))
		*row = find_row(metrics, span->label);
	metrics->folded += *row == &metrics->rows[MAX_ROWS];
	(*row)->buckets[bucket_of(metrics, ns)]++;
	if (!span->reason_ns)
		(*row)->reason_ns[span->reason] += ns;
	for (int reason = 0; span->reason_ns && reason < REASONS; reason++)
		(*row)->reason_ns[reason] += span->reason_ns[reason];
}

static void on_sweep(void *context)
{
	struct task_metrics *metrics = context;

	vec_free(&metrics->by_label);
}

struct task_metrics *task_metrics__new(void)
{
	struct task_metrics *metrics = xcalloc(1, sizeof(*metrics));
	const size_t decade = ARRAY_SIZE(first_decade);

	for (size_t i = 0; i < BOUNDS; i++)
		metrics->bounds[i] =
			i < decade ? first_decade[i] : 10 * metrics->bounds[i - decade];
	metrics->timeline = timeline__new_live(NULL);
	timeline__ignore_stacks(metrics->timeline);
	timeline__observe(metrics->timeline, &(struct observer){ metrics, .span_end = on_span_end,
								 .sweep = on_sweep });
	return metrics;
}

void task_metrics__free(struct task_metrics *metrics)
{
	timeline__free(metrics->timeline);
	for (size_t i = 0; i < ARRAY_SIZE(metrics->rows); i++)
		free(metrics->rows[i].labels);
	vec_free(&metrics->by_label);
	free(metrics);
}

void task_metrics__feed(struct task_metrics *metrics, const struct chunk *chunk)
{
	timeline__feed(metrics->timeline, chunk);
	if (chunk->header.kind == CHUNK_END)
		timeline__drain(metrics->timeline);
}

static void print_heading(struct output *out, const char *name, const char *type, const char *help)
{
	output__printf(out, "# HELP seatrace_%s %s\n# TYPE seatrace_%s %s\n", name, help, name,
		       type);
}

static void print_seconds(struct output *out, u64 ns)
{
	output__printf(out, " %" PRIu64 ".%09" PRIu64 "\n", ns / NS_PER_S, ns % NS_PER_S);
}

static void print_histogram(const struct task_metrics *metrics, const struct task_row *row,
			    struct output *out)
{
	u64 count = 0, ns = 0;

	for (size_t i = 0; i <= BOUNDS; i++) {
		count += row->buckets[i];
		output__printf(out, "seatrace_task_duration_seconds_bucket{%s,le=\"", row->labels);
		if (i < BOUNDS)
			output__printf(out, "%g", (double)metrics->bounds[i] / NS_PER_S);
		else
			output__text(out, "+Inf");
		output__printf(out, "\"} %" PRIu64 "\n", count);
	}
	for (int reason = 0; reason < REASONS; reason++)
		ns += row->reason_ns[reason];
	output__printf(out, "seatrace_task_duration_seconds_sum{%s}", row->labels);
	print_seconds(out, ns);
	output__printf(out, "seatrace_task_duration_seconds_count{%s} %" PRIu64 "\n", row->labels,
		       count);
}

/* Zeros too: rate() cannot see the step with which a series begins, and rare causes matter most. */
static void print_reasons(const struct task_row *row, struct output *out)
{
	for (int reason = 0; reason < REASONS; reason++) {
		output__printf(out, "seatrace_task_seconds_total{%s,kind=\"%s\",reason=\"%s\"}",
			       row->labels, thread_state_word(reason__state(reason)),
			       reason_table[reason].word);
		print_seconds(out, row->reason_ns[reason]);
	}
}

static void print_counter(struct output *out, const char *name, const char *help, u64 value)
{
	print_heading(out, name, "counter", help);
	output__printf(out, "seatrace_%s %" PRIu64 "\n", name, value);
}

void task_metrics__print(const struct task_metrics *metrics, const struct dump_counts *dumps,
			 struct output *out)
{
	const struct trace_summary *summary = timeline__summary(metrics->timeline);

	print_heading(out, "task_duration_seconds", "histogram", "How long tasks took.");
	for (size_t i = 0; i < ARRAY_SIZE(metrics->rows); i++)
		if (metrics->rows[i].labels)
			print_histogram(metrics, &metrics->rows[i], out);
	print_heading(out, "task_seconds_total", "counter", "What the time of tasks went to.");
	for (size_t i = 0; i < ARRAY_SIZE(metrics->rows); i++)
		if (metrics->rows[i].labels)
			print_reasons(&metrics->rows[i], out);
	print_counter(out, "folded_tasks_total",
		      "Instances that count as [other], since there were too many names.",
		      metrics->folded);
	print_counter(out, "cut_tasks_total",
		      "Instances that are left out, since their start or end was not seen.",
		      metrics->cut);
	print_heading(out, "lost_events_total", "counter", "Events that the recording lost.");
	for (int what = 0; what < LOSS_KINDS; what++)
		output__printf(out, "seatrace_lost_events_total{kind=\"%s\"} %" PRIu64 "\n",
			       loss_word(what), summary->lost[what]);
	print_counter(out, "written_dumps_total", "Dumps or parts that were written.",
		      dumps->written);
	print_counter(out, "lost_dumps_total", "Dumps that could not be written.", dumps->lost);
	print_counter(out, "suppressed_dumps_total",
		      "Instances over a trigger's limit that got no dump of their own.",
		      dumps->suppressed);
}

// SPDX-License-Identifier: BSD-3-Clause
/* Ftrace text, with ITT events as Android's trace markers. docs/export.md has their grammar. */
#include <math.h>

#include "analyze/stats/arguments.h"
#include "export/export.h"
#include "export/ftrace_lines.h"
#include "export/reserved.h"
#include "export/words.h"

#define RESERVED_IN_NAME "\\|"
#define RESERVED_IN_DOMAIN RESERVED_IN_NAME ":"
#define RESERVED_IN_ARGUMENT RESERVED_IN_NAME "=;"

struct systrace {
	struct ftrace_lines lines;
	u64 last_cookie;
};

static struct output *begin_marker(struct systrace *systrace, char letter,
				   const struct thread *thread, s64 time)
{
	struct output *out = systrace->lines.out;

	ftrace_lines__begin(&systrace->lines, thread, thread->cpu, time);
	output__text(out, "tracing_mark_write: ");
	output__char(out, letter);
	output__char(out, '|');
	output__unsigned(out, thread->process->pid);
	return out;
}

static void put_pair(struct output *out, const char *outer, const char *inner)
{
	output__char(out, '|');
	output__name_field(out, outer, RESERVED_IN_DOMAIN);
	output__char(out, ':');
	output__name_field(out, inner, RESERVED_IN_NAME);
}

static void put_label(struct output *out, const struct label *label)
{
	put_pair(out, label->domain, label->name);
}

static void put_track(struct output *out, const struct track *track)
{
	if (track)
		put_pair(out, track->group ?: "", track->name);
}

static void put_value(struct output *out, const struct value *value)
{
	if (value->type == VALUE_TEXT)
		output__field(out, value->data, value->count, RESERVED_IN_ARGUMENT);
	else
		output__value(out, value);
}

static void put_arguments(struct output *out, const struct span *task)
{
	const char *separator = "||";

	for (const struct argument *each = task->arguments; each; each = each->next) {
		output__text(out, separator);
		output__name_field(out, each->key, RESERVED_IN_ARGUMENT);
		output__char(out, '=');
		put_value(out, &each->value);
		separator = ";";
	}
	if (task->cut) {
		output__text(out, separator);
		output__text(out, "seatrace_cut=");
		output__text(out, cut_word(task->cut));
	}
}

static bool is_on_thread(const struct span *span)
{
	return span->kind == SPAN_TASK && !span->track;
}

static void end_with_cookie(struct output *out, const struct span *span)
{
	if (!is_on_thread(span)) {
		output__char(out, '|');
		output__unsigned(out, span->observer_data);
	}
	output__char(out, '\n');
}

static void on_span_begin(void *context, struct span *span)
{
	struct systrace *systrace = context;
	char letter = is_on_thread(span) ? 'B' : span->track ? 'G' : 'S';
	struct output *out = begin_marker(systrace, letter, span->thread, span->start);

	if (!is_on_thread(span))
		span->observer_data = ++systrace->last_cookie;
	put_track(out, span->track);
	put_label(out, span->label);
	end_with_cookie(out, span);
}

static void on_span_end(void *context, struct span *span)
{
	char letter = is_on_thread(span) ? 'E' : span->track ? 'H' : 'F';
	struct output *out = begin_marker(context, letter, span->thread, span->end);

	if (is_on_thread(span))
		put_arguments(out, span);
	else if (span->track)
		put_track(out, span->track);
	else
		put_label(out, span->label);
	end_with_cookie(out, span);
}

/* Readers refuse a counter that is not a signed 64-bit integer. */
static s64 nearest_integer(struct number number)
{
	if (number.kind == NUMBER_SIGNED)
		return number.as_signed;
	if (number.kind == NUMBER_UNSIGNED)
		return (s64)MIN(number.as_unsigned, (u64)INT64_MAX);
	if (fabs(number.as_real) < 0x1p63)
		return llround(number.as_real);
	return number.as_real < 0 ? -INT64_MAX : INT64_MAX;
}

static void on_point(void *context, const struct point *point)
{
	struct number number;
	struct output *out;

	if (point->kind == POINT_MARKER) {
		out = begin_marker(context, point->track ? 'N' : 'I', point->thread, point->time);
		put_track(out, point->track);
		put_label(out, point->label);
		output__char(out, '\n');
	} else if (point->kind == POINT_COUNTER) {
		number = value__number(&point->value, 0);
		if (!number__is_finite(number))
			return;
		out = begin_marker(context, 'C', point->thread, point->time);
		put_label(out, point->label);
		output__char(out, '|');
		output__signed(out, nearest_integer(number));
		output__char(out, '\n');
	}
}

static void on_sched(void *context, const struct sched_event *event)
{
	ftrace_lines__sched(&((struct systrace *)context)->lines, event);
}

/* As an instant: under its own name, readers would expect the kernel's wording of each event. */
static void on_tracepoint(void *context, const struct tracepoint_event *event)
{
	struct output *out;

	if (!event->thread->process->pid)
		return;
	out = begin_marker(context, 'I', event->thread, event->time);
	put_label(out, event->label);
	output__char(out, '\n');
}

static void on_loss(void *context, const struct loss *loss)
{
	ftrace_lines__loss(&((struct systrace *)context)->lines, loss);
}

int export_systrace(struct timeline *timeline, struct trace_reader *reader, struct output *out)
{
	struct systrace systrace = { .lines = { .out = out, .timeline = timeline } };
	int err = timeline__play(timeline, reader,
				 &(struct observer){ .context = &systrace,
						     .span_begin = on_span_begin,
						     .span_end = on_span_end,
						     .point = on_point,
						     .sched = on_sched,
						     .tracepoint = on_tracepoint,
						     .loss = on_loss });

	ftrace_lines__header(&systrace.lines);
	ftrace_lines__finish(&systrace.lines);
	return err;
}

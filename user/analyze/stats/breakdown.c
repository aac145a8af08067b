// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/stats/breakdown.h"

#include "analyze/stats/arguments.h"
#include "analyze/stats/labels.h"

#define MAX_VALUE_BYTES (4U << 20)
#define MAX_DURATION_BYTES (12U << 20)
#define MAX_OTHER_KEYS 8

enum match {
	MATCH_UNTRIED,
	MATCH_YES,
	MATCH_NO
};

static bool is_wanted(struct breakdown *breakdown, const struct label *label)
{
	u8 *match = vec_at(&breakdown->match_by_label, label->index);

	if (*match == MATCH_UNTRIED)
		*match = label__matches(label, breakdown->options.task) ? MATCH_YES : MATCH_NO;
	return *match == MATCH_YES;
}

static struct breakdown_row *rest_row(struct breakdown *breakdown, const struct label *label)
{
	struct breakdown_row **row = vec_at(&breakdown->rest_by_label, label->index);

	if (!*row) {
		*row = xmemdup(&(struct breakdown_row){ .stats.label = label, .is_rest = true },
			       sizeof(**row));
		vec_push(&breakdown->roots, *row);
	}
	return *row;
}

static bool is_row_of(const struct breakdown_row *row, const struct label *label,
		      const struct breakdown_row *caller, const struct thread *thread,
		      const char *value)
{
	return row->stats.label == label && row->caller == caller && row->thread == thread &&
	       (row->value && value ? strcmp(row->value, value) == 0 : row->value == value);
}

static struct breakdown_row *row_for(struct breakdown *breakdown, const struct span *span,
				     struct breakdown_row *caller, const char *value)
{
	const struct thread *thread = breakdown->options.by_thread ? span->thread : NULL;
	size_t value_size = value ? strlen(value) : 0;
	u64 words[] = { (uintptr_t)span->label, (uintptr_t)caller, (uintptr_t)thread,
			value ? hash_bytes(value, value_size) : 0 };
	u64 key = hash_bytes(words, sizeof(words));
	struct breakdown_row *row;

	for (; (row = map__get(&breakdown->by_key, key)); key++)
		if (is_row_of(row, span->label, caller, thread, value))
			return row;
	if (breakdown->by_key.count >= BREAKDOWN_MAX_ROWS ||
	    breakdown->value_bytes + value_size > MAX_VALUE_BYTES ||
	    (caller && (caller->is_rest || caller->depth + 1 >= BREAKDOWN_MAX_DEPTH)))
		return rest_row(breakdown, span->label);

	row = map__get_or_make(&breakdown->by_key, key, sizeof(*row));
	row->stats.label = span->label;
	row->caller = caller;
	row->thread = thread;
	row->value = value ? xstrdup(value) : NULL;
	row->depth = caller ? caller->depth + 1 : 0;
	breakdown->value_bytes += value_size;
	vec_push(caller ? &caller->callees : &breakdown->roots, row);
	return row;
}

static void count_in_row(struct breakdown *breakdown, struct breakdown_row *row,
			 const struct span *span)
{
	struct distribution *durations = &row->stats.durations;
	u64 duration = (u64)span->end - span->start;
	size_t before = distribution__size(durations), after;

	if (!span_stats__add_times(&row->stats, span))
		return;
	if (row->lacks_percentiles) {
		durations->count++;
		durations->max = MAX(durations->max, duration);
		return;
	}
	distribution__add(durations, duration);
	after = distribution__size(durations);
	breakdown->duration_bytes += after - before;
	if (after > before && breakdown->duration_bytes > MAX_DURATION_BYTES) {
		struct distribution bare = { .count = durations->count, .max = durations->max };

		distribution__free(durations);
		*durations = bare;
		breakdown->duration_bytes -= after;
		row->lacks_percentiles = true;
	}
}

/* Unlike span->parent, this passes over the tasks that a filter hides. */
static struct breakdown_row **innermost_row(struct breakdown *breakdown, const struct span *span)
{
	return span->track ? vec_at(&breakdown->innermost_by_track, span->track->index)
			   : vec_at(&breakdown->innermost_by_thread, span->thread->index);
}

static void enter_task(void *context, struct span *span)
{
	struct breakdown *breakdown = context;
	struct breakdown_row **innermost;

	if (span->kind != SPAN_TASK)
		return;
	innermost = innermost_row(breakdown, span);
	span->observer_data = (uintptr_t)*innermost;
	if (*innermost || is_wanted(breakdown, span->label))
		*innermost = row_for(breakdown, span, *innermost, NULL);
}

static void leave_task(struct breakdown *breakdown, const struct span *span)
{
	struct breakdown_row **innermost = innermost_row(breakdown, span);

	if (*innermost)
		count_in_row(breakdown, *innermost, span);
	*innermost = (struct breakdown_row *)(uintptr_t)span->observer_data;
}

static void note_key(struct breakdown *breakdown, const char *key)
{
	vec_for_each(known, &breakdown->other_keys)
		if (*known == key)
			return;
	if (breakdown->other_keys.count < MAX_OTHER_KEYS)
		vec_push(&breakdown->other_keys, key);
}

/* The text lasts until the next call. */
static const char *value_of(struct breakdown *breakdown, const struct span *span)
{
	struct output *value = &breakdown->value;

	if (!breakdown->options.argument)
		return NULL;
	value->next = value->buffer;
	if (write_argument(value, span, breakdown->options.argument)) {
		breakdown->found_argument = true;
		output__char(value, '\0');
		return value->buffer;
	}
	for (const struct argument *other = span->arguments; other; other = other->next)
		note_key(breakdown, other->key);
	return NULL;
}

static void end_span(void *context, struct span *span)
{
	struct breakdown *breakdown = context;

	if (breakdown->options.by_caller && span->kind == SPAN_TASK)
		leave_task(breakdown, span);
	else if (is_wanted(breakdown, span->label))
		count_in_row(breakdown, row_for(breakdown, span, NULL, value_of(breakdown, span)),
			     span);
}

struct observer breakdown__observer(struct breakdown *breakdown)
{
	output__open_memory(&breakdown->value);
	return (struct observer){
		.context = breakdown,
		.span_begin = breakdown->options.by_caller ? enter_task : NULL,
		.span_end = end_span,
	};
}

static void free_rows(breakdown_rows *rows) // NOLINT(misc-no-recursion): the depth is limited
{
	vec_for_each(row, rows) {
		free_rows(&(*row)->callees);
		span_stats__deinit(&(*row)->stats);
		free((*row)->value);
		free(*row);
	}
	vec_free(rows);
}

void breakdown__free(struct breakdown *breakdown)
{
	free_rows(&breakdown->roots);
	map__free(&breakdown->by_key);
	vec_free(&breakdown->rest_by_label);
	vec_free(&breakdown->innermost_by_thread);
	vec_free(&breakdown->innermost_by_track);
	vec_free(&breakdown->match_by_label);
	vec_free(&breakdown->other_keys);
	output__discard(&breakdown->value);
}

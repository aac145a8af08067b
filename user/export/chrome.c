// SPDX-License-Identifier: BSD-3-Clause
/* Chrome's trace event JSON. The scheduler's events follow the others, as one string. */
#include "export/export.h"
#include "export/ftrace_lines.h"
#include "export/json_values.h"
#include "export/spool.h"
#include "export/words.h"
#include "util/file.h"
#include "util/map.h"

/* Virtual tracks and their groups get ids above any that the kernel gives out. */
#define FIRST_VIRTUAL_ID (1U << 23)
#define MAX_CACHED_LABELS 4096
#define REMEMBERED_ANCHORS 1024

/* A thread or a virtual track. */
struct row {
	bool is_used;
	u32 pid, tid;
	s64 last_start, last_end; /* of the task that ended last */
	u32 last_depth;
};

struct chrome {
	struct json json;
	VEC(struct row) threads, tracks;
	struct map group_pids;
	struct map label_texts; /* from a label's index to its "cat" and "name" */
	u64 last_async_id, last_flow_id;
	u64 anchored[REMEMBERED_ANCHORS]; /* serials */
	struct output spool;
	struct ftrace_lines lines;
};

static inline void put_microseconds(struct json *json, const char *key, s64 time)
{
	u64 ns = MAX(time, 0);
	u32 fraction = ns % NS_PER_US;

	json__unsigned(json, key, ns / NS_PER_US);
	output__write(
		json->out,
		(u8[]){ '.', '0' + fraction / 100, '0' + fraction / 10 % 10, '0' + fraction % 10 },
		4);
}

static inline void begin_event(struct json *json, char phase, u32 pid, u32 tid)
{
	json__key(json, NULL);
	output__text(json->out, "\n{\"ph\":\"");
	output__char(json->out, phase);
	output__char(json->out, '"');
	json__unsigned(json, "pid", pid);
	json__unsigned(json, "tid", tid);
}

static void write_name(struct json *json, const char *what, const struct row *row, const char *name)
{
	if (!*name)
		return;
	begin_event(json, 'M', row->pid, row->tid);
	json__string(json, "name", what);
	json__open(json, "args", '{');
	json__string(json, "name", name);
	json__close(json, '}');
	json__close(json, '}');
}

static void introduce_track(struct chrome *chrome, struct row *row, const struct track *track)
{
	const void *group[] = { track->process, track->group };
	u32 *pid;

	*row = (struct row){ .is_used = true,
			     .pid = track->process->pid,
			     .tid = FIRST_VIRTUAL_ID + 2 * track->index + 1 };
	if (track->group) {
		pid = map__get_or_make(&chrome->group_pids, hash_bytes(group, sizeof(group)),
				       sizeof(*pid));
		row->pid = *pid ?: row->tid - 1;
		if (!*pid)
			write_name(&chrome->json, "process_name", row, track->group);
		*pid = row->pid;
	}
	write_name(&chrome->json, "thread_name", row, track->name);
}

static inline struct row *row_of(struct chrome *chrome, const struct thread *thread,
				 const struct track *track)
{
	struct row *row = vec_at(&chrome->threads, thread->index);

	row->is_used = true;
	row->pid = thread->process->pid;
	row->tid = thread->tid;
	if (likely(!track))
		return row;
	row = vec_at(&chrome->tracks, track->index);
	if (!row->is_used)
		introduce_track(chrome, row, track);
	return row;
}

static char *label_text(const struct label *label)
{
	char *domain = escaped_copy(escape_json, label->domain);
	char *name = escaped_copy(escape_json, label->name);
	char *text = xasprintf(",\"cat\":\"%s\",\"name\":\"%s\"", domain, name);

	free(domain);
	free(name);
	return text;
}

static inline void put_label(struct chrome *chrome, const struct label *label)
{
	char *text = map__get(&chrome->label_texts, label->index);

	if (unlikely(!text)) {
		if (chrome->label_texts.count == MAX_CACHED_LABELS)
			map__free_values(&chrome->label_texts);
		text = label_text(label);
		map__put(&chrome->label_texts, label->index, text);
	}
	output__text(chrome->json.out, text);
}

/* The key is the program's. */
static void put_argument(struct json *json, const char *key, const struct value *value)
{
	json__string(json, NULL, *key ? key : "value");
	output__char(json->out, ':');
	json->needs_comma = false;
	json__value(json, NULL, value);
}

static void put_id(struct json *json, const char *key, const struct entity_id *id)
{
	if (!entity_id_is_null(id))
		json__string(json, key, format_id(id).text);
}

static inline void put_span_arguments(struct json *json, const struct span *span)
{
	if (likely(!span->arguments && !span->cut && entity_id_is_null(&span->id) &&
		   entity_id_is_null(&span->parent_id)))
		return;
	json__open(json, "args", '{');
	for (const struct argument *each = span->arguments; each; each = each->next)
		put_argument(json, each->key, &each->value);
	put_id(json, "seatrace_id", &span->id);
	put_id(json, "parent_id", &span->parent_id);
	if (span->cut)
		json__string(json, "seatrace_cut", cut_word(span->cut));
	json__close(json, '}');
}

static void write_async(struct chrome *chrome, const struct row *row, const struct span *span)
{
	struct json *json = &chrome->json;

	chrome->last_async_id++;
	for (int is_end = 0; is_end < 2; is_end++) {
		begin_event(json, is_end ? 'e' : 'b', row->pid, row->tid);
		put_microseconds(json, "ts", is_end ? span->end : span->start);
		put_label(chrome, span->label);
		output__text(json->out, ",\"id2\":{\"local\":\"0x");
		output__unsigned(json->out, chrome->last_async_id);
		output__text(json->out, "\"}");
		if (!is_end)
			put_span_arguments(json, span);
		json__close(json, '}');
	}
}

/* With the program's own times, a task may cross its neighbours, and viewers would drop it. */
static inline bool crosses(const struct row *row, const struct span *task)
{
	const struct span *parent = task->parent;

	if (parent && task->start < parent->start && task->end > parent->start)
		return true;
	if (task->start >= row->last_end || task->end <= row->last_start)
		return false;
	return row->last_depth <= task->depth || task->start > row->last_start ||
	       task->end < row->last_end;
}

static void on_span_end(void *context, struct span *span)
{
	struct chrome *chrome = context;
	struct row *row = row_of(chrome, span->thread, span->track);
	struct json *json = &chrome->json;

	if (unlikely(span->kind != SPAN_TASK || crosses(row, span))) {
		write_async(chrome, row, span);
		return;
	}
	row->last_start = span->start;
	row->last_end = span->end;
	row->last_depth = span->depth;
	begin_event(json, 'X', row->pid, row->tid);
	put_microseconds(json, "ts", span->start);
	put_microseconds(json, "dur", span->end - span->start);
	put_label(chrome, span->label);
	put_span_arguments(json, span);
	json__close(json, '}');
}

static void put_point_arguments(struct json *json, const struct point *point)
{
	if (point->kind == POINT_COUNTER) {
		put_argument(json, point->unit ?: "", &point->value);
		return;
	}
	if (point->kind == POINT_METADATA) {
		put_argument(json, point->label->name, &point->value);
	} else if (point->kind == POINT_HISTOGRAM) {
		json__numbers(json, "x", &point->x);
		json__numbers(json, "y", &point->value);
	}
	put_id(json, "seatrace_id", &point->id);
	put_id(json, point->kind == POINT_RELATION ? "tail_id" : "parent_id", &point->other_id);
}

static bool is_shown(const struct point *point)
{
	switch (point->kind) {
	case POINT_COUNTER:
		return number__is_finite(value__number(&point->value, 0));
	case POINT_METADATA: /* a span's comes again as an argument */
		return !point->span;
	case POINT_MARKER:
	case POINT_GROUP:
	case POINT_CONTROL:
	case POINT_RELATION:
	case POINT_HISTOGRAM:
		return true;
	default:
		return false;
	}
}

static void on_point(void *context, const struct point *point)
{
	struct chrome *chrome = context;
	struct json *json = &chrome->json;
	const struct row *row;

	if (!is_shown(point))
		return;
	row = row_of(chrome, point->thread, point->track);
	begin_event(json, point->kind == POINT_COUNTER ? 'C' : 'i', row->pid, row->tid);
	put_microseconds(json, "ts", point->time);
	if (point->kind == POINT_CONTROL || point->kind == POINT_RELATION) {
		json__string(json, "cat", "seatrace");
		json__string(json, "name", point_detail_word(point));
	} else {
		put_label(chrome, point->label);
	}
	if (point->kind != POINT_COUNTER)
		json__string(json, "s",
			     point->scope == SCOPE_GLOBAL    ? "g"
			     : point->scope == SCOPE_PROCESS ? "p"
							     : "t");
	json__open(json, "args", '{');
	put_point_arguments(json, point);
	json__close(json, '}');
	json__close(json, '}');
}

static void begin_flow_event(struct json *json, char phase, const struct row *row, s64 time,
			     const char *name)
{
	begin_event(json, phase, row->pid, row->tid);
	put_microseconds(json, "ts", time);
	json__string(json, "cat", "seatrace.flow");
	json__string(json, "name", name);
}

/* A flow binds to the innermost slice of a thread, so all but its own tasks need an instant there.
 */
static void write_anchor(struct chrome *chrome, const struct row *row, const struct link_end *end)
{
	u64 *anchored = &chrome->anchored[end->serial % REMEMBERED_ANCHORS];

	if (end->is_thread_task || *anchored == end->serial)
		return;
	*anchored = end->serial;
	begin_flow_event(&chrome->json, 'i', row, end->time, end->label->name);
	json__string(&chrome->json, "s", "t");
	json__close(&chrome->json, '}');
}

static void on_link(void *context, const struct link *link)
{
	struct chrome *chrome = context;
	struct json *json = &chrome->json;
	bool is_forward = link->from.time <= link->to.time;
	const char *name = link->kind == LINK_PARENT ? "parent" : relation_word(link->relation);

	if (!link__is_flow(link))
		return;
	chrome->last_flow_id++;
	for (int is_end = 0; is_end < 2; is_end++) {
		const struct link_end *end = is_end == is_forward ? &link->to : &link->from;
		const struct row *row = row_of(chrome, end->thread, NULL);

		write_anchor(chrome, row, end);
		/* A task may come later in the file, and so must come earlier in time. */
		begin_flow_event(json, is_end ? 'f' : 's', row, end->time + end->is_thread_task,
				 name);
		json__unsigned(json, "id", chrome->last_flow_id);
		if (is_end)
			json__string(json, "bp", "e");
		json__close(json, '}');
	}
}

static void on_sched(void *context, const struct sched_event *event)
{
	struct chrome *chrome = context;

	row_of(chrome, event->thread, NULL);
	if (event->other)
		row_of(chrome, event->other, NULL);
	ftrace_lines__sched(&chrome->lines, event);
}

static void on_tracepoint(void *context, const struct tracepoint_event *event)
{
	struct chrome *chrome = context;
	const struct row *row = row_of(chrome, event->thread, NULL);
	struct json *json = &chrome->json;

	begin_event(json, 'i', row->pid, row->tid);
	put_microseconds(json, "ts", event->time);
	put_label(chrome, event->label);
	json__string(json, "s", "t");
	json__open(json, "args", '{');
	for (u32 i = 0; i < event->field_count; i++)
		put_argument(json, event->fields[i].name, &event->fields[i].value);
	json__close(json, '}');
	json__close(json, '}');
}

static void on_loss(void *context, const struct loss *loss)
{
	struct chrome *chrome = context;
	struct json *json = &chrome->json;

	begin_event(json, 'i', 0, 0);
	put_microseconds(json, "ts", loss->start);
	output__text(json->out, ",\"cat\":\"seatrace\",\"name\":\"lost events\",\"s\":\"g\"");
	json__open(json, "args", '{');
	json__string(json, "what", loss_word(loss->what));
	json__unsigned(json, "count", loss->count);
	json__signed(json, "duration_ns", loss->end - loss->start);
	json__close(json, '}');
	json__close(json, '}');
	if (loss->what == LOSS_SCHED)
		ftrace_lines__loss(&chrome->lines, loss);
}

static void write_names(struct chrome *chrome, const struct timeline *timeline)
{
	VEC(bool) named = {};

	for (size_t i = 0; i < chrome->threads.count; i++) {
		const struct thread *thread = timeline__thread(timeline, i);
		const struct row *row = &chrome->threads.items[i];
		bool *is_named = vec_at(&named, thread->process->index);

		if (!row->is_used || !row->pid)
			continue;
		write_name(&chrome->json, "thread_name", row, thread->name);
		if (!*is_named)
			write_name(&chrome->json, "process_name", row, thread->process->name);
		*is_named = true;
	}
	vec_free(&named);
}

/* Ftrace lines are valid UTF-8, and their only control is the newline. */
static char *escape_lines(char *to, const char *text, size_t size)
{
	for (const char *end = text + size; text < end; text++) {
		if (unlikely(*text == '\n' || *text == '"' || *text == '\\'))
			*to++ = '\\';
		*to++ = (char)(*text == '\n' ? 'n' : *text);
	}
	return to;
}

static int write_system_events(struct chrome *chrome)
{
	struct output *spool = &chrome->spool, *out = chrome->json.out;
	int err;

	if (!chrome->lines.has_header)
		return 0;
	output__make_room(spool, 0);
	if (spool->error)
		return spool__fail(spool->error);
	output__text(out, ",\n\"systemTraceEvents\":\"");
	err = spool__copy(spool->fd, out, escape_lines);
	output__char(out, '"');
	return err;
}

int export_chrome(struct timeline *timeline, struct trace_reader *reader, struct output *out)
{
	struct chrome chrome = {
		.json = { .out = out },
		.lines = { .out = &chrome.spool, .timeline = timeline },
	};
	int err, fd = open_temporary_file();

	if (fd < 0)
		return spool__fail(-fd);
	output__open_memory(&chrome.spool);
	chrome.spool.fd = fd;
	chrome.spool.on_failure = out->on_failure;
	chrome.spool.context = out->context;

	output__text(out, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
	err = timeline__play(timeline, reader,
			     &(struct observer){ .context = &chrome,
						 .span_end = on_span_end,
						 .point = on_point,
						 .link = on_link,
						 .sched = on_sched,
						 .tracepoint = on_tracepoint,
						 .loss = on_loss });
	ftrace_lines__finish(&chrome.lines);
	write_names(&chrome, timeline);
	output__text(out, "\n]");
	err = err ?: write_system_events(&chrome);
	json__end_line(&chrome.json);

	output__discard(&chrome.spool);
	map__free_values(&chrome.label_texts);
	map__free_values(&chrome.group_pids);
	vec_free(&chrome.threads);
	vec_free(&chrome.tracks);
	return err;
}

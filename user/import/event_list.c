// SPDX-License-Identifier: BSD-3-Clause
#include "import/event_list.h"

#include "import/marker_batches.h"
#include "store/allowance.h"
#include "util/log.h"
#include "util/units.h"

#define MAX_THREADS 1000000
/* What a text or a thread takes beside its own bytes. */
#define OVERHEAD 64
/* The last word of the ids that are made up here. */
#define OWN_ID UINT64_MAX

enum attachment_kind {
	ATTACHED_ID,
	ATTACHED_OTHER_ID,
	ATTACHED_PAYLOAD,
	ATTACHED_ARGUMENT,
};

struct attachment {
	u32 older; /* where in `words`, or 0 */
	u32 key;
	u32 size;
	u16 kind; /* attachment_kind */
	u16 type; /* value_type */
	u64 data[];
};

struct member {
	u32 id;
	u32 name;
	u32 process; /* of a thread */
};

/* Processes, or threads. */
struct members {
	VEC(struct member) all;
	struct map by_key; /* the index plus 1 */
	struct map taken_ids;
	u32 made_up;
};

struct event_list {
	const char *name;
	u64 input_size, other_bytes;
	VEC(struct listed_event) events;
	VEC(u64) words; /* attachments */
	VEC(char *) texts;
	struct map text_indexes;
	struct members processes, threads;
	bool has_task_ends;

	/* While it is written. */
	struct transcript *transcript;
	struct known_thread thread;
	s64 shift;
	VEC(const struct attachment *) arguments;
};

typedef VEC(struct listed_event *) task_stack;

struct event_list *event_list__new(const char *name, u64 input_size)
{
	struct event_list *list = xcalloc(1, sizeof(*list));

	list->name = name;
	list->input_size = input_size;
	vec_push(&list->words, 0);
	vec_push(&list->texts, xstrdup(""));
	return list;
}

static void free_members(struct members *members)
{
	vec_free(&members->all);
	map__free(&members->by_key);
	map__free(&members->taken_ids);
}

void event_list__free(struct event_list *list)
{
	vec_for_each(text, &list->texts)
		free(*text);
	vec_free(&list->texts);
	vec_free(&list->events);
	vec_free(&list->words);
	vec_free(&list->arguments);
	map__free(&list->text_indexes);
	free_members(&list->processes);
	free_members(&list->threads);
	free(list);
}

void event_list__allow(struct event_list *list, u64 more_input)
{
	list->input_size += more_input;
}

int event_list__check(const struct event_list *list)
{
	u64 bytes = list->other_bytes + list->words.count * sizeof(u64) +
		    list->events.count * sizeof(struct listed_event);

	if (list->threads.all.count > MAX_THREADS)
		return fail(EFBIG, "%s has more than %s threads, and is refused; split it",
			    list->name, format_count(MAX_THREADS).text);
	if (bytes > bytes_allowed_for(list->input_size) ||
	    MAX(list->events.count, list->words.count) > INT32_MAX)
		return fail(
			EFBIG,
			"%s has more events and names than can be sorted, and is refused; split it",
			list->name);
	return 0;
}

u32 event_list__text(struct event_list *list, const char *text)
{
	/* One byte more than a name holds shows that it was cut. */
	size_t length = strnlen(text, NAME_MAX_LENGTH + 1);
	u64 key = hash_bytes(text, length);
	u32 index = (uintptr_t)map__get(&list->text_indexes, key);

	if (index || !length)
		return index;
	index = list->texts.count;
	vec_push(&list->texts, xasprintf("%.*s", (int)length, text));
	map__put(&list->text_indexes, key, (void *)(uintptr_t)index);
	list->other_bytes += length + OVERHEAD;
	return index;
}

const char *event_list__text_at(const struct event_list *list, u32 index)
{
	return list->texts.items[index];
}

/* Ids are unique in a trace, and leave room for the number of a host. */
static u32 find_member(struct event_list *list, struct members *members, struct foreign_id id,
		       u32 process)
{
	u64 parts[] = { id.key, process }, key = hash_bytes(parts, sizeof(parts));
	u32 index = (uintptr_t)map__get(&members->by_key, key);
	struct member member = { .process = process };

	if (index)
		return index - 1;
	if (id.number > 0 && id.number < IDS_PER_HOST)
		member.id = id.number;
	while (!member.id || map__put(&members->taken_ids, member.id, members)) {
		member.id = FOREIGN_ID_BASE + ++members->made_up;
		member.name = event_list__text(list, id.text);
	}
	vec_push(&members->all, member);
	map__put(&members->by_key, key, (void *)members->all.count);
	list->other_bytes += OVERHEAD;
	return members->all.count - 1;
}

u32 event_list__thread(struct event_list *list, struct foreign_id process, struct foreign_id thread)
{
	return find_member(list, &list->threads, thread,
			   find_member(list, &list->processes, process, 0));
}

void event_list__name_thread(struct event_list *list, u32 thread, const char *name)
{
	list->threads.all.items[thread].name = event_list__text(list, name);
}

void event_list__name_process(struct event_list *list, u32 thread, const char *name)
{
	u32 process = list->threads.all.items[thread].process;

	list->processes.all.items[process].name = event_list__text(list, name);
}

u32 event_list__add(struct event_list *list, struct listed_event event)
{
	event.order = list->events.count;
	list->has_task_ends |= event.op == OP_TASK_END;
	vec_push(&list->events, event);
	return event.order;
}

struct listed_event *event_list__at(struct event_list *list, u32 index)
{
	return &list->events.items[index];
}

static struct attachment *attachment_at(const struct event_list *list, u32 place)
{
	return place ? (struct attachment *)&list->words.items[place] : NULL;
}

static struct attachment *attach(struct event_list *list, u32 index, enum attachment_kind kind,
				 const void *data, size_t size)
{
	struct listed_event *event = event_list__at(list, index);
	/* As with texts, one byte too many shows that it was cut. */
	u32 place = list->words.count, kept = MIN(size, EVENT_MAX_PAYLOAD + 1);
	struct attachment *attachment;

	*vec_at(&list->words, place + WORDS_FOR(sizeof(*attachment) + kept) - 1) = 0;
	attachment = (struct attachment *)&list->words.items[place];
	*attachment =
		(struct attachment){ .older = event->attachments, .size = kept, .kind = kind };
	memcpy(attachment->data, data, kept);
	event->attachments = place;
	return attachment;
}

void event_list__set_id(struct event_list *list, u32 index, struct entity_id id)
{
	attach(list, index, ATTACHED_ID, &id, sizeof(id));
}

void event_list__set_other_id(struct event_list *list, u32 index, struct entity_id id)
{
	attach(list, index, ATTACHED_OTHER_ID, &id, sizeof(id));
}

void event_list__set_payload(struct event_list *list, u32 index, const void *data, size_t size)
{
	attach(list, index, ATTACHED_PAYLOAD, data, size);
}

void event_list__add_argument(struct event_list *list, u32 index, u32 key, enum value_type type,
			      const void *data, size_t size)
{
	struct attachment *argument = attach(list, index, ATTACHED_ARGUMENT, data, size);

	argument->key = key;
	argument->type = type;
}

static int compare_times(const void *left, const void *right)
{
	const struct listed_event *a = left, *b = right;

	return COMPARE(a->thread, b->thread) ?: COMPARE(a->time, b->time) ?: COMPARE(a->order, b->order);
}

/* Of the tasks that begin together, the longest holds the others. */
static int compare_nesting(const void *left, const void *right)
{
	const struct listed_event *a = left, *b = right;

	if (a->thread != b->thread || a->time != b->time)
		return compare_times(a, b);
	return COMPARE(b->op == OP_TASK_BEGIN ? b->end : b->time,
		       a->op == OP_TASK_BEGIN ? a->end : a->time)
		       ?: compare_times(a, b);
}

static struct listed_event *top_of(task_stack *stack, u32 thread)
{
	if (stack->count && stack->items[0]->thread != thread)
		stack->count = 0;
	return stack->count ? stack->items[stack->count - 1] : NULL;
}

static void take_attachments(struct event_list *list, struct listed_event *begin,
			     const struct listed_event *end)
{
	struct attachment *oldest = attachment_at(list, end->attachments);

	if (!oldest)
		return;
	while (oldest->older)
		oldest = attachment_at(list, oldest->older);
	oldest->older = begin->attachments;
	begin->attachments = end->attachments;
}

/* Makes every task whole. Returns how many ends had no begin. */
static u64 pair_tasks(struct event_list *list)
{
	task_stack open = {};
	u64 strays = 0;

	if (list->has_task_ends)
		vec_sort(&list->events, compare_times);
	vec_for_each(event, &list->events) {
		struct listed_event *begin = top_of(&open, event->thread);

		if (event->op == OP_TASK_BEGIN && !event->is_whole) {
			event->is_whole = true;
			event->end = NEVER_ENDS;
			vec_push(&open, event);
		} else if (event->op == OP_TASK_END && begin) {
			begin->end = event->time;
			take_attachments(list, begin, event);
			open.count--;
		} else if (event->op == OP_TASK_END) {
			strays++;
		}
	}
	vec_free(&open);
	return strays;
}

/* A task that outlasts the one around it becomes an overlapped task, with its times unchanged. */
static void free_crossing_tasks(struct event_list *list)
{
	task_stack open = {};

	vec_for_each(event, &list->events) {
		struct listed_event *outer;

		if (event->op != OP_TASK_BEGIN)
			continue;
		while ((outer = top_of(&open, event->thread)) && outer->end <= event->time)
			open.count--;
		if (!outer || event->end <= outer->end) {
			vec_push(&open, event);
			continue;
		}
		event->op = OP_SPAN_BEGIN;
		event->detail = SPAN_OVERLAPPED;
	}
	vec_free(&open);
}

/* Gives each whole span an id of its own and an event for its end. Returns whether there was any.
 */
static bool end_whole_spans(struct event_list *list)
{
	size_t count = list->events.count;

	for (size_t i = 0; i < count; i++) {
		struct listed_event span = list->events.items[i];
		const struct entity_id id = { .d1 = i + 1, .d3 = OWN_ID };

		if (span.op != OP_SPAN_BEGIN || !span.is_whole)
			continue;
		event_list__set_id(list, i, id);
		if (span.end == NEVER_ENDS || span.is_cut)
			continue;
		span.op = OP_SPAN_END;
		span.time = span.end;
		span.attachments = 0;
		event_list__set_id(list, event_list__add(list, span), id);
	}
	return list->events.count > count;
}

static u32 name_id(struct event_list *list, enum name_kind kind, u32 owner, u32 text)
{
	return transcript__name(list->transcript, list->thread.pid, kind, owner,
				list->texts.items[text]);
}

static void append(struct event_list *list, s64 time, struct marker_event event)
{
	transcript__append(list->transcript, &list->thread, time + list->shift, &event);
}

static void write_arguments(struct event_list *list, const struct listed_event *event,
			    const struct marker_event *owner)
{
	bool is_span = event->op == OP_SPAN_BEGIN || event->op == OP_SPAN_END;
	/* Without a scope, a lone double with no id would be a counter too. */
	u32 scope = is_span || event->op == OP_TASK_BEGIN ? SCOPE_TASK : SCOPE_THREAD;

	while (list->arguments.count) {
		const struct attachment *argument = list->arguments.items[--list->arguments.count];

		append(list, event->time,
		       (struct marker_event){ .op = OP_METADATA,
					      .detail = argument->type | scope << 4,
					      .domain = owner->domain,
					      .name = name_id(list, NAME_STRING, 0, argument->key),
					      .id = is_span ? owner->id : NULL,
					      .payload = argument->data,
					      .size = argument->size });
	}
}

static void write_event(struct event_list *list, const struct listed_event *listed)
{
	struct marker_event event = { .op = listed->op, .detail = listed->detail };
	bool is_counter = listed->op == OP_COUNTER;

	event.domain = name_id(list, NAME_DOMAIN, 0, listed->domain);
	event.name = name_id(list, is_counter ? NAME_COUNTER : NAME_STRING,
			     is_counter ? event.domain : 0, listed->name);
	for (const struct attachment *each = attachment_at(list, listed->attachments); each;
	     each = attachment_at(list, each->older)) {
		if (each->kind == ATTACHED_ARGUMENT) {
			vec_push(&list->arguments, each);
		} else if (each->kind == ATTACHED_PAYLOAD) {
			event.payload = each->data;
			event.size = each->size;
		} else if (each->kind == ATTACHED_OTHER_ID) {
			event.other_id = (const struct entity_id *)each->data;
		} else if (!event.id) {
			event.id = (const struct entity_id *)each->data;
		}
	}
	if (listed->op == OP_SPAN_END)
		write_arguments(list, listed, &event);
	append(list, listed->time, event);
	write_arguments(list, listed, &event);
}

static void end_tasks(struct event_list *list, task_stack *open, s64 until)
{
	const struct listed_event *task;

	while (open->count && (task = open->items[open->count - 1])->end <= until) {
		open->count--;
		if (!task->is_cut) {
			append(list, task->end, (struct marker_event){ .op = OP_TASK_END });
			continue;
		}
		transcript__cut_tasks(list->transcript, &list->thread, task->end + list->shift);
		open->count = 0;
	}
}

/* Returns the first event of the next thread. */
static struct listed_event *write_thread(struct event_list *list, struct listed_event *event)
{
	const struct listed_event *last = list->events.items + list->events.count;
	const struct member *thread = &list->threads.all.items[event->thread];
	const struct member *process = &list->processes.all.items[thread->process];
	task_stack open = {};

	list->thread = (struct known_thread){ .tid = thread->id, .pid = process->id };
	transcript__begin_thread(list->transcript, &list->thread, event->time + list->shift,
				 list->texts.items[thread->name], list->texts.items[process->name]);
	for (u32 index = event->thread; event < last && event->thread == index; event++) {
		end_tasks(list, &open, event->time);
		if (event->op != OP_TASK_END)
			write_event(list, event);
		if (event->op == OP_TASK_BEGIN)
			vec_push(&open, event);
	}
	end_tasks(list, &open, NEVER_ENDS - 1);
	vec_free(&open);
	return event;
}

static int place_in_time(struct event_list *list)
{
	s64 first = INT64_MAX, last = INT64_MIN;

	vec_for_each(event, &list->events) {
		first = MIN(first, event->time);
		last = MAX(last,
			   event->is_whole && event->end != NEVER_ENDS ? event->end : event->time);
	}
	if (last - first >= LATEST_TIME)
		return fail(EINVAL, "%s lasts for decades, so some time in it is wrong",
			    list->name);
	list->shift = first < 0 || last >= LATEST_TIME ? -first : 0;
	if (list->shift)
		list->transcript->evidence->clock = CLOCK_NAME_UNKNOWN;
	list->transcript->start = MIN(list->transcript->start, (u64)(first + list->shift));
	list->transcript->end = MAX(list->transcript->end, (u64)(last + list->shift));
	return 0;
}

int event_list__write(struct event_list *list, struct transcript *transcript)
{
	u64 strays = pair_tasks(list);
	int err;

	if (!list->events.count)
		return 0;
	list->transcript = transcript;
	err = place_in_time(list);
	if (err)
		return err;
	if (strays)
		log_warning("%s: %s ends of tasks have no begin, and are left out", list->name,
			    format_count(strays).text);
	vec_sort(&list->events, compare_nesting);
	free_crossing_tasks(list);
	if (end_whole_spans(list))
		vec_sort(&list->events, compare_nesting);
	for (struct listed_event *event = list->events.items;
	     event < list->events.items + list->events.count && !transcript->error;)
		event = write_thread(list, event);
	return transcript->error;
}

// SPDX-License-Identifier: BSD-3-Clause
#include "import/chrome_event.h"

#include <math.h>

#include "import/scan.h"

#define DEFAULT_DOMAIN "chrome"

struct argument {
	bool is_number;
	const char *key, *value;
	size_t next; /* where in the event's arguments */
};

static const char *field(const struct chrome_event *event, enum chrome_field which)
{
	return event->fields[which].count ? (const char *)event->fields[which].items : "";
}

/* Start with a zeroed one. */
static bool next_argument(const struct chrome_event *event, struct argument *argument)
{
	const char *start = (const char *)event->arguments.items;

	if (argument->next >= event->arguments.count)
		return false;
	argument->is_number = start[argument->next] == 'n';
	argument->key = start + argument->next + 1;
	argument->value = argument->key + strlen(argument->key) + 1;
	argument->next = argument->value + strlen(argument->value) + 1 - start;
	return true;
}

static const char *find_argument(const struct chrome_event *event, const char *key)
{
	for (struct argument argument = {}; next_argument(event, &argument);)
		if (!strcmp(argument.key, key))
			return argument.value;
	return "";
}

/* A long double holds the nanoseconds since 1970 exactly, where a double would not. */
static bool parse_microseconds(const char *text, s64 *ns)
{
	char *end;
	long double time = strtold(text, &end) * NS_PER_US;

	if (end == text || *end || !(fabsl(time) < LISTED_TIME_MAX))
		return false;
	*ns = llroundl(time);
	return true;
}

static struct foreign_id id_of(const char *text)
{
	char *end;
	double number = strtod(text, &end);

	if (!*end && number > 0 && number < IDS_PER_HOST && number == floor(number))
		return (struct foreign_id){ (u64)number, (s64)number, text };
	return (struct foreign_id){ hash_bytes(text, strlen(text)), 0, text };
}

static u32 add_with_arguments(struct chrome_events *events, const struct chrome_event *event,
			      struct listed_event listed)
{
	u32 index = event_list__add(events->list, listed);

	for (struct argument argument = {}; next_argument(event, &argument);) {
		u64 bits;
		enum value_type type =
			argument.is_number ? parse_number(argument.value, &bits) : VALUE_TEXT;
		u32 key = event_list__text(events->list, argument.key);

		if (!strcmp(argument.key, "seatrace_cut"))
			event_list__at(events->list, index)->is_cut = true;
		else if (type == VALUE_TEXT)
			event_list__add_argument(events->list, index, key, type, argument.value,
						 strlen(argument.value));
		else
			event_list__add_argument(events->list, index, key, type, &bits,
						 sizeof(bits));
	}
	return index;
}

/* An end that names no begin with its category and id is for the latest of those. */
static u64 name_of_async(struct chrome_events *events, struct entity_id id, bool begins)
{
	u64 own_key = hash_bytes(&id, sizeof(id)), name = id.d3, any_key;
	uintptr_t latest;

	id.d3 = UINT64_MAX;
	any_key = hash_bytes(&id, sizeof(id));
	if (begins) {
		map__put(&events->async_names, own_key, events);
		map__put(&events->async_names, any_key, (void *)(uintptr_t)(name + 1));
	}
	latest = (uintptr_t)map__get(&events->async_names, any_key);
	return latest && !map__get(&events->async_names, own_key) ? latest - 1 : name;
}

/* The category, the id and the name pair them. */
static void add_span_edge(struct chrome_events *events, const struct chrome_event *event,
			  struct listed_event listed, char phase)
{
	const char *text = field(event, CHROME_ID);
	struct entity_id id = { lasting_hash(text, strlen(text)), listed.domain, listed.name };
	u32 index;

	listed.op = phase == 'b' || phase == 'S' ? OP_SPAN_BEGIN : OP_SPAN_END;
	listed.detail = SPAN_OVERLAPPED;
	id.d3 = name_of_async(events, id, listed.op == OP_SPAN_BEGIN);
	if (listed.op == OP_SPAN_END && id.d1 == events->cut_span)
		return;
	index = add_with_arguments(events, event, listed);
	event_list__set_id(events->list, index, id);
	if (event_list__at(events->list, index)->is_cut)
		events->cut_span = id.d1;
}

/* Each argument is a series of its own. */
static bool add_counters(struct chrome_events *events, const struct chrome_event *event,
			 struct listed_event listed)
{
	const char *id = field(event, CHROME_ID);
	bool is_sound = true;

	for (struct argument series = {}; next_argument(event, &series) && is_sound;) {
		bool is_plain = !strcmp(series.key, "value");
		char *name = xasprintf("%.1024s%s%.64s%s%.1024s", field(event, CHROME_NAME),
				       *id ? " " : "", id, is_plain ? "" : " ",
				       is_plain ? "" : series.key);
		u64 bits;

		listed.op = OP_COUNTER;
		listed.detail = parse_number(series.value, &bits);
		listed.name = event_list__text(events->list, name);
		free(name);
		is_sound = listed.detail != VALUE_BLOB;
		if (is_sound)
			event_list__set_payload(events->list, event_list__add(events->list, listed),
						&bits, sizeof(bits));
	}
	return is_sound;
}

/* Our own export tells of loss. That of the scheduler is in its ftrace lines too. */
static void add_loss(struct chrome_events *events, const struct chrome_event *event, s64 time)
{
	struct record_loss loss = { .head = { RECORD_HEAD(RECORD_LOSS, loss), 0, MAX(time, 0) } };
	char *what = (char *)find_argument(event, "what");

	loss.what = scan_loss_kind(&what);
	loss.count = strtoull(find_argument(event, "count"), NULL, 10);
	loss.until = loss.head.time + strtoull(find_argument(event, "duration_ns"), NULL, 10);
	if (loss.what != LOSS_SCHED)
		transcript__add_loss(events->transcript, &loss);
}

static void add_instant(struct chrome_events *events, const struct chrome_event *event,
			struct listed_event listed)
{
	char scope = *field(event, CHROME_SCOPE);

	if (!strcmp(field(event, CHROME_CATEGORY), "seatrace") &&
	    !strcmp(field(event, CHROME_NAME), "lost events")) {
		add_loss(events, event, listed.time);
		return;
	}
	listed.op = OP_MARKER;
	listed.detail = scope == 'g' ? SCOPE_GLOBAL : scope == 'p' ? SCOPE_PROCESS : SCOPE_THREAD;
	add_with_arguments(events, event, listed);
}

static void add_name(struct chrome_events *events, const struct chrome_event *event, u32 thread)
{
	const char *what = field(event, CHROME_NAME), *name = find_argument(event, "name");

	if (!strcmp(what, "thread_name"))
		event_list__name_thread(events->list, thread, name);
	else if (!strcmp(what, "process_name"))
		event_list__name_process(events->list, thread, name);
}

static void leave_out(struct chrome_events *events, char phase)
{
	size_t known = strlen(events->phases);

	events->unsupported++;
	if (!strchr(events->phases, phase) && known + 1 < sizeof(events->phases))
		events->phases[known] = phase;
}

bool chrome_events__add(struct chrome_events *events, const struct chrome_event *event)
{
	const char *category = field(event, CHROME_CATEGORY);
	char phase = *field(event, CHROME_PHASE);
	struct listed_event listed = {};
	s64 duration;

	listed.thread = event_list__thread(events->list, id_of(field(event, CHROME_PID)),
					   id_of(field(event, CHROME_TID)));
	if (phase == 'M') {
		add_name(events, event, listed.thread);
		return true;
	}
	/* Our own export draws with these what its other events say in their arguments. */
	if (!strcmp(category, "seatrace.flow"))
		return true;
	if (!phase || !parse_microseconds(field(event, CHROME_TIME), &listed.time))
		return false;
	listed.domain = event_list__text(
		events->list, event->fields[CHROME_CATEGORY].count ? category : DEFAULT_DOMAIN);
	listed.name = event_list__text(events->list, field(event, CHROME_NAME));
	switch (phase) {
	case 'X':
		/* Chrome leaves the duration out of a task that had not ended. */
		listed.end = NEVER_ENDS;
		if (parse_microseconds(field(event, CHROME_DURATION), &duration) && duration >= 0)
			listed.end = listed.time + duration;
		listed.is_whole = true;
		__attribute__((fallthrough));
	case 'B':
	case 'E':
		listed.op = phase == 'E' ? OP_TASK_END : OP_TASK_BEGIN;
		add_with_arguments(events, event, listed);
		return true;
	case 'b':
	case 'e':
	case 'S':
	case 'F':
		add_span_edge(events, event, listed, phase);
		return true;
	case 'C':
		return add_counters(events, event, listed);
	case 'i':
	case 'I':
	case 'n':
	case 'R':
		add_instant(events, event, listed);
		return true;
	default:
		leave_out(events, phase);
		return true;
	}
}

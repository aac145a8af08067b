// SPDX-License-Identifier: BSD-3-Clause
/* Reads what programs write to trace_marker. docs/merge.md has the forms. */
#include "import/marker_batches.h"
#include "import/scan.h"

#define DEFAULT_DOMAIN "trace_marker"
#define MAX_FIELDS 3
#define MAX_CLOCK_MARKS (1U << 18)

/* A line of the form LETTER|PID|FIELD|... */
struct marker {
	struct transcript *transcript;
	struct known_thread *thread;
	u64 time;
	char *fields[MAX_FIELDS]; /* the last has all the rest */
	size_t count;
};

static void append(const struct marker *marker, struct marker_event event)
{
	transcript__append(marker->transcript, marker->thread, marker->time, &event);
}

static u32 id_of(const struct marker *marker, enum name_kind kind, u32 owner, char *text)
{
	return transcript__name(marker->transcript, marker->thread->pid, kind, owner,
				unescape(text));
}

/* Cuts OUTER:INNER in two and returns INNER. In "std::sort" and "note: late" there is no OUTER. */
static char *split_pair(char *text)
{
	char *colon = strchr(text, ':');

	if (!colon || colon[1] == ' ' || (colon[1] == ':' && colon[2] != ':'))
		return NULL;
	*colon = '\0';
	return colon + 1;
}

/* `domain` is NULL unless it has a field of its own. */
static struct marker_event labelled(const struct marker *marker, enum event_op op, char *name,
				    char *domain)
{
	char *inner = domain ? NULL : split_pair(name), fallback[] = DEFAULT_DOMAIN;
	struct marker_event event = { .op = op };

	event.domain = id_of(marker, NAME_DOMAIN, 0, domain ?: inner ? name : fallback);
	event.name = id_of(marker, op == OP_COUNTER ? NAME_COUNTER : NAME_STRING,
			   op == OP_COUNTER ? event.domain : 0, inner ?: name);
	return event;
}

/* Android leaves a '|' in a name as it is. Makes fields `first` to `last` one again. */
static char *rejoin(const struct marker *marker, size_t first, size_t last)
{
	for (size_t i = first + 1; i <= last; i++)
		marker->fields[i][-1] = '|';
	return marker->fields[first];
}

/* NULL leaves the track. */
static void set_track(const struct marker *marker, char *text)
{
	char *inner = text ? split_pair(text) : NULL;
	u32 group = inner && *text ? id_of(marker, NAME_TRACK_GROUP, 0, text) : 0;

	append(marker,
	       (struct marker_event){ .op = OP_TRACK,
				      .name = text ? id_of(marker, NAME_TRACK, group, inner ?: text)
						   : 0 });
}

/* Whether a number is written as we would write it, so that it loses nothing by being one. */
static bool is_plain_integer(const char *text, s64 *value)
{
	char again[24];

	*value = strtoll(text, NULL, 10);
	snprintf(again, sizeof(again), "%" PRId64, (int64_t)*value);
	return !strcmp(text, again);
}

/* KEY=VALUE;... for the innermost task. Returns whether they say that its end was never seen. */
static bool add_arguments(const struct marker *marker, char *text)
{
	bool is_cut = false;
	char *value;

	while ((value = strsep(&text, ";"))) {
		struct marker_event event = { .op = OP_METADATA };
		char *key = strsep(&value, "=");
		s64 number;

		if (!value)
			continue;
		if (!strcmp(key, "seatrace_cut")) {
			is_cut = true;
			continue;
		}
		event.name = id_of(marker, NAME_STRING, 0, key);
		if (is_plain_integer(unescape(value), &number)) {
			event.detail = VALUE_S64;
			event.payload = &number;
			event.size = sizeof(number);
		} else {
			event.detail = VALUE_TEXT;
			event.payload = value;
			event.size = strlen(value);
		}
		append(marker, event);
	}
	return is_cut;
}

/* NAME, or NAME|ARGUMENTS|DOMAIN */
static void begin_task(const struct marker *marker)
{
	char *const *fields = marker->fields;

	if (marker->count == 3 && (!*fields[1] || strchr(fields[1], '='))) {
		append(marker,
		       labelled(marker, OP_TASK_BEGIN, fields[0], *fields[2] ? fields[2] : NULL));
		add_arguments(marker, fields[1]);
	} else {
		append(marker,
		       labelled(marker, OP_TASK_BEGIN, rejoin(marker, 0, marker->count - 1), NULL));
	}
}

/* Nothing, or NAME|ARGUMENTS|DOMAIN with any part missing */
static void end_task(const struct marker *marker)
{
	if (marker->count >= 2 && add_arguments(marker, marker->fields[1]))
		transcript__cut_tasks(marker->transcript, marker->thread, marker->time);
	else
		append(marker, (struct marker_event){ .op = OP_TASK_END });
}

/* The same in every run, unlike hash_bytes(), since ids are shown. */
static u64 fingerprint(const char *text)
{
	u64 hash = 0xcbf29ce484222325;

	for (; *text; text++)
		hash = (hash ^ (u8)*text) * 0x100000001b3;
	return hash;
}

static bool parse_cookie(const char *text, u64 *cookie)
{
	char *end;

	*cookie = strtoull(text, &end, strncmp(text, "0x", 2) ? 10 : 16);
	return end != text && !*end;
}

/* Takes the last field away. Android pairs spans by that and the first field together. */
static bool take_id(struct marker *marker, struct entity_id *id)
{
	char *all = rejoin(marker, 0, marker->count - 1), *bar = strrchr(all, '|');

	if (!bar || !parse_cookie(bar + 1, &id->d1))
		return false;
	*bar = '\0';
	return true;
}

/* NAME|COOKIE, or NAME|COOKIE|ARGUMENTS|DOMAIN */
static bool add_span_edge(struct marker *marker, enum event_op op)
{
	char *domain = marker->count == 3 ? strchr(marker->fields[2], '|') : NULL;
	struct entity_id id = {};
	struct marker_event event;

	if (domain && parse_cookie(marker->fields[1], &id.d1))
		domain++;
	else if (take_id(marker, &id))
		domain = NULL;
	else
		return false;
	id.d2 = fingerprint(marker->fields[0]);
	event = labelled(marker, op, marker->fields[0], domain);
	event.detail = SPAN_OVERLAPPED;
	event.id = &id;
	append(marker, event);
	return true;
}

/* TRACK|NAME|COOKIE for a begin; an end may leave the name out */
static bool add_track_edge(struct marker *marker, enum event_op op)
{
	struct marker_event event = { .op = op };
	char *name = marker->fields[0], *track;
	struct entity_id id = {};

	if (!take_id(marker, &id))
		return false;
	track = strsep(&name, "|");
	id.d3 = fingerprint(track);
	if (op == OP_SPAN_BEGIN)
		event = labelled(marker, op, name ?: track + strlen(track), NULL);
	event.detail = SPAN_OVERLAPPED;
	event.id = &id;
	set_track(marker, track);
	append(marker, event);
	set_track(marker, NULL);
	return true;
}

static void add_instant(const struct marker *marker, size_t first)
{
	struct marker_event event =
		labelled(marker, OP_MARKER, rejoin(marker, first, marker->count - 1), NULL);

	event.detail = SCOPE_THREAD;
	append(marker, event);
}

/* NAME|VALUE, or NAME|VALUE|DOMAIN */
static bool add_counter(const struct marker *marker)
{
	u64 bits;
	u32 type = marker->count < 2 ? VALUE_BLOB : parse_number(marker->fields[1], &bits);
	char *domain = marker->count == 3 && *marker->fields[2] ? marker->fields[2] : NULL;
	struct marker_event event;

	if (type == VALUE_BLOB) {
		char *bar = strrchr(rejoin(marker, 0, marker->count - 1), '|');

		if (!bar || (type = parse_number(bar + 1, &bits)) == VALUE_BLOB)
			return false;
		*bar = '\0';
		domain = NULL;
	}
	event = labelled(marker, OP_COUNTER, marker->fields[0], domain);
	event.detail = type;
	event.payload = &bits;
	event.size = sizeof(bits);
	append(marker, event);
	return true;
}

/* If this fails, the text is as it was. */
static bool interpret(struct marker *marker, char letter)
{
	if (letter == 'E') {
		end_task(marker);
		return true;
	}
	if (!marker->count)
		return false;
	switch (letter) {
	case 'B':
		begin_task(marker);
		return true;
	case 'S':
	case 'F':
		return add_span_edge(marker, letter == 'S' ? OP_SPAN_BEGIN : OP_SPAN_END);
	case 'G':
	case 'H':
		return add_track_edge(marker, letter == 'G' ? OP_SPAN_BEGIN : OP_SPAN_END);
	case 'C':
		return add_counter(marker);
	case 'N':
		if (marker->count < 2)
			return false;
		set_track(marker, marker->fields[0]);
		add_instant(marker, 1);
		set_track(marker, NULL);
		return true;
	default:
		add_instant(marker, 0);
		return true;
	}
}

static bool read_clock_mark(struct transcript *transcript, const struct origin *origin, char *at)
{
	struct clock_mark mark = { .time = origin->time, .resolution = 1 };
	struct clock_evidence *evidence = transcript->evidence;

	if (scan_text(&at, "IntelSEAPI_Time_Sync: ") && scan_u64(&at, &mark.reading)) {
		mark.clock = CLOCK_NAME_RAW;
	} else if (scan_text(&at, "trace_event_clock_sync: parent_ts=") &&
		   scan_seconds(&at, &mark.reading, &mark.resolution)) {
		mark.clock = CLOCK_NAME_MONOTONIC;
	} else if (scan_text(&at, "trace_event_clock_sync: realtime_ts=") &&
		   scan_u64(&at, &mark.reading) &&
		   !__builtin_mul_overflow(mark.reading, NS_PER_MS, &mark.reading)) {
		mark.clock = CLOCK_NAME_REAL;
		mark.resolution = NS_PER_MS;
	} else {
		return false;
	}
	if (*skip_spaces(at) || mark.reading > INT64_MAX / 2)
		return false;
	mark.resolution = MAX(mark.resolution, origin->resolution);
	/* The latest is always kept, since the two ends tell the drift. */
	if (evidence->marks.count == MAX_CLOCK_MARKS)
		evidence->marks.count--;
	vec_push(&evidence->marks, mark);
	return true;
}

bool transcript__marker(struct transcript *transcript, const struct origin *origin, char *text)
{
	struct marker marker = { .transcript = transcript,
				 .thread = transcript__enter(transcript, origin),
				 .time = origin->time };
	struct known_thread *thread = marker.thread;
	char *at = text + 1;
	u32 pid = 0;

	if (read_clock_mark(transcript, origin, text))
		return true;
	if (!*text || !strchr("BESFGHCIN", *text) || (!thread->tid && *text != 'C'))
		return false;
	if (scan_text(&at, "|") && !scan_u32(&at, TRANSCRIPT_MAX_TID, &pid) && *text != 'E')
		return false;
	if (*at && !scan_text(&at, "|"))
		return false;
	for (at = *at || (at[-1] == '|' && pid) ? at : NULL; at; marker.count++)
		marker.fields[marker.count] =
			marker.count + 1 < MAX_FIELDS ? strsep(&at, "|") : strsep(&at, "");
	/* The kernel's word counts for more: a program knows only its pid in its own namespace. */
	if (!thread->tid) {
		marker.thread = &transcript->idle;
		return interpret(&marker, *text);
	}
	if (!thread->pid && pid) {
		thread->pid = pid;
		thread->is_news = true;
	}
	if (!interpret(&marker, *text))
		return false;
	transcript__make_target(transcript, origin, thread);
	return true;
}

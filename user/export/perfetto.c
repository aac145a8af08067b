// SPDX-License-Identifier: BSD-3-Clause
/* Perfetto's own format. docs/reading.md says what becomes what. */
#include <math.h>

#include "export/export.h"
#include "export/perfetto_sched.h"
#include "export/perfetto_tracks.h"
#include "export/words.h"
#include "timeline/value.h"

#define FLAG_FRESH_INTERNED 1
#define FLAG_NEEDS_INTERNED 2
#define PERFETTO_REALTIME 1
#define PERFETTO_DEFAULT_CLOCK 6
#define OWN_CATEGORY "seatrace"

enum event_type {
	TYPE_BEGIN = 1,
	TYPE_END = 2,
	TYPE_INSTANT = 3,
	TYPE_COUNTER = 4,
};

struct perfetto {
	const struct trace_summary *summary;
	struct packets packets;
	struct tracks tracks;
	struct bundles bundles;
	bool has_header;
	s64 last_time;
	/* By label; 0 until it is interned. A name's id is its label's index plus 1. */
	VEC(u32) category_ids;
	struct map domains; /* from a domain's address to its category id */
};

struct track_event {
	size_t packet;
	size_t body;
};

/* Perfetto reads a switch's state by the kernel's version, and ours are those of 4.14 and later. */
static const char *kernel_release(const struct host *host)
{
	return strtol(host->kernel, NULL, 10) >= 5 && strchr(host->kernel, '.') ? host->kernel
										: "5.0.0";
}

static void put_clock(byte_vec *bytes, u32 id, u64 time)
{
	size_t clock = proto__begin(bytes, SNAPSHOT_CLOCKS);

	proto__integer(bytes, SNAPSHOT_CLOCK_ID, id);
	proto__integer(bytes, SNAPSHOT_CLOCK_TIME, time);
	proto__end(bytes, clock);
}

static void write_header(struct perfetto *perfetto)
{
	const struct trace_summary *summary = perfetto->summary;
	byte_vec *bytes = &perfetto->packets.bytes;
	size_t packet = packets__begin(&perfetto->packets, SEQUENCE_EVENTS, summary->start), body,
	       utsname;

	proto__integer(bytes, PACKET_SEQUENCE_FLAGS, FLAG_FRESH_INTERNED | FLAG_NEEDS_INTERNED);
	body = proto__begin(bytes, PACKET_SYSTEM_INFO);
	utsname = proto__begin(bytes, SYSTEM_UTSNAME);
	proto__string(bytes, UTSNAME_SYSNAME, "Linux");
	proto__string(bytes, UTSNAME_RELEASE, kernel_release(&summary->host));
	proto__string(bytes, UTSNAME_MACHINE, summary->host.machine);
	proto__end(bytes, utsname);
	proto__end(bytes, body);
	packets__end(&perfetto->packets, packet);
	perfetto->has_header = true;
}

/* All our times go out on Perfetto's default clock; this pairs that with the wall clock. */
static void write_clocks(struct perfetto *perfetto)
{
	const struct trace_summary *summary = perfetto->summary;
	byte_vec *bytes = &perfetto->packets.bytes;
	size_t packet = packets__begin(&perfetto->packets, SEQUENCE_EVENTS, summary->start);
	size_t body = proto__begin(bytes, PACKET_CLOCK_SNAPSHOT);

	put_clock(bytes, PERFETTO_DEFAULT_CLOCK, packet_time(summary->start));
	put_clock(bytes, PERFETTO_REALTIME, packet_time(summary->start) + summary->real_offset);
	proto__end(bytes, body);
	packets__end(&perfetto->packets, packet);
}

/* Every callback starts here, since the host is known only once the trace is playing. */
static inline struct perfetto *advance(void *context, s64 time)
{
	struct perfetto *perfetto = context;

	if (unlikely(!perfetto->has_header))
		write_header(perfetto);
	perfetto->last_time = MAX(perfetto->last_time, time);
	return perfetto;
}

static void put_interned(byte_vec *bytes, u32 table, u64 id, const char *text)
{
	size_t entry = proto__begin(bytes, table);

	proto__integer(bytes, INTERNED_ENTRY_ID, id);
	proto__string(bytes, INTERNED_ENTRY_TEXT, text);
	proto__end(bytes, entry);
}

/* Adds the label's texts to the open packet, and returns its category id. */
static u32 intern(struct perfetto *perfetto, const struct label *label)
{
	byte_vec *bytes = &perfetto->packets.bytes;
	uintptr_t category = (uintptr_t)map__get(&perfetto->domains, (uintptr_t)label->domain);
	size_t body = proto__begin(bytes, PACKET_INTERNED_DATA);

	if (!category) {
		category = perfetto->domains.count + 1;
		map__put(&perfetto->domains, (uintptr_t)label->domain, (void *)category);
		put_interned(bytes, INTERNED_CATEGORIES, category, label->domain);
	}
	put_interned(bytes, INTERNED_NAMES, label->index + 1, label->name);
	proto__end(bytes, body);
	return category;
}

/* `label` may be NULL. */
static inline struct track_event begin_event(struct perfetto *perfetto, enum event_type type,
					     u64 track, s64 time, const struct label *label)
{
	struct track_event event = { .packet = packets__begin(&perfetto->packets, SEQUENCE_EVENTS,
							      time) };
	byte_vec *bytes = &perfetto->packets.bytes;
	u32 *category = label ? vec_at(&perfetto->category_ids, label->index) : NULL;

	if (label) {
		proto__integer(bytes, PACKET_SEQUENCE_FLAGS, FLAG_NEEDS_INTERNED);
		if (unlikely(!*category))
			*category = intern(perfetto, label);
	}
	event.body = proto__begin(bytes, PACKET_TRACK_EVENT);
	proto__integer(bytes, TRACK_EVENT_TYPE, type);
	proto__integer(bytes, TRACK_EVENT_TRACK, track);
	if (label) {
		proto__integer(bytes, TRACK_EVENT_CATEGORY_ID, *category);
		proto__integer(bytes, TRACK_EVENT_NAME_ID, label->index + 1);
	}
	return event;
}

static inline void end_event(struct perfetto *perfetto, struct track_event event)
{
	proto__end(&perfetto->packets.bytes, event.body);
	packets__end(&perfetto->packets, event.packet);
}

/* An instant that comes from us and not from the program. */
static struct track_event begin_notice(struct perfetto *perfetto, u64 track, s64 time,
				       const char *name)
{
	struct track_event event = begin_event(perfetto, TYPE_INSTANT, track, time, NULL);

	proto__string(&perfetto->packets.bytes, TRACK_EVENT_CATEGORY, OWN_CATEGORY);
	proto__string(&perfetto->packets.bytes, TRACK_EVENT_NAME, name);
	return event;
}

static void put_number(byte_vec *bytes, struct number number)
{
	if (number.kind == NUMBER_UNSIGNED)
		proto__integer(bytes, ANNOTATION_UNSIGNED, number.as_unsigned);
	else if (number.kind == NUMBER_SIGNED)
		proto__integer(bytes, ANNOTATION_SIGNED, number.as_signed);
	else
		proto__double(bytes, ANNOTATION_DOUBLE, number.as_real);
}

static void annotate(byte_vec *bytes, const char *key, const struct value *value)
{
	size_t annotation = proto__begin(bytes, TRACK_EVENT_ANNOTATIONS);

	proto__string(bytes, ANNOTATION_NAME, *key ? key : "value");
	if (!value__is_numeric(value) || !value->count) {
		proto__escaped(bytes, ANNOTATION_STRING,
			       value->type == VALUE_TEXT ? escape_utf8 : escape_hex, value->data,
			       value->count);
	} else if (value->count == 1) {
		put_number(bytes, value__number(value, 0));
	} else {
		for (u32 i = 0; i < value->count; i++) {
			size_t item = proto__begin(bytes, ANNOTATION_ITEMS);

			put_number(bytes, value__number(value, i));
			proto__end(bytes, item);
		}
	}
	proto__end(bytes, annotation);
}

static void annotate_text(byte_vec *bytes, const char *key, const char *text)
{
	annotate(bytes, key,
		 &(struct value){ .type = VALUE_TEXT, .count = strlen(text), .data = text });
}

static void annotate_count(byte_vec *bytes, const char *key, u64 count)
{
	annotate(bytes, key, &(struct value){ .type = VALUE_U64, .count = 1, .data = &count });
}

static void write_begin(struct perfetto *perfetto, u64 track, const struct span *span)
{
	end_event(perfetto, begin_event(perfetto, TYPE_BEGIN, track, span->start, span->label));
}

static void on_span_begin(void *context, struct span *span)
{
	struct perfetto *perfetto = advance(context, span->start);

	if (span->kind != SPAN_TASK)
		return;
	span->observer_data = tracks__thread(&perfetto->tracks, span->thread, span->start);
	write_begin(perfetto, span->observer_data, span);
}

static void on_span_end(void *context, struct span *span)
{
	static const char *const cuts[] = {
		[CUT_START] = "start", [CUT_END] = "end", [CUT_START | CUT_END] = "both"
	};
	struct perfetto *perfetto = advance(context, span->end);
	byte_vec *bytes = &perfetto->packets.bytes;
	u64 track = span->observer_data;
	struct track_event event;

	/* A lane can be chosen only now that both times are known. Perfetto sorts the events. */
	if (!track) {
		track = tracks__lane(&perfetto->tracks, span);
		write_begin(perfetto, track, span);
	}
	event = begin_event(perfetto, TYPE_END, track, span->end, NULL);
	for (const struct argument *argument = span->arguments; argument; argument = argument->next)
		annotate(bytes, argument->key, &argument->value);
	if (span->cut)
		annotate_text(bytes, "seatrace_cut", cuts[span->cut & (CUT_START | CUT_END)]);
	end_event(perfetto, event);
}

static void write_counter(struct perfetto *perfetto, const struct point *sample)
{
	struct number number = value__number(&sample->value, 0);
	struct track_event event;

	/* They would leave the whole track with no scale to draw it by. */
	if (number.kind == NUMBER_REAL && !isfinite(number.as_real))
		return;
	event = begin_event(perfetto, TYPE_COUNTER, tracks__counter(&perfetto->tracks, sample),
			    sample->time, NULL);
	if (number.kind == NUMBER_REAL ||
	    (number.kind == NUMBER_UNSIGNED && number.as_unsigned > INT64_MAX))
		proto__double(&perfetto->packets.bytes, TRACK_EVENT_DOUBLE,
			      number__to_double(number));
	else
		proto__integer(&perfetto->packets.bytes, TRACK_EVENT_INTEGER, number.as_signed);
	end_event(perfetto, event);
}

static u64 instant_track(struct tracks *tracks, const struct point *point)
{
	const struct process *process = point->thread->process;

	if (point->kind == POINT_GROUP)
		return tracks__named(tracks, process, "Task groups", point->time);
	if (point->kind == POINT_METADATA)
		return tracks__named(tracks, process, "Metadata", point->time);
	if (point->kind == POINT_CONTROL)
		return tracks__named(tracks, process, "Collection", point->time);
	if (point->scope == SCOPE_GLOBAL)
		return tracks__named(tracks, NULL, "Global markers", point->time);
	if (point->scope == SCOPE_PROCESS)
		return tracks__named(tracks, process, "Markers", point->time);
	return tracks__thread(tracks, point->thread, point->time);
}

static void on_point(void *context, const struct point *point)
{
	struct perfetto *perfetto = advance(context, point->time);
	struct track_event event;
	u64 track;

	if (point->kind == POINT_COUNTER) {
		write_counter(perfetto, point);
		return;
	}
	/* It comes again as an argument, when its span ends. */
	if (point->kind == POINT_METADATA && point->span)
		return;
	track = instant_track(&perfetto->tracks, point);
	if (point->kind == POINT_CONTROL)
		event = begin_notice(perfetto, track, point->time, control_word(point->detail));
	else
		event = begin_event(perfetto, TYPE_INSTANT, track, point->time, point->label);
	if (point->kind == POINT_METADATA)
		annotate(&perfetto->packets.bytes, point->label->name, &point->value);
	end_event(perfetto, event);
}

/* Scheduler events do not say which process a thread belongs to; its track does. */
static void introduce(struct perfetto *perfetto, const struct thread *thread, s64 time)
{
	if (thread && thread->tid && thread->process->pid)
		tracks__thread(&perfetto->tracks, thread, time);
}

static void on_sched(void *context, const struct sched_event *event)
{
	struct perfetto *perfetto = advance(context, event->time);

	/* Perfetto might read the track before the fork, and then make the thread twice. */
	if (event->kind != SCHED_FORK)
		introduce(perfetto, event->thread, event->time);
	introduce(perfetto, event->other, event->time);
	bundles__add(&perfetto->bundles, event);
}

static void on_loss(void *context, const struct loss *loss)
{
	struct perfetto *perfetto = advance(context, loss->start);
	u64 track = tracks__named(&perfetto->tracks, NULL, "Lost events", loss->start);
	struct track_event event = begin_notice(perfetto, track, loss->start, "lost events");
	byte_vec *bytes = &perfetto->packets.bytes;

	annotate_text(bytes, "what", loss_word(loss->what));
	annotate_count(bytes, "count", loss->count);
	annotate_count(bytes, "duration_ns", (u64)loss->end - loss->start);
	if (loss->cpu != NO_CPU)
		annotate_count(bytes, "cpu", loss->cpu);
	if (loss->thread)
		annotate_count(bytes, "tid", loss->thread->tid);
	end_event(perfetto, event);
	bundles__add_loss(&perfetto->bundles, loss);
}

static void write_ending(struct perfetto *perfetto, const struct timeline *timeline)
{
	advance(perfetto, perfetto->summary->start);
	for (size_t i = 0; i < timeline__thread_count(timeline); i++)
		tracks__update_names(&perfetto->tracks, timeline__thread(timeline, i),
				     perfetto->last_time);
	write_clocks(perfetto);
}

int export_perfetto(struct timeline *timeline, struct trace_reader *reader, struct output *out)
{
	struct perfetto perfetto = {
		.summary = timeline__summary(timeline),
		.packets = { .out = out },
		.tracks = { .packets = &perfetto.packets },
		.bundles = { .packets = &perfetto.packets },
	};
	const struct observer observer = {
		.context = &perfetto,
		.span_begin = on_span_begin,
		.span_end = on_span_end,
		.point = on_point,
		.sched = on_sched,
		.loss = on_loss,
	};
	int err = timeline__play(timeline, reader, &observer);

	if (!err)
		write_ending(&perfetto, timeline);
	bundles__finish(&perfetto.bundles,
			!err && strcmp(perfetto.summary->host.sched, "target") == 0);
	packets__flush(&perfetto.packets);

	tracks__free(&perfetto.tracks);
	vec_free(&perfetto.packets.bytes);
	vec_free(&perfetto.category_ids);
	map__free(&perfetto.domains);
	return err;
}

// SPDX-License-Identifier: BSD-3-Clause
/* Perfetto's own format. docs/export.md says what becomes what. */
#include "export/export.h"
#include "export/perfetto_heap.h"
#include "export/perfetto_reasons.h"
#include "export/perfetto_sched.h"
#include "export/perfetto_slices.h"
#include "export/perfetto_stacks.h"
#include "export/words.h"
#include "timeline/value.h"

#define PERFETTO_REALTIME 1
#define PERFETTO_DEFAULT_CLOCK 6

struct perfetto {
	const struct trace_summary *summary;
	struct packets packets;
	struct tracks tracks;
	struct events events;
	struct slices slices;
	struct heap_counters heap;
	struct bundles bundles;
	struct callstacks callstacks;
	bool has_header;
	s64 last_time;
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

static void on_span_begin(void *context, struct span *span)
{
	slices__begin(&advance(context, span->start)->slices, span);
}

static void on_span_end(void *context, struct span *span)
{
	slices__end(&advance(context, span->end)->slices, span);
}

static u64 marker_track(struct tracks *tracks, const struct point *point)
{
	if (point->scope == SCOPE_GLOBAL)
		return tracks__named(tracks, 0, "Global markers", point->time);
	if (point->scope == SCOPE_PROCESS)
		return tracks__named(
			tracks, tracks__group(tracks, point->thread, point->track, point->time),
			"Markers", point->time);
	return tracks__timeline(tracks, point->thread, point->track, point->time);
}

static u64 process_track(struct tracks *tracks, const struct point *point, const char *name)
{
	return tracks__named(tracks, tracks__process(tracks, point->thread->process, point->time),
			     name, point->time);
}

static u64 metadata_track(struct tracks *tracks, const struct point *point)
{
	u64 parent = 0;

	if (point->scope == SCOPE_THREAD)
		parent = tracks__timeline(tracks, point->thread, point->track, point->time);
	else if (point->scope != SCOPE_GLOBAL)
		parent = tracks__group(tracks, point->thread, point->track, point->time);
	return tracks__named(tracks, parent, "Metadata", point->time);
}

static void write_metadata(struct perfetto *perfetto, const struct point *point)
{
	struct track_event event;

	/* A span's comes again as an argument, when it ends. */
	if (point->span || slices__describe_instant(&perfetto->slices, point))
		return;
	event = events__begin(&perfetto->events, TYPE_INSTANT,
			      metadata_track(&perfetto->tracks, point), point->time, point->label);
	annotate(&perfetto->packets.bytes, point->label->name, &point->value);
	annotate_id(&perfetto->packets.bytes, "seatrace_id", &point->id);
	events__end(&perfetto->events, event);
}

/* An instant on one of the process's tracks, with whatever its kind has to say. */
static void write_instant(struct perfetto *perfetto, const struct point *point, const char *track)
{
	struct track_event event = events__begin(
		&perfetto->events, TYPE_INSTANT, process_track(&perfetto->tracks, point, track),
		point->time, point->kind == POINT_CONTROL ? NULL : point->label);
	byte_vec *bytes = &perfetto->packets.bytes;

	if (point->kind == POINT_CONTROL) {
		name_notice(bytes, control_word(point->detail));
	} else if (point->kind == POINT_HISTOGRAM) {
		annotate_array(bytes, "x", &point->x);
		annotate_array(bytes, "y", &point->value);
	} else if (point->kind == POINT_SYNC) {
		annotate_text(bytes, "action", sync_word(point->detail));
		annotate_address(bytes, point->address);
	} else {
		annotate_text(bytes, "action", code_word(point->detail));
		annotate_address(bytes, point->address);
		annotate_count(bytes, "size", point->size);
	}
	events__end(&perfetto->events, event);
}

static void on_point(void *context, const struct point *point)
{
	struct perfetto *perfetto = advance(context, point->time);
	struct tracks *tracks = &perfetto->tracks;

	switch (point->kind) {
	case POINT_MARKER:
		slices__instant(&perfetto->slices, point, marker_track(tracks, point));
		break;
	case POINT_GROUP:
		slices__instant(&perfetto->slices, point,
				process_track(tracks, point, "Task groups"));
		break;
	case POINT_METADATA:
		write_metadata(perfetto, point);
		break;
	case POINT_COUNTER:
		events__sample(&perfetto->events, tracks__counter(tracks, point), point->time,
			       value__number(&point->value, 0));
		break;
	case POINT_CONTROL:
		write_instant(perfetto, point, "Collection");
		break;
	case POINT_RELATION:
		slices__expect_link(&perfetto->slices, point->span);
		break;
	case POINT_HISTOGRAM:
		write_instant(perfetto, point, "Histograms");
		break;
	case POINT_SYNC:
		/* The other calls show as waits and holds. */
		if (point->detail <= SYNC_DESTROY)
			write_instant(perfetto, point, "Sync objects");
		break;
	case POINT_HEAP:
		heap_counters__add(&perfetto->heap, point);
		break;
	case POINT_CODE:
		write_instant(perfetto, point, "Code");
		break;
	case POINT_ID:
	case POINT_BARRIER: /* its team shows the whole wait */
	case POINT_KINDS:
		break;
	}
}

static void on_link(void *context, const struct link *link)
{
	struct perfetto *perfetto = context;

	slices__link(&perfetto->slices, link, perfetto->last_time);
}

static void on_team(void *context, const struct team *team)
{
	struct perfetto *perfetto = advance(context, team->end);

	write_team(&perfetto->events, &perfetto->tracks, team);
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
	if (event->kind == SCHED_EXEC)
		heap_counters__exec(&perfetto->heap, event);
}

static void on_stretch(void *context, const struct stretch *stretch)
{
	struct perfetto *perfetto = context;

	if (!thread__is_selected(stretch->thread))
		return;
	if (stretch->stack)
		callstacks__wait(&advance(perfetto, stretch->end)->callstacks, stretch);
	if (stretch__needs_slice(stretch))
		write_reason(&advance(perfetto, stretch->end)->events, &perfetto->tracks, stretch);
}

static void on_sample(void *context, const struct sample *sample)
{
	struct perfetto *perfetto = advance(context, sample->time);

	if (thread__is_selected(sample->thread))
		callstacks__sample(&perfetto->callstacks, sample);
}

/* An idle CPU has no thread to show it on, and Perfetto wants a process for each thread. */
static void on_tracepoint(void *context, const struct tracepoint_event *event)
{
	struct perfetto *perfetto = advance(context, event->time);
	const struct thread *thread = event->thread;
	u64 track = thread->tid && thread->process->pid
			    ? tracks__thread(&perfetto->tracks, thread, event->time)
			    : tracks__named(&perfetto->tracks, 0, "Kernel events", event->time);
	struct track_event instant =
		events__begin(&perfetto->events, TYPE_INSTANT, track, event->time, event->label);
	byte_vec *bytes = &perfetto->packets.bytes;

	if (event->cpu != NO_CPU)
		annotate_count(bytes, "common_cpu", event->cpu);
	if (!thread->process->pid)
		annotate_count(bytes, "common_pid", thread->tid);
	for (u32 i = 0; i < event->field_count; i++)
		annotate(bytes, event->fields[i].name, &event->fields[i].value);
	events__end(&perfetto->events, instant);
}

static void on_loss(void *context, const struct loss *loss)
{
	struct perfetto *perfetto = advance(context, loss->start);
	u64 track = tracks__named(&perfetto->tracks, 0, "Lost events", loss->start);
	struct track_event event =
		events__begin(&perfetto->events, TYPE_INSTANT, track, loss->start, NULL);
	byte_vec *bytes = &perfetto->packets.bytes;

	name_notice(bytes, "lost events");
	annotate_text(bytes, "what", loss_word(loss->what));
	annotate_count(bytes, "count", loss->count);
	annotate_count(bytes, "duration_ns", (u64)loss->end - loss->start);
	if (loss->cpu != NO_CPU)
		annotate_count(bytes, "cpu", loss->cpu);
	if (loss->thread)
		annotate_count(bytes, "tid", loss->thread->tid);
	events__end(&perfetto->events, event);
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
		.events = { .packets = &perfetto.packets },
		.slices = { .events = &perfetto.events, .tracks = &perfetto.tracks },
		.heap = { .events = &perfetto.events,
			  .tracks = &perfetto.tracks,
			  .host = &timeline__summary(timeline)->host },
		.callstacks = { .events = &perfetto.events, .tracks = &perfetto.tracks },
		.bundles = { .packets = &perfetto.packets },
	};
	const struct observer observer = {
		.context = &perfetto,
		.span_begin = on_span_begin,
		.span_end = on_span_end,
		.point = on_point,
		.sched = on_sched,
		.stretch = on_stretch,
		.link = on_link,
		.team = on_team,
		.sample = on_sample,
		.tracepoint = on_tracepoint,
		.loss = on_loss,
	};
	int err = timeline__play(timeline, reader, &observer);

	slices__finish(&perfetto.slices);
	if (!err)
		write_ending(&perfetto, timeline);
	bundles__finish(&perfetto.bundles,
			!err && strcmp(perfetto.summary->host.sched, "target") == 0);
	packets__flush(&perfetto.packets);

	tracks__free(&perfetto.tracks);
	vec_free(&perfetto.packets.bytes);
	events__free(&perfetto.events);
	callstacks__free(&perfetto.callstacks);
	heap_counters__free(&perfetto.heap);
	return err;
}

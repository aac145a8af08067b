// SPDX-License-Identifier: BSD-3-Clause
#include "export/perfetto_tracks.h"

/* Bounds the search for a free lane. Past it, a new lane takes an old one's place in the list. */
#define MAX_LANES 1024
#define UNIT_BYTES 3

struct lane {
	u64 uuid;
	u64 first_start;
	u64 last_end;
};

/* One track, or a group of lanes that Perfetto draws together because they share a name. */
struct named_track {
	u64 uuid;
	VEC(struct lane) lanes;
};

struct descriptor {
	size_t packet;
	size_t body;
};

static struct descriptor begin_descriptor(struct tracks *tracks, u64 uuid, s64 time)
{
	struct descriptor descriptor;

	descriptor.packet = packets__begin(tracks->packets, SEQUENCE_TRACKS, time);
	descriptor.body = proto__begin(&tracks->packets->bytes, PACKET_TRACK_DESCRIPTOR);
	proto__integer(&tracks->packets->bytes, DESCRIPTOR_UUID, uuid);
	return descriptor;
}

static void end_descriptor(struct tracks *tracks, struct descriptor descriptor)
{
	proto__end(&tracks->packets->bytes, descriptor.body);
	packets__end(tracks->packets, descriptor.packet);
}

u64 tracks__process(struct tracks *tracks, const struct process *process, s64 time)
{
	struct described *known = vec_at(&tracks->processes, process->index);
	byte_vec *bytes = &tracks->packets->bytes;
	struct descriptor descriptor;
	size_t body;

	if (known->name == process->name)
		return known->uuid;
	known->name = process->name;
	if (!known->uuid)
		known->uuid = ++tracks->last_uuid;

	descriptor = begin_descriptor(tracks, known->uuid, time);
	body = proto__begin(bytes, DESCRIPTOR_PROCESS);
	proto__integer(bytes, DESCRIPTOR_PROCESS_PID, process->pid);
	if (*process->name)
		proto__string(bytes, DESCRIPTOR_PROCESS_NAME, process->name);
	proto__end(bytes, body);
	end_descriptor(tracks, descriptor);
	return known->uuid;
}

u64 tracks__describe_thread(struct tracks *tracks, const struct thread *thread, s64 time)
{
	struct described *known = vec_at(&tracks->threads, thread->index);
	byte_vec *bytes = &tracks->packets->bytes;
	struct descriptor descriptor;
	size_t body;

	tracks__process(tracks, thread->process, time);
	/* Perfetto refuses a track whose ids change, so the first ones stay. */
	if (!known->uuid)
		*known = (struct described){
			.uuid = ++tracks->last_uuid,
			.pid = thread->process->pid,
			.tid = thread->tid,
		};
	known->name = thread->name;

	descriptor = begin_descriptor(tracks, known->uuid, time);
	body = proto__begin(bytes, DESCRIPTOR_THREAD);
	proto__integer(bytes, DESCRIPTOR_THREAD_PID, known->pid);
	proto__integer(bytes, DESCRIPTOR_THREAD_TID, known->tid);
	if (*thread->name)
		proto__string(bytes, DESCRIPTOR_THREAD_NAME, thread->name);
	proto__end(bytes, body);
	end_descriptor(tracks, descriptor);
	return known->uuid;
}

void tracks__update_names(struct tracks *tracks, const struct thread *thread, s64 time)
{
	if (!vec_at(&tracks->threads, thread->index)->uuid)
		return;
	tracks__thread(tracks, thread, time);
	tracks__process(tracks, thread->process, time);
}

/* Leaves the descriptor open. A parent of 0 makes a global track. */
static struct descriptor begin_track(struct tracks *tracks, u64 parent, const char *name, s64 time)
{
	struct descriptor descriptor = begin_descriptor(tracks, ++tracks->last_uuid, time);

	proto__string(&tracks->packets->bytes, DESCRIPTOR_NAME, name);
	if (parent)
		proto__integer(&tracks->packets->bytes, DESCRIPTOR_PARENT, parent);
	return descriptor;
}

static u64 add_track(struct tracks *tracks, u64 parent, const char *name, s64 time)
{
	end_descriptor(tracks, begin_track(tracks, parent, name, time));
	return tracks->last_uuid;
}

u64 tracks__add_counter(struct tracks *tracks, u64 parent, const char *name, const char *unit,
			s64 time)
{
	struct descriptor descriptor = begin_track(tracks, parent, name, time);
	byte_vec *bytes = &tracks->packets->bytes;
	size_t counter = proto__begin(bytes, DESCRIPTOR_COUNTER);

	if (unit && strcmp(unit, "bytes") == 0)
		proto__integer(bytes, DESCRIPTOR_COUNTER_UNIT, UNIT_BYTES);
	else if (unit)
		proto__string(bytes, DESCRIPTOR_COUNTER_UNIT_NAME, unit);
	proto__end(bytes, counter);
	end_descriptor(tracks, descriptor);
	return tracks->last_uuid;
}

/* `what` and `detail` are constants, labels or interned names, so their addresses identify them. */
static struct named_track *find_named(struct tracks *tracks, u64 parent, const void *what,
				      const void *detail)
{
	const u64 identity[] = { parent, (uintptr_t)what, (uintptr_t)detail };

	return map__get_or_make(&tracks->named, hash_bytes(identity, sizeof(identity)),
				sizeof(struct named_track));
}

u64 tracks__named(struct tracks *tracks, u64 parent, const char *name, s64 time)
{
	struct named_track *track = find_named(tracks, parent, name, NULL);

	if (!track->uuid)
		track->uuid = add_track(tracks, parent, name, time);
	return track->uuid;
}

u64 tracks__group(struct tracks *tracks, const struct thread *thread, const struct track *track,
		  s64 time)
{
	u64 process = tracks__process(tracks, thread->process, time);

	return track && track->group ? tracks__named(tracks, process, track->group, time) : process;
}

u64 tracks__virtual(struct tracks *tracks, const struct thread *thread, const struct track *track,
		    s64 time)
{
	u64 *uuid = vec_at(&tracks->virtuals, track->index);

	if (!*uuid)
		*uuid = add_track(tracks, tracks__group(tracks, thread, track, time), track->name,
				  time);
	return *uuid;
}

u64 tracks__counter(struct tracks *tracks, const struct point *sample)
{
	u64 parent = sample->track
			     ? tracks__virtual(tracks, sample->thread, sample->track, sample->time)
			     : tracks__process(tracks, sample->thread->process, sample->time);
	struct named_track *track = find_named(tracks, parent, sample->label, NULL);

	if (!track->uuid)
		track->uuid = tracks__add_counter(tracks, parent, sample->label->name, sample->unit,
						  sample->time);
	return track->uuid;
}

u64 tracks__lane(struct tracks *tracks, const struct span *span)
{
	static const struct {
		const char *title;
		bool by_domain;
		bool by_thread;
	} kinds[SPAN_KINDS] = {
		[SPAN_TASK] = { "tasks", .by_domain = true, .by_thread = true },
		[SPAN_OVERLAPPED] = { "overlapped tasks", .by_domain = true },
		[SPAN_REGION] = { "regions", .by_domain = true },
		[SPAN_FRAME] = { "frames", .by_domain = true },
		[SPAN_EVENT] = { "Events", .by_thread = true },
		[SPAN_MARK] = { .title = "Marks" },
		[SPAN_SYNC_WAIT] = { "Sync waits", .by_thread = true },
		[SPAN_SYNC_HOLD] = { "Sync holds", .by_thread = true },
		[SPAN_PHASE] = { "phases", .by_domain = true, .by_thread = true },
	};
	const char *domain = kinds[span->kind].by_domain ? span->label->domain : NULL;
	const char *title = kinds[span->kind].title;
	u64 parent = span->track || kinds[span->kind].by_thread
			     ? tracks__timeline(tracks, span->thread, span->track, span->end)
			     : tracks__process(tracks, span->thread->process, span->end);
	struct named_track *group = find_named(tracks, parent, title, domain);
	u64 start = packet_time(span->start), end = packet_time(span->end), uuid;
	char *name;

	/* Events of equal time keep their order in the file, so a span may touch only the last. */
	vec_for_each(lane, &group->lanes) {
		if (start >= lane->last_end)
			lane->last_end = end;
		else if (end < lane->first_start)
			lane->first_start = start;
		else
			continue;
		return lane->uuid;
	}
	name = domain ? xasprintf("%s %s", domain, title) : xstrdup(title);
	uuid = add_track(tracks, parent, name, span->end);
	free(name);
	if (group->lanes.count < MAX_LANES)
		vec_push(&group->lanes, (struct lane){ uuid, start, end });
	else
		group->lanes.items[uuid % MAX_LANES] = (struct lane){ uuid, start, end };
	return uuid;
}

void tracks__free(struct tracks *tracks)
{
	map_for_each(entry, &tracks->named)
		vec_free(&((struct named_track *)entry->value)->lanes);
	map__free_values(&tracks->named);
	vec_free(&tracks->virtuals);
	vec_free(&tracks->threads);
	vec_free(&tracks->processes);
}

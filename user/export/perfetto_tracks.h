/* SPDX-License-Identifier: BSD-3-Clause */
/* Declares Perfetto's tracks as they are needed. Each function returns the track's uuid. */
#pragma once

#include "export/perfetto_packet.h"
#include "timeline/model.h"
#include "util/map.h"

/* What Perfetto has been told of a thread or a process. */
struct described {
	u64 uuid; /* 0 if nothing */
	const char *name;
	u32 pid;
	u32 tid;
};

/* All zero but for `packets` is an empty one. */
struct tracks {
	struct packets *packets;
	u64 last_uuid;
	VEC(struct described) threads;
	VEC(struct described) processes;
	VEC(u64) virtuals;
	struct map named; /* of struct named_track */
};

u64 tracks__describe_thread(struct tracks *tracks, const struct thread *thread, s64 time);

/* Also tells Perfetto of a new name. */
static inline u64 tracks__thread(struct tracks *tracks, const struct thread *thread, s64 time)
{
	if (likely(thread->index < tracks->threads.count &&
		   tracks->threads.items[thread->index].name == thread->name))
		return tracks->threads.items[thread->index].uuid;
	return tracks__describe_thread(tracks, thread, time);
}

u64 tracks__process(struct tracks *tracks, const struct process *process, s64 time);
u64 tracks__virtual(struct tracks *tracks, const struct thread *thread, const struct track *track,
		    s64 time);

/* Where a thread's own events go: the virtual track, or the thread if that is NULL. */
static inline u64 tracks__timeline(struct tracks *tracks, const struct thread *thread,
				   const struct track *track, s64 time)
{
	return unlikely(track) ? tracks__virtual(tracks, thread, track, time)
			       : tracks__thread(tracks, thread, time);
}

/* Where its process's events go: the virtual track's group, if there is one. */
u64 tracks__group(struct tracks *tracks, const struct thread *thread, const struct track *track,
		  s64 time);
/* A track under another, or global if `parent` is 0. `name` is a constant or interned. */
u64 tracks__named(struct tracks *tracks, u64 parent, const char *name, s64 time);
/* A new track at each call. `unit` may be NULL. */
u64 tracks__add_counter(struct tracks *tracks, u64 parent, const char *name, const char *unit,
			s64 time);
u64 tracks__counter(struct tracks *tracks, const struct point *sample);
/* A track that is free for the whole of a span that has ended and does not nest. */
u64 tracks__lane(struct tracks *tracks, const struct span *span);

/* Sends the last name of a thread and of its process, if Perfetto knows the thread. */
void tracks__update_names(struct tracks *tracks, const struct thread *thread, s64 time);
void tracks__free(struct tracks *tracks);

// SPDX-License-Identifier: BSD-3-Clause
#include "export/perfetto_reasons.h"

#include "export/words.h"

bool stretch__needs_slice(const struct stretch *stretch)
{
	const struct process *process = stretch->thread->process;

	/* For every thread of the machine, these would be most of the file. */
	if (stretch->end == stretch->start || !(process->is_target || process->itt_events))
		return false;
	if (stretch->state == STATE_RUNNABLE)
		return stretch->reason == REASON_THROTTLED;
	return stretch->reason != REASON_WORK && stretch->reason != REASON_UNKNOWN;
}

static struct track_event begin_slice(struct events *events, u64 track, s64 start, const char *name)
{
	struct track_event event = events__begin(events, TYPE_BEGIN, track, start, NULL);

	name_notice(&events->packets->bytes, name);
	return event;
}

static void end_slice(struct events *events, struct track_event begin, u64 track, s64 end)
{
	events__end(events, begin);
	events__end(events, events__begin(events, TYPE_END, track, end, NULL));
}

static u64 lane_of(struct tracks *tracks, const struct thread *thread, const char *name, s64 time)
{
	return tracks__named(tracks, tracks__thread(tracks, thread, time), name, time);
}

void write_reason(struct events *events, struct tracks *tracks, const struct stretch *stretch)
{
	u64 track = lane_of(tracks, stretch->thread, "Reasons", stretch->start);
	struct track_event begin =
		begin_slice(events, track, stretch->start, reason_table[stretch->reason].word);
	byte_vec *bytes = &events->packets->bytes;

	if (stretch->wait.syscall)
		annotate_text(bytes, "syscall", stretch->wait.syscall);
	if (stretch->wait.name)
		annotate_text(bytes, "object", stretch->wait.name);
	if (stretch->waker)
		annotate_count(bytes, "waker_tid", stretch->waker->tid);
	end_slice(events, begin, track, stretch->end);
}

void write_team(struct events *events, struct tracks *tracks, const struct team *team)
{
	byte_vec *bytes = &events->packets->bytes;

	for (const struct member *member = team->members; member < team->members + team->size;
	     member++) {
		struct track_event begin;
		u64 track;

		if (!member->arrival)
			continue;
		track = lane_of(tracks, member->thread, "Parallel work", team->start);
		begin = begin_slice(events, track, team->start, "work");
		annotate_text(bytes, "region", team->label->name);
		end_slice(events, begin, track, member->arrival);
		begin = begin_slice(events, track, member->arrival, "wait");
		annotate_text(bytes, "region", team->label->name);
		end_slice(events, begin, track, team->end);
	}
}

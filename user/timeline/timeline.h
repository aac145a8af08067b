/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The timeline: chunks in; ordered, paired and attributed events out, in bounded memory.
 *
 * Events reach the observer in the order in which they happened. Where the program gave a time of
 * its own, as for a frame submitted after the fact, the event comes when the call was made and
 * carries that time.
 */
#pragma once

#include "timeline/observer.h"
#include "util/map.h"

struct chunk;
struct chunk_builder;
struct timeline;
struct trace_reader;

/* The filter may be NULL; what it points at must outlive the timeline. */
struct timeline *timeline__new(const struct filter *filter);
/*
 * For a session's chunks, as they are written. It stays LIVE_LAG behind the latest round, or up to
 * a second while a name has yet to arrive, and its memory follows what is alive.
 */
#define LIVE_LAG (100 * NS_PER_MS)
struct timeline *timeline__new_live(const struct filter *filter);
/* To play the same file and range again, with every process and domain. It shares the names. */
struct timeline *timeline__new_replay(struct timeline *first);
/* Samples and blocked threads then have no stacks, which a live timeline would keep for ever. */
void timeline__ignore_stacks(struct timeline *timeline);
/* For a reader that wants only the starts and ends of spans. Their splits then mean nothing. */
void timeline__ignore_scheduling(struct timeline *timeline);
void timeline__free(struct timeline *timeline);

/* Observers stack, and are called in the order in which they were added. One may use observer_data.
 */
void timeline__observe(struct timeline *timeline, const struct observer *observer);
/* Adds the observer, and plays a whole trace, once. Damage gets a warning and is no error. */
int timeline__play(struct timeline *timeline, struct trace_reader *reader,
		   const struct observer *observer);

/* The same in steps, for chunks that arrive as they are recorded. */
void timeline__feed(struct timeline *timeline, const struct chunk *chunk);
/* Plays all that was fed. The second also ends what is still open. */
void timeline__drain(struct timeline *timeline);
void timeline__finish(struct timeline *timeline);

/* There is one alarm, and it rings once. The observer may set the next as it rings. */
void timeline__set_alarm(struct timeline *timeline, s64 time);
/*
 * From now until `time`, observers can do without tasks that have only a name and two times. Those
 * may then be missing from segments, children_ns and the counts of events. Serials stay the same.
 */
void timeline__skim_until(struct timeline *timeline, s64 time);
/* Visits each span whose begin the observer has seen, and whose end it has not. */
void timeline__visit_open_spans(struct timeline *timeline,
				void (*visit)(void *context, const struct span *span),
				void *context);

/*
 * Writes the live threads, their states and their open spans, for a trace that begins at `time`
 * with what has not been fed. The timeline must be drained. Flushes both builders.
 */
int timeline__carry(struct timeline *timeline, s64 time, struct chunk_builder *definitions,
		    struct chunk_builder *events);
bool timeline__has_process(const struct timeline *timeline, u32 pid);
/* Whether events may still come that use this table of names. */
bool timeline__has_image(const struct timeline *timeline, u32 pid, u32 image);
/* Adds the trace's ids of the stacks that timeline__carry would write. */
void timeline__list_blocking_stacks(const struct timeline *timeline, struct map *ids);
/* Whether that table has been cut for its size. */
bool timeline__lacks_names(const struct timeline *timeline, u32 pid, u32 number);

/* Makes timeline__play return early, as when the observer's output has failed. */
void timeline__stop(struct timeline *timeline);

/* The time of the latest event so far. */
s64 timeline__now(const struct timeline *timeline);
const struct trace_summary *timeline__summary(const struct timeline *timeline);

/* Those seen so far, by index; in a live timeline, those left, by age. Names are the latest. */
size_t timeline__process_count(const struct timeline *timeline);
const struct process *timeline__process(const struct timeline *timeline, size_t index);
size_t timeline__thread_count(const struct timeline *timeline);
const struct thread *timeline__thread(const struct timeline *timeline, size_t index);
/* The last that is known of the process, or NULL. Ask when the trace has been played. */
const struct identity *timeline__identity(const struct timeline *timeline,
					  const struct process *process);

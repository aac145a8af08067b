/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The timeline: chunks in; ordered, paired and attributed events out, in bounded memory.
 *
 * Events reach the observer in the order in which they happened. Where the program gave a time of
 * its own, as for a frame submitted after the fact, the event comes when the call was made and
 * carries that time.
 */
#pragma once

#include "timeline/model.h"
#include "util/base.h"

struct chunk;
struct chunk_builder;
struct timeline;
struct trace_reader;

/* Any callback may be NULL. Each span that begins also ends, and a thread's tasks nest. */
struct observer {
	void *context;
	void (*span_begin)(void *context, struct span *span);
	void (*span_end)(void *context, struct span *span);
	void (*point)(void *context, const struct point *point);
	void (*sched)(void *context, const struct sched_event *event);
	void (*state)(void *context, const struct state_span *state);
	void (*sample)(void *context, const struct sample *sample);
	void (*tracepoint)(void *context, const struct tracepoint_event *event);
	void (*loss)(void *context, const struct loss *loss);
	/* Everything before the time that timeline__set_alarm was given has been shown. */
	void (*alarm)(void *context, s64 time);
	/* A live timeline is about to free what is no longer used: see model.h. */
	void (*sweep)(void *context);
};

/* All zero selects all. Pids and the domain select spans and points; pids, tracepoints too. */
struct filter {
	s64 from; /* from the start of the trace */
	s64 to;	  /* likewise, and not included; 0 is the end */
	const u32 *pids;
	size_t pid_count;
	const char *domain; /* a glob */
};

/* The filter may be NULL; what it points at must outlive the timeline. */
struct timeline *timeline__new(const struct filter *filter);
/*
 * For a session's chunks, as they are written. It stays LIVE_LAG behind the latest round, or up to
 * a second while a name has yet to arrive, and its memory follows what is alive.
 */
#define LIVE_LAG (100 * NS_PER_MS)
struct timeline *timeline__new_live(const struct filter *filter);
/* Samples and blocked threads then have no stacks, which a live timeline would keep for ever. */
void timeline__ignore_stacks(struct timeline *timeline);
void timeline__free(struct timeline *timeline);

/* Plays a whole trace, once per timeline. Damage gets a warning and is no error. */
int timeline__play(struct timeline *timeline, struct trace_reader *reader,
		   const struct observer *observer);

/* The same in steps, for chunks that arrive as they are recorded. */
void timeline__observe(struct timeline *timeline, const struct observer *observer);
void timeline__feed(struct timeline *timeline, const struct chunk *chunk);
/* Plays all that was fed. The second also ends what is still open. */
void timeline__drain(struct timeline *timeline);
void timeline__finish(struct timeline *timeline);

/* There is one alarm, and it rings once. The observer may set the next as it rings. */
void timeline__set_alarm(struct timeline *timeline, s64 time);
/* Visits each span whose begin the observer has seen, and whose end it has not. */
void timeline__visit_open_spans(struct timeline *timeline,
				void (*visit)(void *context, const struct span *span),
				void *context);

/* What the state_ns of an open span would be if it ended at `time`. */
void timeline__split_open_span(const struct span *span, s64 time, s64 state_ns[THREAD_STATES]);

/*
 * Writes the live threads, their states and their open spans, for a trace that begins at `time`
 * with what has not been fed. The timeline must be drained. Flushes both builders.
 */
int timeline__carry(struct timeline *timeline, s64 time, struct chunk_builder *definitions,
		    struct chunk_builder *events);
bool timeline__has_process(const struct timeline *timeline, u32 pid);
/* Whether events may still come that use this table of names. */
bool timeline__has_image(const struct timeline *timeline, u32 pid, u32 image);
/* Whether that table has been cut for its size. */
bool timeline__lacks_names(const struct timeline *timeline, u32 pid, u32 number);

/* For the observer's `sweep`. Each takes NULL, and also keeps what its object points at. */
void timeline__keep_name(const char *name);
void timeline__keep_label(const struct label *label);
void timeline__keep_track(const struct track *track);
void timeline__keep_process(const struct process *process);
void timeline__keep_thread(const struct thread *thread);

/* Makes timeline__play return early, as when the observer's output has failed. */
void timeline__stop(struct timeline *timeline);

/* Whether the filter's pids take in this thread, for observers of stacks and samples. */
bool thread__is_selected(const struct thread *thread);

/* The time of the latest event so far. */
s64 timeline__now(const struct timeline *timeline);
const struct trace_summary *timeline__summary(const struct timeline *timeline);

/* Those seen so far, by index; in a live timeline, those left, by age. Names are the latest. */
size_t timeline__process_count(const struct timeline *timeline);
const struct process *timeline__process(const struct timeline *timeline, size_t index);
size_t timeline__thread_count(const struct timeline *timeline);
const struct thread *timeline__thread(const struct timeline *timeline, size_t index);

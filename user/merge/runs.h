/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Which of each thread's ITT events and samples each input has. Two inputs have the same event if
 * it has the same sequence number at about the same time. Marker text has no such numbers, and two
 * samplers have no sample in common, so there the better input has the stretch of time to itself.
 */
#pragma once

#include "merge/internal.h"
#include "wire/event.h"

/* Steps through the events of a batch that were asked for. */
struct event_walk {
	struct input *input;
	const struct record_batch *batch;
	u64 *at, *end;
	u64 sequence;
	struct clock_line counter; /* if that stamped the batch */
};

struct event_walk event_walk__of(struct input *input, struct record_batch *batch);

static inline u32 event_walk__words(const struct event_walk *walk)
{
	return MIN((ptrdiff_t)event_words(*walk->at), walk->end - walk->at);
}

static inline void event_walk__step(struct event_walk *walk)
{
	walk->at += event_walk__words(walk);
	walk->sequence++;
}

/* On the merged trace's clock. */
static inline s64 event_walk__time(const struct event_walk *walk, u64 word)
{
	u64 time = walk->batch->base + event_ticks(word);

	if (walk->batch->clock == BATCH_CLOCK_COUNTER)
		time = clock_line__at(&walk->counter, event_ticks(word));
	return input__time(walk->input, MIN(time, walk->batch->head.time));
}

enum run_kind {
	RUN_OF_EVENTS,
	RUN_OF_SAMPLES,
};

/* Reads the input, and fills in what else its records tell. Inputs must come by rank. */
int merger__survey(struct merger *merger, struct input *input);
/* After all surveys. */
void merger__join_images(struct merger *merger);
void merger__free_runs(struct merger *merger);

struct thread_runs;

/* NULL unless several inputs have the thread. */
struct thread_runs *merger__shared_runs(const struct merger *merger, const struct input *input,
					enum run_kind kind, u32 tid);
bool thread_runs__better_has(struct thread_runs *runs, const struct input *input, u64 sequence,
			     s64 time);
u32 merger__image_number(struct merger *merger, struct input *input, u32 pid, u32 image);

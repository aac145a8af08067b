/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The second pass of `why`: remembers what every thread and CPU did during a few windows of time.
 * Memory is bounded, so in a very busy window the short stretches are sampled.
 */
#pragma once

#include "analyze/history.h"
#include "analyze/teams.h"
#include "analyze/tracepoint_counts.h"
#include "timeline/timeline.h"

struct actor {
	const struct thread *thread;
	struct history history;
	VEC(struct sample) samples;
	/* The rest is for scene.c alone. */
	s64 known_until;
	u32 sample_stride, samples_seen;
	const struct label *sync;
	u16 last_cpu;
	u16 switch_state;
	bool was_running;
	bool is_on_stage;
};

typedef VEC(struct actor *) actor_vec;

struct window {
	struct interval time;
	void *context;
	struct tracepoint_counts *tracepoints; /* takes those that fall in it; may be NULL */
};

struct scene;

/* Called when all is known of a window. The scene holds it only for the call. */
typedef void window_fn(const struct scene *scene, const struct window *window);

/* The timeline is the one that will be played, and must select every process and domain. */
struct scene *scene__new(const struct timeline *timeline, const struct window *windows,
			 size_t count, window_fn *on_window);
void scene__free(struct scene *scene);
struct observer scene__observer(struct scene *scene);
/* Ends the windows that reach to the end of the trace, and warns of limits that were hit. */
void scene__finish(struct scene *scene);

/* Those with a history. */
const actor_vec *scene__actors(const struct scene *scene);
/* Neither returns NULL. */
const struct actor *scene__actor(const struct scene *scene, const struct thread *thread);
const struct history *scene__cpu(const struct scene *scene, u32 cpu);
const struct teams *scene__teams(const struct scene *scene);

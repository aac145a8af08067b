// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/why.h"

#include "analyze/baseline.h"

#define MAX_CAUSES 8
#define MAX_LANES 8
#define LANE_STRETCHES 400
/* A part smaller than one in so many of what is to be explained is noise. */
#define NEGLIGIBLE 20

/* What a window is for: a finding, or else an example for a baseline. */
struct job {
	const struct timeline *replay;
	const struct instance *instance;
	struct finding *finding;
	struct baseline *baseline;
};

/* A wait for a CPU, and the length of all those before it. */
struct wait {
	struct interval time;
	s64 earlier_ns;
};

typedef VEC(struct wait) wait_vec;

static s64 waited_until(const wait_vec *waits, s64 time)
{
	size_t low = 0, high = waits->count;
	const struct wait *wait;

	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		*(waits->items[middle].time.start <= time ? &low : &high) = middle;
	}
	wait = &waits->items[low];
	return wait->earlier_ns + CLAMP(time, wait->time.start, wait->time.end) - wait->time.start;
}

static double measure_demand(const struct scene *scene, const struct critical_path *path,
			     struct interval time)
{
	wait_vec waits = {};
	double wanted = 0;
	s64 waited = 0;

	vec_for_each(leg, &path->legs) {
		history_for_each(at, &scene__actor(scene, leg->thread)->history, leg->time) {
			if (at.stretch.state != STATE_RUNNABLE)
				continue;
			vec_push(&waits, (struct wait){ stretch__interval(&at.stretch), waited });
			waited += stretch__ns(&at.stretch);
		}
	}
	if (!waits.count)
		return 0;
	vec_for_each(actor, scene__actors(scene))
		history_for_each(at, &(*actor)->history, time)
			if (at.stretch.state <= STATE_RUNNABLE)
				wanted += (double)(waited_until(&waits, at.stretch.end) -
						   waited_until(&waits, at.stretch.start));
	vec_free(&waits);
	return wanted / (double)waited;
}

static void add_lane(struct finding *finding, const struct scene *scene,
		     const struct thread *thread)
{
	struct lane lane = { .thread = thread };

	if (!thread || finding->lanes.count == MAX_LANES)
		return;
	vec_for_each(known, &finding->lanes)
		if (known->thread == thread)
			return;
	history_for_each(at, &scene__actor(scene, thread)->history, finding->suspect->instance.time)
		history__add(&lane.history, &at.stretch);
	history__thin(&lane.history, LANE_STRETCHES);
	vec_push(&finding->lanes, lane);
}

static void describe(struct finding *finding, const struct scene *scene,
		     const struct critical_path *path)
{
	const struct instance *instance = &finding->suspect->instance;
	s64 *state_ns = finding->state_ns;

	/* The first pass cannot split a group, whose end it learns of late. */
	if (finding->suspect->usual->is_group) {
		history__split(&scene__actor(scene, finding->thread)->history, instance->time,
			       state_ns);
		state_ns[STATE_UNKNOWN] = instance__ns(instance) - state_ns[STATE_RUNNING] -
					  state_ns[STATE_RUNNABLE] - state_ns[STATE_BLOCKED];
	} else {
		memcpy(state_ns, finding->suspect->state_ns, sizeof(finding->state_ns));
	}
	finding->straggler = path->straggler;
	finding->demand = measure_demand(scene, path, instance->time);
	add_lane(finding, scene, finding->thread);
	add_lane(finding, scene, path->straggler.thread);
	vec_for_each(cause, &finding->causes)
		for (const struct cause *link = cause; link; link = link->because)
			add_lane(finding, scene, link->by);
}

static void on_window(const struct scene *scene, const struct window *window)
{
	const struct job *job = window->context;
	struct critical_path path = {};
	const struct thread *thread;
	cause_vec causes;

	/* The file has changed since the first pass. */
	if (job->instance->thread_index >= timeline__thread_count(job->replay))
		return;
	thread = timeline__thread(job->replay, job->instance->thread_index);
	if (!job->instance->is_threadless)
		path = critical_path__find(scene, thread, window->time);
	causes = causes__find(scene, &path, thread, job->instance->depth);
	if (job->finding) {
		job->finding->thread = thread;
		job->finding->causes = causes;
		describe(job->finding, scene, &path);
	} else {
		baseline__add(job->baseline, &causes);
		causes__free(&causes);
	}
	vec_free(&path.legs);
}

static s64 time_to_explain(const struct finding *finding)
{
	const struct suspect *suspect = finding->suspect;

	return instance__ns(&suspect->instance) -
	       (suspect->is_outlier ? suspect->usual->typical : 0);
}

static bool is_blamed(const struct finding *finding, const struct thread *thread)
{
	vec_for_each(cause, &finding->causes)
		for (const struct cause *link = cause; link; link = link->because)
			if (link->by == thread)
				return true;
	return thread == finding->thread || thread == finding->straggler.thread;
}

static void drop_noise(struct finding *finding)
{
	s64 noise = time_to_explain(finding) / NEGLIGIBLE;
	cause_vec *causes = &finding->causes;
	size_t kept = 0;

	while (causes->count > MAX_CAUSES ||
	       (causes->count &&
		causes->items[causes->count - 1].ns <= (causes->count > 1 ? noise : 0)))
		cause__deinit(&causes->items[--causes->count]);
	if (finding->straggler.late_ns < time_to_explain(finding) / 4)
		finding->straggler = (struct straggler){};
	vec_for_each(lane, &finding->lanes) {
		if (is_blamed(finding, lane->thread))
			finding->lanes.items[kept++] = *lane;
		else
			vec_free(&lane->history.stretches);
	}
	finding->lanes.count = kept;
}

static int replay(struct why *why, struct map *baselines, struct trace_reader *reader)
{
	VEC(struct window) windows = {};
	VEC(struct job) jobs = {};
	struct observer observer;
	int err;

	vec_for_each(finding, &why->findings) {
		const struct usual *usual = finding->suspect->usual;
		struct baseline *baseline;

		vec_push(&jobs,
			 (struct job){ why->replay, &finding->suspect->instance, finding, NULL });
		if (!finding->suspect->is_outlier || map__get(baselines, (uintptr_t)usual))
			continue;
		baseline = map__get_or_make(baselines, (uintptr_t)usual, sizeof(*baseline));
		vec_for_each(example, &usual->examples)
			vec_push(&jobs, (struct job){ why->replay, example, NULL, baseline });
	}
	vec_for_each(job, &jobs)
		vec_push(&windows,
			 (struct window){ job->instance->time, job,
					  job->finding ? &job->finding->tracepoints : NULL });
	why->scene = scene__new(why->replay, windows.items, windows.count, on_window);
	observer = scene__observer(why->scene);
	err = timeline__play(why->replay, reader, &observer);
	scene__finish(why->scene);
	vec_free(&windows);
	vec_free(&jobs);
	return err;
}

int why__run(struct why *why, const struct why_options *options, struct timeline *timeline,
	     struct trace_reader *reader)
{
	const struct suspect *chosen;
	struct map baselines = {};
	struct observer observer;
	size_t count;
	int err;

	*why = (struct why){ .suspects =
				     suspects__new(options->task, options->count,
						   &timeline__summary(timeline)->host.trigger_task),
			     .summary = timeline__summary(timeline) };
	observer = suspects__observer(why->suspects);
	err = timeline__play(timeline, reader, &observer);
	chosen = suspects__choose(why->suspects, &count);
	if (err || !count)
		return err;
	for (size_t i = 0; i < count; i++)
		vec_push(&why->findings,
			 (struct finding){
				 .suspect = &chosen[i],
				 .tracepoints.thread_index = chosen[i].instance.thread_index,
				 .thread = timeline__thread(timeline,
							    chosen[i].instance.thread_index) });
	/* Culprits may be in any process and domain. */
	why->replay = timeline__new(
		&(struct filter){ .from = options->filter.from, .to = options->filter.to });
	err = replay(why, &baselines, reader);
	vec_for_each(finding, &why->findings) {
		if (finding->suspect->is_outlier)
			baseline__subtract(map__get(&baselines, (uintptr_t)finding->suspect->usual),
					   &finding->causes);
		drop_noise(finding);
		tracepoint_counts__sort(&finding->tracepoints);
	}
	map_for_each(entry, &baselines)
		baseline__free(entry->value);
	map__free_values(&baselines);
	return err;
}

void why__free(struct why *why)
{
	vec_for_each(finding, &why->findings) {
		causes__free(&finding->causes);
		vec_for_each(lane, &finding->lanes)
			vec_free(&lane->history.stretches);
		vec_free(&finding->lanes);
		vec_free(&finding->tracepoints.kinds);
	}
	vec_free(&why->findings);
	scene__free(why->scene);
	timeline__free(why->replay);
	suspects__free(why->suspects);
}

bool finding__is_oversubscribed(const struct finding *finding, const struct why *why)
{
	s64 displaced = 0;

	vec_for_each(cause, &finding->causes)
		displaced += cause->reason == REASON_CPU_TAKEN ? cause->ns : 0;
	return why->summary->host.cpus && finding->demand >= why->summary->host.cpus + 0.5 &&
	       displaced >= time_to_explain(finding) / 4;
}

// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/scene.h"

#include "util/log.h"
#include "util/units.h"

#define MAX_STRETCHES (256U << 10) /* of all histories */
#define MIN_STRETCHES 8		   /* that thinning leaves to each */
#define MAX_SAMPLES 8192	   /* of one thread */
#define MAX_PATHS (128U << 10)
/* A task's observer_data is its path, or for lack of room the path around it with this bit. */
#define PATH_IS_BORROWED 1
/* A frame that is submitted after the fact, and so its team, is known just after its end. */
#define AFTERMATH NS_PER_MS

struct cpu {
	struct history history;
	const struct thread *holder;
	s64 since;
};

struct scene {
	const struct timeline *timeline;
	window_fn *on_window;
	VEC(struct window) windows; /* by their end */
	VEC(s64) earliest;	    /* for each of them, the first start from there on */
	size_t next_window;
	s64 start; /* of what is remembered; INT64_MAX after the last window */
	s64 next_end;
	size_t stretches;
	actor_vec by_index;
	actor_vec on_stage;
	VEC(struct cpu) cpus;
	struct map paths;
	VEC(struct span *) new_tasks; /* scratch */
	u64 pathless_tasks;
	struct teams teams;
};

static struct actor *actor_of(struct scene *scene, const struct thread *thread)
{
	struct actor **actor = vec_at(&scene->by_index, thread->index);

	if (unlikely(!*actor))
		*actor = xmemdup(&(struct actor){ .thread = thread }, sizeof(**actor));
	return *actor;
}

static const struct task_path *known_path(const struct span *task)
{
	return task ? (void *)(uintptr_t)(task->observer_data & ~(u64)PATH_IS_BORROWED) : NULL;
}

static void find_path(struct scene *scene, struct span *task)
{
	const struct task_path *outer = known_path(task->parent), *path;
	const struct task_path *parent =
		outer && outer->depth >= MAX_PATH_LENGTH ? outer->parent : outer;
	const u64 identity[] = { (uintptr_t)task->label, (uintptr_t)parent, task->depth };
	u64 key = hash_bytes(identity, sizeof(identity));

	if (scene->paths.count < MAX_PATHS && !map__get(&scene->paths, key))
		map__put(&scene->paths, key,
			 xmemdup(&(struct task_path){ task->label, parent, task->depth },
				 sizeof(*path)));
	path = map__get(&scene->paths, key);
	scene->pathless_tasks += !path;
	task->observer_data = path ? (uintptr_t)path : (uintptr_t)outer | PATH_IS_BORROWED;
}

/* The model lends open spans as const, but their observer_data is ours. */
static const struct task_path *path_of(struct scene *scene, const struct span *task)
{
	for (const struct span *each = task; each && !each->observer_data; each = each->parent)
		vec_push(&scene->new_tasks, (struct span *)each);
	while (scene->new_tasks.count)
		find_path(scene, scene->new_tasks.items[--scene->new_tasks.count]);
	return known_path(task);
}

static void thin_history(struct scene *scene, struct history *history, size_t count)
{
	scene->stretches -= history->stretches.count;
	history__thin(history, count);
	scene->stretches += history->stretches.count;
}

/* Only the longest histories lose detail. */
static void thin_all(struct scene *scene)
{
	for (size_t count = MAX_STRETCHES / 4;
	     scene->stretches > MAX_STRETCHES / 2 && count >= MIN_STRETCHES; count /= 2) {
		vec_for_each(actor, &scene->on_stage)
			thin_history(scene, &(*actor)->history, count);
		vec_for_each(cpu, &scene->cpus)
			thin_history(scene, &cpu->history, count);
	}
}

static void remember(struct scene *scene, struct history *history, struct stretch *stretch)
{
	size_t histories = scene->on_stage.count + scene->cpus.count;

	stretch->start = MAX(stretch->start, scene->start);
	scene->stretches -= history->stretches.count;
	history__add(history, stretch);
	scene->stretches += history->stretches.count;
	if (unlikely(scene->stretches > MAX_STRETCHES + histories * 2 * MIN_STRETCHES))
		thin_all(scene);
}

static void put_on_stage(struct scene *scene, struct actor *actor)
{
	if (!actor->is_on_stage)
		vec_push(&scene->on_stage, actor);
	actor->is_on_stage = true;
}

/* The caller gives the stretch's end, and all that it knows better than the thread does. */
static void extend(struct scene *scene, struct actor *actor, const struct span *task,
		   struct stretch stretch)
{
	if (stretch.end <= MAX(actor->known_until, scene->start))
		return;
	stretch.start = actor->known_until;
	stretch.task = path_of(scene, task);
	stretch.sync = actor->sync;
	actor->known_until = stretch.end;
	put_on_stage(scene, actor);
	remember(scene, &actor->history, &stretch);
}

static void catch_up(struct scene *scene, const struct thread *thread, const struct span *task,
		     s64 time)
{
	struct actor *actor = actor_of(scene, thread);
	bool is_waiting = thread->state == STATE_RUNNABLE || thread->state == STATE_BLOCKED;

	extend(scene, actor, task,
	       (struct stretch){ .end = time,
				 .state = thread->state,
				 .cpu = thread->cpu,
				 .next_cpu = thread->cpu,
				 .switch_state = is_waiting ? actor->switch_state : 0,
				 .is_open = thread->state == STATE_BLOCKED });
}

static void catch_up_cpu(struct scene *scene, struct cpu *cpu, s64 time)
{
	if (time > scene->start && cpu->holder)
		remember(scene, &cpu->history,
			 &(struct stretch){
				 .start = cpu->since, .end = time, .other = cpu->holder });
	cpu->since = MAX(cpu->since, time);
}

/* A thread that slept through a window, in no task, has no part in it. */
static void catch_up_all(struct scene *scene, s64 time)
{
	for (size_t i = 0; i < timeline__thread_count(scene->timeline); i++) {
		const struct thread *thread = timeline__thread(scene->timeline, i);

		if (thread->task || thread->state <= STATE_RUNNABLE ||
		    (i < scene->by_index.count && scene->by_index.items[i] &&
		     scene->by_index.items[i]->is_on_stage))
			catch_up(scene, thread, thread->task, time);
	}
	vec_for_each(cpu, &scene->cpus)
		catch_up_cpu(scene, cpu, time);
}

static void forget(struct scene *scene)
{
	vec_for_each(actor, &scene->on_stage) {
		vec_free(&(*actor)->history.stretches);
		vec_free(&(*actor)->samples);
		(*actor)->is_on_stage = false;
		(*actor)->sample_stride = 0;
	}
	vec_for_each(cpu, &scene->cpus)
		vec_free(&cpu->history.stretches);
	scene->on_stage.count = 0;
	scene->stretches = 0;
	teams__forget(&scene->teams);
}

static void await_window(struct scene *scene, s64 now)
{
	size_t next = scene->next_window;
	bool is_over = next == scene->windows.count;

	scene->next_end = is_over ? INT64_MAX : scene->windows.items[next].time.end + AFTERMATH;
	scene->start = is_over ? INT64_MAX : scene->earliest.items[next];
	if (scene->start >= now)
		forget(scene);
}

static void end_window(struct scene *scene, s64 now)
{
	const struct window *window = &scene->windows.items[scene->next_window++];

	catch_up_all(scene, window->time.end);
	scene->on_window(scene, window);
	await_window(scene, now);
}

static inline void pass_time(struct scene *scene, s64 now)
{
	while (unlikely(now > scene->next_end))
		end_window(scene, now);
}

static void on_span_edge(struct scene *scene, struct span *span, bool is_end)
{
	s64 time = is_end ? span->end : span->start;
	const struct thread *thread = span->thread;

	if (span->kind == SPAN_SYNC_WAIT) {
		catch_up(scene, thread, thread->task, time);
		actor_of(scene, thread)->sync = is_end ? NULL : span->label;
	}
	if (likely(time < scene->start))
		return;
	if (span->kind == SPAN_TASK && !span->track)
		catch_up(scene, thread, is_end ? span : span->parent, time);
	if (is_end)
		teams__add_span(&scene->teams, span);
	/* Not by `time`, which the program may have chosen. */
	pass_time(scene, timeline__now(scene->timeline));
}

static void on_span_begin(void *context, struct span *span)
{
	on_span_edge(context, span, false);
}

static void on_span_end(void *context, struct span *span)
{
	on_span_edge(context, span, true);
}

static void on_point(void *context, const struct point *point)
{
	struct scene *scene = context;

	if (point->time >= scene->start)
		teams__add_point(&scene->teams, point);
}

static void on_state(void *context, const struct state_span *state)
{
	struct actor *actor = actor_of(context, state->thread);
	struct stretch stretch = {
		.end = state->end, .state = state->state, .cpu = state->cpu, .next_cpu = state->cpu
	};

	if (state->state == STATE_BLOCKED) {
		stretch.other = state->waker;
		stretch.stack = state->stack;
		stretch.switch_state = state->switch_state;
	} else if (state->state == STATE_RUNNABLE && actor->was_running) {
		stretch.cpu = actor->last_cpu;
		stretch.switch_state = state->switch_state;
	}
	/* What was said of it at the end of an earlier window was only a guess. */
	while (state->state != STATE_RUNNING && actor->history.stretches.count) {
		struct stretch *last =
			&actor->history.stretches.items[actor->history.stretches.count - 1];

		if (last->start < state->start || last->state != state->state)
			break;
		actor->known_until = last->start;
		actor->history.stretches.count--;
		((struct scene *)context)->stretches--;
	}
	extend(context, actor, state->thread->task, stretch);
	actor->known_until = MAX(actor->known_until, state->end);
	actor->was_running = state->state == STATE_RUNNING;
	actor->last_cpu = state->cpu;
}

static void on_sched(void *context, const struct sched_event *event)
{
	struct scene *scene = context;
	struct cpu *cpu;

	if (event->kind == SCHED_SWITCH || (event->kind == SCHED_ON_CPU && event->cpu != NO_CPU)) {
		cpu = vec_at(&scene->cpus, event->cpu);
		if (!cpu->holder && event->kind == SCHED_SWITCH)
			cpu->holder = event->thread;
		catch_up_cpu(scene, cpu, event->time);
		cpu->holder = event->kind == SCHED_SWITCH ? event->other : event->thread;
		actor_of(scene, event->thread)->switch_state = event->state;
	}
	pass_time(scene, event->time);
}

/* When a thread has too many, every second one is dropped, of those so far and those to come. */
static void on_sample(void *context, const struct sample *sample)
{
	struct scene *scene = context;
	struct actor *actor = actor_of(scene, sample->thread);

	if (sample->time < scene->start || actor->samples_seen++ & actor->sample_stride)
		return;
	put_on_stage(scene, actor);
	vec_push(&actor->samples, *sample);
	if (actor->samples.count < MAX_SAMPLES)
		return;
	actor->samples.count /= 2;
	for (size_t i = 0; i < actor->samples.count; i++)
		actor->samples.items[i] = actor->samples.items[2 * i];
	actor->sample_stride = actor->sample_stride * 2 + 1;
}

static void on_tracepoint(void *context, const struct tracepoint_event *event)
{
	struct scene *scene = context;

	for (size_t i = scene->next_window;
	     i < scene->windows.count && scene->earliest.items[i] <= event->time; i++) {
		const struct window *window = &scene->windows.items[i];

		if (window->tracepoints && event->time >= window->time.start &&
		    event->time <= window->time.end)
			tracepoint_counts__add(window->tracepoints, event);
	}
}

static int compare_ends(const void *left, const void *right)
{
	const struct window *a = left, *b = right;

	return COMPARE(a->time.end, b->time.end);
}

struct scene *scene__new(const struct timeline *timeline, const struct window *windows,
			 size_t count, window_fn *on_window)
{
	struct scene *scene = xcalloc(1, sizeof(*scene));
	s64 earliest = INT64_MAX;

	scene->timeline = timeline;
	scene->on_window = on_window;
	for (size_t i = 0; i < count; i++)
		vec_push(&scene->windows, windows[i]);
	vec_sort(&scene->windows, compare_ends);
	while (count--) {
		earliest = MIN(earliest, scene->windows.items[count].time.start);
		*vec_at(&scene->earliest, count) = earliest;
	}
	await_window(scene, 0);
	return scene;
}

void scene__free(struct scene *scene)
{
	if (!scene)
		return;
	forget(scene);
	vec_for_each(actor, &scene->by_index)
		free(*actor);
	vec_free(&scene->by_index);
	vec_free(&scene->on_stage);
	vec_free(&scene->cpus);
	vec_free(&scene->windows);
	vec_free(&scene->earliest);
	vec_free(&scene->new_tasks);
	map__free_values(&scene->paths);
	free(scene);
}

struct observer scene__observer(struct scene *scene)
{
	return (struct observer){ .context = scene,
				  .span_begin = on_span_begin,
				  .span_end = on_span_end,
				  .point = on_point,
				  .state = on_state,
				  .sched = on_sched,
				  .sample = on_sample,
				  .tracepoint = on_tracepoint };
}

void scene__finish(struct scene *scene)
{
	while (scene->next_window < scene->windows.count)
		end_window(scene, INT64_MAX);
	if (scene->pathless_tasks)
		log_warning(
			"tasks taken for the one around them, for too many names: %s; narrow it with --from and --to",
			format_count(scene->pathless_tasks).text);
	if (scene->teams.left_out)
		log_warning(
			"barriers, groups and arrivals left out, for being too many: %s; narrow it with --from and --to",
			format_count(scene->teams.left_out).text);
}

const actor_vec *scene__actors(const struct scene *scene)
{
	return &scene->on_stage;
}

const struct actor *scene__actor(const struct scene *scene, const struct thread *thread)
{
	static const struct actor absent;

	return thread->index < scene->by_index.count
		       ? scene->by_index.items[thread->index] ?: &absent
		       : &absent;
}

const struct history *scene__cpu(const struct scene *scene, u32 cpu)
{
	static const struct history none;

	return cpu < scene->cpus.count ? &scene->cpus.items[cpu].history : &none;
}

const struct teams *scene__teams(const struct scene *scene)
{
	return &scene->teams;
}

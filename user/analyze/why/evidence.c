// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/why/evidence.h"

#include <math.h>

#include "analyze/stats/arguments.h"
#include "analyze/why/usage.h"
#include "timeline/value.h"

#define MAX_KINDS 256
#define MAX_NOTED 4096 /* tasks, and jumps */
#define MAX_COUNTERS 65536
#define MAX_JUMPS 4 /* of one instance */
#define MAX_DEPTH 128
/* A step is a jump if it is so many times the mean of those before it. */
#define JUMP_FACTOR 8
#define LEAST_STEPS 3

struct noted_task {
	const struct label *label;
	const struct thread *thread; /* NULL for an overlapped one */
	u64 serial;
	struct interval time;
	struct argument *arguments;
};

struct counter {
	double value, steps_sum;
	u64 samples;
};

struct watched {
	const struct instance *instance;
	struct tracepoint_counts *counts;
};

struct evidence {
	const struct window *window;
	s64 least_ns;
	VEC(struct noted_task) tasks; /* by their end */
	struct map counters;
	jump_vec jumps;
	VEC(struct watched) watched;
	struct usage_log usage;
};

static void count_tracepoint(struct tracepoint_counts *counts, u32 thread_index,
			     const struct tracepoint_event *event)
{
	size_t i = 0;

	while (i < counts->kinds.count && counts->kinds.items[i].label != event->label)
		i++;
	if (i == MAX_KINDS) {
		counts->others++;
		return;
	}
	if (i == counts->kinds.count)
		vec_push(&counts->kinds, (struct tracepoint_count){ .label = event->label });
	if (event->thread->index == thread_index)
		counts->kinds.items[i].own++;
	else
		counts->kinds.items[i].elsewhere++;
}

static int compare_counts(const void *left, const void *right)
{
	const struct tracepoint_count *a = left, *b = right;

	return COMPARE(b->own, a->own) ?: COMPARE(b->elsewhere, a->elsewhere)
					       ?: COMPARE(a->label->index, b->label->index);
}

void tracepoint_counts__sort(struct tracepoint_counts *counts)
{
	vec_sort(&counts->kinds, compare_counts);
}

static void on_tracepoint(void *context, const struct tracepoint_event *event)
{
	struct evidence *evidence = context;

	if (event->time < window__start(evidence->window))
		return;
	vec_for_each(each, &evidence->watched)
		if (event->time >= each->instance->time.start &&
		    event->time <= each->instance->time.end)
			count_tracepoint(each->counts, each->instance->thread_index, event);
}

static void forget_tasks(struct evidence *evidence, s64 before)
{
	size_t kept = 0;

	vec_for_each(task, &evidence->tasks) {
		/* Of too many, the older half goes. */
		if (task->time.end < before ||
		    (size_t)(task - evidence->tasks.items) < evidence->tasks.count / 2)
			free(task->arguments);
		else
			evidence->tasks.items[kept++] = *task;
	}
	evidence->tasks.count = kept;
}

static struct noted_task note_of(const struct span *span, s64 end)
{
	return (struct noted_task){ span->label,
				    span->kind == SPAN_OVERLAPPED ? NULL : span->thread,
				    span->serial,
				    { span->start, end },
				    (struct argument *)span->arguments };
}

static void on_span_end(void *context, struct span *span)
{
	struct evidence *evidence = context;
	struct noted_task task;

	if (likely(!span->arguments) || span->end - span->start < evidence->least_ns ||
	    span->end < window__start(evidence->window))
		return;
	if (evidence->tasks.count == MAX_NOTED)
		forget_tasks(evidence, window__start(evidence->window));
	task = note_of(span, span->end);
	task.arguments = arguments__copy(span->arguments);
	vec_push(&evidence->tasks, task);
}

static void on_point(void *context, const struct point *point)
{
	struct evidence *evidence = context;
	u64 key = (u64)point->thread->process->index << 32 | point->label->index;
	struct counter *counter;
	double value, step;

	if (point->kind != POINT_COUNTER ||
	    (evidence->counters.count == MAX_COUNTERS && !map__get(&evidence->counters, key)))
		return;
	value = number__to_double(value__number(&point->value, 0));
	if (!isfinite(value))
		return;
	counter = map__get_or_make(&evidence->counters, key, sizeof(*counter));
	step = counter->samples ? fabs(value - counter->value) : 0;
	if (counter->samples > LEAST_STEPS && point->time >= window__start(evidence->window) &&
	    step > JUMP_FACTOR * counter->steps_sum / (double)(counter->samples - 1) &&
	    step > fabs(counter->value) / 2) {
		if (evidence->jumps.count == MAX_NOTED) {
			evidence->jumps.count /= 2;
			memcpy(evidence->jumps.items, evidence->jumps.items + MAX_NOTED / 2,
			       MAX_NOTED / 2 * sizeof(struct jump));
		}
		vec_push(&evidence->jumps, (struct jump){ point->label, point->thread->process,
							  point->time, counter->value, value });
	}
	*counter = (struct counter){ value, counter->steps_sum + step, counter->samples + 1 };
}

struct evidence *evidence__new(const struct window *window, s64 least_ns)
{
	return xmemdup(&(struct evidence){ window, least_ns, .usage.window = window },
		       sizeof(struct evidence));
}

void evidence__free(struct evidence *evidence)
{
	forget_tasks(evidence, INT64_MAX);
	vec_free(&evidence->tasks);
	map__free_values(&evidence->counters);
	vec_free(&evidence->jumps);
	vec_free(&evidence->watched);
	vec_free(&evidence->usage.entries);
	free(evidence);
}

static void on_usage(void *context, const struct usage *usage)
{
	usage_log__add(&((struct evidence *)context)->usage, usage);
}

struct observer evidence__observer(struct evidence *evidence)
{
	return (struct observer){ evidence, .span_end = on_span_end, .point = on_point,
				  .usage = on_usage, .tracepoint = on_tracepoint };
}

void evidence__count_tracepoints(struct evidence *evidence, const struct instance *instance,
				 struct tracepoint_counts *counts)
{
	vec_push(&evidence->watched, (struct watched){ instance, counts });
}

/* Looks for the shortest task that `thread` was in for most of `time`. */
struct search {
	const struct thread *thread;
	const struct task_path *path;
	struct interval time;
	u64 own_serial;
	struct noted_task best;
	bool is_ambiguous;
};

static void consider(struct search *search, struct noted_task task)
{
	const struct task_path *path = search->path;

	if (!task.arguments || task.serial == search->own_serial ||
	    (task.thread && task.thread != search->thread) ||
	    interval__overlap(task.time, search->time) <= interval__ns(search->time) / 2)
		return;
	for (int steps = 0; path && path->label != task.label && steps < MAX_DEPTH; steps++)
		path = path->parent;
	if (!path || path->label != task.label)
		return;
	/* Of several overlapped tasks of one name, it is not known which the thread was in. */
	search->is_ambiguous |= !task.thread && search->best.label == task.label;
	if (!search->best.label || interval__ns(task.time) < interval__ns(search->best.time))
		search->best = task;
}

void evidence__add_arguments(const struct evidence *evidence, const struct instance *instance,
			     struct cause *link)
{
	bool is_party = link->by && link->by != link->thread;
	struct search search = { is_party ? link->by : link->thread,
				 is_party ? link->by_task : link->path, link->longest,
				 instance->serial };
	const struct span *open = search.thread->task;

	vec_for_each(task, &evidence->tasks)
		consider(&search, *task);
	for (int steps = 0; open && steps < MAX_DEPTH; open = open->parent, steps++)
		consider(&search, note_of(open, INT64_MAX));
	if (!search.best.label || search.is_ambiguous)
		return;
	link->argued_task = search.best.label;
	link->arguments = arguments__copy(search.best.arguments);
}

void evidence__add_usage(const struct evidence *evidence, struct cause *cause)
{
	usage_log__describe(&evidence->usage, cause);
}

jump_vec evidence__jumps(const struct evidence *evidence, const struct process *process,
			 struct interval time)
{
	jump_vec jumps = {};

	vec_for_each(jump, &evidence->jumps) {
		bool is_new = jump->process == process && jump->time >= time.start &&
			      jump->time <= time.end;

		vec_for_each(known, &jumps)
			is_new &= known->label != jump->label;
		if (is_new && jumps.count < MAX_JUMPS)
			vec_push(&jumps, *jump);
	}
	return jumps;
}

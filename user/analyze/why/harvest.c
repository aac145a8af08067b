// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/why/harvest.h"

#include <malloc.h>

#include "analyze/stats/arguments.h"
#include "analyze/stats/labels.h"
#include "analyze/stats/random.h"

#define SAMPLE_SIZE 32
/* Of each row. It is halved whenever all rows together hold too many. */
#define MOST_SLOWEST 2048
#define MAX_KEPT (128U << 10)
#define MAX_ARGUMENT_BYTES (8U << 20)
#define MAX_ROWS_OF_NAME 64
#define MAX_FURTHER_ROWS 4096

/* A name's only instance so far. Some programs name each task anew, and a row is large. */
struct single {
	const struct label *label;
	const struct process *process;
	struct instance instance;
};

/* By label. Each has a row, or a single, or neither. */
struct table {
	row_vec rows;
	VEC(struct single) singles;
};

struct harvest {
	const char *glob;
	u32 wanted;
	u32 keep;
	u64 random;
	size_t kept, argument_bytes, further_rows;
	struct table tables[2]; /* the second is of groups */
	struct groups groups;
	row_vec rows; /* all of them; at the end, each name's first */
	const struct trigger_task *trigger;
	struct single fired;
};

int compare_instances(const void *left, const void *right)
{
	const struct instance *a = left, *b = right;

	return COMPARE(instance__ns(b), instance__ns(a)) ?: COMPARE(a->serial, b->serial);
}

static struct argument *copy_arguments(struct harvest *harvest, const struct argument *first)
{
	struct argument *copy;

	if (!first || harvest->argument_bytes > MAX_ARGUMENT_BYTES)
		return NULL;
	copy = arguments__copy(first);
	harvest->argument_bytes += malloc_usable_size(copy);
	return copy;
}

static void free_arguments(struct harvest *harvest, struct instance *instance)
{
	harvest->argument_bytes -= malloc_usable_size(instance->arguments);
	free(instance->arguments);
}

static void trim(struct harvest *harvest, struct row *row)
{
	instance_vec *slowest = &row->slowest;

	if (slowest->count <= harvest->keep)
		return;
	vec_sort(slowest, compare_instances);
	for (; slowest->count > harvest->keep; harvest->kept--)
		free_arguments(harvest, &slowest->items[--slowest->count]);
	slowest->items = xreallocarray(slowest->items, slowest->count, sizeof(*slowest->items));
	slowest->capacity = slowest->count;
	row->bar = instance__ns(&slowest->items[slowest->count - 1]);
}

static void keep_slow(struct harvest *harvest, struct row *row, struct instance instance)
{
	instance.arguments = copy_arguments(harvest, instance.arguments);
	vec_push(&row->slowest, instance);
	harvest->kept++;
	if (row->slowest.count == 2 * (size_t)harvest->keep)
		trim(harvest, row);
	if ((harvest->kept < MAX_KEPT && harvest->argument_bytes < MAX_ARGUMENT_BYTES) ||
	    harvest->keep / 2 < harvest->wanted)
		return;
	harvest->keep /= 2;
	vec_for_each(each, &harvest->rows)
		trim(harvest, *each);
}

/* Reservoir sampling. Returns the place for the latest instance, or NULL. */
static inline struct instance *place_in_sample(struct harvest *harvest, struct row *row)
{
	u64 place = row->examples.count < SAMPLE_SIZE
			    ? row->examples.count
			    : draw_below(&harvest->random, row->durations.count);

	return unlikely(place < SAMPLE_SIZE) ? vec_at(&row->examples, place) : NULL;
}

static void keep_instance(struct harvest *harvest, struct row *row, const struct instance *instance,
			  struct instance *example)
{
	if (instance__ns(instance) > row->bar)
		keep_slow(harvest, row, *instance);
	if (example) {
		*example = *instance;
		example->arguments = NULL;
	}
}

static inline struct instance *count_in_row(struct harvest *harvest, struct row *row, s64 ns)
{
	distribution__add(&row->durations, ns);
	return place_in_sample(harvest, row);
}

static void add_to_row(struct harvest *harvest, struct row *row, const struct instance *instance)
{
	if (row->is_wanted)
		keep_instance(harvest, row, instance,
			      instance->is_cut
				      ? NULL
				      : count_in_row(harvest, row, instance__ns(instance)));
}

/* The row is moved to the front, where the next instance will most likely look. */
static struct row *row_for(struct harvest *harvest, struct table *table, const struct label *label,
			   const struct process *process)
{
	struct row **first = vec_at(&table->rows, label->index), **link = first, *row;
	size_t passed = 0;

	for (; *link && (*link)->process != process; link = &(*link)->next)
		passed++;
	row = *link;
	if (!row && process && passed &&
	    (passed >= MAX_ROWS_OF_NAME || harvest->further_rows >= MAX_FURTHER_ROWS))
		return row_for(harvest, table, label, NULL);
	if (row) {
		*link = row->next;
	} else {
		row = xmemdup(&(struct row){ NULL, label, process, table != harvest->tables,
					     label__matches(label, harvest->glob), .bar = -1 },
			      sizeof(*row));
		harvest->further_rows += passed != 0;
		vec_push(&harvest->rows, row);
	}
	row->next = *first;
	return *first = row;
}

static void promote(struct harvest *harvest, struct table *table, struct single *single)
{
	add_to_row(harvest, row_for(harvest, table, single->label, single->process),
		   &single->instance);
	free_arguments(harvest, &single->instance);
	single->label = NULL;
}

static void add_instance(struct harvest *harvest, struct table *table, const struct single *new)
{
	if (!*vec_at(&table->rows, new->label->index)) {
		struct single *single = vec_at(&table->singles, new->label->index);

		if (!single->label) {
			*single = *new;
			single->instance.arguments =
				copy_arguments(harvest, new->instance.arguments);
			return;
		}
		promote(harvest, table, single);
	}
	add_to_row(harvest, row_for(harvest, table, new->label, new->process), &new->instance);
}

static void on_group_end(void *context, const struct label *label, const struct instance *group)
{
	struct harvest *harvest = context;

	add_instance(harvest, &harvest->tables[1], &(struct single){ label, NULL, *group });
}

static struct instance instance_of(const struct span *span)
{
	s64 ns = span->end - span->start;
	bool is_nested = span->kind == SPAN_TASK && !span->track;
	bool is_threadless = !is_nested && span->state_ns[STATE_UNKNOWN] == ns;
	struct instance instance = {
		{ span->start, span->end },
		span->serial,
		span->thread->index,
		span->ender->index,
		.depth = is_nested ? span->depth + 1 : open_tasks_of(span->thread),
		.is_cut = !!span->cut,
		.is_unended =
			span->cut & CUT_END && span->children_ns < ns / 2 && !span->is_process,
		.is_process = span->is_process,
		.covers_thread = !is_threadless && span->kind != SPAN_OVERLAPPED,
		.is_threadless = is_threadless &&
				 (span->kind != SPAN_OVERLAPPED || span->ender != span->thread),
		.arguments = (struct argument *)span->arguments,
	};

	memcpy(instance.state_ns, span->state_ns, sizeof(instance.state_ns));
	return instance;
}

/* Each reading of a trace converts the clock for itself, so the start is only nearly the same. */
static void look_for_trigger(struct harvest *harvest, const struct span *span)
{
	const struct trigger_task *task = harvest->trigger;
	s64 distance = llabs(span->start - task->start);
	struct single *fired = &harvest->fired;

	if (span->label->name != task->name || span->end < task->start ||
	    (distance > NS_PER_MS && !(span->cut & CUT_START)) ||
	    (fired->label && distance > llabs(fired->instance.time.start - task->start)))
		return;
	free_arguments(harvest, &fired->instance);
	*fired = (struct single){ span->label, span->thread->process, instance_of(span) };
	fired->instance.arguments = copy_arguments(harvest, span->arguments);
}

static void on_span_end(void *context, struct span *span)
{
	struct harvest *harvest = context;
	struct row *row = *vec_at(&harvest->tables[0].rows, span->label->index);
	struct instance *example;

	if (unlikely(span->thread->tid == harvest->trigger->tid) && span->thread->tid)
		look_for_trigger(harvest, span);
	if (unlikely(span->observer_data))
		groups__end_task(&harvest->groups, span);
	if (unlikely((span->cut & CUT_START && !span->is_process) || span->stands_for_group ||
		     (span->kind >= SPAN_SYNC_WAIT && !harvest->glob)))
		return;
	if (unlikely(!row || row->process != span->thread->process || span->cut)) {
		add_instance(
			harvest, &harvest->tables[0],
			&(struct single){ span->label, span->thread->process, instance_of(span) });
		return;
	}
	if (!row->is_wanted)
		return;
	/* The same as add_to_row(), but most are of no use and need not be described. */
	example = count_in_row(harvest, row, span->end - span->start);
	if (unlikely(example || span->end - span->start > row->bar)) {
		struct instance instance = instance_of(span);

		keep_instance(harvest, row, &instance, example);
	}
}

static void on_point(void *context, const struct point *point)
{
	if (point->kind == POINT_GROUP)
		groups__begin(&((struct harvest *)context)->groups, point);
}

static void on_link(void *context, const struct link *link)
{
	groups__link(&((struct harvest *)context)->groups, link);
}

struct harvest *harvest__new(const char *glob, u32 wanted, const struct trigger_task *trigger)
{
	struct harvest *harvest = xcalloc(1, sizeof(*harvest));

	harvest->glob = glob;
	harvest->wanted = wanted;
	harvest->keep = MAX(MOST_SLOWEST, wanted);
	harvest->trigger = trigger;
	harvest->groups = (struct groups){ on_group_end, harvest };
	return harvest;
}

struct observer harvest__observer(struct harvest *harvest)
{
	return (struct observer){ harvest, .span_end = on_span_end, .point = on_point,
				  .link = on_link };
}

static int compare_singles(const void *left, const void *right)
{
	const struct single *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_instances(&a->instance, &b->instance);
}

/* A single is no outlier, so only the longest few stand a chance. So many again may be unended. */
static void promote_longest(struct harvest *harvest, struct table *table)
{
	VEC(struct single *) singles = {};
	u32 taken[2] = {};

	vec_for_each(single, &table->singles)
		if (single->label)
			vec_push(&singles, single);
	vec_sort(&singles, compare_singles);
	vec_for_each(item, &singles) {
		u32 *count = &taken[(*item)->instance.is_cut];

		if (*count < harvest->wanted && label__matches((*item)->label, harvest->glob)) {
			promote(harvest, table, *item);
			++*count;
		} else {
			free_arguments(harvest, &(*item)->instance);
		}
	}
	vec_free(&singles);
	vec_free(&table->singles);
}

static void keep_trigger(struct harvest *harvest)
{
	struct single *fired = &harvest->fired;
	struct row *row = row_for(harvest, &harvest->tables[0], fired->label, fired->process);

	for (struct row *each = row; each; each = each->next)
		vec_for_each(instance, &each->slowest)
			if (instance->serial == fired->instance.serial)
				return;
	if (row && row->is_wanted) {
		vec_push(&row->slowest, fired->instance);
		fired->instance.arguments = NULL;
	}
}

const row_vec *harvest__finish(struct harvest *harvest)
{
	struct table *tasks = &harvest->tables[0];

	groups__end_all(&harvest->groups);
	if (harvest->fired.label && vec_at(&tasks->singles, harvest->fired.label->index)->label)
		promote(harvest, tasks, &tasks->singles.items[harvest->fired.label->index]);
	for (size_t i = 0; i < ARRAY_SIZE(harvest->tables); i++)
		promote_longest(harvest, &harvest->tables[i]);
	if (harvest->fired.label)
		keep_trigger(harvest);
	harvest->rows.count = 0;
	for (size_t i = 0; i < ARRAY_SIZE(harvest->tables); i++) {
		vec_for_each(row, &harvest->tables[i].rows)
			if (*row)
				vec_push(&harvest->rows, *row);
		vec_free(&harvest->tables[i].rows);
	}
	return &harvest->rows;
}

u64 harvest__trigger(const struct harvest *harvest)
{
	return harvest->fired.instance.serial;
}

void harvest__free(struct harvest *harvest)
{
	vec_for_each(first, &harvest->rows) {
		for (struct row *row = *first, *next; row; row = next) {
			next = row->next;
			vec_for_each(instance, &row->slowest)
				free(instance->arguments);
			distribution__free(&row->durations);
			vec_free(&row->slowest);
			vec_free(&row->examples);
			free(row);
		}
	}
	free(harvest->fired.instance.arguments);
	vec_free(&harvest->rows);
	free(harvest);
}

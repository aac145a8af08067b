// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/suspects.h"

#include "analyze/distribution.h"
#include "analyze/groups.h"
#include "analyze/labels.h"
#include "analyze/random.h"

#define SAMPLE_SIZE 32
/* An outlier with less extra time than this does not hide tasks that are always slow. */
#define NOTABLE_EXTRA NS_PER_MS
/* Nor is one shown beside another that lost this many times as much. */
#define DWARFED 10

struct row {
	struct usual usual; /* until the end, the examples are a random sample */
	bool is_wanted;
	bool is_chosen;
	struct distribution durations;
	s64 bar; /* what an instance must exceed to be among the slowest */
	VEC(struct suspect) slowest;
};

/* A label's only instance so far. Some programs name each task anew, and a row is large. */
struct single {
	const struct label *label; /* NULL if there is none */
	struct instance instance;
	s64 state_ns[THREAD_STATES];
};

/* Both are by label. */
struct table {
	VEC(struct row *) rows;
	VEC(struct single) singles;
	bool is_of_groups;
};

struct ranked {
	const struct suspect *suspect;
	s64 score;
};

typedef VEC(struct ranked) ranking;

struct suspects {
	const char *glob;
	u32 wanted;
	u64 random;
	struct table tables[2]; /* the second is of groups */
	struct groups groups;
	VEC(struct suspect) chosen;
	const struct trigger_task *trigger;
	struct suspect fired; /* the instance that is that task, once its `usual` is set */
};

static void keep_slow(struct row *row, const struct instance *instance, const s64 *state_ns,
		      u32 wanted)
{
	size_t place = MIN(row->slowest.count, wanted - 1);
	struct suspect *items;

	if (row->slowest.count < wanted)
		vec_push(&row->slowest, (struct suspect){});
	items = row->slowest.items;
	for (; place && instance__ns(&items[place - 1].instance) < instance__ns(instance); place--)
		items[place] = items[place - 1];
	items[place] = (struct suspect){ .instance = *instance, .usual = &row->usual };
	memcpy(items[place].state_ns, state_ns, sizeof(items->state_ns));
	if (row->slowest.count == wanted)
		row->bar = instance__ns(&items[wanted - 1].instance);
}

/* Reservoir sampling. */
static void sample(struct suspects *suspects, struct usual *usual, const struct instance *instance)
{
	u64 place = draw_below(&suspects->random, ++usual->count);

	if (unlikely(usual->examples.count < SAMPLE_SIZE))
		vec_push(&usual->examples, *instance);
	else if (unlikely(place < SAMPLE_SIZE))
		usual->examples.items[place] = *instance;
}

static inline void consider(struct suspects *suspects, struct row *row,
			    const struct instance *instance, const s64 *state_ns)
{
	if (!row->is_wanted)
		return;
	if (unlikely(instance__ns(instance) > row->bar))
		keep_slow(row, instance, state_ns, suspects->wanted);
	if (unlikely(instance->is_cut))
		return;
	distribution__add(&row->durations, instance__ns(instance));
	sample(suspects, &row->usual, instance);
}

/* Makes one if there is none, and moves the label's single into it. */
static struct row *row_for(struct suspects *suspects, struct table *table,
			   const struct label *label)
{
	struct row **row = vec_at(&table->rows, label->index);
	struct single *single;

	if (*row)
		return *row;
	*row = xcalloc(1, sizeof(**row));
	(*row)->usual = (struct usual){ .label = label, .is_group = table->is_of_groups };
	(*row)->is_wanted = label__matches(label, suspects->glob);
	(*row)->bar = -1;
	single = vec_at(&table->singles, label->index);
	if (single->label)
		consider(suspects, *row, &single->instance, single->state_ns);
	single->label = NULL;
	return *row;
}

static inline void add_instance(struct suspects *suspects, struct table *table,
				const struct label *label, const struct instance *instance,
				const s64 *state_ns)
{
	struct row *row = *vec_at(&table->rows, label->index);

	if (unlikely(!row)) {
		struct single *single = vec_at(&table->singles, label->index);

		if (!single->label) {
			*single = (struct single){ .label = label, .instance = *instance };
			memcpy(single->state_ns, state_ns, sizeof(single->state_ns));
			return;
		}
		row = row_for(suspects, table, label);
	}
	consider(suspects, row, instance, state_ns);
}

static void on_group_end(void *context, const struct group *group)
{
	struct suspects *suspects = context;
	struct instance instance = { group->time, group->thread->index, .depth = group->depth };
	const s64 state_ns[THREAD_STATES] = { [STATE_UNKNOWN] = instance__ns(&instance) };

	add_instance(suspects, &suspects->tables[1], group->label, &instance, state_ns);
}

/* Each reading of a trace converts the clock for itself, so the start is only nearly the same. */
static void look_for_trigger(struct suspects *suspects, const struct span *span,
			     const struct instance *instance)
{
	const struct trigger_task *task = suspects->trigger;
	s64 distance = llabs(span->start - task->start);
	struct suspect *fired = &suspects->fired;
	struct row *row;

	if (span->label->name != task->name || span->end < task->start ||
	    (distance > NS_PER_MS && !(span->cut & CUT_START)) ||
	    (fired->usual && distance > llabs(fired->instance.time.start - task->start)))
		return;
	row = row_for(suspects, &suspects->tables[0], span->label);
	if (!row->is_wanted)
		return;
	*fired = (struct suspect){ .instance = *instance, .usual = &row->usual, .has_fired = true };
	memcpy(fired->state_ns, span->state_ns, sizeof(fired->state_ns));
}

static void on_span_end(void *context, struct span *span)
{
	struct suspects *suspects = context;
	struct instance instance = { { span->start, span->end },
				     span->thread->index,
				     .depth = span->depth + 1,
				     .is_cut = !!span->cut };

	if (unlikely(span->kind != SPAN_TASK || span->track)) {
		instance.depth = open_tasks_of(span->thread);
		instance.is_threadless = span->state_ns[STATE_UNKNOWN] == span->end - span->start;
	}
	if (unlikely(span->thread->tid == suspects->trigger->tid) && span->thread->tid)
		look_for_trigger(suspects, span, &instance);
	if (unlikely(suspects->groups.open.count) && groups__add_task(&suspects->groups, span))
		return;
	if (unlikely(span->cut & CUT_START || (span->kind >= SPAN_SYNC_WAIT && !suspects->glob)))
		return;
	add_instance(suspects, &suspects->tables[0], span->label, &instance, span->state_ns);
}

static void on_point(void *context, const struct point *point)
{
	struct suspects *suspects = context;

	if (point->kind == POINT_GROUP)
		groups__begin(&suspects->groups, point);
}

struct suspects *suspects__new(const char *glob, u32 wanted, const struct trigger_task *trigger)
{
	struct suspects *suspects = xcalloc(1, sizeof(*suspects));

	suspects->glob = glob;
	suspects->trigger = trigger;
	suspects->wanted = wanted;
	suspects->tables[1].is_of_groups = true;
	suspects->groups = (struct groups){ .on_end = on_group_end, .context = suspects };
	return suspects;
}

static void free_rows(struct suspects *suspects, bool keeps_chosen)
{
	for (size_t i = 0; i < ARRAY_SIZE(suspects->tables); i++) {
		struct table *table = &suspects->tables[i];

		vec_for_each(row, &table->rows) {
			if (!*row || (keeps_chosen && (*row)->is_chosen))
				continue;
			distribution__free(&(*row)->durations);
			vec_free(&(*row)->usual.examples);
			vec_free(&(*row)->slowest);
			free(*row);
			*row = NULL;
		}
		vec_free(&table->singles);
		if (!keeps_chosen)
			vec_free(&table->rows);
	}
}

void suspects__free(struct suspects *suspects)
{
	if (!suspects)
		return;
	groups__end_all(&suspects->groups);
	free_rows(suspects, false);
	vec_free(&suspects->chosen);
	free(suspects);
}

struct observer suspects__observer(struct suspects *suspects)
{
	return (struct observer){ .context = suspects, .span_end = on_span_end, .point = on_point };
}

static int compare_instances(const void *left, const void *right)
{
	const struct instance *a = left, *b = right;

	return COMPARE(instance__ns(a), instance__ns(b)) ?: COMPARE(a->time.start, b->time.start);
}

/* The second quarter: typical, and free of slow ones even if half of all are. */
static void keep_typical_examples(struct usual *usual)
{
	size_t first = usual->examples.count / 4, last = (usual->examples.count - 1) / 2;

	if (!usual->examples.count)
		return;
	vec_sort(&usual->examples, compare_instances);
	usual->examples.count = last - first + 1;
	memmove(usual->examples.items, usual->examples.items + first,
		usual->examples.count * sizeof(struct instance));
}

static void rank_row(struct row *row, bool by_duration, ranking *ranks)
{
	s64 typical = (s64)distribution__percentile(&row->durations, 50);
	s64 spread = typical - (s64)distribution__percentile(&row->durations, 25);
	s64 margin = CLAMP(6 * spread, typical / 8, typical);

	row->usual.typical = typical;
	keep_typical_examples(&row->usual);
	vec_for_each(suspect, &row->slowest) {
		s64 duration = instance__ns(&suspect->instance);

		suspect->is_outlier = row->usual.count && duration - typical > margin;
		/*
		 * Pools and main loops are open when a trace ends, and nothing is wrong with that.
		 */
		if (suspect->instance.is_cut && !suspect->is_outlier &&
		    (row->usual.count || !by_duration))
			continue;
		if (by_duration || suspect->is_outlier)
			vec_push(ranks,
				 (struct ranked){ suspect,
						  by_duration ? duration : duration - typical });
		else if (suspect == row->slowest.items)
			vec_push(ranks, (struct ranked){ suspect, duration });
	}
}

static int compare_singles(const void *left, const void *right)
{
	const struct single *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_instances(&b->instance, &a->instance) ?: compare_labels(a->label, b->label);
}

/* A single is no outlier, so only the longest few stand a chance. */
static void rank_table(struct suspects *suspects, struct table *table, ranking *ranks)
{
	VEC(const struct single *) singles = {};

	vec_for_each(single, &table->singles)
		if (single->label && (suspects->glob || !single->instance.is_cut) &&
		    label__matches(single->label, suspects->glob))
			vec_push(&singles, single);
	vec_sort(&singles, compare_singles);
	for (size_t i = 0; i < MIN(singles.count, suspects->wanted); i++)
		row_for(suspects, table, singles.items[i]->label);
	vec_free(&singles);
	vec_for_each(row, &table->rows)
		if (*row)
			rank_row(*row, suspects->glob, ranks);
}

static int compare_suspects(const void *left, const void *right)
{
	const struct suspect *a = left, *b = right;

	return compare_instances(&b->instance, &a->instance)
		       ?: compare_labels(a->usual->label, b->usual->label)
		       ?: COMPARE(a->instance.thread_index, b->instance.thread_index);
}

static int compare_ranks(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;

	return COMPARE(b->score, a->score) ?: compare_suspects(a->suspect, b->suspect);
}

/* A slow task makes those around it slow. That is one incident, and the outermost tells it. */
static bool is_told_already(struct suspects *suspects, const struct suspect *suspect)
{
	const struct instance *new = &suspect->instance;

	vec_for_each(chosen, &suspects->chosen) {
		const struct instance *old = &chosen->instance;

		if (old->thread_index != new->thread_index || !chosen->is_outlier ||
		    !suspect->is_outlier || old->time.start >= new->time.end ||
		    new->time.start >= old->time.end)
			continue;
		if (instance__ns(new) > instance__ns(old))
			*chosen = *suspect;
		return true;
	}
	return false;
}

/* What fired the dump comes first, and tells of the tasks around and within it too. */
static void lead_with_trigger(struct suspects *suspects)
{
	struct suspect *fired = &suspects->fired;
	const struct instance *own = &fired->instance;
	VEC(struct suspect) all = {};

	fired->is_outlier = fired->usual->count && instance__ns(own) > 2 * fired->usual->typical;
	vec_push(&all, *fired);
	vec_for_each(other, &suspects->chosen)
		if (all.count < suspects->wanted &&
		    (other->instance.thread_index != own->thread_index ||
		     other->instance.time.start >= own->time.end ||
		     other->instance.time.end <= own->time.start))
			vec_push(&all, *other);
	suspects->chosen.count = 0;
	vec_append(&suspects->chosen, all.items, all.count);
	vec_free(&all);
}

const struct suspect *suspects__choose(struct suspects *suspects, size_t *count)
{
	ranking ranks = {};
	s64 worst_extra = 0;

	groups__end_all(&suspects->groups);
	for (size_t i = 0; i < ARRAY_SIZE(suspects->tables); i++)
		rank_table(suspects, &suspects->tables[i], &ranks);
	vec_sort(&ranks, compare_ranks);
	vec_for_each(rank, &ranks)
		if (rank->suspect->is_outlier && !suspects->glob)
			worst_extra = MAX(worst_extra, rank->score);
	vec_for_each(rank, &ranks) {
		if (worst_extra >= NOTABLE_EXTRA &&
		    (!rank->suspect->is_outlier || rank->score < worst_extra / DWARFED))
			continue;
		if (!suspects->glob && is_told_already(suspects, rank->suspect))
			continue;
		if (suspects->chosen.count == suspects->wanted)
			break;
		vec_push(&suspects->chosen, *rank->suspect);
	}
	vec_free(&ranks);
	vec_sort(&suspects->chosen, compare_suspects);
	if (suspects->fired.usual)
		lead_with_trigger(suspects);
	/* The second pass can use the room. */
	vec_for_each(chosen, &suspects->chosen)
		container_of(chosen->usual, struct row, usual)->is_chosen = true;
	free_rows(suspects, true);
	*count = suspects->chosen.count;
	return suspects->chosen.items;
}

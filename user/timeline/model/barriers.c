// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/model/barriers.h"

#include "timeline/model/names.h"
#include "timeline/model/totals.h"
#include "util/map.h"

/* Of one group. A worker that comes and goes has a part for each time. */
#define MAX_PARTS 4096

/* A thread at the barrier that it reached last, in a list of all who are there. */
struct waiter {
	struct link_end arrival; /* a live timeline may have freed its thread */
	u32 thread_index;
	u64 key;
	struct waiter *earlier, *later;
};

/* A task that stands for a group. */
struct part {
	const struct thread_node *thread;
	u64 serial;
	s64 start, end; /* which is TIME_MAX while it is open */
	bool leads;
};

typedef VEC(struct part) part_vec;

struct barriers {
	struct map waiters; /* by thread index */
	struct map latest;  /* the latest waiter at each barrier */
	struct map groups;  /* the parts of each */
	VEC(struct link_end) team;
	VEC(struct member) members;
};

struct barriers *barriers__new(void)
{
	return xcalloc(1, sizeof(struct barriers));
}

void barriers__free(struct barriers *barriers)
{
	map_for_each(entry, &barriers->groups)
		vec_free((part_vec *)entry->value);
	map__free_values(&barriers->groups);
	map__free_values(&barriers->waiters);
	map__free(&barriers->latest);
	vec_free(&barriers->team);
	vec_free(&barriers->members);
	free(barriers);
}

static void stop_waiting(struct barriers *barriers, u32 thread_index)
{
	struct waiter *waiter = map__remove(&barriers->waiters, thread_index);

	if (!waiter)
		return;
	if (waiter->later)
		waiter->later->earlier = waiter->earlier;
	else if (waiter->earlier)
		map__put(&barriers->latest, waiter->key, waiter->earlier);
	else
		map__remove(&barriers->latest, waiter->key);
	if (waiter->earlier)
		waiter->earlier->later = waiter->later;
	free(waiter);
}

void barriers__arrive(struct model *model, const struct thread *thread, u64 address, s64 time)
{
	const u64 identity[] = { thread->process->index, address };
	struct barriers *barriers = model->barriers;
	struct waiter *waiter;

	stop_waiting(barriers, thread->index);
	waiter = map__get_or_make(&barriers->waiters, thread->index, sizeof(*waiter));
	waiter->arrival = (struct link_end){ .thread = thread, .time = time };
	waiter->thread_index = thread->index;
	waiter->key = hash_bytes(identity, sizeof(identity));
	waiter->earlier = map__put(&barriers->latest, waiter->key, waiter);
	if (waiter->earlier)
		waiter->earlier->later = waiter;
}

static int compare_arrivals(const void *left, const void *right)
{
	const struct link_end *a = left, *b = right;

	return COMPARE(a->time, b->time) ?: COMPARE(a->thread->index, b->thread->index);
}

static s64 time_in(const struct thread_node *thread, enum thread_state state, s64 start, s64 end)
{
	struct reading before, after;
	s64 sum = 0;

	totals__read(thread, start, &before);
	totals__read(thread, end, &after);
	for (int reason = 0; reason < REASONS; reason++)
		if (reason__state(reason) == state)
			sum += after.ns[reason] - before.ns[reason];
	return CLAMP(sum, 0, end - start);
}

static bool wants_team(struct model *model, const struct thread_node *leader,
		       const struct team *team)
{
	return model->shows_teams && model->is_in_range && team->start >= model->range_start &&
	       leader->process->is_selected && label__is_selected(model, team->label);
}

static void show_team(struct model *model, struct team *team)
{
	struct barriers *barriers = model->barriers;

	team->members = barriers->members.items;
	team->size = barriers->members.count;
	notify(&model->observers, team, team);
}

/* A thread that came late for want of a CPU had no more work than the others. */
static void show_arrivals(struct model *model, struct team *team)
{
	struct barriers *barriers = model->barriers;

	barriers->members.count = 0;
	vec_for_each(each, &barriers->team) {
		s64 arrival = MIN(each->time, team->end);
		s64 runnable =
			time_in(thread_node_of(each->thread), STATE_RUNNABLE, team->start, arrival);

		vec_push(&barriers->members,
			 (struct member){ each->thread, arrival, arrival - team->start - runnable,
					  runnable });
	}
	show_team(model, team);
}

s64 barriers__release(struct model *model, const struct thread_node *leader,
		      const struct label *label, s64 start, s64 end)
{
	struct barriers *barriers = model->barriers;
	const struct waiter *waiter = map__get(&barriers->waiters, leader->thread.index);
	struct link link = { LINK_BARRIER, .start = start, .end = end };
	struct team team = { label, start, MAX(start, end) };
	s64 first = team.end;
	u64 key;

	if (!waiter || waiter->arrival.time < start)
		return start;
	key = waiter->key;
	link.to = waiter->arrival;
	barriers->team.count = 0;
	while ((waiter = map__get(&barriers->latest, key))) {
		if (waiter->arrival.time >= start) {
			vec_push(&barriers->team, waiter->arrival);
			first = MIN(first, waiter->arrival.time);
		}
		stop_waiting(barriers, waiter->thread_index);
	}
	if (barriers->team.count < 2 || !model->is_in_range || model->is_live)
		return first;
	vec_sort(&barriers->team, compare_arrivals);
	link.team_size = barriers->team.count;
	link.from = barriers->team.items[link.team_size - 1];
	link.middle = barriers->team.items[(link.team_size - 2) / 2];
	notify(&model->observers, link, &link);
	if (wants_team(model, leader, &team))
		show_arrivals(model, &team);
	return first;
}

static u64 key_of_group(const struct span_node *task)
{
	const struct entity_id *id = &task->span.parent_id;
	const u64 identity[] = { (uintptr_t)task->process, id->d1, id->d2, id->d3 };

	return hash_bytes(identity, sizeof(identity));
}

void barriers__join_group(struct model *model, const struct span_node *task,
			  const struct thread *maker)
{
	part_vec *parts =
		map__get_or_make(&model->barriers->groups, key_of_group(task), sizeof(*parts));

	if (parts->count < MAX_PARTS)
		vec_push(parts, (struct part){ task->thread, task->span.serial, task->span.start,
					       TIME_MAX, task->span.thread == maker });
}

static int compare_parts(const void *left, const void *right)
{
	const struct part *a = left, *b = right;

	return COMPARE(a->thread->thread.index, b->thread->thread.index)
		       ?: COMPARE(a->serial, b->serial);
}

/*
 * TBB does not tell when a thread is out of work, and leaves its task open, even into the next
 * group of the same id. But such a thread soon sleeps, so its work is the time for which it ran.
 */
static void show_parts(struct model *model, part_vec *parts, struct team *team)
{
	struct barriers *barriers = model->barriers;
	struct member *member = NULL;
	s64 reached = 0;

	barriers->members.count = 0;
	vec_sort(parts, compare_parts);
	vec_for_each(part, parts) {
		bool is_new = !member || member->thread != &part->thread->thread;
		s64 start = MAX(part->start, is_new ? team->start : reached);
		s64 end = MIN(part->end, team->end);

		if (start >= end)
			continue;
		if (time_in(part->thread, STATE_UNKNOWN, start, end) > (end - start) / 10)
			return;
		if (is_new) {
			vec_push(&barriers->members, (struct member){ &part->thread->thread });
			member = &barriers->members.items[barriers->members.count - 1];
		}
		member->work_ns += time_in(part->thread, STATE_RUNNING, start, end);
		member->runnable_ns += time_in(part->thread, STATE_RUNNABLE, start, end);
		reached = end;
	}
	if (member)
		show_team(model, team);
}

void barriers__leave_group(struct model *model, const struct span_node *task)
{
	const struct span *span = &task->span;
	struct team team = { span->label, span->start, span->end };
	part_vec *parts = map__get(&model->barriers->groups, key_of_group(task));
	bool leads = false, is_led = false;
	size_t kept = 0;

	if (!parts || !budget__may_search(&model->budget, parts->count))
		return;
	vec_for_each(part, parts) {
		if (part->serial == span->serial) {
			part->end = span->end;
			leads = part->leads;
		}
		is_led |= part->leads && part->end == TIME_MAX;
	}
	if (leads && !is_led && !span->cut && wants_team(model, task->thread, &team))
		show_parts(model, parts, &team);
	vec_for_each(part, parts)
		if (is_led || part->end == TIME_MAX)
			parts->items[kept++] = *part;
	parts->count = kept;
	if (!kept) {
		vec_free(parts);
		free(map__remove(&model->barriers->groups, key_of_group(task)));
	}
}

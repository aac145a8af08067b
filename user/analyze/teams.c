// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/teams.h"

#include "analyze/groups.h"

/* Of phases and arrivals together. Beyond it, a leader's waits are explained as any others. */
#define MAX_ENTRIES (128U << 10)

void arrivals__put(arrival_vec *arrivals, struct arrival arrival)
{
	vec_for_each(earlier, arrivals) {
		if (earlier->thread == arrival.thread) {
			*earlier = arrival;
			return;
		}
	}
	vec_push(arrivals, arrival);
}

static struct phase *add_phase(struct teams *teams, struct phase phase)
{
	vec_push(&teams->phases, xmemdup(&phase, sizeof(phase)));
	return teams->phases.items[teams->phases.count - 1];
}

static bool is_full(const struct teams *teams)
{
	return teams->phases.count + teams->arrival_count >= MAX_ENTRIES;
}

void teams__add_point(struct teams *teams, const struct point *point)
{
	if (point->kind == POINT_BARRIER)
		arrivals__put(&teams->waiting,
			      (struct arrival){ point->thread, point->time, point->address });
	if (point->kind != POINT_GROUP)
		return;
	if (is_full(teams))
		map__remove(&teams->open_groups, group_key(point->thread, &point->id));
	else
		map__put(&teams->open_groups, group_key(point->thread, &point->id),
			 add_phase(teams, (struct phase){ .leader = point->thread,
							  .group = point->label,
							  .time = { point->time, point->time } }));
}

/* OpenMP's leader ends a frame when the whole team is at the barrier. */
static void end_frame(struct teams *teams, const struct span *frame)
{
	struct phase *phase;
	u64 barrier = 0;
	size_t kept = 0;

	vec_for_each(arrival, &teams->waiting)
		if (arrival->thread == frame->thread && arrival->time >= frame->start)
			barrier = arrival->barrier;
	if (!barrier || is_full(teams))
		return;
	phase = add_phase(teams,
			  (struct phase){ frame->thread, .time = { frame->start, frame->end } });
	vec_for_each(arrival, &teams->waiting) {
		if (arrival->barrier != barrier ||
		    arrival->thread->process != frame->thread->process)
			teams->waiting.items[kept++] = *arrival;
		else if (arrival->time >= frame->start)
			vec_push(&phase->arrivals, *arrival);
	}
	teams->waiting.count = kept;
	teams->arrival_count += phase->arrivals.count;
}

static void end_task(struct teams *teams, const struct span *task)
{
	struct phase *phase =
		map__get(&teams->open_groups, group_key(task->thread, &task->parent_id));

	if (!phase)
		return;
	phase->has_stand_ins |= stands_for_group(task, phase->group);
	if (!phase->has_stand_ins || task->thread == phase->leader)
		phase->time.end = MAX(phase->time.end, task->end);
	teams->arrival_count -= phase->arrivals.count;
	arrivals__put(&phase->arrivals, (struct arrival){ task->thread, task->end, 0 });
	teams->arrival_count += phase->arrivals.count;
}

void teams__add_span(struct teams *teams, const struct span *ended)
{
	if (ended->cut & CUT_END)
		return;
	if (ended->kind == SPAN_FRAME)
		end_frame(teams, ended);
	else if (teams->open_groups.count && !entity_id_is_null(&ended->parent_id))
		end_task(teams, ended);
}

void teams__forget(struct teams *teams)
{
	vec_for_each(phase, &teams->phases) {
		vec_free(&(*phase)->arrivals);
		free(*phase);
	}
	vec_free(&teams->phases);
	vec_free(&teams->waiting);
	map__free(&teams->open_groups);
	teams->arrival_count = 0;
}

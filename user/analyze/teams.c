// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/teams.h"

#include "analyze/groups.h"

/* Of phases and arrivals together. Beyond it, a leader's waits are explained as any others. */
#define MAX_ENTRIES (128U << 10)

/* A thread at the barrier that it reached last, in a list of all who are there. */
struct waiter {
	struct arrival arrival;
	const struct process *process;
	u64 barrier;
	struct waiter *earlier, *later;
};

static struct phase *add_phase(struct teams *teams, struct phase phase)
{
	vec_push(&teams->phases, xmemdup(&phase, sizeof(phase)));
	return teams->phases.items[teams->phases.count - 1];
}

static bool has_room(struct teams *teams)
{
	bool is_full = teams->phases.count + teams->arrival_count >= MAX_ENTRIES;

	teams->left_out += is_full;
	return !is_full;
}

static u64 barrier_key(const struct waiter *waiter)
{
	return id_key(waiter->process, &(struct entity_id){ .d1 = waiter->barrier });
}

static void stop_waiting(struct teams *teams, const struct thread *thread)
{
	struct waiter *waiter = map__remove(&teams->waiters, thread->index);

	if (!waiter)
		return;
	if (waiter->later)
		waiter->later->earlier = waiter->earlier;
	else if (waiter->earlier)
		map__put(&teams->barriers, barrier_key(waiter), waiter->earlier);
	else
		map__remove(&teams->barriers, barrier_key(waiter));
	if (waiter->earlier)
		waiter->earlier->later = waiter->later;
	free(waiter);
}

static void start_waiting(struct teams *teams, const struct point *point)
{
	struct waiter *waiter;

	stop_waiting(teams, point->thread);
	waiter = map__get_or_make(&teams->waiters, point->thread->index, sizeof(*waiter));
	waiter->arrival = (struct arrival){ point->thread, point->time };
	waiter->process = point->thread->process;
	waiter->barrier = point->address;
	waiter->earlier = map__put(&teams->barriers, barrier_key(waiter), waiter);
	if (waiter->earlier)
		waiter->earlier->later = waiter;
}

void teams__add_point(struct teams *teams, const struct point *point)
{
	if (point->kind == POINT_BARRIER)
		start_waiting(teams, point);
	if (point->kind != POINT_GROUP)
		return;
	if (!has_room(teams))
		map__remove(&teams->open_groups, id_key(point->thread->process, &point->id));
	else
		map__put(&teams->open_groups, id_key(point->thread->process, &point->id),
			 add_phase(teams, (struct phase){ .leader = point->thread,
							  .group = point->label,
							  .time = { point->time, point->time } }));
}

/* OpenMP's leader ends a frame when the whole team is at the barrier. */
static void end_frame(struct teams *teams, const struct span *frame)
{
	const struct waiter *waiter = map__get(&teams->waiters, frame->thread->index);
	struct phase *phase;
	u64 key;

	if (!waiter || waiter->arrival.time < frame->start || !has_room(teams))
		return;
	key = barrier_key(waiter);
	phase = add_phase(teams,
			  (struct phase){ frame->thread, .time = { frame->start, frame->end } });
	while ((waiter = map__get(&teams->barriers, key))) {
		if (waiter->arrival.time >= frame->start)
			vec_push(&phase->arrivals, waiter->arrival);
		stop_waiting(teams, waiter->arrival.thread);
	}
	teams->arrival_count += phase->arrivals.count;
}

/* A thread arrives with the end of its last task in the group. */
static void note_arrival(struct teams *teams, struct phase *phase, const struct span *task)
{
	const void *identity[] = { phase, task->thread };
	u64 key = hash_bytes(identity, sizeof(identity));
	uintptr_t place = (uintptr_t)map__get(&teams->places, key);

	if (place) {
		phase->arrivals.items[place - 1].time = task->end;
	} else if (has_room(teams)) {
		vec_push(&phase->arrivals, (struct arrival){ task->thread, task->end });
		map__put(&teams->places, key, (void *)phase->arrivals.count);
		teams->arrival_count++;
	} else {
		phase->lacks_arrivals = true;
	}
}

static void end_task(struct teams *teams, const struct span *task)
{
	struct phase *phase =
		map__get(&teams->open_groups, id_key(task->thread->process, &task->parent_id));

	if (!phase)
		return;
	phase->has_stand_ins |= stands_for_group(task, phase->group);
	if (!phase->has_stand_ins || task->thread == phase->leader)
		phase->time.end = MAX(phase->time.end, task->end);
	note_arrival(teams, phase, task);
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
	map__free_values(&teams->waiters);
	map__free(&teams->barriers);
	map__free(&teams->places);
	map__free(&teams->open_groups);
	teams->arrival_count = 0;
}

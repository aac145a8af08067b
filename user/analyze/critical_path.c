// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/critical_path.h"

struct stragglers {
	VEC(struct straggler *) list; /* in the order in which they were first last */
	struct map by_thread;
};

static void put_arrival(arrival_vec *arrivals, struct arrival arrival)
{
	vec_for_each(earlier, arrivals) {
		if (earlier->thread == arrival.thread) {
			*earlier = arrival;
			return;
		}
	}
	vec_push(arrivals, arrival);
}

static int compare_arrivals(const void *left, const void *right)
{
	const struct arrival *a = left, *b = right;

	return COMPARE(a->time, b->time) ?: COMPARE(a->thread->index, b->thread->index);
}

/*
 * Stand-in tasks include waiting. But a leader that waits for long goes to sleep, and the last
 * worker wakes it; that marks the arrival of both.
 */
static void correct_stand_ins(const struct scene *scene, const struct phase *phase,
			      arrival_vec *arrivals)
{
	struct stretch sleep = {};
	s64 latest = phase->time.end, worked = 0;

	history_for_each(at, &scene__actor(scene, phase->leader)->history, phase->time) {
		if (at.stretch.state == STATE_RUNNING)
			worked += stretch__ns(&at.stretch);
		if (at.stretch.state == STATE_BLOCKED) {
			sleep = at.stretch;
			worked = 0;
		}
	}
	if (sleep.other && sleep.other->process == phase->leader->process &&
	    worked < stretch__ns(&sleep) / 4)
		latest = sleep.end;
	vec_for_each(arrival, arrivals)
		if (arrival->thread != phase->leader)
			arrival->time = MIN(arrival->time, latest - 1);
	if (latest == phase->time.end)
		return;
	put_arrival(arrivals, (struct arrival){ phase->leader, sleep.start });
	put_arrival(arrivals, (struct arrival){ sleep.other, sleep.end });
}

static void blame_last(const struct scene *scene, s64 start, const arrival_vec *arrivals,
		       struct stragglers *stragglers)
{
	const struct arrival *last = &arrivals->items[arrivals->count - 1];
	s64 own[THREAD_STATES] = {}, others[THREAD_STATES] = {};
	struct straggler *straggler =
		map__get_or_make(&stragglers->by_thread, last->thread->index, sizeof(*straggler));

	if (!straggler->thread)
		vec_push(&stragglers->list, straggler);
	straggler->thread = last->thread;
	vec_for_each(arrival, arrivals)
		history__split(&scene__actor(scene, arrival->thread)->history,
			       (struct interval){ start, arrival->time },
			       arrival == last ? own : others);
	straggler->team_size = MAX(straggler->team_size, (u32)arrivals->count);
	straggler->late_ns +=
		last->time - MAX(arrivals->items[(arrivals->count - 2) / 2].time, start);
	for (int state = 0; state < THREAD_STATES; state++)
		straggler->excess_ns[state] +=
			own[state] - others[state] / (s64)(arrivals->count - 1);
}

static void add_leg(struct critical_path *path, const struct thread *thread, s64 *reached, s64 end)
{
	if (end > *reached)
		vec_push(&path->legs, (struct leg){ thread, { *reached, end } });
	*reached = MAX(*reached, end);
}

struct critical_path critical_path__find(const struct scene *scene, const struct thread *owner,
					 struct interval time)
{
	struct critical_path path = {};
	struct stragglers stragglers = {};
	arrival_vec arrivals = {};
	s64 reached = time.start;

	vec_for_each(entry, &scene__teams(scene)->phases) {
		const struct phase *phase = *entry;
		s64 start = MAX(phase->time.start, reached);
		const struct arrival *last;

		if (phase->leader != owner || phase->lacks_arrivals || phase->time.end <= start)
			continue;
		arrivals.count = 0;
		vec_for_each(arrival, &phase->arrivals)
			vec_push(&arrivals, *arrival);
		if (phase->has_stand_ins)
			correct_stand_ins(scene, phase, &arrivals);
		vec_sort(&arrivals, compare_arrivals);
		if (arrivals.count < 2)
			continue;
		last = &arrivals.items[arrivals.count - 1];
		if (last->time <= start || last->time > time.end)
			continue;
		add_leg(&path, owner, &reached, start);
		add_leg(&path, last->thread, &reached, last->time);
		blame_last(scene, start, &arrivals, &stragglers);
	}
	add_leg(&path, owner, &reached, time.end);
	vec_for_each(straggler, &stragglers.list)
		if ((*straggler)->late_ns > path.straggler.late_ns)
			path.straggler = **straggler;
	vec_free(&stragglers.list);
	map__free_values(&stragglers.by_thread);
	vec_free(&arrivals);
	return path;
}

enum thread_state straggler__reason(const struct straggler *straggler)
{
	enum thread_state reason = STATE_UNKNOWN;

	for (int state = 0; state < STATE_UNKNOWN; state++)
		if (straggler->excess_ns[state] > MAX(straggler->excess_ns[reason], 0))
			reason = state;
	return reason;
}

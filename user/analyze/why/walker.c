// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/why/walker.h"

#define MAX_HOPS_IN_PLACE 8
/* Bounds a look at what a thread did just before some instant. */
#define MAX_GLANCE 16
#define OVERTAKING_RATIO 8
#define MAX_CIRCLE 64

void walker__add_leg(struct walker *walker, struct slice leg)
{
	if (leg.time.start >= walker->time)
		return;
	leg.time.end = walker->time;
	leg.thread = walker->thread;
	vec_push(walker->legs, leg);
	walker->time = leg.time.start;
	walker->hops_in_place = 0;
}

bool walker__hop(struct walker *walker, const struct thread *thread)
{
	if (thread == walker->thread || walker->hops_in_place++ >= MAX_HOPS_IN_PLACE)
		return false;
	walker->thread = thread;
	walker->sleep = (struct slice){};
	walker->run_in_segment = 0;
	return true;
}

/* Moves between run queues are not recorded, but a thread does not wait on an idle one. */
static struct slice find_holder(const struct walker *walker, const struct slice *wait)
{
	struct interval time = { wait->time.start, walker->time };
	struct slice holder;

	if (wait->first_cpu != NO_SLICE_CPU && wait->first_cpu != wait->cpu) {
		holder = window__holder(walker->window, wait->first_cpu, time);
		if (!holder.by || holder.by->tid)
			return holder;
		time = holder.time;
	}
	return window__holder(walker->window, wait->cpu, time);
}

/* Cuts a holder's time to its last part in which the hypervisor had the CPU, or did not. */
static bool was_stolen(const struct walker *walker, struct slice *holder)
{
	window_for_each(slice, walker->window, holder->by, holder->time)
	{
		bool is_last = slice.time.end == holder->time.end;

		if (slice.reason == REASON_STEAL) {
			holder->time.start = is_last ? slice.time.start : slice.time.end;
			return is_last;
		}
	}
	return false;
}

static void take_wait_for_cpu(struct walker *walker, struct slice wait)
{
	const struct trace_summary *summary = timeline__summary(window__timeline(walker->window));

	while (walker->time > wait.time.start) {
		struct slice holder = find_holder(walker, &wait), leg = wait;

		if (!holder.by || holder.by == walker->thread)
			leg.reason = REASON_CPU_UNKNOWN;
		else if (holder.by->tid)
			leg.reason =
				was_stolen(walker, &holder) ? REASON_CPU_STOLEN : REASON_CPU_TAKEN;
		else
			leg.reason = summary->shows_idling ? REASON_CPU_IDLE : REASON_CPU_UNKNOWN;
		leg.time.start = holder.time.start;
		leg.calls = leg.time.start == wait.time.start ? wait.calls : 0;
		leg.by = leg.reason == REASON_CPU_TAKEN ? holder.by : NULL;
		walker__add_leg(walker, leg);
	}
}

static bool is_same_object(const struct slice *a, const struct slice *b)
{
	if (!a->detail || !b->detail)
		return false;
	if (a->detail->sync || b->detail->sync)
		return a->detail->sync == b->detail->sync;
	return a->detail->wait.id && a->detail->wait.id == b->detail->wait.id;
}

/* Whether the thread set the later sleep's waker going between the two sleeps. */
static bool has_asked_anew(const struct walker *walker)
{
	const struct interval between = { walker->time, walker->sleep.time.start + BRIEF };
	int glance = 0;

	window_for_each(slice, walker->window, walker->sleep.by, between)
	{
		if (slice__state(&slice) == STATE_BLOCKED && slice.by == walker->thread &&
		    slice.time.end < between.end)
			return true;
		if (++glance == MAX_GLANCE)
			break;
	}
	return false;
}

/* Whether the later sleep's waker stood in line for the same lock, and so did not hold it yet. */
static bool has_waited_too(const struct walker *walker, const struct slice *sleep)
{
	const struct slice *later = &walker->sleep;
	int glance = 0;

	if (!object_kind__is_lock(sleep->detail->wait.kind))
		return false;
	window_for_each(slice, walker->window, later->by,
			((struct interval){ sleep->time.end - 1, later->time.end }))
	{
		if (slice__state(&slice) == STATE_BLOCKED && is_same_object(&slice, sleep))
			return true;
		if (++glance == MAX_GLANCE)
			break;
	}
	return false;
}

/* The thread's sleep before this one. It is empty if that lies far back, or behind a longer run. */
static struct slice previous_sleep(const struct walker *walker, const struct slice *sleep,
				   s64 longest_run)
{
	int glance = 0;

	window_for_each(slice, walker->window, walker->thread,
			((struct interval){ walker->floor, sleep->time.start }))
	{
		if (slice__state(&slice) == STATE_BLOCKED)
			return slice;
		if (++glance == MAX_GLANCE ||
		    (slice__state(&slice) == STATE_RUNNING && slice__ns(&slice) > longest_run))
			break;
	}
	return (struct slice){};
}

/* One long sleep, with only brief ones after it, was for a lock that another thread then took. */
static bool was_overtaken(const struct walker *walker, const struct slice *sleep)
{
	struct slice previous;

	if (sleep->detail->wait.kind != OBJECT_CONDITION ||
	    slice__ns(sleep) < walker->slept_ns * OVERTAKING_RATIO)
		return false;
	previous = previous_sleep(walker, sleep, INT64_MAX);
	return !is_same_object(&previous, sleep);
}

/* Whether the sleep can have ended without the thread's getting what it waited for. */
static bool may_be_in_vain(const struct walker *walker, const struct slice *sleep)
{
	if (sleep->by)
		return !sleep->detail->sync &&
		       object_kind__wakes_in_vain(sleep->detail->wait.kind) &&
		       !was_overtaken(walker, sleep);
	/* An event loop that is waited for has other clients meanwhile. */
	if (sleep->reason == REASON_NETWORK)
		return walker->is_party;
	return sleep->reason != REASON_DISK && sleep->reason != REASON_MEMORY;
}

/*
 * Time-outs that wait again and wake-ups in vain are one wait, which belongs to whoever ended the
 * last sleep. But a lock that woke its waiter in vain was held by that waker until then.
 */
static bool is_part_of_later_sleep(const struct walker *walker, const struct slice *sleep)
{
	const struct slice *later = &walker->sleep;

	if (!is_same_object(sleep, later) || sleep->task != later->task ||
	    walker->run_since_sleep > MAX(BRIEF, slice__ns(sleep) / 10))
		return false;
	if (!later->by && !walker->doubts_waker)
		return (later->reason == REASON_NETWORK || later->reason == REASON_THREAD) &&
		       sleep->reason == REASON_TIMER;
	return may_be_in_vain(walker, sleep) &&
	       (!later->by || (!has_asked_anew(walker) && !has_waited_too(walker, sleep)));
}

/* Whether a third thread of the process had the CPU between the sleep's end and the next run. */
static bool has_sibling_run_first(const struct walker *walker, const struct slice *sleep)
{
	for (size_t i = walker->legs->count; i--;) {
		const struct slice *leg = &walker->legs->items[i];

		if (leg->thread != sleep->thread || slice__state(leg) != STATE_RUNNABLE)
			break;
		if (leg->by && leg->by != sleep->by && leg->by->process == sleep->thread->process)
			return true;
	}
	return false;
}

/*
 * A signal to a thread that is awake already leaves no trace. So a waker that has signalled in vain
 * before may have done so again, if another had the chance to signal after it.
 */
static bool is_waker_in_doubt(const struct walker *walker, const struct slice *sleep)
{
	struct slice previous;

	if (!sleep->by || !sleep->detail || sleep->detail->wait.kind != OBJECT_CONDITION ||
	    !has_sibling_run_first(walker, sleep))
		return false;
	previous = previous_sleep(walker, sleep, MAX(BRIEF, slice__ns(sleep) / 10));
	return previous.by == sleep->by && is_same_object(&previous, sleep);
}

static bool has_ended_on_socket(const struct walker *walker, const struct slice *sleep)
{
	const struct interval after = { sleep->time.end, sleep->time.end + 1 };
	enum object_kind kind = sleep->detail ? sleep->detail->wait.kind : OBJECT_NONE;
	struct slice next;

	if (kind != OBJECT_INET && kind != OBJECT_POLL)
		return false;
	next = window__slice(walker->window, walker->thread, after);
	return slice__state(&next) == STATE_RUNNABLE;
}

/*
 * The last part of a sleep in which a packet had been sent and was not yet delivered, or an empty
 * one. Its sender is asleep at the wake-up then, or threads seem to wait for each other.
 */
static struct interval find_delivery(const struct walker *walker, const struct slice *sleep)
{
	struct slice link = *sleep;

	for (int length = 0; link.reason == REASON_THREAD && link.by && length < MAX_CIRCLE;
	     length++) {
		if (link.by == walker->thread)
			return link.time;
		link = window__slice(walker->window, link.by, link.time);
		if (!length && slice__state(&link) == STATE_BLOCKED &&
		    has_ended_on_socket(walker, sleep))
			return link.time;
	}
	return (struct interval){};
}

/* Where no wake-up tells, it is the one thread of the process that was not asleep; or NULL. */
static const struct thread *find_gil_holder(const struct walker *walker, const struct slice *sleep)
{
	const struct timeline *timeline = window__timeline(walker->window);
	const struct interval first_half = { sleep->time.start,
					     sleep->time.start + slice__ns(sleep) / 2 + 1 };
	const struct thread *holder = NULL;

	for (size_t i = 0; i < timeline__thread_count(timeline); i++) {
		const struct thread *thread = timeline__thread(timeline, i);
		struct slice slice;

		if (thread->process != walker->thread->process)
			continue;
		slice = window__slice(walker->window, thread, first_half);
		if (slice__state(&slice) > STATE_RUNNABLE)
			continue;
		if (holder)
			return NULL;
		holder = thread;
	}
	return holder;
}

static void take_sleep(struct walker *walker, struct slice sleep)
{
	struct interval delivery = find_delivery(walker, &sleep);

	if (interval__ns(delivery)) {
		walker__add_leg(walker, (struct slice){ delivery, .reason = REASON_UNKNOWN });
		return;
	}
	if (is_part_of_later_sleep(walker, &sleep)) {
		sleep.by = walker->sleep.by;
		sleep.reason = walker->sleep.reason;
		sleep.detail = walker->sleep.detail;
	} else {
		walker->doubts_waker = is_waker_in_doubt(walker, &sleep);
		if (walker->doubts_waker) {
			sleep.by = NULL;
			sleep.reason = REASON_ASLEEP;
		} else if (!sleep.by && sleep.detail && sleep.detail->wait.kind == OBJECT_GIL) {
			sleep.by = find_gil_holder(walker, &sleep);
		}
		walker->slept_ns = 0;
	}
	walker->sleep = sleep;
	walker->slept_ns += slice__ns(&sleep);
	walker->run_since_sleep = 0;
	walker__add_leg(walker, sleep);
}

void walker__take(struct walker *walker, struct slice slice)
{
	if (slice.ends_segment)
		walker->run_in_segment = 0;
	if (slice__state(&slice) == STATE_BLOCKED || slice.reason == REASON_SPIN) {
		take_sleep(walker, slice);
	} else if (slice__state(&slice) == STATE_RUNNABLE && slice.reason != REASON_THROTTLED) {
		take_wait_for_cpu(walker, slice);
	} else {
		if (slice__state(&slice) != STATE_RUNNABLE) {
			walker->run_since_sleep += slice__ns(&slice);
			walker->run_in_segment += slice__ns(&slice);
		}
		walker__add_leg(walker, slice);
	}
}

void walker__queue(struct walker *walker, s64 ready)
{
	while (walker->time > MAX(ready, walker->floor)) {
		struct slice slice = walker__slice(walker, ready);

		/* With nothing else to do, the thread was on its way to the request. */
		if (!slice.task && slice__state(&slice) == STATE_RUNNABLE)
			walker__take(walker, slice);
		else
			walker__add_leg(walker, (struct slice){ slice.time, .by = walker->thread,
								.reason = REASON_QUEUED });
	}
}

struct slice walker__suspension(const struct walker *walker, const struct resume *resume, s64 start)
{
	struct slice wait = { { MAX(start, walker->floor), walker->time },
			      .by = resume->waker,
			      .detail = resume->detail,
			      .reason = REASON_SUSPENDED };
	s64 run = 0;

	if (resume->detail) {
		wait.reason = resume->waker ? REASON_THREAD : REASON_NETWORK;
		return wait;
	}
	/* If the thread slept until then, what woke the thread is what the task was waiting for. */
	window_for_each(slice, walker->window, walker->thread, wait.time)
	{
		if (slice__is_idle(&slice)) {
			slice.time = wait.time;
			return slice;
		}
		run += slice__state(&slice) == STATE_RUNNABLE ? 0 : slice__ns(&slice);
		if (slice.task || run > BRIEF)
			break;
	}
	return wait;
}

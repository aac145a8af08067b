// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/why/walker.h"

/* A segment that ends within so much running of a child's end elsewhere was waiting for it. */
#define JOIN_SLACK (20 * NS_PER_US)
#define JOIN_SHARE 50 /* or within one part in so many of the child */
/* A loop that took up more than so many others first may simply not have been asked yet. */
#define FEW_TASKS 16
#define MAX_GLANCE 64

struct walk {
	struct walker walker;
	const struct request *request;
	const struct instance *instance;
	const struct label *label;
	const struct thread *owner;		    /* that began the instance */
	VEC(const struct visit *) by_start, by_end; /* of the request's visits */
	/* All that the thread does counts as the request's, back to this time. */
	s64 borrowed_until;
	const struct thread *lender; /* to return to then, or NULL */
	s64 barriers_before;
	struct map stragglers; /* by thread */
	struct straggler *worst;
	u32 team_size; /* threads that have visited */
};

static int compare_starts(const void *left, const void *right)
{
	const struct visit *a = *(void *const *)left, *b = *(void *const *)right;

	return COMPARE(a->time.start, b->time.start) ?: COMPARE(a, b);
}

static int compare_ends(const void *left, const void *right)
{
	const struct visit *a = *(void *const *)left, *b = *(void *const *)right;

	return COMPARE(a->time.end, b->time.end) ?: COMPARE(a, b);
}

/* The last to end within that while. It is on `thread` and not on `other`, unless they are NULL. */
static const struct visit *last_ended_but(const struct walk *walk, const struct thread *thread,
					  const struct thread *other, struct interval within)
{
	size_t count = vec_count_while(visit, &walk->by_end, (*visit)->time.end <= within.end);

	for (int glance = 0; count-- && glance < MAX_GLANCE; glance++) {
		const struct visit *visit = walk->by_end.items[count];

		if (visit->time.end <= within.start)
			break;
		if ((!thread || visit->thread == thread) && visit->thread != other)
			return visit;
	}
	return NULL;
}

static const struct visit *last_ended(const struct walk *walk, const struct thread *thread,
				      struct interval within)
{
	return last_ended_but(walk, thread, NULL, within);
}

/* The visit that begins where the walk stands, or NULL. */
static const struct visit *entered(const struct walk *walk)
{
	const struct walker *walker = &walk->walker;

	for (size_t i =
		     vec_count_while(visit, &walk->by_start, (*visit)->time.start <= walker->time);
	     i-- && walk->by_start.items[i]->time.start == walker->time;)
		if (walk->by_start.items[i]->thread == walker->thread)
			return walk->by_start.items[i];
	return NULL;
}

static bool is_inside(const struct walk *walk, const struct slice *slice)
{
	if (walk->instance->is_process)
		return window__descends(walk->walker.window, slice->thread, walk->owner->process);
	return (walk->instance->covers_thread && slice->thread == walk->owner) ||
	       request__holds(walk->request, slice->request);
}

static bool is_child(const struct walk *walk, const struct slice *slice)
{
	if (!slice->task || slice->task->label->name == walk->label->name)
		return false;
	return slice->is_taken_up || slice->thread != walk->owner ||
	       !walk->instance->covers_thread || slice->task->depth >= walk->instance->depth;
}

static void add_time(const struct walk *walk, const struct thread *thread, struct interval time,
		     int sign, s64 state_ns[THREAD_STATES])
{
	window_for_each(slice, walk->walker.window, thread, time) state_ns[slice__state(&slice)] +=
		sign * slice__ns(&slice);
}

static void note_straggler(struct walk *walk, const struct barrier *barrier)
{
	s64 start = MAX(barrier->start, walk->walker.floor);
	struct straggler *straggler = map__get_or_make(
		&walk->stragglers, barrier->last.thread->index, sizeof(*straggler));

	straggler->thread = barrier->last.thread;
	straggler->team_size = MAX(straggler->team_size, barrier->team_size);
	straggler->late_ns += barrier->last.time - MAX(barrier->middle.time, start);
	add_time(walk, barrier->last.thread, (struct interval){ start, barrier->last.time }, 1,
		 straggler->excess_ns);
	add_time(walk, barrier->middle.thread, (struct interval){ start, barrier->middle.time }, -1,
		 straggler->excess_ns);
	if (!walk->worst || straggler->late_ns > walk->worst->late_ns)
		walk->worst = straggler;
}

/* Up to a barrier, the team's time is that of the thread that came last. Returns where to stop. */
static s64 follow_barrier(struct walk *walk)
{
	struct walker *walker = &walk->walker;
	const struct thread *leader = walker->thread;
	const struct barrier *barrier =
		walk->lender ? NULL
			     : window__barrier(walker->window, leader,
					       MIN(walker->time, walk->barriers_before - 1));

	if (!barrier || barrier->last.time < walker->time)
		return barrier ? barrier->last.time : walker->floor;
	note_straggler(walk, barrier);
	walk->barriers_before = barrier->last.time;
	if (walker__hop(walker, barrier->last.thread)) {
		walk->lender = leader;
		walk->borrowed_until = barrier->start;
	}
	return MAX(barrier->start, walker->floor);
}

/* Goes to the thread that ended a wait, if it was working on the request or had just finished. */
static bool follow_waker(struct walk *walk, const struct slice *wait)
{
	struct walker *walker = &walk->walker;
	s64 since = walker->time - MAX(BRIEF, slice__ns(wait) / 4);
	const struct visit *visit;
	struct slice last;

	if (!wait->by || wait->time.end != walker->time || walk->lender)
		return false;
	last = window__slice(walker->window, wait->by,
			     (struct interval){ walker->floor, walker->time });
	visit = is_inside(walk, &last) ? NULL
				       : last_ended(walk, wait->by,
						    (struct interval){ MAX(since, wait->time.start),
								       walker->time });
	if ((!visit && !is_inside(walk, &last)) || !walker__hop(walker, wait->by))
		return false;
	walk->borrowed_until = visit ? visit->time.end : INT64_MAX;
	return true;
}

/*
 * TBB tells of no arrivals, but a leader that waits for long goes to sleep, and the last worker
 * wakes it. That one's task may be an earlier group's, since it does not leave while ids repeat.
 */
static bool follow_team(struct walk *walk, const struct slice *wait)
{
	struct walker *walker = &walk->walker;
	const struct thread *leader = walker->thread;

	if (!wait->is_in_group || !wait->by || walk->lender ||
	    wait->by->process != leader->process ||
	    !window__slice(walker->window, wait->by, wait->time).is_in_group ||
	    !walker__hop(walker, wait->by))
		return false;
	note_straggler(walk, &(struct barrier){ walker->floor,
						{ wait->by, walker->time },
						{ leader, wait->time.start },
						MAX(walk->team_size, 2U) });
	walk->lender = leader;
	walk->borrowed_until = wait->time.start;
	return true;
}

/* A thread that spins or polls while a child runs elsewhere is waiting for that child. */
static bool follow_join(struct walk *walk, struct slice slice)
{
	struct walker *walker = &walk->walker;
	const struct visit *child =
		walk->lender ? NULL : last_ended_but(walk, NULL, walker->thread, slice.time);
	s64 run = slice.ends_segment ? 0 : walker->run_in_segment, slack;

	if (!child || slice.by)
		return false;
	slack = JOIN_SLACK + interval__ns(child->time) / JOIN_SHARE;
	if (slice__state(&slice) == STATE_BLOCKED &&
	    slice__ns(&slice) > interval__ns(child->time) / 4)
		return false;
	if (slice__state(&slice) != STATE_RUNNABLE && slice__state(&slice) != STATE_BLOCKED)
		run += walker->time - child->time.end;
	/* One of many short tasks would always seem to end with the child. */
	if (run > slack ||
	    (slice.calls && child->time.end - slice.time.start < MAX(JOIN_SLACK, JOIN_SHARE * run)))
		return false;
	slice.time.start = child->time.end;
	slice.calls = 0;
	walker__take(walker, slice);
	return walker__hop(walker, child->thread) || slice__ns(&slice);
}

static void step_inside(struct walk *walk, struct slice slice)
{
	if (!is_child(walk, &slice))
		slice.task = NULL;
	if (!follow_team(walk, &slice) && !follow_waker(walk, &slice) && !follow_join(walk, slice))
		walker__take(&walk->walker, slice);
}

/* Where the request was before the thread took it on. */
struct handover {
	const struct thread *giver;
	s64 time;
	bool is_guess; /* the giver worked on, so it may have been any time after that */
};

/* A parent that stays open hands its child over before it next sleeps, or begins to spin. */
static bool find_giver(const struct walk *walk, const struct thread *giver,
		       struct handover *handover)
{
	const struct interval before = { walk->walker.floor, walk->walker.time };
	int glance = 0;

	*handover = (struct handover){ giver, before.start, true };
	window_for_each(slice, walk->walker.window, giver, before)
	{
		if (!is_inside(walk, &slice))
			return false;
		handover->is_guess &=
			slice.time.end != before.end || slice__state(&slice) != STATE_BLOCKED;
		handover->time = slice.time.start;
		if (!handover->is_guess && slice__state(&slice) == STATE_RUNNING) {
			handover->time = slice.time.end;
			break;
		}
		if (slice.calls || ++glance == MAX_GLANCE)
			break;
	}
	return true;
}

static struct handover find_handover(const struct walk *walk, const struct visit *entry)
{
	const struct walker *walker = &walk->walker;
	const struct interval before = { walker->floor, walker->time };
	const struct visit *last = last_ended(walk, NULL, before);
	const struct thread *giver = entry ? entry->giver : NULL;
	struct handover handover;

	if (!giver && walk->instance->covers_thread)
		giver = walk->owner;
	if (giver && giver != walker->thread && find_giver(walk, giver, &handover)) {
		/* Its siblings elsewhere are no concern of this child's. */
		last = last_ended(walk, walker->thread,
				  (struct interval){ handover.time, walker->time });
		if (!last)
			return handover;
	}
	return last ? (struct handover){ last->thread, last->time.end }
		    : (struct handover){ walk->owner, walker->floor };
}

static void add_unknown(struct walker *walker, s64 start)
{
	walker__add_leg(walker, (struct slice){ { start }, .reason = REASON_UNKNOWN });
}

static void cross_suspension(struct walk *walk, const struct resume *resume)
{
	struct walker *walker = &walk->walker;
	struct handover handover;
	struct slice wait;
	s64 slack;

	walker__queue(walker, MAX(resume->ready, resume->suspended_at));
	/* A child that ends makes its parent ready. */
	handover = find_handover(walk, NULL);
	slack = MAX(BRIEF, (walker->time - resume->suspended_at) / JOIN_SHARE);
	if (!resume->detail && walker->time - handover.time <= slack && !handover.is_guess) {
		walker__queue(walker, handover.time);
		walker__hop(walker, handover.giver);
		return;
	}
	wait = walker__suspension(walker, resume, resume->suspended_at);
	if (follow_waker(walk, &wait))
		return;
	walker__add_leg(walker, wait);
	handover = find_handover(walk, NULL);
	if (handover.time == walker->time)
		walker__hop(walker, handover.giver);
}

/* What a thread did between the request's being handed over and its taking it on. */
struct backlog {
	s64 start;
	struct slice idle; /* that ended then, or all zero */
	u64 tasks;
};

static struct backlog find_backlog(const struct walker *walker, const struct handover *handover)
{
	struct backlog backlog = { handover->time };

	window_for_each(slice, walker->window, walker->thread,
			((struct interval){ handover->time, walker->time }))
	{
		bool may_be_spinning = handover->is_guess && !slice.task &&
				       slice__state(&slice) == STATE_RUNNING &&
				       slice__ns(&slice) > BRIEF;

		if (slice__is_idle(&slice) || may_be_spinning) {
			backlog.start = slice.time.end;
			backlog.idle = slice;
			break;
		}
		backlog.tasks += slice.calls + (slice.is_taken_up && slice.ends_segment);
	}
	return backlog;
}

/* Running outside any task may be the request's own, unless the thread was busy with others. */
static void cross_backlog(struct walker *walker, s64 start, bool is_all_foreign)
{
	while (walker->time > start) {
		struct slice slice = walker__slice(walker, start);

		if (slice.task || is_all_foreign || slice__state(&slice) == STATE_RUNNABLE)
			walker__queue(walker, slice.time.start);
		else
			add_unknown(walker, slice.time.start);
	}
}

static void cross_queue(struct walk *walk, struct handover handover, bool is_resumed)
{
	struct walker *walker = &walk->walker;
	struct backlog backlog = find_backlog(walker, &handover);
	struct slice wait = backlog.idle;

	if (is_resumed && !wait.thread && backlog.tasks > FEW_TASKS)
		walker__add_leg(walker,
				(struct slice){ { handover.time }, .reason = REASON_SUSPENDED });
	cross_backlog(walker, backlog.start,
		      backlog.tasks || (!wait.thread && handover.giver != walker->thread));
	if (slice__is_idle(&wait) &&
	    (wait.by != handover.giver ||
	     (!handover.is_guess && wait.time.end - handover.time > BRIEF &&
	      handover.time > walker->floor))) {
		wait.time.start = handover.time;
		if (follow_waker(walk, &wait))
			return;
		/* What woke the loop came for one of the others. */
		if (is_resumed && backlog.tasks &&
		    (wait.reason == REASON_NETWORK ||
		     (wait.by && wait.by->process != walker->thread->process)))
			wait = (struct slice){ wait.time, .reason = REASON_SUSPENDED };
		/* It stood in line until another thread of the pool let it pass. */
		if (!is_resumed && wait.by && wait.by->process == walker->thread->process)
			wait = (struct slice){ wait.time, .by = wait.by, .reason = REASON_QUEUED };
		if (!handover.is_guess)
			walker__add_leg(walker, wait);
	}
	walker__hop(walker, handover.giver);
}

/* The thread is not about to work on the request, but is all that is known of it. */
static void step_outside(struct walk *walk, struct handover handover)
{
	struct walker *walker = &walk->walker;
	struct slice slice;

	if (handover.time >= walker->time && walker__hop(walker, handover.giver))
		return;
	slice = walker__slice(walker, handover.time < walker->time ? handover.time : walker->floor);
	if (slice__state(&slice) == STATE_BLOCKED && follow_waker(walk, &slice))
		return;
	if (slice__state(&slice) == STATE_RUNNING || (slice.task && walk->by_end.count) ||
	    walk->request->lacks_visits) {
		add_unknown(walker, slice.time.start);
	} else {
		slice.task = NULL;
		walker__take(walker, slice);
	}
}

static void step(struct walk *walk)
{
	struct walker *walker = &walk->walker;
	const struct thread *thread = walker->thread;
	const struct resume *resume;
	const struct visit *entry;
	struct slice slice;
	s64 time = walker->time, stop;

	if (walk->borrowed_until >= time) {
		if (walk->lender)
			walker->thread = walk->lender;
		walk->lender = NULL;
		walk->borrowed_until = INT64_MAX;
	}
	stop = follow_barrier(walk);
	slice = walker__slice(
		walker, walk->borrowed_until == INT64_MAX ? stop : MAX(stop, walk->borrowed_until));
	if (walk->borrowed_until != INT64_MAX || is_inside(walk, &slice)) {
		step_inside(walk, slice);
		return;
	}
	entry = entered(walk);
	resume = entry ? window__resume(walker->window, walker->thread, time) : NULL;
	resume = resume && resume->time == time ? resume : NULL;
	if (!entry)
		step_outside(walk, find_handover(walk, NULL));
	else if (resume && resume->ready)
		cross_suspension(walk, resume);
	else
		cross_queue(walk, find_handover(walk, entry), resume);
	/* Whatever the trace says, the walk must get on. */
	if (walker->time == time && walker->thread == thread)
		add_unknown(walker, walker__slice(walker, walker->floor).time.start);
}

static void index_visits(struct walk *walk)
{
	struct map team = {};

	vec_for_each(visit, &walk->request->visits) {
		vec_push(&walk->by_start, visit);
		vec_push(&walk->by_end, visit);
		if (visit->is_of_group)
			map__put(&team, visit->thread->index, (void *)visit);
	}
	vec_sort(&walk->by_start, compare_starts);
	vec_sort(&walk->by_end, compare_ends);
	walk->team_size = team.count ? team.count + 1 : 0;
	map__free(&team);
}

/* One that was cut has no thread that ended it, but some thread may still be working on it. */
static const struct thread *last_thread(const struct walk *walk)
{
	const struct instance *instance = walk->instance;
	const struct visit *last =
		walk->by_end.count ? walk->by_end.items[walk->by_end.count - 1] : NULL;

	if (instance->is_cut && !instance->covers_thread && last)
		return last->thread;
	return timeline__thread(window__timeline(walk->walker.window), instance->ender_index);
}

void walk_request(const struct window *window, struct request *request, const struct label *label,
		  history *legs, struct straggler *straggler)
{
	const struct instance *instance = request->instance;
	struct walk walk = {
		.walker = { window, .time = instance->time.end, .floor = instance->time.start,
			    .legs = legs },
		.request = request,
		.instance = instance,
		.label = label,
		.owner = timeline__thread(window__timeline(window), instance->thread_index),
		.borrowed_until = INT64_MAX,
		.barriers_before = INT64_MAX,
	};

	index_visits(&walk);
	walk.walker.thread = last_thread(&walk);
	if (instance->is_threadless && !request->visits.count)
		add_unknown(&walk.walker, instance->time.start);
	while (walk.walker.time > walk.walker.floor)
		step(&walk);
	history__reverse(legs);
	*straggler = walk.worst ? *walk.worst : (struct straggler){};
	map__free_values(&walk.stragglers);
	vec_free(&walk.by_start);
	vec_free(&walk.by_end);
}

void walk_party(const struct window *window, const struct slice *wait, history *legs)
{
	struct walker walker = { window,	   wait->by, wait->time.end,
				 wait->time.start, legs,     .is_party = true };
	/* An event loop that answers for one request is followed through that request alone. */
	bool is_in_request =
		wait->reason != REASON_QUEUED && walker__slice(&walker, walker.floor).task;

	while (walker.time > walker.floor) {
		const struct resume *resume =
			is_in_request ? window__resume(window, wait->by, walker.time) : NULL;

		if (resume && resume->time == walker.time && resume->ready &&
		    resume->suspended_at < walker.time) {
			walker__queue(&walker, MAX(resume->ready, resume->suspended_at));
			walker__add_leg(&walker,
					walker__suspension(&walker, resume, resume->suspended_at));
		} else {
			struct slice slice = walker__slice(&walker, walker.floor);

			is_in_request &= slice.task != NULL;
			walker__take(&walker, slice);
		}
	}
}

enum thread_state straggler__reason(const struct straggler *straggler)
{
	enum thread_state reason = STATE_UNKNOWN;

	for (int state = 0; state < STATE_UNKNOWN; state++)
		if (straggler->excess_ns[state] > MAX(straggler->excess_ns[reason], 0))
			reason = state;
	return reason;
}

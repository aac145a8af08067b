// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/why/finding.h"

#define MAX_CAUSES 8
#define MAX_LANES 12
#define LANE_SLICES 400
/* A part smaller than one in so many of what is to be explained is noise. */
#define NEGLIGIBLE 20

/* `waits` are the path's waits for a CPU, and `earlier` the length of all those before each. */
static s64 waited_until(const history *waits, const s64 *earlier, s64 time)
{
	const struct slice *wait = history__before(waits, time);

	return wait ? earlier[wait - waits->items] + MIN(time, wait->time.end) - wait->time.start
		    : 0;
}

static double measure_demand(const struct window *window, const history *path)
{
	const struct timeline *timeline = window__timeline(window);
	VEC(s64) earlier = {};
	history waits = {};
	double wanted = 0;
	s64 waited = 0;

	vec_for_each(leg, path) {
		if (slice__state(leg) != STATE_RUNNABLE || leg->reason == REASON_QUEUED)
			continue;
		vec_push(&waits, *leg);
		vec_push(&earlier, waited);
		waited += slice__ns(leg);
	}
	for (size_t i = 0; waited && i < timeline__thread_count(timeline); i++) {
		const struct interval all = { waits.items->time.start,
					      waits.items[waits.count - 1].time.end };

		window_for_each(slice, window, timeline__thread(timeline, i),
				all) if (slice__state(&slice) <= STATE_RUNNABLE) wanted +=
			(double)(waited_until(&waits, earlier.items, slice.time.end) -
				 waited_until(&waits, earlier.items, slice.time.start));
	}
	vec_free(&waits);
	vec_free(&earlier);
	return waited ? wanted / (double)waited : 0;
}

/* Details live only as long as the window. */
static void keep_for_later(history *slices, size_t count)
{
	history kept = {};

	vec_for_each(slice, slices)
		history__add(&kept, &(struct slice){ slice->time, slice->thread, slice->task,
						     .reason = slice->reason });
	history__compact(&kept, count);
	vec_free(slices);
	*slices = kept;
}

static void add_lane(struct finding *finding, const struct window *window,
		     const struct thread *thread)
{
	const struct interval time = finding->candidate->instance.time;
	history lane = {};

	if (!thread || finding->lanes.count == MAX_LANES || !interval__ns(time))
		return;
	vec_for_each(known, &finding->lanes)
		if (known->items->thread == thread)
			return;
	window_for_each(slice, window, thread, time) vec_push(&lane, slice);
	history__reverse(&lane);
	/* The first pass cannot split a group, whose end it learns of late. */
	if (thread == finding->thread && finding->candidate->usual->population->is_group) {
		memset(finding->state_ns, 0, sizeof(finding->state_ns));
		history__split(&lane, finding->state_ns);
	}
	keep_for_later(&lane, LANE_SLICES);
	vec_push(&finding->lanes, lane);
}

static void describe_link(struct finding *finding, const struct window *window,
			  const struct evidence *evidence, struct cause *link)
{
	evidence__add_arguments(evidence, &finding->candidate->instance, link);
	add_lane(finding, window, link->thread);
	add_lane(finding, window, link->by);
	vec_for_each(part, &link->parts)
		describe_link(finding, window, evidence, *part);
}

static void describe(struct finding *finding, const struct window *window,
		     const struct evidence *evidence)
{
	const struct instance *instance = &finding->candidate->instance;

	finding->demand = measure_demand(window, &finding->path);
	finding->jumps = evidence__jumps(evidence, finding->thread->process, instance->time);
	add_lane(finding, window, finding->thread);
	add_lane(finding, window, finding->straggler.thread);
	vec_for_each(cause, &finding->causes) {
		evidence__add_usage(evidence, cause);
		describe_link(finding, window, evidence, cause);
	}
}

void count_calls(const history *legs, struct time_tally *calls)
{
	vec_for_each(leg, legs)
		if (leg->calls && leg->task)
			time_tally__add(calls, leg->task->label, leg->calls);
}

void finding__explain(struct finding *finding, const struct window *window,
		      const struct evidence *evidence, struct request *request, size_t legs)
{
	const struct candidate *candidate = finding->candidate;

	finding->thread =
		timeline__thread(window__timeline(window), candidate->instance.thread_index);
	walk_request(window, request, candidate->usual->population->label, &finding->path,
		     &finding->straggler);
	finding->causes = causes__find(window, &finding->path, finding->thread,
				       candidate__ns_to_explain(candidate) / 5);
	count_calls(&finding->path, &finding->calls);
	vec_for_each(leg, &finding->path)
		finding->unknown_ns += leg->reason == REASON_UNKNOWN ? slice__ns(leg) : 0;
	if (!candidate->may_be_listed) {
		vec_free(&finding->path);
		return;
	}
	describe(finding, window, evidence);
	keep_for_later(&finding->path, legs);
}

static bool is_blamed(const struct finding *finding, const struct thread *thread)
{
	vec_for_each(cause, &finding->causes)
		for (const struct cause *link = cause; link; link = link->because)
			if (link->by == thread || link->thread == thread)
				return true;
	return thread == finding->thread || thread == finding->straggler.thread;
}

/* Of the last link that has any: the chain may go on to a client that has no tasks. */
static void take_over_arguments(struct cause *cause)
{
	for (struct cause *link = cause->because; link; link = link->because) {
		if (!link->arguments)
			continue;
		free(cause->arguments);
		cause->arguments = link->arguments;
		cause->argued_task = link->argued_task;
		link->arguments = NULL;
	}
}

void finding__conclude(struct finding *finding)
{
	s64 all = candidate__ns_to_explain(finding->candidate), noise = all / NEGLIGIBLE;
	cause_vec *causes = &finding->causes;
	size_t kept = 0;

	/* The largest stays however small it is, unless it would stand for what is unknown. */
	while (causes->count > MAX_CAUSES ||
	       (causes->count &&
		causes->items[causes->count - 1].ns <=
			(causes->count > 1 || finding->unknown_ns > noise ? noise : 0)))
		cause__deinit(&causes->items[--causes->count]);
	vec_for_each(cause, causes) {
		cause__choose_chain(cause);
		take_over_arguments(cause);
	}
	if (finding->straggler.late_ns < all / 4)
		finding->straggler = (struct straggler){};
	vec_for_each(lane, &finding->lanes) {
		if (is_blamed(finding, lane->items->thread))
			finding->lanes.items[kept++] = *lane;
		else
			vec_free(lane);
	}
	finding->lanes.count = kept;
	tracepoint_counts__sort(&finding->tracepoints);
}

void finding__deinit(struct finding *finding)
{
	causes__free(&finding->causes);
	time_tally__free(&finding->calls);
	vec_free(&finding->path);
	vec_for_each(lane, &finding->lanes)
		vec_free(lane);
	vec_free(&finding->lanes);
	vec_free(&finding->jumps);
	vec_free(&finding->tracepoints.kinds);
}

const struct cause *finding__main_cause(const struct finding *finding)
{
	const struct cause *first = finding->causes.items;

	return finding->causes.count &&
			       first->ns >= candidate__ns_to_explain(finding->candidate) / 4
		       ? first
		       : NULL;
}

static const struct thread *culprit_of(const struct cause *root)
{
	return root->reason == REASON_CPU_TAKEN && root->by ? root->by : root->thread;
}

bool findings__share_incident(const struct finding *a, const struct finding *b)
{
	const struct instance *first = &a->candidate->instance, *second = &b->candidate->instance;
	const struct cause *left, *right;

	if (interval__overlap(first->time, second->time) <= 0)
		return false;
	/* A slow task makes those around it slow. */
	if (a->thread == b->thread && first->covers_thread && second->covers_thread)
		return true;
	if (!a->causes.count || !b->causes.count)
		return false;
	left = cause__root(a->causes.items);
	right = cause__root(b->causes.items);
	return culprit_of(left) == culprit_of(right) &&
	       (left->reason == right->reason || left->reason == REASON_WORK ||
		right->reason == REASON_WORK) &&
	       (left->task == right->task || interval__overlap(left->longest, right->longest) > 0);
}

bool finding__is_oversubscribed(const struct finding *finding, u32 cpus)
{
	s64 displaced = 0;

	vec_for_each(cause, &finding->causes)
		displaced += cause->reason == REASON_CPU_TAKEN ? cause->ns : 0;
	return cpus && finding->demand >= cpus + 0.5 &&
	       displaced >= candidate__ns_to_explain(finding->candidate) / 4;
}

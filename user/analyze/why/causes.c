// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/why/leads.h"

#define MAX_CAUSES 24
#define FOLLOWED_CAUSES 8
/* Of a longer chain, the middle is only counted. */
#define MAX_LINKS 6
/* So many parts of a wait are kept. In the first links of a chain, each of them is followed. */
#define MAX_PARTS 4
#define FORKING_LINKS 2
/* Bounds the work for one instance. A chain that reaches it ends there. */
#define MAX_LEGS (1U << 21)
#define MAX_PATH_LENGTH 128

struct inquiry {
	const struct window *window;
	size_t legs_left;
	s64 least_ns;
};

/* The innermost task that holds most of the time in tasks, unless that is little of all. */
static const struct task_path *main_task(const struct time_tally *innermost)
{
	s64 in_tasks = innermost->total - time_tally__get(innermost, NULL);
	struct time_tally inclusive = {};
	const struct task_path *best;

	vec_for_each(share, &innermost->shares) {
		const struct task_path *path = share->key;

		for (int steps = 0; path && steps < MAX_PATH_LENGTH; path = path->parent, steps++)
			time_tally__add(&inclusive, path, share->ns);
	}
	best = time_tally__largest(&inclusive).key;
	vec_for_each(share, &inclusive.shares)
		if (share->ns > in_tasks / 2 &&
		    ((const struct task_path *)share->key)->depth > best->depth)
			best = share->key;
	time_tally__free(&inclusive);
	return in_tasks < innermost->total / 4 ? NULL : best;
}

/* A rival is not followed: whatever it did, it was running. */
static void describe_rival(const struct window *window, const struct lead *lead,
			   struct cause *cause)
{
	struct time_tally tasks = {};

	vec_for_each(leg, &lead->legs)
		if ((*leg)->by == cause->by)
			window_for_each(slice, window, cause->by, (*leg)->time)
				time_tally__add(&tasks, slice.task, slice__ns(&slice));
	cause->by_task = main_task(&tasks);
	time_tally__free(&tasks);
}

/* Whether a waker's own wait was for the same thing, so that it only passed that on. */
static bool is_passed_on(const struct slice *wait, const struct slice *earlier)
{
	const struct detail none = {}, *a = wait->detail ?: &none, *b = earlier->detail ?: &none;

	if (!earlier->by || (earlier->reason != REASON_THREAD && earlier->reason != REASON_SPIN) ||
	    wait->reason == REASON_QUEUED)
		return false;
	if (a->sync && b->sync)
		return a->sync == b->sync;
	if (a->wait.id && b->wait.id)
		return a->wait.id == b->wait.id && object_kind__is_lock(a->wait.kind);
	if (a->stack && b->stack)
		return a->stack == b->stack;
	/* For want of better, peers that wait for each other are taken to do so at one lock. */
	return wait->thread->process == earlier->thread->process &&
	       kin_of_name(wait->thread->name) == kin_of_name(earlier->thread->name);
}

/* Gives the legs of whoever really held what the lead waited for, and names the foremost. */
static history walk_parties(struct inquiry *inquiry, const struct lead *lead, struct cause *cause)
{
	struct time_tally holders = {}, tasks = {};
	history waits = {}, legs = {};
	struct share foremost;

	vec_for_each(leg, &lead->legs)
		if ((*leg)->by)
			vec_push(&waits, **leg);
	while (waits.count && inquiry->legs_left) {
		struct slice wait = waits.items[--waits.count];
		size_t kept = legs.count;

		walk_party(inquiry->window, &wait, &legs);
		inquiry->legs_left -= MIN(inquiry->legs_left, legs.count - kept);
		for (size_t i = kept; i < legs.count; i++) {
			const struct slice *leg = &legs.items[i];

			if (is_passed_on(&wait, leg)) {
				vec_push(&waits, *leg);
				continue;
			}
			time_tally__add(&holders, leg->thread, slice__ns(leg));
			legs.items[kept++] = *leg;
		}
		legs.count = kept;
	}
	foremost = time_tally__largest(&holders);
	cause->by = foremost.key ?: cause->by;
	cause->by_count =
		foremost.ns > holders.total * 2 / 3 ? 1 : MAX(holders.shares.count, (size_t)1);
	cause->relays =
		cause->by_count > 1 || cause->kin == KIN_NAME || cause->reason == REASON_QUEUED
			? 0
			: MAX(holders.shares.count, (size_t)1) - 1;
	vec_for_each(leg, &legs)
		if (cause->by_count > 1 || leg->thread == cause->by)
			time_tally__add(&tasks, leg->task, slice__ns(leg));
	cause->by_task = main_task(&tasks);
	time_tally__free(&holders);
	time_tally__free(&tasks);
	vec_free(&waits);
	return legs;
}

static bool has_party_to_follow(const struct cause *cause)
{
	return cause->by && (reason__state(cause->reason) == STATE_BLOCKED ||
			     cause->reason == REASON_SPIN || cause->reason == REASON_QUEUED);
}

static struct cause settle(const struct window *window, const struct lead *lead)
{
	struct cause cause = lead__settle(window, lead);

	if (cause.reason == REASON_CPU_TAKEN && cause.by)
		describe_rival(window, lead, &cause);
	return cause;
}

static struct cause *new_link(const struct window *window, const struct lead *lead)
{
	struct cause cause = settle(window, lead);

	return xmemdup(&cause, sizeof(cause));
}

/* Takes out the link after `before`. */
static void count_as_relay(struct cause *before)
{
	struct cause *relay = cause__largest_part(before);

	before->relays += relay->relays + 1;
	before->parts.items[0] = cause__largest_part(relay);
	relay->parts.items[0] = relay->parts.items[--relay->parts.count];
	cause__deinit(relay);
	free(relay);
}

/* A kernel worker that only finishes some I/O was woken for all sorts of other things before. */
static bool is_idle_helper(const struct cause *link, const struct lead *lead)
{
	return link->reason == REASON_DISK && reason__state(lead->reason) == STATE_BLOCKED &&
	       lead->reason != REASON_DISK && lead->reason != REASON_KERNEL &&
	       lead->reason != REASON_MEMORY;
}

/* A party that was itself waiting passes the blame on, however often. `cause` is link `number`. */
static void follow(struct inquiry *inquiry, const struct lead *first, struct cause *cause,
		   int number)
{
	lead_vec leads = {};
	history legs = {};

	for (struct cause *link = cause; link && has_party_to_follow(link);
	     link = cause__largest_part(link), number++) {
		history next = walk_parties(inquiry, leads.items ?: first, link);

		leads__free(&leads);
		vec_free(&legs);
		legs = next;
		leads = leads__find(inquiry->window, &legs, false);
		vec_for_each(lead, &leads) {
			if (link->parts.count == MAX_PARTS || is_idle_helper(link, lead) ||
			    lead->ns < MIN(link->total_ns / 5, inquiry->least_ns))
				break;
			vec_push(&link->parts, new_link(inquiry->window, lead));
			if (lead != leads.items && number <= FORKING_LINKS)
				follow(inquiry, lead, link->parts.items[lead - leads.items],
				       number + 1);
		}
		if (!link->parts.count)
			break;
		/* As when a file system's journal thread does the writing. */
		if (link->reason == REASON_KERNEL && leads.items->reason == REASON_DISK)
			link->reason = REASON_DISK;
		if (number >= MAX_LINKS)
			count_as_relay(cause__largest_part(cause));
	}
	leads__free(&leads);
	vec_free(&legs);
}

static int compare_causes(const void *left, const void *right)
{
	const struct cause *a = left, *b = right;

	return COMPARE(b->ns, a->ns) ?: COMPARE(b->total_ns, a->total_ns) ?: COMPARE(a->longest.start, b->longest.start);
}

static int compare_parts(const void *left, const void *right)
{
	return compare_causes(*(void *const *)left, *(void *const *)right);
}

void cause__choose_chain(struct cause *cause)
{
	for (struct cause *link = cause; link->parts.count; link = link->because) {
		struct cause *first, *second;

		vec_sort(&link->parts, compare_parts);
		first = link->parts.items[0];
		second = link->parts.count > 1 ? link->parts.items[1] : NULL;
		if (first->ns < link->ns / 5)
			break;
		link->because = first;
		if (second && second->ns >= link->ns / 4 &&
		    (second->reason != REASON_WORK || first->reason != REASON_WORK))
			link->besides = second;
	}
}

cause_vec causes__find(const struct window *window, history *legs, const struct thread *owner,
		       s64 least_ns)
{
	struct inquiry inquiry = { window, MAX_LEGS, least_ns };
	lead_vec leads = leads__find(window, legs, true);
	size_t followed = 0;
	cause_vec causes = {};

	for (size_t i = 0; i < MIN(leads.count, (size_t)MAX_CAUSES); i++) {
		struct cause cause = settle(window, &leads.items[i]);

		if (has_party_to_follow(&cause) && followed++ < FOLLOWED_CAUSES)
			follow(&inquiry, &leads.items[i], &cause, 1);
		if (reason__is_own_running(cause.reason) && (cause.task || cause.thread != owner)) {
			cause.by = cause.thread;
			cause.by_task = cause.path;
			cause.by_count = 1;
		}
		vec_push(&causes, cause);
	}
	leads__free(&leads);
	return causes;
}

void causes__sort(cause_vec *causes)
{
	vec_sort(causes, compare_causes);
}

void cause__deinit(struct cause *cause)
{
	time_tally__free(&cause->functions);
	vec_for_each(part, &cause->parts) {
		cause__deinit(*part);
		free(*part);
	}
	vec_free(&cause->parts);
	free(cause->arguments);
	vec_free(&cause->rivals);
	*cause = (struct cause){};
}

void causes__free(cause_vec *causes)
{
	vec_for_each(cause, causes)
		cause__deinit(cause);
	vec_free(causes);
}

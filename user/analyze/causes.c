// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/causes.h"

#define MAX_CHAIN 8
#define FOLLOWED_CAUSES 8
/* So many threads of one process on our CPU are one cause, and not one each. */
#define CROWD 3

/* A cause, and the evidence for it. */
struct lead {
	struct cause cause;
	struct time_tally threads, tasks, syncs, stacks, culprits;
	VEC(struct lead_part {
		struct interval time;
		const struct thread *by;
	})
	parts;
};

struct inquiry {
	const struct scene *scene;
	const struct thread *owner;
	u32 depth;
	struct map by_key;
	VEC(struct lead *) leads;
};

enum thread_state reason__state(enum reason reason)
{
	if (reason == REASON_WORK)
		return STATE_RUNNING;
	return reason < REASON_THREAD ? STATE_RUNNABLE : STATE_BLOCKED;
}

static struct lead *lead_for(struct inquiry *inquiry, enum reason reason, const void *subject,
			     const struct thread *thread)
{
	const u64 words[] = { reason, (uintptr_t)subject, (uintptr_t)thread };
	struct lead *lead =
		map__get_or_make(&inquiry->by_key, hash_bytes(words, sizeof(words)), sizeof(*lead));

	if (!lead->cause.total_ns) {
		lead->cause.reason = reason;
		vec_push(&inquiry->leads, lead);
	}
	return lead;
}

static const struct label *child_task(const struct inquiry *inquiry, const struct thread *thread,
				      const struct stretch *stretch)
{
	u32 depth = thread == inquiry->owner ? inquiry->depth : 0;

	return stretch->task && stretch->task->depth >= depth ? stretch->task->label : NULL;
}

/* Causes differ in their reason, and work also in its task, and other waits in their culprit. */
static struct lead *charge(struct inquiry *inquiry, const struct thread *thread,
			   const struct stretch *stretch, enum reason reason,
			   const struct thread *by)
{
	const struct label *task = child_task(inquiry, thread, stretch);
	struct lead *lead =
		reason == REASON_WORK
			? lead_for(inquiry, reason, task, thread)
			: lead_for(inquiry, reason, reason == REASON_KERNEL ? NULL : by, NULL);
	s64 ns = stretch__ns(stretch);

	lead->cause.total_ns += ns;
	time_tally__add(&lead->threads, thread, ns);
	time_tally__add(&lead->tasks, task, ns);
	time_tally__add(&lead->syncs, stretch->sync, ns);
	time_tally__add(&lead->stacks, stretch->stack, ns);
	time_tally__add(&lead->culprits, by, ns);
	if (by)
		vec_push(&lead->parts, (struct lead_part){ stretch__interval(stretch), by });
	if (reason == REASON_KERNEL && stretch->switch_state & SWITCH_IO_WAIT)
		lead->cause.reason = REASON_DISK;
	return lead;
}

static void charge_work(struct inquiry *inquiry, const struct actor *actor,
			const struct stretch *stretch)
{
	struct lead *lead = charge(inquiry, actor->thread, stretch, REASON_WORK, NULL);
	const struct sample *samples = actor->samples.items;
	size_t first = 0, end = actor->samples.count;

	while (first < end) {
		size_t middle = first + (end - first) / 2;

		if (samples[middle].time < stretch->start)
			first = middle + 1;
		else
			end = middle;
	}
	for (; first < actor->samples.count && samples[first].time < stretch->end; first++)
		time_tally__add(&lead->cause.functions, samples[first].stack->frames[0], 1);
}

/* Returns how far the holders of `cpu` account for the stretch. */
static s64 charge_holders(struct inquiry *inquiry, const struct thread *thread,
			  struct stretch stretch, u32 cpu)
{
	struct stretch part = stretch;

	part.end = stretch.start;
	history_for_each(at, scene__cpu(inquiry->scene, cpu), stretch__interval(&stretch)) {
		const struct thread *holder = at.stretch.other;

		part.start = part.end;
		part.end = at.stretch.end;
		/*
		 * Moves between run queues are not recorded, but a thread does not wait on an idle
		 * one.
		 */
		if (!holder->tid && cpu != stretch.next_cpu)
			part.start = charge_holders(inquiry, thread, part, stretch.next_cpu);
		if (part.start == part.end)
			continue;
		if (holder == thread)
			charge(inquiry, thread, &part, REASON_CPU_UNKNOWN, NULL);
		else
			charge(inquiry, thread, &part,
			       holder->tid ? REASON_CPU_TAKEN : REASON_CPU_IDLE,
			       holder->tid ? holder : NULL);
	}
	return part.end;
}

static void charge_wait(struct inquiry *inquiry, const struct thread *thread,
			struct stretch stretch)
{
	if (stretch.switch_state & SWITCH_THROTTLED) {
		charge(inquiry, thread, &stretch, REASON_THROTTLED, NULL);
		return;
	}
	stretch.start = charge_holders(inquiry, thread, stretch, stretch.cpu);
	if (stretch.start < stretch.end)
		charge(inquiry, thread, &stretch, REASON_CPU_UNKNOWN, NULL);
}

static enum reason reason_for_sleep(const struct stretch *stretch)
{
	if (stretch->switch_state & (SWITCH_UNINTERRUPTIBLE | SWITCH_IO_WAIT))
		return REASON_KERNEL;
	if (stretch->switch_state & (SWITCH_STOPPED | SWITCH_TRACED))
		return REASON_STOPPED;
	if (stretch->is_open)
		return REASON_UNENDED;
	return stretch->other ? REASON_THREAD : REASON_TIMER;
}

static void examine(struct inquiry *inquiry, const struct thread *thread, struct interval time)
{
	const struct actor *actor = scene__actor(inquiry->scene, thread);

	history_for_each(at, &actor->history, time) {
		if (at.stretch.state == STATE_RUNNING)
			charge_work(inquiry, actor, &at.stretch);
		else if (at.stretch.state == STATE_RUNNABLE)
			charge_wait(inquiry, thread, at.stretch);
		else if (at.stretch.state == STATE_BLOCKED)
			charge(inquiry, thread, &at.stretch, reason_for_sleep(&at.stretch),
			       at.stretch.other);
	}
}

/* The innermost task that holds most of the culprit's time in tasks, unless that is little. */
static const struct label *task_meanwhile(const struct scene *scene, const struct lead *lead)
{
	const struct history *history = &scene__actor(scene, lead->cause.by)->history;
	struct time_tally innermost = {}, inclusive = {};
	const struct task_path *best = NULL;

	vec_for_each(part, &lead->parts)
		if (part->by == lead->cause.by)
			history_for_each(at, history, part->time)
				if (at.stretch.task)
					time_tally__add(&innermost, at.stretch.task,
							stretch__ns(&at.stretch));
	vec_for_each(share, &innermost.shares)
		for (const struct task_path *path = share->key; path; path = path->parent)
			time_tally__add(&inclusive, path, share->ns);
	best = time_tally__largest(&inclusive).key;
	vec_for_each(share, &inclusive.shares)
		if (share->ns > innermost.total / 2 &&
		    ((const struct task_path *)share->key)->depth > best->depth)
			best = share->key;
	if (innermost.total < time_tally__get(&lead->culprits, lead->cause.by) / 4)
		best = NULL;
	time_tally__free(&innermost);
	time_tally__free(&inclusive);
	return best ? best->label : NULL;
}

static cause_vec conclude(struct inquiry *inquiry, u32 links_left);

/* A culprit that was itself waiting passes the blame on. */
static void follow_waker(const struct scene *scene, struct lead *lead, u32 links_left)
{
	struct inquiry inquiry = { .scene = scene };
	cause_vec causes;

	vec_for_each(part, &lead->parts)
		if (part->by == lead->cause.by)
			examine(&inquiry, part->by, part->time);
	causes = conclude(&inquiry, links_left);
	vec_for_each(cause, &causes) {
		if (cause->reason == REASON_WORK || cause->total_ns < lead->cause.total_ns / 4)
			continue;
		lead->cause.because = xmemdup(cause, sizeof(*cause));
		/* As when a file system's journal thread does the writing. */
		if (lead->cause.reason == REASON_KERNEL && cause->reason == REASON_DISK)
			lead->cause.reason = REASON_DISK;
		*cause = (struct cause){};
		break;
	}
	causes__free(&causes);
}

static void settle(const struct inquiry *inquiry, struct lead *lead)
{
	struct cause *cause = &lead->cause;
	s64 samples = cause->functions.total;

	cause->ns = cause->total_ns;
	cause->thread = time_tally__largest(&lead->threads).key;
	cause->task = time_tally__majority(&lead->tasks);
	cause->sync = time_tally__majority(&lead->syncs);
	cause->stack = time_tally__largest(&lead->stacks).key;
	cause->by = time_tally__majority(&lead->culprits);
	cause->by_count = !!cause->by;
	if (cause->by)
		cause->by_task = task_meanwhile(inquiry->scene, lead);
	if (cause->reason == REASON_WORK && (cause->task || cause->thread != inquiry->owner)) {
		cause->by = cause->thread;
		cause->by_task = cause->task;
		cause->by_count = 1;
	}
	vec_for_each(share, &cause->functions.shares)
		share->ns = (s64)((double)share->ns / (double)samples * (double)cause->total_ns);
}

static void free_lead(struct lead *lead)
{
	time_tally__free(&lead->threads);
	time_tally__free(&lead->tasks);
	time_tally__free(&lead->syncs);
	time_tally__free(&lead->stacks);
	time_tally__free(&lead->culprits);
	vec_free(&lead->parts);
	free(lead);
}

static bool is_rival_from(const struct cause *cause, const struct process *process)
{
	return cause->reason == REASON_CPU_TAKEN && cause->by && cause->by->process == process;
}

/* The causes are sorted. A crowd in which one thread outweighs the rest stays apart. */
static void merge_crowds(cause_vec *causes)
{
	size_t kept = 0;

	for (size_t first = 0; first < MIN(causes->count, (size_t)FOLLOWED_CAUSES); first++) {
		struct cause *foremost = &causes->items[first],
			     *end = causes->items + causes->count;
		s64 total = 0;
		u32 count = 0;

		if (foremost->reason != REASON_CPU_TAKEN || !foremost->by)
			continue;
		for (const struct cause *cause = foremost; cause < end; cause++) {
			count += is_rival_from(cause, foremost->by->process);
			total += is_rival_from(cause, foremost->by->process) ? cause->total_ns : 0;
		}
		if (count < CROWD || foremost->total_ns > total * 2 / 3)
			continue;
		for (struct cause *cause = foremost + 1; cause < end; cause++)
			if (is_rival_from(cause, foremost->by->process))
				cause__deinit(cause);
		foremost->ns = foremost->total_ns = total;
		foremost->by_count = count;
	}
	vec_for_each(cause, causes)
		if (cause->total_ns)
			causes->items[kept++] = *cause;
	causes->count = kept;
}

static int compare_causes(const void *left, const void *right)
{
	const struct cause *a = left, *b = right;

	return COMPARE(b->ns, a->ns) ?: COMPARE(b->total_ns, a->total_ns)
					?: COMPARE(a->reason, b->reason);
}

static int compare_leads(const void *left, const void *right)
{
	const struct lead *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_causes(&a->cause, &b->cause);
}

static cause_vec conclude(struct inquiry *inquiry, u32 links_left)
{
	size_t followed = inquiry->owner ? FOLLOWED_CAUSES : 1;
	cause_vec causes = {};

	vec_for_each(lead, &inquiry->leads)
		settle(inquiry, *lead);
	vec_sort(&inquiry->leads, compare_leads);
	vec_for_each(entry, &inquiry->leads) {
		struct lead *lead = *entry;

		if (reason__state(lead->cause.reason) == STATE_BLOCKED && followed) {
			followed--;
			if (lead->cause.by && links_left)
				follow_waker(inquiry->scene, lead, links_left - 1);
		}
		vec_push(&causes, lead->cause);
		free_lead(lead);
	}
	vec_free(&inquiry->leads);
	map__free(&inquiry->by_key);
	merge_crowds(&causes);
	causes__sort(&causes);
	return causes;
}

cause_vec causes__find(const struct scene *scene, const struct critical_path *path,
		       const struct thread *owner, u32 depth)
{
	struct inquiry inquiry = { .scene = scene, .owner = owner, .depth = depth };

	vec_for_each(leg, &path->legs)
		examine(&inquiry, leg->thread, leg->time);
	return conclude(&inquiry, MAX_CHAIN);
}

void causes__sort(cause_vec *causes)
{
	vec_sort(causes, compare_causes);
}

void cause__deinit(struct cause *cause)
{
	time_tally__free(&cause->functions);
	if (cause->because)
		cause__deinit(cause->because);
	free(cause->because);
	*cause = (struct cause){};
}

void causes__free(cause_vec *causes)
{
	vec_for_each(cause, causes)
		cause__deinit(cause);
	vec_free(causes);
}

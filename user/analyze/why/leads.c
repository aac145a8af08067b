// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/why/leads.h"

#include <ctype.h>

/* So many rivals of one kind are one cause, and not one each. */
#define CROWD 3

u64 kin_of_name(const char *name)
{
	u64 hash = 1;

	for (; *name; name++)
		if (!isdigit((u8)*name))
			hash = hash * 1099511628211 ^ (u8)*name;
	return hash | 1;
}

static u64 key_of(const struct slice *leg, bool by_thread)
{
	const struct wait *wait = leg->detail ? &leg->detail->wait : &(struct wait){};
	const void *parts[] = { (void *)(uintptr_t)leg->reason, NULL };

	if (reason__is_own_running(leg->reason)) {
		parts[1] = leg->task   ? (const void *)leg->task->label
			   : by_thread ? leg->thread
				       : NULL;
	} else if (leg->reason == REASON_THREAD || leg->reason == REASON_SPIN ||
		   leg->reason == REASON_CPU_TAKEN) {
		parts[1] = leg->by;
	} else if (leg->reason == REASON_TIMER || leg->reason == REASON_NETWORK) {
		parts[1] = wait->name;
	}
	return hash_bytes(parts, sizeof(parts));
}

/* 0 if the lead has no kin of that sort. */
static u64 kin_key(const struct lead *lead, enum kin kin)
{
	const struct slice *leg = lead->legs.items[0];
	bool is_rival = lead->reason == REASON_CPU_TAKEN;
	const struct process *process;

	if (!leg->by || lead->kin ||
	    !(is_rival || lead->reason == REASON_THREAD || lead->reason == REASON_SPIN))
		return 0;
	process = leg->by->process;
	if (kin == KIN_NAME)
		return *leg->by->name ? kin_of_name(leg->by->name) : 0;
	if (kin == KIN_OBJECT)
		return is_rival || !leg->detail ? 0 : (uintptr_t)leg->detail->sync ?: leg->detail->wait.id;
	if (kin == KIN_PROCESS)
		return is_rival && process->pid ? (uintptr_t)process : 0;
	return is_rival && process->parent_pid > KTHREADD_PID ? process->parent_pid : 0;
}

struct crowd {
	struct lead *foremost;
	s64 ns;
	u32 count;
};

/* The leads are sorted. A crowd in which one outweighs the rest stays apart. */
static void merge_crowds(lead_vec *leads, enum kin kin)
{
	VEC(struct crowd *) crowd_of = {};
	struct map crowds = {};
	size_t kept = 0;

	vec_for_each(lead, leads) {
		u64 key = kin_key(lead, kin);
		struct crowd *crowd = key ? map__get_or_make(&crowds, key * REASONS + lead->reason,
							     sizeof(*crowd))
					  : NULL;

		vec_push(&crowd_of, crowd);
		if (crowd)
			*crowd = (struct crowd){ crowd->foremost ?: lead, crowd->ns + lead->ns,
						 crowd->count + 1 };
	}
	for (size_t i = 0; i < crowd_of.count; i++) {
		const struct crowd *crowd = crowd_of.items[i];
		struct lead *lead = &leads->items[i], *into = crowd ? crowd->foremost : lead;

		if (into == lead || (!into->kin && kin != KIN_OBJECT &&
				     (crowd->count < CROWD || into->ns > crowd->ns * 2 / 3)))
			continue;
		vec_append(&into->legs, lead->legs.items, lead->legs.count);
		into->ns += lead->ns;
		into->kin = kin;
		vec_free(&lead->legs);
	}
	vec_for_each(lead, leads)
		if (lead->legs.count)
			leads->items[kept++] = *lead;
	leads->count = kept;
	vec_free(&crowd_of);
	map__free_values(&crowds);
}

static int compare_leads(const void *left, const void *right)
{
	const struct lead *a = left, *b = right;

	return COMPARE(b->ns, a->ns) ?: COMPARE(a->legs.items[0], b->legs.items[0]);
}

static void drop_thin_samples(const struct window *window, history *legs)
{
	s64 least = timeline__summary(window__timeline(window))->tick_ns * 5 / 2,
	    sums[REASONS] = {};

	vec_for_each(leg, legs)
		sums[leg->reason] += slice__ns(leg);
	vec_for_each(leg, legs) {
		if (reason__is_sampled(leg->reason) && sums[leg->reason] < least) {
			leg->reason = REASON_WORK;
			leg->detail = NULL;
		}
	}
}

lead_vec leads__find(const struct window *window, history *legs, bool by_thread)
{
	struct map places = {};
	lead_vec leads = {};

	drop_thin_samples(window, legs);
	vec_for_each(leg, legs) {
		u64 key = key_of(leg, by_thread);
		uintptr_t place = (uintptr_t)map__get(&places, key);

		if (leg->reason == REASON_UNKNOWN)
			continue;
		if (!place) {
			vec_push(&leads, (struct lead){ leg->reason });
			place = leads.count;
			map__put(&places, key, (void *)place);
		}
		vec_push(&leads.items[place - 1].legs, leg);
		leads.items[place - 1].ns += slice__ns(leg);
	}
	map__free(&places);
	vec_sort(&leads, compare_leads);
	for (int kin = KIN_NONE + 1; kin < KINS && leads.count > 1; kin++) {
		merge_crowds(&leads, kin);
		vec_sort(&leads, compare_leads);
	}
	return leads;
}

void leads__free(lead_vec *leads)
{
	vec_for_each(lead, leads)
		vec_free(&lead->legs);
	vec_free(leads);
}

static void add_functions(const struct window *window, const struct lead *lead,
			  struct time_tally *functions)
{
	vec_for_each(leg, &lead->legs) {
		size_t count;
		const struct sample *samples =
			window__samples(window, (*leg)->thread, (*leg)->time, &count);

		for (size_t i = 0; i < count; i++)
			time_tally__add(functions, samples[i].stack->frames[0],
					samples[i].period_ns);
	}
	vec_for_each(share, &functions->shares)
		share->ns = (s64)((double)share->ns / (double)functions->total * (double)lead->ns);
}

enum facet {
	THREADS,
	PARTIES,
	TASKS,
	PATHS,
	SYNCS,
	SYSCALLS,
	OBJECTS,
	FACETS
};

struct cause lead__settle(const struct window *window, const struct lead *lead)
{
	struct cause cause = { lead->reason, lead->ns, lead->ns, .hull.start = INT64_MAX,
			       .kin = lead->kin };
	struct time_tally facets[FACETS] = {}, stacks = {};
	const struct detail none = {};

	vec_for_each(item, &lead->legs) {
		const struct slice *leg = *item;
		const struct detail *detail = leg->detail ?: &none;
		const void *keys[FACETS] = {
			leg->thread,	  leg->by,	leg->task ? leg->task->label : NULL,
			leg->task,	  detail->sync, detail->wait.syscall,
			detail->wait.name
		};

		for (int facet = 0; facet < FACETS; facet++)
			/* Of brief sleeps only a sample is described. */
			if (facet < SYSCALLS || leg->detail)
				time_tally__add(&facets[facet], keys[facet], slice__ns(leg));
	}
	cause.thread = time_tally__largest(&facets[THREADS]).key;
	cause.task = time_tally__majority(&facets[TASKS]);
	cause.path = cause.task ? time_tally__largest(&facets[PATHS]).key : NULL;
	cause.sync = time_tally__majority(&facets[SYNCS]);
	cause.wait.syscall = time_tally__majority(&facets[SYSCALLS]);
	cause.wait.name = time_tally__majority(&facets[OBJECTS]);
	cause.by = lead->kin ? time_tally__largest(&facets[PARTIES]).key
			     : time_tally__majority(&facets[PARTIES]);
	cause.by_count = lead->kin ? facets[PARTIES].shares.count : !!cause.by;
	vec_for_each(item, &lead->legs) {
		const struct slice *leg = *item;
		const struct detail *detail = leg->detail ?: &none;

		/* A stack is shown beside the cause's thread, so it must be that one's. */
		if (leg->thread != cause.thread)
			continue;
		cause.hull = (struct interval){ MIN(cause.hull.start, leg->time.start),
						MAX(cause.hull.end, leg->time.end) };
		time_tally__add(&stacks, detail->stack, slice__ns(leg));
		if (slice__ns(leg) <= interval__ns(cause.longest))
			continue;
		cause.longest = leg->time;
		cause.wait.id = detail->wait.id;
		cause.wait.kind =
			detail->wait.name == cause.wait.name ? detail->wait.kind : OBJECT_NONE;
	}
	cause.stack = time_tally__largest(&stacks).key;
	if (reason__state(lead->reason) == STATE_RUNNING)
		add_functions(window, lead, &cause.functions);
	for (int facet = 0; facet < FACETS; facet++)
		time_tally__free(&facets[facet]);
	time_tally__free(&stacks);
	return cause;
}

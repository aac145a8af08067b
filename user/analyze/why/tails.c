// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/why/tails.h"

#include "analyze/stats/labels.h"
#include "analyze/why/leads.h"

#define MAX_GROUPS 16

/* A peer or a timer is to a wait what a culprit is to others. NULL for those. */
static const char *source_of(const struct finding *finding)
{
	const struct cause *cause = finding__main_cause(finding),
			   *root = cause ? cause__root(cause) : NULL;

	return root && (root->reason == REASON_TIMER || root->reason == REASON_NETWORK)
		       ? root->wait.name
		       : NULL;
}

/* `sources` counts the findings of each. A client's port differs each time, and makes no group. */
static u64 key_of(const struct finding *finding, const struct time_tally *sources)
{
	const struct cause *cause = finding__main_cause(finding),
			   *root = cause ? cause__root(cause) : NULL;
	u64 parts[6] = { (uintptr_t)finding->candidate->usual->population };

	if (cause) {
		const struct thread *culprit = root->by ?: root->thread;
		const struct label *task = root->by_task ? root->by_task->label : root->task;

		parts[1] = cause->reason + 1;
		parts[2] = root->reason;
		parts[3] = (uintptr_t)task;
		parts[4] = task || root->reason == REASON_WORK ? kin_of_name(culprit->process->name)
							       : kin_of_name(culprit->name);
		if (time_tally__get(sources, source_of(finding)) > 1)
			parts[5] = (uintptr_t)source_of(finding);
	}
	return hash_bytes(parts, sizeof(parts));
}

static int compare_descending(const void *left, const void *right)
{
	return COMPARE(*(const s64 *)right, *(const s64 *)left);
}

/* The explained instances are the slowest, so the others are what the distribution has below. */
static s64 p99_without(const struct tail *tail, const struct tail_group *spared)
{
	struct distribution *all = &tail->population->durations;
	u64 above = all->count - percentile_rank(all->count, 99),
	    others = all->count - tail->explained;
	VEC(s64) slow = {};
	s64 p99 = 0;

	vec_for_each(group, &tail->groups)
		vec_for_each(member, &group->members)
			vec_push(&slow, instance__ns(&(*member)->candidate->instance) -
						(group == spared && group->cause
							 ? (*member)->causes.items->ns
							 : 0));
	vec_sort(&slow, compare_descending);
	/* The values from the top down to p99 are some number of slow ones, and the rest others. */
	for (u64 taken = 0; taken <= MIN(slow.count, above + 1); taken++) {
		u64 rest = above + 1 - taken;
		s64 least = taken ? slow.items[taken - 1] : INT64_MAX;

		if (rest > others)
			continue;
		if (rest)
			least = MIN(least, (s64)distribution__at_rank(all, others + 1 - rest));
		p99 = MAX(p99, least);
	}
	vec_free(&slow);
	return MIN(p99, tail->p99);
}

static int compare_groups(const void *left, const void *right)
{
	const struct tail_group *a = left, *b = right;

	return COMPARE(b->members.count, a->members.count) ?: COMPARE(b->ns, a->ns) ?: COMPARE(a->example, b->example);
}

static int compare_tails(const void *left, const void *right)
{
	const struct tail *a = left, *b = right;

	return COMPARE(b->ns, a->ns) ?: compare_labels(a->population->label, b->population->label);
}

/* Gives the index of the item with that key, which is `count` if it is new. */
static size_t place_for(struct map *places, u64 key, size_t count)
{
	if (!map__get(places, key))
		map__put(places, key, (void *)(count + 1));
	return (uintptr_t)map__get(places, key) - 1;
}

static void add_finding(tail_vec *tails, struct map *places, const struct finding *finding, u64 key)
{
	struct population *population = finding->candidate->usual->population;
	size_t place = place_for(places, (uintptr_t)population, tails->count);
	struct tail *tail = vec_at(tails, place);
	const struct cause *cause = finding__main_cause(finding);
	struct tail_group *group;

	place = place_for(places, key, tail->groups.count);
	group = vec_at(&tail->groups, place);
	tail->population = population;
	tail->explained++;
	group->objects_differ |=
		cause && group->cause &&
		cause__root(cause)->wait.name != cause__root(group->cause)->wait.name;
	tail->ns += candidate__ns_to_explain(finding->candidate);
	if (!group->example || instance__ns(&finding->candidate->instance) >
				       instance__ns(&group->example->candidate->instance)) {
		group->example = finding;
		group->cause = cause;
	}
	group->ns += cause ? cause->ns : candidate__ns_to_explain(finding->candidate);
	vec_push(&group->members, finding);
}

static void finish(struct tail *tail, const struct traits *traits)
{
	struct population *population = tail->population;

	population->slow = MAX(population->slow, tail->explained);
	tail->p99 = (s64)distribution__percentile(&population->durations, 99);
	tail->traits = traits__find(traits, population);
	vec_sort(&tail->groups, compare_groups);
	for (size_t i = 0; i < MIN(tail->groups.count, (size_t)MAX_GROUPS); i++)
		tail->groups.items[i].p99_without = p99_without(tail, &tail->groups.items[i]);
	while (tail->groups.count > MAX_GROUPS) {
		tail->groups.count--;
		vec_free(&tail->groups.items[tail->groups.count].members);
	}
}

tail_vec tails__find(const struct finding *findings, size_t count, const struct traits *traits)
{
	struct time_tally sources = {};
	struct map places = {};
	tail_vec tails = {};

	for (size_t i = 0; i < count; i++)
		time_tally__add(&sources, source_of(&findings[i]),
				findings[i].candidate->is_in_tail);
	for (size_t i = 0; i < count; i++)
		if (findings[i].candidate->is_in_tail)
			add_finding(&tails, &places, &findings[i], key_of(&findings[i], &sources));
	time_tally__free(&sources);
	map__free(&places);
	vec_for_each(tail, &tails)
		finish(tail, traits);
	vec_sort(&tails, compare_tails);
	return tails;
}

void tails__free(tail_vec *tails)
{
	vec_for_each(tail, tails) {
		vec_for_each(group, &tail->groups)
			vec_free(&group->members);
		vec_free(&tail->groups);
		vec_free(&tail->traits);
	}
	vec_free(tails);
}

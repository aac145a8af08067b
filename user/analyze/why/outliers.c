// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/why/outliers.h"

#include "analyze/stats/arguments.h"

/* An outlier with less extra time than this does not hide tasks that are always slow. */
#define NOTABLE_EXTRA NS_PER_MS
/* One with less is in no tail: an interrupt can take that long. */
#define LEAST_EXTRA (200 * NS_PER_US)
/* One that lost so many times less than another is passed over, unless it is far from typical. */
#define DWARFED 10
#define FAR_FROM_TYPICAL 4
/* A process with fewer instances is not judged apart. */
#define LEAST_OWN_COUNT 16
#define MAX_IN_TAILS 4096
/* Several candidates may turn out to be one incident. */
#define SPARE_CANDIDATES 64
/* The milder part of a long tail often has another cause, which the page shows an example of. */
#define MILDER_CANDIDATES 16

static bool differs(struct row *row, s64 median)
{
	s64 own = (s64)distribution__percentile(&row->durations, 50);

	return row->process && row->durations.count >= LEAST_OWN_COUNT &&
	       llabs(own - median) > MIN(own, median) / 4;
}

/* The second quarter: typical, and free of slow ones even if half of all are. */
static void keep_typical_examples(instance_vec *examples)
{
	size_t first = examples->count / 2, last = examples->count - 1 - examples->count / 4;
	size_t step = (last - first) / 8 + 1, kept = 0;

	if (!examples->count)
		return;
	vec_sort(examples, compare_instances);
	for (size_t i = first; i <= last; i += step)
		examples->items[kept++] = examples->items[i];
	examples->count = kept;
}

static enum rank rank_of(const struct candidate *candidate, bool is_longest)
{
	const struct instance *instance = &candidate->instance;
	bool is_notable = candidate__ns_to_explain(candidate) >= NOTABLE_EXTRA;

	if (candidate->is_outlier)
		return is_notable ? RANK_OUTLIER : RANK_LONGEST;
	if (instance->is_unended && is_notable && !candidate->usual->count)
		return RANK_UNENDED;
	/* Pools and main loops are open when a trace ends, and nothing is wrong with that. */
	return is_longest && !instance->is_cut ? RANK_LONGEST : RANK_FILLER;
}

static void set_tail(struct usual *usual, const struct distribution *durations, s64 margin)
{
	s64 worst = (s64)durations->max - usual->typical;
	s64 least = MIN(MAX(worst / DWARFED, NOTABLE_EXTRA),
			MAX(usual->typical * FAR_FROM_TYPICAL, LEAST_EXTRA));

	usual->slow_above = usual->typical + MAX(least, margin);
	usual->population->slow += distribution__count_above(durations, usual->slow_above);
}

/* `rows` are judged together. */
static void judge(struct outliers *outliers, struct population *population, const row_vec *rows,
		  u32 process_index, u32 wanted, u64 trigger)
{
	struct usual *usual = xmemdup(&(struct usual){ population, process_index }, sizeof(*usual));
	struct distribution durations = {};
	instance_vec slowest = {};
	s64 margin;

	vec_push(&population->usuals, usual);
	vec_for_each(row, rows) {
		distribution__merge(&durations, &(*row)->durations);
		vec_append(&slowest, (*row)->slowest.items, (*row)->slowest.count);
		vec_append(&usual->examples, (*row)->examples.items, (*row)->examples.count);
	}
	usual->count = durations.count;
	usual->typical = (s64)distribution__percentile(&durations, 50);
	margin = 6 * (usual->typical - (s64)distribution__percentile(&durations, 25));
	margin = CLAMP(margin, usual->typical / 8, usual->typical);
	set_tail(usual, &durations, margin);
	keep_typical_examples(&usual->examples);
	vec_sort(&slowest, compare_instances);
	vec_for_each(instance, &slowest) {
		s64 ns = instance__ns(instance);
		struct candidate candidate = {
			*instance, usual,
			.is_outlier = usual->count && ns - usual->typical > margin,
			.is_in_tail = !instance->is_cut && ns > usual->slow_above
		};

		candidate.rank = instance->serial == trigger
					 ? RANK_TRIGGER
					 : rank_of(&candidate, instance == slowest.items);
		if (instance < slowest.items + wanted || candidate.is_in_tail ||
		    candidate.rank < RANK_LONGEST)
			vec_push(&outliers->candidates, candidate);
	}
	distribution__free(&durations);
	vec_free(&slowest);
}

static void judge_name(struct outliers *outliers, struct row *first, u32 wanted, u64 trigger)
{
	struct population *population =
		xmemdup(&(struct population){ first->label, first->is_group }, sizeof(*population));
	row_vec alike = {};
	s64 median;

	vec_push(&outliers->populations, population);
	for (struct row *row = first; row; row = row->next)
		distribution__merge(&population->durations, &row->durations);
	median = (s64)distribution__percentile(&population->durations, 50);
	for (struct row *row = first; row; row = row->next) {
		if (first->next && differs(row, median))
			judge(outliers, population, &(row_vec){ &row, 1 }, row->process->index,
			      wanted, trigger);
		else
			vec_push(&alike, row);
	}
	if (alike.count)
		judge(outliers, population, &alike, UINT32_MAX, wanted, trigger);
	vec_free(&alike);
}

static int compare_ranks(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	if (a->rank != b->rank)
		return COMPARE(a->rank, b->rank);
	return COMPARE(candidate__ns_to_explain(b), candidate__ns_to_explain(a))
		       ?: compare_instances(&a->instance, &b->instance);
}

static int compare_durations(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return COMPARE(a->rank, b->rank) ?: compare_instances(&a->instance, &b->instance);
}

static void rank_by_tails(struct outliers *outliers)
{
	s64 worst = 0;

	vec_for_each(each, &outliers->candidates)
		if (each->rank <= RANK_OUTLIER && each->is_outlier)
			worst = MAX(worst, candidate__ns_to_explain(each));
	vec_for_each(each, &outliers->candidates) {
		s64 extra = candidate__ns_to_explain(each);
		bool is_dwarfed =
			extra < worst / DWARFED && extra < each->usual->typical * FAR_FROM_TYPICAL;

		if (worst &&
		    (each->rank == RANK_LONGEST || (each->rank == RANK_OUTLIER && is_dwarfed)))
			each->rank = RANK_FILLER;
	}
	vec_sort(&outliers->candidates, compare_ranks);
}

static void rank_by_duration(struct outliers *outliers)
{
	vec_for_each(each, &outliers->candidates) {
		bool is_dull = each->instance.is_cut && !each->is_outlier && each->usual->count;

		if (each->rank != RANK_TRIGGER)
			each->rank = is_dull ? RANK_FILLER : RANK_LONGEST;
	}
	vec_sort(&outliers->candidates, compare_durations);
}

/* Whether no earlier one of its name lay between the same powers of two. */
static bool is_first_of_its_size(struct map *sizes, struct candidate *candidate)
{
	u64 key[] = { (uintptr_t)candidate->usual->population,
		      __builtin_clzll(instance__ns(&candidate->instance) | 1) };

	return !map__put(sizes, hash_bytes(key, sizeof(key)), candidate);
}

struct outliers outliers__choose(struct harvest *harvest, u32 wanted, bool by_duration)
{
	const row_vec *rows = harvest__finish(harvest);
	size_t kept = 0, listed = 0, in_tails = 0;
	struct outliers outliers = {};
	bool has_unended = false;
	struct map sizes = {};

	vec_for_each(row, rows)
		if ((*row)->is_wanted)
			judge_name(&outliers, *row, wanted, harvest__trigger(harvest));
	if (by_duration)
		rank_by_duration(&outliers);
	else
		rank_by_tails(&outliers);
	vec_for_each(each, &outliers.candidates) {
		size_t room = wanted + (each->is_outlier && !by_duration ? SPARE_CANDIDATES : 0);

		each->may_be_listed = listed < room || (each->rank == RANK_UNENDED && !has_unended);
		each->is_in_tail &= in_tails < MAX_IN_TAILS;
		if (each->is_in_tail && !by_duration && is_first_of_its_size(&sizes, each))
			each->may_be_listed |= listed < room + MILDER_CANDIDATES;
		if (!each->may_be_listed && !each->is_in_tail)
			continue;
		has_unended |= each->rank == RANK_UNENDED;
		listed += each->may_be_listed;
		in_tails += each->is_in_tail;
		each->instance.arguments = arguments__copy(each->instance.arguments);
		outliers.candidates.items[kept++] = *each;
	}
	outliers.candidates.count = kept;
	map__free(&sizes);
	return outliers;
}

void outliers__free(struct outliers *outliers)
{
	vec_for_each(candidate, &outliers->candidates)
		free(candidate->instance.arguments);
	vec_for_each(population, &outliers->populations) {
		vec_for_each(usual, &(*population)->usuals) {
			vec_free(&(*usual)->examples);
			free(*usual);
		}
		vec_free(&(*population)->usuals);
		distribution__free(&(*population)->durations);
		free(*population);
	}
	vec_free(&outliers->candidates);
	vec_free(&outliers->populations);
}

// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/why/traits.h"

#include <math.h>

#include "timeline/value.h"

#define MAX_GUESSES 32 /* for one name */
#define MAX_TRAITS 4
/* A value must be so many times as common among the slow ones, and a number so many times as large.
 */
#define CONTRAST 4
/* The likelihood that so many slow ones have the value by chance. */
#define SIGNIFICANT 0.001

struct guess {
	struct trait trait;
	u64 slow, others; /* that have it */
	double sum;	  /* of the others' numbers */
	u64 numbers;
};

struct subject {
	const struct population *population;
	VEC(const struct argument *) arguments; /* of the slow instances that are explained */
	u64 explained;
	VEC(struct guess) guesses;
	u64 slow, others;
};

struct traits {
	struct map subjects; /* by label */
	struct filter filter;
	bool are_wanted;
};

static bool is_number(const struct value *value)
{
	return value__is_numeric(value) && value->count == 1;
}

static double number_of(const struct value *value)
{
	return number__to_double(value__number(value, 0));
}

static int compare_values(const struct value *a, const struct value *b)
{
	if (is_number(a) && is_number(b) && number_of(a) != number_of(b) &&
	    !isunordered(number_of(a), number_of(b)))
		return COMPARE(number_of(a), number_of(b));
	if (a->type != b->type || a->count != b->count)
		return COMPARE(a->type, b->type) ?: COMPARE(a->count, b->count);
	return memcmp(a->data, b->data, (size_t)a->count * value_type_size(a->type));
}

static int compare_arguments(const void *left, const void *right)
{
	const struct argument *a = *(void *const *)left, *b = *(void *const *)right;

	return strcmp(a->key, b->key) ?: compare_values(&a->value, &b->value);
}

static void add_guess(struct subject *subject, const struct argument *argument, bool is_least)
{
	if (subject->guesses.count < MAX_GUESSES && !argument->value.truncated)
		vec_push(&subject->guesses,
			 (struct guess){ { argument->key, argument->value, is_least } });
}

/* For one key's sorted values: those that a third share, and a bound that most numbers reach. */
static void guess_from(struct subject *subject, const struct argument **values, size_t count)
{
	size_t least = MAX(subject->explained / 3, (u64)2), first = 0;

	for (size_t i = 1; i <= count; i++) {
		if (i < count && !compare_values(&values[i]->value, &values[first]->value))
			continue;
		if (i - first >= least)
			add_guess(subject, values[first], false);
		first = i;
	}
	for (size_t part = 1; part <= 2 && count >= least; part++) {
		const struct argument *bound = values[part == 1 ? 0 : count / 4];

		if (is_number(&bound->value) &&
		    compare_values(&bound->value, &values[count - 1]->value))
			add_guess(subject, bound, true);
	}
}

static void make_guesses(struct subject *subject)
{
	const struct argument **all = subject->arguments.items;
	size_t first = 0;

	vec_sort(&subject->arguments, compare_arguments);
	for (size_t i = 1; i <= subject->arguments.count; i++) {
		if (i < subject->arguments.count && all[i]->key == all[first]->key)
			continue;
		guess_from(subject, all + first, i - first);
		first = i;
	}
	vec_free(&subject->arguments);
}

struct traits *traits__new(const struct outliers *outliers, const struct filter *filter)
{
	struct traits *traits = xmemdup(&(struct traits){ .filter = *filter }, sizeof(*traits));

	vec_for_each(candidate, &outliers->candidates) {
		const struct population *population = candidate->usual->population;
		struct subject *subject;

		if (!candidate->is_in_tail || population->is_group)
			continue;
		subject = map__get_or_make(&traits->subjects, population->label->index,
					   sizeof(*subject));
		subject->population = population;
		subject->explained++;
		for (const struct argument *each = candidate->instance.arguments; each;
		     each = each->next)
			vec_push(&subject->arguments, each);
	}
	map_for_each(entry, &traits->subjects) {
		make_guesses(entry->value);
		traits->are_wanted |= ((struct subject *)entry->value)->guesses.count != 0;
	}
	return traits;
}

void traits__free(struct traits *traits)
{
	map_for_each(entry, &traits->subjects)
		vec_free(&((struct subject *)entry->value)->guesses);
	map__free_values(&traits->subjects);
	free(traits);
}

bool traits__are_wanted(const struct traits *traits)
{
	return traits->are_wanted;
}

static bool is_slow(const struct population *population, const struct span *span)
{
	s64 slow_above = INT64_MAX;

	vec_for_each(usual, &population->usuals) {
		if ((*usual)->process_index == span->thread->process->index)
			return span->end - span->start > (*usual)->slow_above;
		if ((*usual)->process_index == UINT32_MAX)
			slow_above = (*usual)->slow_above;
	}
	return span->end - span->start > slow_above;
}

static void count_guess(struct guess *guess, const struct argument *argument, bool slow)
{
	const struct trait *trait = &guess->trait;

	while (argument && argument->key != trait->key)
		argument = argument->next;
	if (!argument || (trait->is_least && !is_number(&argument->value)))
		return;
	if (trait->is_least ? number_of(&argument->value) >= number_of(&trait->value)
			    : !compare_values(&argument->value, &trait->value))
		++*(slow ? &guess->slow : &guess->others);
	if (trait->is_least && !slow) {
		guess->sum += fabs(number_of(&argument->value));
		guess->numbers++;
	}
}

static void on_span_end(void *context, struct span *span)
{
	struct traits *traits = context;
	struct subject *subject = map__get(&traits->subjects, span->label->index);
	bool slow;

	if (!subject || span->cut ||
	    !filter__takes_pid(&traits->filter, span->thread->process->pid))
		return;
	slow = is_slow(subject->population, span);
	++*(slow ? &subject->slow : &subject->others);
	vec_for_each(guess, &subject->guesses)
		count_guess(guess, span->arguments, slow);
}

struct observer traits__observer(struct traits *traits)
{
	return (struct observer){ traits, .span_end = on_span_end };
}

static bool sets_apart(const struct subject *subject, const struct guess *guess,
		       const struct trait *trait)
{
	double chance =
		(double)(guess->slow + guess->others) / (double)(subject->slow + subject->others);

	/* Serial numbers and times are high at the end of a run, but never so far above their mean.
	 */
	if (trait->is_least &&
	    !(number_of(&trait->value) > CONTRAST * guess->sum / (double)guess->numbers))
		return false;
	return trait->slow_share >= 1.0 / 3 && trait->slow_share >= CONTRAST * trait->other_share &&
	       (double)guess->slow * log(chance / trait->slow_share) < log(SIGNIFICANT);
}

trait_vec traits__find(const struct traits *traits, const struct population *population)
{
	const struct subject *subject = map__get(&traits->subjects, population->label->index);
	trait_vec found = {};

	if (!subject || subject->population != population || !subject->slow || !subject->others)
		return found;
	vec_for_each(guess, &subject->guesses) {
		const struct trait *last = found.count ? &found.items[found.count - 1] : NULL;
		struct trait trait = guess->trait;

		trait.slow_share = (double)guess->slow / (double)subject->slow;
		trait.other_share = (double)guess->others / (double)subject->others;
		/* A bound is of use only where no other trait of that key has been found. */
		if (trait.is_least && last && last->key == trait.key)
			continue;
		if (found.count < MAX_TRAITS && sets_apart(subject, guess, &trait))
			vec_push(&found, trait);
	}
	return found;
}

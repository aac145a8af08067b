// SPDX-License-Identifier: BSD-3-Clause
/* What must hold for any trace, tried on random ones. */
#include "analyze/why/why.h"
#include "tests/unit/random_run.h"
#include "tests/unit/testing.h"
#include "tests/unit/trace_builder.h"
#include "timeline/timeline.h"

#define RUNS 60

/* In ticks. */
struct seen_task {
	struct true_task task;
	u32 cut;
	s64 states[THREAD_STATES];
};

typedef VEC(struct seen_task) seen_vec;

static s64 ticks_of(s64 ns)
{
	assert_int_equal(ns % RUN_TICK, 0);
	return ns / RUN_TICK;
}

static void on_span_end(void *context, struct span *span)
{
	struct seen_task seen = { { span->thread->tid - RUN_FIRST_TID, span->depth,
				    span->label->name[0], ticks_of(span->start - MADE_UP_START),
				    ticks_of(span->end - MADE_UP_START) },
				  span->cut };
	s64 sum = 0;

	for (int state = 0; state < THREAD_STATES; state++) {
		seen.states[state] = ticks_of(span->state_ns[state]);
		sum += span->state_ns[state];
	}
	assert_int_equal(sum, span->end - span->start);
	vec_push((seen_vec *)context, seen);
}

static int compare_tasks(const void *left, const void *right)
{
	const struct true_task *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: COMPARE(a->thread, b->thread) ?: COMPARE(a->depth, b->depth);
}

static seen_vec read_tasks(const struct random_run *run, s64 from, s64 to)
{
	struct timeline *timeline =
		timeline__new(&(struct filter){ .from = from * RUN_TICK, .to = to * RUN_TICK });
	struct trace_reader *reader = random_run__read(run);
	seen_vec seen = {};

	assert_int_equal(
		timeline__play(timeline, reader,
			       &(struct observer){ .context = &seen, .span_end = on_span_end }),
		0);
	timeline__free(timeline);
	trace_reader__close(reader);
	vec_sort(&seen, compare_tasks);
	return seen;
}

static void assert_is_task(const struct random_run *run, const struct seen_task *seen,
			   const struct true_task *task, u32 cut)
{
	s64 states[THREAD_STATES] = {};

	assert_int_equal(seen->task.start, task->start);
	assert_int_equal(seen->task.end, task->end);
	assert_int_equal(seen->task.thread, task->thread);
	assert_int_equal(seen->task.depth, task->depth);
	assert_int_equal(seen->task.name, task->name);
	assert_int_equal(seen->cut, cut);
	for (s64 tick = task->start; tick < task->end; tick++)
		states[run->states[task->thread][tick]]++;
	for (int state = 0; state < THREAD_STATES; state++)
		assert_int_equal(seen->states[state], states[state]);
}

static void states_are_those_of_a_naive_model(void **state)
{
	s64 totals[THREAD_STATES] = {};

	for (u64 seed = 0; seed < RUNS; seed++) {
		struct random_run *run = random_run__new(seed);
		seen_vec seen = read_tasks(run, 0, 0);

		assert_int_equal(seen.count, run->tasks.count);
		for (size_t i = 0; i < seen.count; i++) {
			const struct true_task *task = &run->tasks.items[i];

			assert_is_task(run, &seen.items[i], task,
				       task->end == RUN_TICKS ? CUT_END : 0);
			for (int kind = 0; kind < THREAD_STATES; kind++)
				totals[kind] += seen.items[i].states[kind];
		}
		vec_free(&seen);
		random_run__free(run);
	}
	for (int kind = 0; kind < THREAD_STATES; kind++)
		assert_true(totals[kind] > RUN_TICKS);
}

/* An event at `from` is in the range, and one at `to` is not. */
static seen_vec cut_to_range(const seen_vec *all, s64 from, s64 to)
{
	seen_vec cut = {};

	vec_for_each(whole, all) {
		struct seen_task part = *whole;

		if (part.task.end < from || part.task.start >= to)
			continue;
		part.cut |= (part.task.start < from ? CUT_START : 0) |
			    (part.task.end >= to ? CUT_END : 0);
		part.task.start = MAX(part.task.start, from);
		part.task.end = MIN(part.task.end, to);
		vec_push(&cut, part);
	}
	vec_sort(&cut, compare_tasks);
	return cut;
}

static void a_range_is_that_part_of_a_full_read(void **state)
{
	u64 dice = 1;

	for (u64 seed = 0; seed < RUNS; seed++) {
		struct random_run *run = random_run__new(seed);
		seen_vec all = read_tasks(run, 0, 0);

		for (int i = 0; i < 8; i++) {
			s64 from = random_below(&dice, RUN_TICKS - 1);
			s64 length = 1 + random_magnitude(&dice, 12);
			s64 to = MIN(from + length, RUN_TICKS - 1);
			seen_vec seen = read_tasks(run, from, to);
			seen_vec wanted = cut_to_range(&all, from, to);

			assert_int_equal(seen.count, wanted.count);
			for (size_t k = 0; k < seen.count && k < wanted.count; k++)
				assert_is_task(run, &seen.items[k], &wanted.items[k].task,
					       wanted.items[k].cut);
			vec_free(&seen);
			vec_free(&wanted);
		}
		vec_free(&all);
		random_run__free(run);
	}
}

static void assert_causes_fit(const struct finding *finding)
{
	s64 length = instance__ns(&finding->candidate->instance), sum = 0;

	vec_for_each(cause, &finding->causes) {
		assert_in_range(cause->ns, 1, cause->total_ns);
		for (const struct cause *link = cause; link->because; link = link->because)
			assert_in_range(link->because->ns, 1, link->total_ns);
		sum += cause->total_ns;
	}
	assert_in_range(sum, 0, length);
}

static void causes_never_exceed_the_instance(void **state)
{
	size_t causes = 0;

	for (u64 seed = 0; seed < RUNS; seed++) {
		struct why_options options = { .task = seed % 2 ? "*" : NULL,
					       .count = 20,
					       .fills_count = true };
		struct random_run *run = random_run__new(seed);
		struct trace_reader *reader = random_run__read(run);
		struct timeline *timeline = timeline__new(NULL);
		struct why why;

		assert_int_equal(why__run(&why, &options, timeline, reader), 0);
		vec_for_each(finding, &why.listed) {
			assert_causes_fit(*finding);
			causes += (*finding)->causes.count;
		}
		why__free(&why);
		timeline__free(timeline);
		trace_reader__close(reader);
		random_run__free(run);
	}
	assert_true(causes > 10UL * RUNS);
}

/* Each reason has a typical length of its own, so that some are far shorter than others. */
static history random_history(u64 *seed, size_t count)
{
	history slices = {};
	u32 bits[REASONS];
	s64 time = NS_PER_S;

	for (int reason = 0; reason < REASONS; reason++)
		bits[reason] = 8 + random_below(seed, 5);
	while (slices.count < count) {
		struct slice slice = { { time }, .reason = random_below(seed, REASONS) };

		slice.time.end = time += 1 + random_magnitude(seed, bits[slice.reason]);
		history__add(&slices, &slice);
	}
	return slices;
}

static void compacting_keeps_each_total(void **state)
{
	const size_t kept = 2000;

	for (u64 round = 0, seed = 1; round < RUNS; round++) {
		history slices = random_history(&seed, 20000);
		s64 before[THREAD_STATES] = {}, after[THREAD_STATES] = {}, time = NS_PER_S;

		history__split(&slices, before);
		history__compact(&slices, kept);
		history__split(&slices, after);
		assert_in_range(slices.count, 1, kept);
		vec_for_each(slice, &slices) {
			assert_int_equal(slice->time.start, time);
			time = slice->time.end;
		}
		assert_memory_equal(before, after, sizeof(before));
		vec_free(&slices);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(states_are_those_of_a_naive_model),
		cmocka_unit_test(a_range_is_that_part_of_a_full_read),
		cmocka_unit_test(causes_never_exceed_the_instance),
		cmocka_unit_test(compacting_keeps_each_total),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

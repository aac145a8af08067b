// SPDX-License-Identifier: BSD-3-Clause
#include "tests/unit/testing.h"
#include "tests/unit/trace_builder.h"
#include "timeline/model/clock.h"
#include "timeline/timeline.h"

#define THREAD 101
#define WORDS(...) (const u64[]){ __VA_ARGS__ }, sizeof((u64[]){ __VA_ARGS__ }) / 8

struct seen {
	struct ended {
		char name;
		struct span span;
	} spans[8];
	size_t count;
	struct trace_summary summary;
};

static void on_span_end(void *context, struct span *span)
{
	struct seen *seen = context;

	assert_true(seen->count < ARRAY_SIZE(seen->spans));
	seen->spans[seen->count++] = (struct ended){ span->label->name[0], *span };
}

static struct seen play(int fd, struct filter filter)
{
	struct timeline *timeline = timeline__new(&filter);
	struct trace_reader *reader;
	struct seen seen = {};

	assert_int_equal(trace_reader__open_fd(fd, "made up", &reader), 0);
	assert_int_equal(
		timeline__play(timeline, reader,
			       &(struct observer){ .context = &seen, .span_end = on_span_end }),
		0);
	seen.summary = *timeline__summary(timeline);
	timeline__free(timeline);
	trace_reader__close(reader);
	return seen;
}

/* `split` is running, runnable, blocked and unknown time. */
static void assert_span(const struct ended *ended, char name, u32 cut,
			const s64 split[THREAD_STATES])
{
	s64 sum = 0;

	assert_int_equal(ended->name, name);
	assert_int_equal(ended->span.cut, cut);
	for (int state = 0; state < THREAD_STATES; state++) {
		assert_int_equal(ended->span.state_ns[state], split[state]);
		sum += split[state];
	}
	assert_int_equal(ended->span.end - ended->span.start, sum);
}

/* a: 20 to 400, around b: 30 to 350. It sleeps at 100, is woken at 250, and runs at 300. */
static int sleep_and_move(void)
{
	struct made_up_trace trace;

	made_up__begin(&trace, "ab");
	made_up__switch(&trace, 1, 10, 0, SWITCH_RUNNABLE, THREAD);
	made_up__batch(&trace, 1, THREAD, 0, 0, WORDS(begin_word(1, 20), begin_word(2, 30)));
	made_up__switch(&trace, 1, 100, THREAD, SWITCH_SLEEPING, 0);
	made_up__wake(&trace, 1, 250, 0, THREAD);
	made_up__switch(&trace, 0, 300, 0, SWITCH_RUNNABLE, THREAD);
	made_up__batch(&trace, 0, THREAD, 2, 300, WORDS(end_word(50), end_word(100)));
	return made_up__end(&trace, 1000);
}

static void test_a_thread_that_left_unseen_is_not_running(void **state)
{
	struct made_up_trace trace;
	struct seen seen;

	made_up__begin(&trace, "a");
	made_up__switch(&trace, 1, 10, 0, SWITCH_RUNNABLE, THREAD);
	made_up__batch(&trace, 1, THREAD, 0, 0, WORDS(begin_word(1, 20)));
	made_up__switch(&trace, 1, 100, THREAD + 1, SWITCH_SLEEPING, 0);
	made_up__switch(&trace, 0, 300, 0, SWITCH_RUNNABLE, THREAD);
	made_up__batch(&trace, 0, THREAD, 1, 300, WORDS(end_word(50)));
	seen = play(made_up__end(&trace, 1000), (struct filter){});
	assert_span(&seen.spans[0], 'a', 0, (s64[]){ 50, 0, 0, 280 });
	assert_int_equal(seen.summary.unseen_switches, 1);
}

static void test_a_task_follows_its_thread_across_cpus(void **state)
{
	struct seen seen = play(sleep_and_move(), (struct filter){});

	assert_int_equal(seen.count, 2);
	assert_span(&seen.spans[0], 'b', 0, (s64[]){ 120, 50, 150, 0 });
	assert_span(&seen.spans[1], 'a', 0, (s64[]){ 180, 50, 150, 0 });
	assert_int_equal(seen.spans[1].span.children_ns, 320);
	assert_true(seen.summary.complete);
}

static void test_a_range_cuts_what_crosses_its_edges(void **state)
{
	struct seen seen = play(sleep_and_move(), (struct filter){ .from = 200, .to = 360 });

	assert_int_equal(seen.count, 2);
	assert_span(&seen.spans[0], 'b', CUT_START, (s64[]){ 50, 50, 50, 0 });
	assert_span(&seen.spans[1], 'a', CUT_START | CUT_END, (s64[]){ 60, 50, 50, 0 });
	assert_int_equal(seen.summary.itt_events, 1);
}

static void test_an_event_that_comes_seconds_late_keeps_its_split(void **state)
{
	struct made_up_trace trace;
	struct seen seen;

	made_up__begin(&trace, "a");
	made_up__switch(&trace, 0, 10, 0, SWITCH_RUNNABLE, THREAD);
	made_up__batch(&trace, 0, THREAD, 0, 0, WORDS(begin_word(1, 20)));
	made_up__switch(&trace, 0, 100, THREAD, SWITCH_PREEMPTED, 0);
	made_up__flush(&trace, 3 * NS_PER_S);
	made_up__switch(&trace, 0, 4 * NS_PER_S, 0, SWITCH_RUNNABLE, THREAD);
	made_up__batch(&trace, 0, THREAD, 1, 0, WORDS(end_word(90)));
	seen = play(made_up__end(&trace, 5 * NS_PER_S), (struct filter){});
	assert_span(&seen.spans[0], 'a', 0, (s64[]){ 70, 0, 0, 0 });
}

static void test_a_wake_up_may_overtake_the_sleep(void **state)
{
	struct made_up_trace trace;
	struct seen seen;

	made_up__begin(&trace, "a");
	made_up__switch(&trace, 0, 10, 0, SWITCH_RUNNABLE, THREAD);
	made_up__batch(&trace, 0, THREAD, 0, 0, WORDS(begin_word(1, 20)));
	made_up__wake(&trace, 1, 95, 102, THREAD);
	made_up__switch(&trace, 0, 100, THREAD, SWITCH_SLEEPING, 0);
	made_up__switch(&trace, 0, 300, 0, SWITCH_RUNNABLE, THREAD);
	made_up__batch(&trace, 0, THREAD, 1, 300, WORDS(end_word(10)));
	seen = play(made_up__end(&trace, 1000), (struct filter){});
	assert_span(&seen.spans[0], 'a', 0, (s64[]){ 90, 200, 0, 0 });
}

static void test_no_task_is_paired_across_lost_events(void **state)
{
	struct made_up_trace trace;
	struct seen seen;

	made_up__begin(&trace, "ab");
	made_up__batch(&trace, 0, THREAD, 0, 0, WORDS(begin_word(1, 20)));
	made_up__loss(&trace, LOSS_ITT, 50, 60, 2);
	made_up__batch(&trace, 0, THREAD, 3, 100,
		       WORDS(end_word(0), begin_word(2, 10), end_word(15)));
	seen = play(made_up__end(&trace, 1000), (struct filter){});
	assert_int_equal(seen.count, 2);
	assert_span(&seen.spans[0], 'a', CUT_END, (s64[]){ 0, 0, 0, 0 });
	assert_span(&seen.spans[1], 'b', 0, (s64[]){ 0, 0, 0, 5 });
	assert_int_equal(seen.summary.lost[LOSS_ITT], 2);
	assert_int_equal(seen.summary.anomalies[ANOMALY_STRAY_END], 1);
}

static void test_time_is_unknown_while_scheduler_events_are_lost(void **state)
{
	struct made_up_trace trace;
	struct seen seen;

	made_up__begin(&trace, "a");
	made_up__switch(&trace, 1, 10, 0, SWITCH_RUNNABLE, THREAD);
	made_up__batch(&trace, 1, THREAD, 0, 0, WORDS(begin_word(1, 20)));
	made_up__loss(&trace, LOSS_SCHED, 100, 200, 7);
	made_up__switch(&trace, 1, 150, THREAD, SWITCH_SLEEPING, 0);
	made_up__switch(&trace, 1, 300, 0, SWITCH_RUNNABLE, THREAD);
	made_up__batch(&trace, 1, THREAD, 1, 300, WORDS(end_word(10)));
	seen = play(made_up__end(&trace, 1000), (struct filter){});
	assert_span(&seen.spans[0], 'a', 0, (s64[]){ 90, 0, 0, 200 });
}

static void test_the_counter_follows_its_changing_rate(void **state)
{
	struct clock_map map = {};

	clock_map__add(&map, &(struct clock_point){ .counter = 0, .monotonic = NS_PER_S });
	clock_map__add(&map,
		       &(struct clock_point){ .counter = 2 * NS_PER_S, .monotonic = 2 * NS_PER_S });
	clock_map__add(&map,
		       &(struct clock_point){ .counter = 6 * NS_PER_S, .monotonic = 3 * NS_PER_S });
	assert_int_equal(clock_map__line(&map, BATCH_CLOCK_COUNTER, NS_PER_S).time,
			 1500 * NS_PER_MS);
	assert_int_equal(clock_map__line(&map, BATCH_CLOCK_COUNTER, 4 * NS_PER_S).time,
			 2500 * NS_PER_MS);
	assert_int_equal(clock_map__line(&map, BATCH_CLOCK_COUNTER, 10 * NS_PER_S).time,
			 4 * NS_PER_S);
	assert_int_equal(clock_map__line(&map, BATCH_CLOCK_COUNTER, UINT64_MAX).time, TIME_MAX);
	vec_free(&map.points);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_thread_that_left_unseen_is_not_running),
		cmocka_unit_test(test_a_task_follows_its_thread_across_cpus),
		cmocka_unit_test(test_a_range_cuts_what_crosses_its_edges),
		cmocka_unit_test(test_an_event_that_comes_seconds_late_keeps_its_split),
		cmocka_unit_test(test_a_wake_up_may_overtake_the_sleep),
		cmocka_unit_test(test_no_task_is_paired_across_lost_events),
		cmocka_unit_test(test_time_is_unknown_while_scheduler_events_are_lost),
		cmocka_unit_test(test_the_counter_follows_its_changing_rate),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

// SPDX-License-Identifier: BSD-3-Clause
/* The model's two laws, on random scenes with several processes, overlapped tasks and loss. */
#include "tests/unit/verdicts.h"

#define RUNS 80
#define STEPS 1500
#define ACTORS 6
#define IDS 6

struct cast {
	u32 tids[ACTORS], depths[ACTORS];
	bool is_blocked[ACTORS];
	u64 seed;
};

static void emit_something(struct cast *cast, u32 who)
{
	static const char *const names[] = { "a", "b", "c" };
	const char *name = names[random_below(&cast->seed, ARRAY_SIZE(names))];
	u64 id = 1 + random_below(&cast->seed, IDS), other = random_below(&cast->seed, IDS + 1);
	u32 tid = cast->tids[who], die = random_below(&cast->seed, 12);

	if (die < 3 && cast->depths[who] < 4) {
		cast->depths[who]++;
		task_with(tid, name, die ? 0 : id + IDS, other + (die == 1 && other ? IDS : 0));
	} else if (die < 6 && cast->depths[who]) {
		cast->depths[who]--;
		task_end(tid);
	} else if (die == 6) {
		overlapped(tid, "request", id, other);
	} else if (die == 7) {
		overlapped_end(tid, id);
	} else if (die < 10) {
		resume(tid, id, other % 2 ? NO_HINT : (double)other / 3);
	} else if (die == 10) {
		suspend(tid);
	} else {
		relate(tid, id + IDS, random_below(&cast->seed, RELATIONS), other);
	}
}

static void play_randomly(u64 seed)
{
	struct cast cast = { .seed = seed };

	scene_begin();
	for (u32 who = 0; who < ACTORS; who++)
		cast.tids[who] = actor("thread", 100 + who % 2 * 100);
	for (int step = 0; step < STEPS; step++) {
		u32 who = random_below(&cast.seed, ACTORS),
		    other = random_below(&cast.seed, ACTORS);
		u32 die = random_below(&cast.seed, 200), tid = cast.tids[who];

		pass_ms((double)random_magnitude(&cast.seed, 11) / 1000);
		/* Now and then a blocked thread acts, as if its wake-up were hidden. */
		if (cast.is_blocked[who] && die)
			wake(cast.is_blocked[other] ? 0 : cast.tids[other], tid);
		else if (die == 1)
			lose(LOSS_SCHED, 0.5);
		else if (die == 2)
			lose_events(tid);
		else if (die < 15 && cast.is_blocked[other] && other != who)
			preempt(tid, cast.tids[other], 0.3);
		else if (die > 170)
			block(tid);
		else
			emit_something(&cast, who);
		cast.is_blocked[who] = !cast.is_blocked[who] && die > 170;
	}
}

static void assert_path_adds_up(const struct finding *finding, s64 by_reason[REASONS])
{
	const struct instance *instance = &finding->candidate->instance;
	s64 time = instance->time.start, causes = 0, states = 0;

	vec_for_each(leg, &finding->path) {
		assert_int_equal(leg->time.start, time);
		assert_true(leg->time.end > time);
		time = leg->time.end;
		by_reason[leg->reason] += slice__ns(leg);
	}
	assert_int_equal(time, instance->time.end);
	vec_for_each(cause, &finding->causes) {
		for (const struct cause *link = cause; link->because; link = link->because)
			assert_in_range(link->because->total_ns, 1, link->total_ns);
		causes += cause->total_ns;
	}
	assert_in_range(causes, 0, instance__ns(instance));
	for (int state = 0; state < THREAD_STATES; state++) {
		assert_in_range(finding->state_ns[state], 0, instance__ns(instance));
		states += finding->state_ns[state];
	}
	assert_int_equal(states, instance__ns(instance));
}

static void the_legs_of_a_path_add_up_to_the_duration(void **state)
{
	static const enum reason expected[] = { REASON_WORK,   REASON_CPU_TAKEN, REASON_QUEUED,
						REASON_THREAD, REASON_SUSPENDED, REASON_UNKNOWN };
	s64 by_reason[REASONS] = {};

	for (u64 seed = 0; seed < RUNS; seed++) {
		const struct why *why;

		play_randomly(seed);
		why = explain(seed % 2 ? "*" : NULL, 40);
		vec_for_each(finding, &why->listed)
			assert_path_adds_up(*finding, by_reason);
	}
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
		assert_true(by_reason[expected[i]] > NS_PER_MS);
}

struct ledger {
	s64 worked_until[ACTORS + 64]; /* by thread */
	s64 running, in_requests;
};

static void on_segment(void *context, const struct segment *segment)
{
	s64 *until = &((struct ledger *)context)->worked_until[segment->thread->index];

	assert_true(!*until || segment->start == *until);
	assert_true(segment->end >= segment->start);
	*until = segment->end;
}

static void on_stretch(void *context, const struct stretch *stretch)
{
	if (stretch->state == STATE_RUNNING)
		((struct ledger *)context)->running += stretch->end - stretch->start;
}

/* Requests with no parent cannot hold each other, so they must share the threads' running. */
static void on_span_end(void *context, struct span *span)
{
	if (span->kind == SPAN_OVERLAPPED && entity_id_is_null(&span->parent_id))
		((struct ledger *)context)->in_requests += span->state_ns[STATE_RUNNING];
}

static void running_is_the_own_work_of_at_most_one_span(void **state)
{
	s64 in_requests = 0;

	for (u64 seed = 0; seed < RUNS; seed++) {
		struct timeline *timeline = timeline__new(NULL);
		struct ledger ledger = {};

		play_randomly(seed);
		assert_int_equal(
			timeline__play(timeline, scene_end(),
				       &(struct observer){ &ledger, .span_end = on_span_end,
							   .stretch = on_stretch,
							   .segment = on_segment }),
			0);
		assert_in_range(ledger.in_requests, 0, ledger.running);
		in_requests += ledger.in_requests;
		timeline__free(timeline);
	}
	assert_true(in_requests > RUNS * NS_PER_MS);
}

static void requests_on_one_loop_share_its_time_exactly(void **state)
{
	for (u64 seed = 0; seed < RUNS; seed++) {
		struct timeline *timeline = timeline__new(NULL);
		struct ledger ledger = {};
		u64 dice = seed;
		s64 start;
		u32 loop;

		scene_begin();
		loop = actor("loop", 100);
		for (u64 id = 1; id <= 50; id++)
			overlapped(loop, "request", id, 0);
		start = scene_now();
		for (int step = 0; step < 200; step++) {
			resume(loop, 1 + random_below(&dice, 50), NO_HINT);
			work(loop, "nested", (double)random_below(&dice, 100) / 100);
		}
		start = scene_now() - start;
		suspend(loop);
		assert_int_equal(
			timeline__play(timeline, scene_end(),
				       &(struct observer){ &ledger, .span_end = on_span_end }),
			0);
		assert_int_equal(ledger.in_requests, start);
		timeline__free(timeline);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scene_test(the_legs_of_a_path_add_up_to_the_duration),
		scene_test(running_is_the_own_work_of_at_most_one_span),
		scene_test(requests_on_one_loop_share_its_time_exactly),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

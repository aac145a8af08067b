// SPDX-License-Identifier: BSD-3-Clause
/* Requests that cross threads, queues and coroutines, each with one planted cause. */
#include "tests/unit/verdicts.h"

#define ROUNDS 20
#define SLOW 10

static void a_request_that_hops_is_followed(void **state)
{
	const struct why *why;
	u32 front, worker;

	scene_begin();
	front = actor("front", 100);
	block(worker = actor("worker", 100));
	for (u64 i = 1; i <= ROUNDS; i++) {
		overlapped(front, "job", i, 0);
		wake(front, worker);
		block(front);
		task_with(worker, "step", 0, i);
		pass_ms(i == SLOW ? 50 : 1);
		task_end(worker);
		overlapped_end(worker, i);
		wake(worker, front);
		block(worker);
	}
	why = explain(NULL, 0);
	assert_int_equal(why->listed.count, 1);
	assert_says(why, "`job` took");
	assert_says(why, "`worker` (tid 101) ran 50.0 ms in `step`");
	assert_ms(first_cause(why)->ns, 49);
	assert_ms(why->listed.items[0]->state_ns[STATE_RUNNING], 50);
}

static void a_queue_names_what_was_ahead(void **state)
{
	const struct why *why;
	u32 front, worker;

	scene_begin();
	front = actor("front", 100);
	block(worker = actor("pool-1", 100));
	for (u64 i = 1; i <= ROUNDS; i++) {
		wake(front, worker);
		if (i == SLOW)
			task(worker, "thumbnail");
		task_with(front, "request", i, 0);
		block(front);
		if (i == SLOW) {
			pass_ms(40);
			task_end(worker);
		}
		task_with(worker, "handle", 0, i);
		pass_ms(1);
		task_end(worker);
		wake(worker, front);
		block(worker);
		task_end(front);
	}
	why = explain("request", 1);
	assert_int_equal(first_cause(why)->reason, REASON_QUEUED);
	assert_ms(first_cause(why)->ns, 40);
	assert_says(why, "behind `thumbnail` on `pool-1`");
	assert_ms(time_on_path(why, REASON_WORK, "handle"), 1);
}

static void a_pipeline_item_is_not_charged_with_other_items(void **state)
{
	const struct why *why;
	u32 reader, writer;

	scene_begin();
	reader = actor("reader", 100);
	writer = actor("writer", 100);
	overlapped(reader, "item", 1, 0);
	task_with(reader, "transform", 0, 1);
	pass_ms(1);
	task(writer, "write");
	task_end(reader);
	work(reader, "transform", 5);
	task_end(writer);
	task_with(writer, "write", 0, 1);
	pass_ms(2);
	task_end(writer);
	overlapped_end(writer, 1);
	why = explain("item", 1);
	assert_ms(time_on_path(why, REASON_WORK, "transform"), 1);
	assert_ms(time_on_path(why, REASON_QUEUED, NULL), 5);
	assert_ms(time_on_path(why, REASON_WORK, "write"), 2);
	assert_says(why, "behind `write`");
}

static void fan_out(bool spins, bool by_relation)
{
	const struct why *why;
	u32 main, workers[3];

	scene_begin();
	main = actor("main", 100);
	for (int k = 0; k < 3; k++)
		block(workers[k] = actor("worker", 100));
	for (u64 i = 1; i <= ROUNDS; i++) {
		task_with(main, "frame", i, 0);
		for (int k = 0; k < 3; k++) {
			wake(main, workers[k]);
			task_with(workers[k], "shard", 100 * i + k, by_relation ? 0 : i);
			if (by_relation)
				relate(workers[k], 100 * i + k, RELATION_CHILD_OF, i);
			argument(workers[k], 0, "rows", i == SLOW && k == 1 ? 9000 : 100);
		}
		task(main, "join");
		if (!spins)
			block(main);
		pass_ms(2);
		task_end(workers[0]);
		task_end(workers[2]);
		pass_ms(i == SLOW ? 25 : 0.1);
		task_end(workers[1]);
		if (!spins)
			wake(workers[1], main);
		task_end(main);
		task_end(main);
		for (int k = 0; k < 3; k++)
			block(workers[k]);
	}
	why = explain(NULL, 0);
	assert_int_equal(why->listed.count, 1);
	assert_says(why, "`frame` took");
	assert_says(why, "`worker` (tid 102) ran 27.0 ms in `shard`");
	assert_says(why, "`shard` had rows=9000");
	assert_ms(first_cause(why)->ns, 24.9);
}

static void a_straggler_is_named(void **state)
{
	fan_out(false, false);
	fan_out(false, true);
}

/* Each query depends on the last, and two in a row are slow enough to be explained. */
static void a_later_request_leaves_a_finished_child_to_its_parent(void **state)
{
	u32 main, storage;

	scene_begin();
	main = actor("main", 100);
	storage = actor("storage", 100);
	for (u64 i = 1; i <= 40; i++) {
		block(storage);
		task_with(main, "request", i, 0);
		wake(main, storage);
		block(main);
		task_with(storage, "query", 100 + i, i);
		relate(storage, 100 + i, RELATION_DEPENDENT_ON, 100 + i - 1);
		pass_ms(i == 20 ? 30 : i == 21 ? 10 : 1);
		task_end(storage);
		wake(storage, main);
		task_end(main);
	}
	assert_ms(time_on_path(explain("*", 4), REASON_WORK, "query"), 30);
}

static void spinning_is_waiting_for_the_child(void **state)
{
	fan_out(true, false);
	fan_out(true, true);
}

static void work_beside_a_child_is_still_work(void **state)
{
	u32 main, worker;

	scene_begin();
	main = actor("main", 100);
	block(worker = actor("worker", 100));
	task_with(main, "frame", 1, 0);
	wake(main, worker);
	task_with(worker, "shard", 0, 1);
	task(main, "render");
	pass_ms(10);
	task_end(worker);
	pass_ms(5);
	task_end(main);
	task_end(main);
	assert_ms(time_on_path(explain("frame", 1), REASON_WORK, "render"), 15);
}

static const struct why *convoy(bool has_stacks)
{
	u32 holder, waiters[40], before;

	scene_begin();
	before = holder = actor("holder", 100);
	for (size_t k = 0; k < ARRAY_SIZE(waiters); k++)
		waiters[k] = actor("waiter", 100);
	task(holder, "checkpoint");
	for (size_t k = 0; k < ARRAY_SIZE(waiters); k++) {
		task(waiters[k], k == ARRAY_SIZE(waiters) - 1 ? "request" : "other");
		if (has_stacks)
			block_at(waiters[k], "lock");
		else
			block(waiters[k]);
	}
	pass_ms(100);
	task_end(holder);
	for (size_t k = 0; k < ARRAY_SIZE(waiters); before = waiters[k++]) {
		wake(before, waiters[k]);
		task_end(waiters[k]);
	}
	return explain("request", 1);
}

static void a_convoy_is_a_count_and_a_culprit(void **state)
{
	for (int has_stacks = 0; has_stacks < 2; has_stacks++) {
		const struct why *why = convoy(has_stacks);

		assert_says(why, "for `holder` (tid 100), which was in `checkpoint`");
		assert_says(why, "39 other threads only passed it on");
	}
}

static void a_chain_is_followed_however_long_it_is(void **state)
{
	const struct why *why;
	u32 hops[50];

	scene_begin();
	for (u32 k = 0; k < ARRAY_SIZE(hops); k++)
		hops[k] = actor("service", 100 * (k + 1));
	task(hops[0], "request");
	for (u32 k = 0; k + 1 < ARRAY_SIZE(hops); k++)
		block(hops[k]);
	work(hops[ARRAY_SIZE(hops) - 1], "scan", 100);
	for (u32 k = ARRAY_SIZE(hops) - 1; k; k--)
		wake(hops[k], hops[k - 1]);
	task_end(hops[0]);
	why = explain("request", 1);
	assert_says(why, "for `service` (pid 5000), which was in `scan`");
	assert_says(why, "44 other threads only passed it on");
}

static void the_culprit_is_told_by_what_it_ran(void **state)
{
	u32 app, collector, compiler;
	const struct why *why;

	scene_begin();
	app = actor("app", 100);
	collector = actor("gc", 100);
	block(compiler = actor("compiler", 100));
	task(app, "request");
	block(app);
	pass_ms(121);
	preempt(collector, compiler, 50);
	wake(collector, app);
	task_end(app);
	why = explain(NULL, 1);
	assert_says(why, "which ran 121 ms");
	assert_says(why, "and also waited 50.0 ms for a CPU behind `compiler`");
}

static void a_stack_stands_beside_its_thread(void **state)
{
	const struct why *why;
	u32 app, db;

	scene_begin();
	app = actor("app", 100);
	db = actor("db", 200);
	task(app, "request");
	block_at(app, "query");
	block_at(db, "nap");
	pass_ms(30);
	wake(0, db);
	wake(db, app);
	task_end(app);
	why = explain(NULL, 1);
	assert_says(why, "`app` blocked at query");
	assert_says(why, "`db` blocked at nap");
}

static void many_small_rivals_are_one_cause(void **state)
{
	const struct why *why;
	u32 app;

	scene_begin();
	app = actor("app", 100);
	task(app, "request");
	for (u32 k = 0; k < 30; k++) {
		u32 rival = actor("cc1", 200 + k);

		block(rival);
		preempt(app, rival, 1);
	}
	task_end(app);
	why = explain(NULL, 1);
	assert_ms(first_cause(why)->ns, 30);
	assert_int_equal(first_cause(why)->by_count, 30);
}

static void run_loop(double hint_ms)
{
	u32 loop;

	scene_begin();
	loop = actor("loop", 100);
	for (u64 i = 1; i <= ROUNDS; i++) {
		overlapped(loop, "request", i, 0);
		resume(loop, i, NO_HINT);
		suspend(loop);
		block(loop);
		pass_ms(i == SLOW ? 1 : 5);
		wake(0, loop);
		if (i == SLOW)
			work(loop, "json_dump", 200);
		resume(loop, i, i == SLOW || hint_ms < 0 ? hint_ms : 0);
		overlapped_end(loop, i);
	}
}

static void a_callback_that_blocks_a_loop_is_named(void **state)
{
	const struct why *why;

	run_loop(196);
	why = explain(NULL, 0);
	assert_says(why, "was queued 196 ms behind `json_dump`");
	assert_ms(why->listed.items[0]->state_ns[STATE_RUNNING], 0);
	assert_ms(why->listed.items[0]->state_ns[STATE_RUNNABLE], 196);
	run_loop(NO_HINT);
	assert_says(explain(NULL, 0), "was queued 200 ms behind `json_dump`");
}

static void a_busy_loop_is_not_blamed_for_a_task_that_was_not_ready(void **state)
{
	for (int hint = NO_HINT; hint <= 0; hint++) {
		u32 loop;

		scene_begin();
		loop = actor("loop", 100);
		overlapped(loop, "request", 1, 0);
		resume(loop, 1, NO_HINT);
		suspend(loop);
		for (int k = 0; k < 100; k++)
			work(loop, "other", 1);
		resume(loop, 1, hint);
		overlapped_end(loop, 1);
		assert_int_equal(first_cause(explain("request", 1))->reason, REASON_SUSPENDED);
	}
}

static void what_nothing_tells_is_unknown(void **state)
{
	const struct why *why;
	u32 loop;

	scene_begin();
	loop = actor("loop", 100);
	overlapped(loop, "request", 1, 0);
	pass_ms(200);
	overlapped_end(loop, 1);
	why = explain(NULL, 1);
	assert_int_equal(why->listed.items[0]->causes.count, 0);
	assert_ms(why->listed.items[0]->state_ns[STATE_UNKNOWN], 200);
	assert_says(why, "200 ms of it is unknown");
}

static void a_thread_that_emits_events_is_not_asleep(void **state)
{
	const struct why *why;
	u32 app;

	scene_begin();
	app = actor("app", 100);
	task(app, "request");
	pass_ms(3);
	block(app);
	pass_ms(10);
	work(app, "compute", 50);
	task_end(app);
	block(app);
	why = explain("request", 1);
	assert_ms(why->listed.items[0]->state_ns[STATE_RUNNING], 3);
	assert_ms(why->listed.items[0]->state_ns[STATE_UNKNOWN], 60);
	assert_ms(time_on_path(why, REASON_UNKNOWN, NULL), 60);
	assert_int_equal(why->summary->unseen_switches, 1);
}

static void ends_that_cross_are_noticed(void **state)
{
	u32 loop;

	scene_begin();
	loop = actor("loop", 100);
	for (u64 id = 1; id <= 2; id++) {
		overlapped(loop, "coroutine", id, 0);
		resume(loop, id, NO_HINT);
		task(loop, "nested");
	}
	resume(loop, 1, NO_HINT);
	task_end(loop);
	assert_int_equal(explain(NULL, 0)->summary->anomalies[ANOMALY_CROSSED], 1);
}

static void a_wake_up_stays_exact_in_a_busy_window(void **state)
{
	const struct why *why;
	u32 app, db;

	scene_begin();
	app = actor("app", 100);
	db = actor("db", 200);
	task(app, "request");
	for (int k = 0; k < 300000; k++) {
		work(app, "step", 0);
		if (k != 1234)
			continue;
		block(app);
		work(db, "scan", 20);
		wake(db, app);
	}
	task_end(app);
	why = explain("request", 1);
	assert_int_equal(time_on_path(why, REASON_THREAD, NULL), 20 * NS_PER_MS + 3 * NS_PER_US);
	assert_int_equal(time_on_path(why, REASON_WORK, "step"), 300000 * NS_PER_US);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scene_test(a_request_that_hops_is_followed),
		scene_test(a_queue_names_what_was_ahead),
		scene_test(a_pipeline_item_is_not_charged_with_other_items),
		scene_test(a_straggler_is_named),
		scene_test(a_later_request_leaves_a_finished_child_to_its_parent),
		scene_test(spinning_is_waiting_for_the_child),
		scene_test(work_beside_a_child_is_still_work),
		scene_test(a_convoy_is_a_count_and_a_culprit),
		scene_test(a_chain_is_followed_however_long_it_is),
		scene_test(the_culprit_is_told_by_what_it_ran),
		scene_test(a_stack_stands_beside_its_thread),
		scene_test(many_small_rivals_are_one_cause),
		scene_test(a_callback_that_blocks_a_loop_is_named),
		scene_test(a_busy_loop_is_not_blamed_for_a_task_that_was_not_ready),
		scene_test(what_nothing_tells_is_unknown),
		scene_test(a_thread_that_emits_events_is_not_asleep),
		scene_test(ends_that_cross_are_noticed),
		scene_test(a_wake_up_stays_exact_in_a_busy_window),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

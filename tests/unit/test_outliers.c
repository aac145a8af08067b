// SPDX-License-Identifier: BSD-3-Clause
/* Which instances `why` lists, and what it says of a whole tail. */
#include "tests/unit/verdicts.h"

static void nap(u32 tid, double ms)
{
	block(tid);
	pass_ms(ms);
	wake(0, tid);
}

static void a_count_gives_that_many(void **state)
{
	u32 app;

	scene_begin();
	app = actor("app", 100);
	for (int i = 0; i < 100; i++)
		work(app, "request", i == 10 ? 1000 : i && i % 20 == 0 ? 20 : 1);
	assert_int_equal(explain(NULL, 0)->listed.count, 5);
	assert_int_equal(explain(NULL, 3)->listed.count, 3);
	assert_int_equal(explain(NULL, 9)->listed.count, 9);
}

static void a_task_that_never_ended_is_listed(void **state)
{
	const struct why *why;
	u32 app, stuck;

	scene_begin();
	app = actor("app", 100);
	stuck = actor("stuck", 100);
	task(app, "main loop");
	task(stuck, "hang");
	block(stuck);
	for (int i = 0; i < 100; i++)
		work(app, "request", i % 10 ? 1 : 20);
	why = explain(NULL, 0);
	assert_says(why, "`hang` took at least 290 ms and is unended");
	assert_null(strstr(explanation(why), "main loop"));
	assert_int_equal(first_cause(why)->reason, REASON_UNENDED);
}

static void a_child_that_ran_more_often_has_both_counts(void **state)
{
	u32 app;

	scene_begin();
	app = actor("app", 100);
	for (int i = 0; i < 30; i++) {
		task(app, "request");
		for (int k = 0; k < (i == 7 ? 80 : 2); k++) {
			task(app, "query");
			nap(app, 1);
			task_end(app);
		}
		task_end(app);
	}
	assert_says(explain(NULL, 1), "80 calls, where 2 are typical");
}

static void a_tail_is_told_first_and_its_incident_once(void **state)
{
	const struct why *why;
	u64 id = 0;
	const char *text;
	u32 loop;

	scene_begin();
	loop = actor("loop", 100);
	for (int round = 0; round < 40; round++) {
		u64 first = id + 1, count = round == 20 ? 16 : 10;

		while (id < first + count - 1) {
			overlapped(loop, "request", ++id, 0);
			resume(loop, id, NO_HINT);
		}
		suspend(loop);
		nap(loop, 6);
		if (round == 20)
			work(loop, "json_dump", 198);
		for (u64 each = first; each <= id; each++) {
			resume(loop, each,
			       round == 20 ? 198.005 + 0.002 * (double)(each - first)
					   : 0.002 * (double)(each - first));
			overlapped_end(loop, each);
		}
	}
	overlapped(loop, "request", ++id, 0);
	resume(loop, id, NO_HINT);
	work(loop, "parse", 300);
	overlapped_end(loop, id);
	why = explain(NULL, 0);
	text = explanation(why);
	assert_ptr_equal(
		strstr(text,
		       "16 of 17 slow `request`s were queued behind `json_dump`; without that, p99 would be 6."),
		text);
	assert_says(why, "not 204 ms");
	assert_int_equal(why->listed.count, 2);
}

static void only_telling_arguments_are_named(void **state)
{
	const struct why *why;
	u64 seed = 1;
	u32 app;

	scene_begin();
	app = actor("app", 100);
	for (u64 i = 0; i < 400; i++) {
		bool is_slow = i >= 340 && i % 4 == 0;

		task(app, "request");
		argument(app, 0, "number", i);
		argument(app, 0, "version", 3);
		argument(app, 0, "shard", random_below(&seed, 3));
		argument(app, 0, "tenant", is_slow ? 42 : random_below(&seed, 40));
		argument(app, 0, "size", (is_slow ? 9000 : 10) + random_below(&seed, 500));
		pass_ms(is_slow ? 30 : 1);
		task_end(app);
	}
	why = explain(NULL, 0);
	assert_int_equal(why->tails.items[0].traits.count, 2);
	assert_says(why, "100% of the slow ones have tenant=42, and 0% of the others");
	assert_says(why, "100% of the slow ones have size>=90");
	assert_says(why, ", with number=");
}

static void processes_that_differ_are_judged_apart(void **state)
{
	const struct why *why;
	u32 light, heavy;

	scene_begin();
	light = actor("rank", 100);
	heavy = actor("rank", 200);
	for (int i = 0; i < 60; i++) {
		work(light, "step", i == 30 ? 12 : 2);
		if (i % 2)
			work(heavy, "step", 20);
	}
	why = explain(NULL, 0);
	assert_int_equal(why->listed.count, 1);
	assert_says(why, "`step` took 12.0 ms, where 2.00 ms is typical of 60");
}

static void a_clean_run_has_no_tail(void **state)
{
	const struct why *why;
	u64 seed = 1;
	u32 app;

	scene_begin();
	app = actor("app", 100);
	for (int i = 0; i < 500; i++)
		work(app, "request", 2 + (double)random_below(&seed, 100) / 1000);
	why = explain(NULL, 0);
	assert_int_equal(why->tails.count, 0);
	assert_false(why->listed.items[0]->candidate->is_outlier);
	assert_null(first_cause(why)->by);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scene_test(a_count_gives_that_many),
		scene_test(a_task_that_never_ended_is_listed),
		scene_test(a_child_that_ran_more_often_has_both_counts),
		scene_test(a_tail_is_told_first_and_its_incident_once),
		scene_test(only_telling_arguments_are_named),
		scene_test(processes_that_differ_are_judged_apart),
		scene_test(a_clean_run_has_no_tail),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

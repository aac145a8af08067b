// SPDX-License-Identifier: BSD-3-Clause
/* Waits in which an innocent party stands closer to the request than the culprit does. */
#include <netinet/in.h>

#include "tests/unit/verdicts.h"

#define ROUNDS 20
#define SLOW 10
#define SERVER 100

static const struct record_wait gil = { .kind = OBJECT_GIL, .id = 1 };
static const struct record_wait condition = { .kind = OBJECT_CONDITION, .id = 2 };
static const struct record_wait poll_set = { .flags = WAIT_IS_POLL, .id = 3 };
static const struct record_wait timed_lock = { .kind = OBJECT_TIMED_MUTEX, .id = 4 };

static void begin_request(void)
{
	scene_begin();
	task(actor("server", SERVER), "request");
	block(SERVER);
}

static const struct why *end_request(void)
{
	task_end(SERVER);
	return explain("request", 1);
}

static void wake_on(struct record_wait wait, u32 waker, u32 tid)
{
	describe(tid, wait, NULL);
	wake(waker, tid);
}

static void time_out(struct record_wait wait, u32 host, u32 tid)
{
	describe(tid, wait, NULL);
	wake_from(host, tid, SOURCE_OWN_TIMER, 0);
}

static void ask(u32 client, u32 backend)
{
	wake(client, backend);
	block(client);
}

static void reply(u32 backend, u32 client)
{
	wake(backend, client);
	block(backend);
}

static void wait_for_peer(u32 host, u16 port, double ms)
{
	const struct inet_ends ends = { .peer_port = port, .protocol = IPPROTO_TCP };

	block(SERVER);
	pass_ms(ms);
	describe(SERVER,
		 (struct record_wait){ .kind = OBJECT_INET, .id = port, .size = sizeof(ends) },
		 &ends);
	wake_from(host, SERVER, SOURCE_NETWORK, 0);
}

static void what_a_backend_always_does_is_no_cause(void **state)
{
	for (int hops = 1; hops <= 2; hops++) {
		u32 chain[3], hog;
		const struct why *why;

		scene_begin();
		chain[0] = actor("server", SERVER);
		block(chain[1] = actor("service", 200));
		block(chain[2] = actor("database", 300));
		block(hog = actor("hog", 400));
		for (int i = 0; i < ROUNDS; i++) {
			task(SERVER, "request");
			for (int hop = 0; hop < hops; hop++)
				ask(chain[hop], chain[hop + 1]);
			pass_ms(30);
			if (i == SLOW)
				preempt(chain[hops], hog, 6);
			for (int hop = hops; hop; hop--)
				reply(chain[hop], chain[hop - 1]);
			task_end(SERVER);
		}
		why = explain("request", 1);
		assert_ms(first_cause(why)->ns, 6);
		assert_says(why, "for a CPU behind `hog`");
		assert_int_equal(cause__root(first_cause(why))->reason, REASON_CPU_TAKEN);
	}
}

static void the_usual_wait_is_taken_off_the_usual_backend(void **state)
{
	const struct why *why;
	u32 usual, rare;

	scene_begin();
	actor("server", SERVER);
	block(usual = actor("python3", 200));
	block(rare = actor("python3", 300));
	for (int i = 0; i < ROUNDS; i++) {
		task(SERVER, "request");
		ask(SERVER, usual);
		pass_ms(30);
		reply(usual, SERVER);
		if (i == SLOW) {
			ask(SERVER, rare);
			pass_ms(40);
			reply(rare, SERVER);
		}
		task_end(SERVER);
	}
	why = explain("request", 1);
	assert_int_equal(why->listed.items[0]->causes.count, 1);
	assert_int_equal(first_cause(why)->by->tid, rare);
	assert_ms(first_cause(why)->ns, 40);
}

static void one_that_gets_the_gil_first_did_not_hold_it(void **state)
{
	u32 holder, late;

	begin_request();
	block(late = actor("heartbeat", SERVER));
	task(holder = actor("holder", SERVER), "parse");
	for (int i = 0; i < 20; i++) {
		pass_ms(5);
		time_out(gil, holder, SERVER);
		block(SERVER);
		if (i == 17) {
			wake(0, late);
			block(late);
		}
	}
	wake_on(gil, holder, late);
	block(holder);
	pass_ms(1);
	wake_on(gil, late, SERVER);
	assert_int_equal(first_cause(end_request())->by->tid, holder);
}

static void one_that_overtakes_the_waiter_did_not_hold_the_lock(void **state)
{
	u32 holder, other;

	begin_request();
	other = actor("other", SERVER);
	work(holder = actor("holder", SERVER), "checkpoint", 100);
	wake_on(condition, holder, SERVER);
	block(SERVER);
	work(other, "append", 1);
	wake_on(condition, other, SERVER);
	assert_says(end_request(), "for `holder` (tid 102), which was in `checkpoint`");
}

static void a_reply_from_outside_is_not_part_of_the_next_poll(void **state)
{
	u32 cache;

	begin_request();
	cache = actor("cache", 200);
	pass_ms(100);
	describe(SERVER, poll_set, NULL);
	wake_from(cache, SERVER, SOURCE_NETWORK, 0);
	block(SERVER);
	pass_ms(1);
	wake_on(poll_set, cache, SERVER);
	assert_ms(time_on_path(end_request(), REASON_NETWORK, NULL), 100);
}

static void time_outs_before_a_reply_from_outside_are_part_of_that_wait(void **state)
{
	u32 host;

	begin_request();
	host = actor("bystander", 200);
	for (int i = 0; i < 9; i++) {
		pass_ms(10);
		time_out(poll_set, host, SERVER);
		block(SERVER);
	}
	pass_ms(5);
	describe(SERVER, poll_set, NULL);
	wake_from(host, SERVER, SOURCE_NETWORK, 0);
	assert_ms(time_on_path(end_request(), REASON_NETWORK, NULL), 95);
}

static const struct why *time_out_on_lock(int tries)
{
	u32 host;

	begin_request();
	host = actor("bystander", 200);
	for (int i = 0; i < tries; i++) {
		if (i)
			block(SERVER);
		pass_ms(10);
		time_out(timed_lock, host, SERVER);
	}
	return end_request();
}

static void a_lock_that_comes_free_between_two_tries_is_no_timer(void **state)
{
	const struct why *why = time_out_on_lock(9);

	assert_ms(time_on_path(why, REASON_THREAD, NULL), 90);
	assert_null(first_cause(why)->by);
}

static void a_lock_that_is_given_up_on_is_a_time_out(void **state)
{
	assert_says(time_out_on_lock(1), "ended by a time-out on a futex");
}

static void a_signal_that_ends_a_sleep_is_not_its_cause(void **state)
{
	const struct why *why;

	begin_request();
	pass_ms(90);
	wake_on((struct record_wait){ .kind = OBJECT_SLEEP }, actor("profiler", 200), SERVER);
	why = end_request();
	assert_says(why, "ended by its own timer");
	assert_null(first_cause(why)->by);
}

static void short_tasks_beside_a_child_are_not_a_wait_for_it(void **state)
{
	u32 helper;

	scene_begin();
	task_with(actor("server", SERVER), "request", 1, 0);
	task_with(helper = actor("helper", SERVER), "prefetch", 0, 1);
	for (int i = 0; i < 200; i++) {
		task(SERVER, "step");
		pass_ms(0.5);
		if (i == 100)
			task_end(helper);
		pass_ms(0.5);
		task_end(SERVER);
	}
	assert_ms(time_on_path(end_request(), REASON_WORK, "step"), 200.2);
}

static void a_spin_in_an_overlapped_request_is_a_wait_for_the_child(void **state)
{
	u32 worker;

	scene_begin();
	overlapped(actor("server", SERVER), "request", 1, 0);
	task_with(SERVER, "join", 0, 1);
	task_with(worker = actor("worker", SERVER), "rebuild", 0, 1);
	pass_ms(100);
	task_end(worker);
	task_end(SERVER);
	overlapped_end(SERVER, 1);
	assert_ms(time_on_path(explain("request", 1), REASON_WORK, "rebuild"), 100);
}

static void a_loop_woken_for_another_client_was_not_waiting_for_it(void **state)
{
	const struct why *why;
	u32 client;

	scene_begin();
	client = actor("client", 200);
	overlapped(actor("server", SERVER), "request", 1, 0);
	resume(SERVER, 1, NO_HINT);
	suspend(SERVER);
	block(SERVER);
	pass_ms(100);
	wake_on(poll_set, client, SERVER);
	work(SERVER, "another", 1);
	resume(SERVER, 1, NO_HINT);
	overlapped_end(SERVER, 1);
	why = explain("request", 1);
	assert_int_equal(first_cause(why)->reason, REASON_SUSPENDED);
	assert_null(first_cause(why)->by);
}

static const struct why *tail_of_peers(u16 (*port_of)(int slow))
{
	u32 host;

	scene_begin();
	actor("server", SERVER);
	host = actor("bystander", 200);
	for (int i = 0; i < 100; i++) {
		task(SERVER, "request");
		pass_ms(1);
		if (i % 10 == 0)
			wait_for_peer(host, port_of(i / 10), i ? 50 : 80);
		task_end(SERVER);
	}
	return explain(NULL, 0);
}

static u16 two_backends(int slow)
{
	return slow ? 5432 : 6379;
}

static u16 many_clients(int slow)
{
	return 40000 + slow;
}

static void a_tail_names_a_peer_only_for_those_that_waited_for_it(void **state)
{
	assert_says(tail_of_peers(two_backends),
		    "9 of 10 slow `request`s waited for the network on tcp [::]:5432");
	assert_null(strstr(strtok((char *)explanation(tail_of_peers(many_clients)), "\n"), "4000"));
	assert_says(explain(NULL, 0), "10 of 10 slow `request`s waited for the network");
}

static const struct why *signalled_behind_a_sibling(int times_in_vain)
{
	u32 heartbeat, sibling;

	begin_request();
	heartbeat = actor("heartbeat", SERVER);
	block(sibling = actor("sibling", SERVER));
	while (times_in_vain--) {
		pass_ms(20);
		wake_on(condition, heartbeat, SERVER);
		block(SERVER);
	}
	pass_ms(20);
	describe(SERVER, condition, NULL);
	wake_behind(heartbeat, SERVER, sibling);
	pass_ms(2);
	end_preemption(SERVER, sibling);
	return end_request();
}

static void one_that_signals_in_vain_may_not_have_signalled_last(void **state)
{
	const struct why *why = signalled_behind_a_sibling(4);

	assert_ms(time_on_path(why, REASON_ASLEEP, NULL), 100);
	assert_null(strstr(explanation(why), "heartbeat"));
	assert_says(signalled_behind_a_sibling(0), "for `heartbeat`");
}

static void check_late_delivery(struct record_wait wait, bool is_sender_woken)
{
	const struct why *why;
	u32 backend, host;

	begin_request();
	host = actor("ksoftirqd/0", 20);
	work(backend = actor("backend", 300), "query", 10);
	block(backend);
	pass_ms(40);
	describe(SERVER, wait, NULL);
	wake_from(host, SERVER, SOURCE_PACKET, backend);
	if (is_sender_woken)
		wake(SERVER, backend);
	why = end_request();
	assert_ms(time_on_path(why, REASON_UNKNOWN, NULL), 40);
	assert_ms(time_on_path(why, REASON_THREAD, NULL), 10);
	assert_int_equal(first_cause(why)->because->reason, REASON_WORK);
	assert_int_equal(first_cause(why)->relays, 0);
}

static void a_packet_on_its_way_is_no_wait_for_its_sender(void **state)
{
	check_late_delivery((struct record_wait){}, true);
	check_late_delivery(poll_set, false);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scene_test(what_a_backend_always_does_is_no_cause),
		scene_test(the_usual_wait_is_taken_off_the_usual_backend),
		scene_test(one_that_gets_the_gil_first_did_not_hold_it),
		scene_test(one_that_overtakes_the_waiter_did_not_hold_the_lock),
		scene_test(a_reply_from_outside_is_not_part_of_the_next_poll),
		scene_test(time_outs_before_a_reply_from_outside_are_part_of_that_wait),
		scene_test(a_lock_that_comes_free_between_two_tries_is_no_timer),
		scene_test(a_lock_that_is_given_up_on_is_a_time_out),
		scene_test(a_signal_that_ends_a_sleep_is_not_its_cause),
		scene_test(short_tasks_beside_a_child_are_not_a_wait_for_it),
		scene_test(a_spin_in_an_overlapped_request_is_a_wait_for_the_child),
		scene_test(a_loop_woken_for_another_client_was_not_waiting_for_it),
		scene_test(a_tail_names_a_peer_only_for_those_that_waited_for_it),
		scene_test(one_that_signals_in_vain_may_not_have_signalled_last),
		scene_test(a_packet_on_its_way_is_no_wait_for_its_sender),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

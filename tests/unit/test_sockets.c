// SPDX-License-Identifier: BSD-3-Clause
/* Where an inferred request ends, if a send is no answer or a record is missing. */
#include "tests/unit/verdicts.h"

#define SERVER 100
#define LARGE 1000

static void use(enum socket_action action, u32 bytes)
{
	struct record_socket_read record = { { { RECORD_HEAD(RECORD_SOCKET, record), SERVER },
					       SERVER,
					       1,
					       bytes,
					       action,
					       OBJECT_INET,
					       SOCKET_IS_ACCEPTED | SOCKET_DESPITE_MARKUP } };

	scene_add(&record.socket.head);
}

static void serve(double ms)
{
	use(SOCKET_READ, LARGE);
	pass_ms(ms);
	use(SOCKET_SEND, LARGE);
}

static void serve_first(void)
{
	scene_begin();
	actor("server", SERVER);
	serve(1);
}

static void sleep_on(struct record_wait wait, double ms)
{
	block(SERVER);
	pass_ms(ms);
	describe(SERVER, wait, NULL);
	wake_from(SERVER, SERVER, SOURCE_OWN_TIMER, 0);
}

static const struct instance *longest(void)
{
	use(SOCKET_CLOSE, 0);
	return &explain("server:*", 1)->listed.items[0]->candidate->instance;
}

static void a_goodbye_after_idling_is_no_part_of_the_last_request(void **state)
{
	const struct record_wait idling[] = { { .flags = WAIT_IS_POLL }, { .kind = OBJECT_INET } };

	for (size_t i = 0; i < ARRAY_SIZE(idling); i++) {
		serve_first();
		sleep_on(idling[i], 60000);
		use(SOCKET_SEND, 24);
		assert_ms(instance__ns(longest()), 1);
	}
}

static void a_stall_between_two_sends_is_part_of_the_request(void **state)
{
	serve_first();
	sleep_on((struct record_wait){ .kind = OBJECT_SLEEP }, 3000);
	use(SOCKET_SEND, 24);
	assert_ms(instance__ns(longest()), 3001);

	serve_first();
	sleep_on((struct record_wait){ .flags = WAIT_IS_POLL }, 3000);
	use(SOCKET_SEND, LARGE);
	assert_ms(instance__ns(longest()), 3001);
}

static void a_lost_read_does_not_join_two_requests(void **state)
{
	const struct instance *instance;

	serve_first();
	pass_ms(100);
	lose(LOSS_ITT, 0);
	use(SOCKET_SEND, LARGE);
	instance = longest();
	assert_true(instance->is_cut);
	assert_ms(instance__ns(instance), 1);
}

static void a_lost_send_does_not_join_two_requests(void **state)
{
	const struct why *why;

	serve_first();
	use(SOCKET_READ, LARGE);
	lose(LOSS_ITT, 0);
	pass_ms(100);
	serve(2);
	use(SOCKET_CLOSE, 0);
	why = explain("server:*", 3);
	vec_for_each(finding, &why->listed)
		assert_true((*finding)->candidate->instance.is_cut ||
			    instance__ns(&(*finding)->candidate->instance) < 3 * NS_PER_MS);
	assert_int_equal(why->listed.count, 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scene_test(a_goodbye_after_idling_is_no_part_of_the_last_request),
		scene_test(a_stall_between_two_sends_is_part_of_the_request),
		scene_test(a_lost_read_does_not_join_two_requests),
		scene_test(a_lost_send_does_not_join_two_requests),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

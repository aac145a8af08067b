// SPDX-License-Identifier: BSD-3-Clause
/* What the kernel's signals make of a wait or of running, where no real scene can plant it. */
#include <arpa/inet.h>

#include "tests/unit/verdicts.h"

#define SERVER 100
#define TICK_MS 4
/* As x86-64 numbers them. */
#define CALL_READ 0
#define CALL_FUTEX 202
#define CALL_URING 426

static u32 begin_request(void)
{
	scene_begin();
	task(actor("server", SERVER), "request");
	return SERVER;
}

static const struct why *end_request(void)
{
	task_end(SERVER);
	return explain("request", 1);
}

static void tick(struct record_tick record, int count)
{
	record.head = (struct record){ RECORD_HEAD(RECORD_TICK, record), SERVER };
	record.abi = ABI_X86_64;
	record.period_ns = TICK_MS * NS_PER_MS;
	while (count--) {
		scene_add(&record.head);
		pass_ms(TICK_MS);
	}
}

static void a_packet_from_outside_names_its_peer_and_blames_nobody(void **state)
{
	struct inet_ends ends = { .peer_port = 5432, .protocol = IPPROTO_TCP };
	const struct why *why;

	block(begin_request());
	pass_ms(40);
	inet_pton(AF_INET6, "2001:db8::7", ends.peer);
	describe(SERVER,
		 (struct record_wait){
			 .syscall = CALL_READ, .kind = OBJECT_INET, .size = sizeof(ends) },
		 &ends);
	wake_from(actor("bystander", 200), SERVER, SOURCE_NETWORK, 0);
	why = end_request();
	assert_says(why, "for the network in read() on tcp [2001:db8::7]:5432");
	assert_null(first_cause(why)->by);
}

static void a_packet_leads_to_its_sender_and_not_to_whom_it_interrupts(void **state)
{
	const struct why *why;
	u32 database;

	block(begin_request());
	work(database = actor("database", 300), "query", 40);
	wake_from(actor("bystander", 200), SERVER, SOURCE_PACKET, database);
	why = end_request();
	assert_says(why, "for `database` (pid 300), which was in `query`");
}

static void the_thread_that_runs_timers_is_no_culprit(void **state)
{
	const struct why *why;
	u32 timers;

	block(begin_request());
	timers = actor("ktimers/0", 20);
	pass_ms(40);
	wake(timers, SERVER);
	why = end_request();
	assert_int_equal(first_cause(why)->reason, REASON_TIMER);
	assert_null(first_cause(why)->by);
}

static void an_unknown_timer_goes_by_its_function(void **state)
{
	block(begin_request());
	pass_ms(40);
	describe(SERVER, (struct record_wait){ .syscall = CALL_READ, .timer = "qdisc_watchdog" },
		 NULL);
	wake_from(actor("bystander", 200), SERVER, SOURCE_TIMER, 0);
	assert_says(end_request(), "ended by the kernel's timer qdisc_watchdog");
}

static void a_path_stays_text_whatever_its_size_claims(void **state)
{
	static const char names[64] = "\033[2Jlog\0var";

	block(begin_request());
	pass_ms(40);
	describe(SERVER, (struct record_wait){ .kind = OBJECT_FILE, .size = UINT32_MAX }, names);
	wake(0, SERVER);
	assert_null(strchr(explanation(end_request()), '\033'));
}

static void a_time_out_on_the_gil_is_a_wait_for_whoever_ran(void **state)
{
	u32 holder;

	block(begin_request());
	block(actor("idle", SERVER));
	work(holder = actor("holder", SERVER), "parse", 5);
	describe(SERVER, (struct record_wait){ .syscall = CALL_FUTEX, .kind = OBJECT_GIL, .id = 1 },
		 NULL);
	wake_from(holder, SERVER, SOURCE_OWN_TIMER, 0);
	assert_says(end_request(), "on the GIL for `holder`");
}

static void an_ordinary_sleep_after_asking_a_disk_is_a_wait_for_it(void **state)
{
	struct record_disk_io own = { { RECORD_HEAD(RECORD_DISK_IO, own), SERVER },
				      SERVER,
				      1,
				      4096 },
			      other = own;
	const struct why *why;

	begin_request();
	scene_add(&own.head);
	block(SERVER);
	other.head.tid = other.pid = actor("backup", 200);
	other.bytes = 1 << 30;
	scene_add(&other.head);
	other.head.tid = other.pid = actor("elsewhere", 300);
	other.device = 2;
	scene_add(&other.head);
	pass_ms(40);
	describe(SERVER, (struct record_wait){ .syscall = CALL_URING, .flags = WAIT_IS_POLL },
		 NULL);
	wake(0, SERVER);
	why = end_request();
	assert_says(why,
		    "for a disk in io_uring_enter(), while `backup` (pid 200) loaded that disk");
}

static void stolen_time_lies_before_the_tick_that_tells_of_it(void **state)
{
	const struct why *why;

	begin_request();
	pass_ms(42);
	tick((struct record_tick){ .syscall = NO_SYSCALL, .stolen_ns = 40 * NS_PER_MS }, 1);
	why = end_request();
	assert_ms(time_on_path(why, REASON_STEAL, NULL), 40);
	assert_ms(time_on_path(why, REASON_WORK, NULL), 2 + TICK_MS);
}

static void a_rival_is_not_blamed_for_time_that_was_stolen_from_it(void **state)
{
	struct record_tick stolen = { .syscall = NO_SYSCALL, .stolen_ns = 40 * NS_PER_MS };
	const struct why *why;
	u32 rival;

	begin_request();
	rival = actor("rival", 200);
	block(rival);
	begin_preemption(SERVER, rival);
	pass_ms(45);
	stolen.head = (struct record){ RECORD_HEAD(RECORD_TICK, stolen), rival };
	scene_add(&stolen.head);
	pass_ms(3);
	end_preemption(SERVER, rival);
	why = end_request();
	assert_ms(time_on_path(why, REASON_CPU_STOLEN, NULL), 40);
	assert_ms(time_on_path(why, REASON_CPU_TAKEN, NULL), 8);
	assert_says(why, "waited 40.0 ms for a CPU that the hypervisor had");
}

static void interrupts_and_reclaim_are_told_as_samples(void **state)
{
	const struct why *why;

	begin_request();
	tick((struct record_tick){ .syscall = NO_SYSCALL, .activity = ACTIVITY_SOFTIRQ }, 31);
	tick((struct record_tick){ .syscall = NO_SYSCALL, .activity = ACTIVITY_RECLAIM }, 10);
	why = end_request();
	assert_says(why, "lost about 120 ms to interrupts");
	assert_says(why, "spent about 40 ms reclaiming memory");
}

static void two_samples_prove_nothing(void **state)
{
	const struct why *why;

	begin_request();
	tick((struct record_tick){ .syscall = CALL_READ, .activity = ACTIVITY_SYSCALL }, 2);
	why = end_request();
	assert_ms(time_on_path(why, REASON_WORK, NULL), 2 * TICK_MS);
	assert_null(first_cause(why)->wait.syscall);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scene_test(a_packet_from_outside_names_its_peer_and_blames_nobody),
		scene_test(a_packet_leads_to_its_sender_and_not_to_whom_it_interrupts),
		scene_test(the_thread_that_runs_timers_is_no_culprit),
		scene_test(an_unknown_timer_goes_by_its_function),
		scene_test(a_path_stays_text_whatever_its_size_claims),
		scene_test(a_time_out_on_the_gil_is_a_wait_for_whoever_ran),
		scene_test(an_ordinary_sleep_after_asking_a_disk_is_a_wait_for_it),
		scene_test(stolen_time_lies_before_the_tick_that_tells_of_it),
		scene_test(a_rival_is_not_blamed_for_time_that_was_stolen_from_it),
		scene_test(interrupts_and_reclaim_are_told_as_samples),
		scene_test(two_samples_prove_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

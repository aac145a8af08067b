// SPDX-License-Identifier: BSD-3-Clause
/* Requests whose work is spread over tasks and threads. */
#include <stdatomic.h>

#include "scene.h"

#define SHARDS 4

struct job {
	const char *name;
	int request; /* its parent, counted from 1; or 0 */
	long us;
	bool sleeps;
};

static int jobs[2], request;
static atomic_int unfinished;

static __itt_id id_of(int number)
{
	return number ? __itt_id_make(&request, number) : __itt_null;
}

static void run_jobs(void)
{
	struct job job;

	while (read(jobs[0], &job, sizeof(job)) == sizeof(job)) {
		__itt_task_begin(test_domain(), __itt_null, id_of(job.request), handle(job.name));
		if (job.sleeps)
			usleep(job.us);
		else
			compute_us(job.us);
		end();
		if (job.request && !--unfinished)
			sem_post(&stage->done);
	}
}

static void start_pool(int workers, void (*run)(void))
{
	require(!pipe(jobs));
	for (int i = 0; i < workers; i++)
		spawn_thread("worker", run);
}

static void submit(struct job job)
{
	require(write(jobs[1], &job, sizeof(job)) == sizeof(job));
}

/* Like serve(), with overlapped tasks that other threads can name as their parent. */
static void serve_linked(void (*handle_request)(int is_slow), void (*prepare)(void))
{
	for (request = 1; request <= REQUESTS; request++) {
		int is_slow = request - 1 == SLOW_REQUEST;
		long long start;

		if (prepare && is_slow)
			prepare();
		start = clock_ns(CLOCK_MONOTONIC);
		__itt_task_begin_overlapped(test_domain(), id_of(request), __itt_null,
					    handle("request"));
		handle_request(is_slow);
		__itt_task_end_overlapped(test_domain(), id_of(request));
		tell("{\"request\": %d, \"wall\": %lld}", request - 1,
		     clock_ns(CLOCK_MONOTONIC) - start);
	}
}

static void hand_over(int is_slow)
{
	unfinished = 1;
	submit((struct job){ "step", request, is_slow ? delay_ms() * 1000L : 1000, false });
	take(&stage->done);
}

SCENE(requests, hop)
{
	start_pool(1, run_jobs);
	serve_linked(hand_over, NULL);
	TRUTH(.reason = "work", .culprit = "worker", .culprit_task = "step");
}

static void hand_over_evenly(int is_slow)
{
	hand_over(false);
}

static void submit_long_job(void)
{
	submit((struct job){ "json_dump", 0, delay_ms() * 1000L, false });
}

SCENE(requests, queued_behind_one)
{
	start_pool(1, run_jobs);
	serve_linked(hand_over_evenly, submit_long_job);
	TRUTH(.reason = "queued", .culprit = "worker", .culprit_task = "json_dump");
}

static void submit_burst(void)
{
	for (int i = 0; i < 40; i++)
		submit((struct job){ "thumbnail", 0, delay_ms() * 1000L / 40, false });
}

SCENE(requests, queued_behind_many)
{
	start_pool(1, run_jobs);
	serve_linked(hand_over_evenly, submit_burst);
	TRUTH(.reason = "queued", .culprit = "worker", .culprit_task = "thumbnail");
}

static void occupy_pool(void)
{
	for (int i = 0; i < SHARDS; i++)
		submit((struct job){ "webhook", 0, delay_ms() * 1000L, true });
}

/* The CPU is free, but every worker is asleep in another job. */
SCENE(requests, pool_exhausted)
{
	start_pool(SHARDS, run_jobs);
	serve_linked(hand_over_evenly, occupy_pool);
	TRUTH(.reason = "queued", .culprit = "worker", .culprit_task = "webhook");
}

static void fan_out(int is_slow)
{
	unfinished = SHARDS;
	submit((struct job){ "rank", request, is_slow ? delay_ms() * 1000L : 1000, false });
	for (int i = 1; i < SHARDS; i++)
		submit((struct job){ "fetch", request, 3000, true });
	take(&stage->done);
}

SCENE(requests, straggler)
{
	start_pool(SHARDS, run_jobs);
	serve_linked(fan_out, NULL);
	TRUTH(.reason = "work", .culprit = "worker", .culprit_task = "rank");
}

static void run_jobs_elsewhere(void)
{
	move_to(stage->other_cpu);
	run_jobs();
}

static void spin_for_job(int is_slow)
{
	__itt_task_begin(test_domain(), __itt_null, id_of(request), handle("wait_jobs"));
	unfinished = 1;
	submit((struct job){ "rebuild", request, is_slow ? delay_ms() * 1000L : 1000, false });
	while (unfinished)
		;
	end();
}

SCENE(requests, spinning_join)
{
	start_pool(1, run_jobs_elsewhere);
	serve_linked(spin_for_job, NULL);
	TRUTH(.reason = "work|spin", .culprit = "worker", .culprit_task = "rebuild",
	      .root_reason = "work");
}

static void load_rows(int is_slow)
{
	compute_in("render", 3000);
	for (int i = 0; i < (is_slow ? 100 * slowness : 2); i++)
		compute_in("load_row", 1000);
}

SCENE(requests, n_plus_one)
{
	serve(load_rows, NULL);
	TRUTH(.reason = "work", .task = "load_row", .calls = 100L * slowness, .typical_calls = 2);
}

static void (*hang)(void);

static void serve_then_hang(void)
{
	for (int i = 0; i < REQUESTS; i++) {
		begin("request");
		compute_us(1000);
		end();
	}
	begin("request");
	sem_post(&stage->held);
	hang();
}

static void leave_hanging(void (*how)(void))
{
	hang = how;
	spawn_thread("handler", serve_then_hang);
	take(&stage->held);
	usleep(delay_ms() * 1000);
}

static void wait_for_lost_signal(void)
{
	take(&stage->go);
}

SCENE(requests, never_woken)
{
	leave_hanging(wait_for_lost_signal);
	TRUTH(.reason = "unended", .syscall = "futex");
}

static struct channel channel;

static void wait_for_silent_peer(void)
{
	ask(channel.near, false);
}

SCENE(requests, never_answered)
{
	channel = open_tcp("127.0.0.1");
	leave_hanging(wait_for_silent_peer);
	TRUTH(.reason = "unended", .syscall = "read", .object = port_pattern());
}

static void hand_over_steadily(int is_slow)
{
	unfinished = 1;
	submit((struct job){ "step", request, 12000L * slowness, false });
	take(&stage->done);
}

SCENE(clean, pool)
{
	start_pool(SHARDS, run_jobs);
	serve_linked(hand_over_steadily, NULL);
	TRUTH(.is_clean = true, .reason = "work", .via = "worker");
}

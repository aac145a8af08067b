// SPDX-License-Identifier: BSD-3-Clause
/* Children and threads of every sort. Each tells what it emitted, and under which ids. */
#include <spawn.h>
#include <sys/wait.h>

#include "support.h"

#define TASKS 1000

static void wait_for(pid_t child)
{
	int status;

	require(waitpid(child, &status, 0) == child && status == 0);
}

static void be_child(void)
{
	emit_and_tell("child", TASKS);
}

/* The parent's batch holds unsent events at each fork, which no child may send again. */
static void forks(void)
{
	for (int i = 0; i < 3; i++) {
		pid_t child;

		emit_and_tell("parent", 100);
		child = must_fork();
		if (!child) {
			be_child();
			_exit(0);
		}
		wait_for(child);
	}
	emit_and_tell("parent afterwards", TASKS);
}

static void spawns(void)
{
	char *arguments[] = { "family", "child", NULL };
	pid_t child;

	for (int i = 0; i < 3; i++) {
		emit_and_tell("parent", 100);
		require(!posix_spawn(&child, "/proc/self/exe", NULL, NULL, arguments, environ));
		wait_for(child);
	}
}

static __attribute__((noinline)) pid_t vfork_and_emit(long count, int calls_exec)
{
	pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)

	if (child)
		return child;
	emit_tasks("child", count); // NOLINT(clang-analyzer-unix.Vfork)
	if (calls_exec)
		execl("/bin/true", "true", NULL);
	_exit(0);
}

/* A child appends to its parent's batch, and the last one fills that several times. */
static void vforks(void)
{
	for (int i = 0; i < 10; i++) {
		long count = i == 9 ? 2 * TASKS : 1;
		pid_t child = vfork_and_emit(count, i % 2);

		wait_for(child);
		tell("{\"name\": \"child\", \"count\": %ld, \"pid\": %d, \"tid\": %d}", count,
		     child, child);
		if (i >= 5)
			emit_and_tell("parent", 3);
	}
}

/* The daemon shares a CPU with its ancestors, and works only once both have gone. */
static void daemonizes(void)
{
	int ancestors[2];
	char byte;

	keep_to_this_cpu();
	require(!pipe(ancestors));
	emit_and_tell("parent", TASKS);
	if (must_fork())
		return;
	setsid();
	if (must_fork())
		_exit(0);
	close(ancestors[1]);
	require(read(ancestors[0], &byte, 1) == 0);
	close_range(STDERR_FILENO + 1, ~0U, 0);
	emit_and_tell("daemon", TASKS);
}

static void *work_briefly(void *name)
{
	emit_and_tell(name, 5);
	return NULL;
}

static void short_threads(void)
{
	pthread_t threads[8];

	for (int round = 0; round < 25; round++) {
		for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
			threads[i] = start_thread(work_briefly, "brief");
		for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
			pthread_join(threads[i], NULL);
	}
}

static void *outlive(void *main_thread)
{
	pthread_join((pthread_t)main_thread, NULL);
	emit_and_tell("survivor", 5 * TASKS);
	return NULL;
}

static void main_ends_first(void)
{
	emit_and_tell("main", TASKS);
	start_thread(outlive, (void *)pthread_self());
	pthread_exit(NULL);
}

/* The survivor can run to its end before the kernel has reported that of the main thread. */
static void main_ends_slowly(void)
{
	struct sched_param urgent = { .sched_priority = 1 };
	pthread_t survivor;

	keep_to_this_cpu();
	emit_and_tell("main", TASKS);
	survivor = start_thread(outlive, (void *)pthread_self());
	require(!pthread_setschedparam(survivor, SCHED_FIFO, &urgent));
	pthread_exit(NULL);
}

static void *work_hard(void *name)
{
	emit_and_tell(name, 5 * TASKS);
	return NULL;
}

/* They preempt each other, also in the middle of an append or a probe. */
static void crowded_threads(void)
{
	pthread_t threads[4];

	keep_to_this_cpu();
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		threads[i] = start_thread(work_hard, "crowded");
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		pthread_join(threads[i], NULL);
}

static void *work_long(void *name)
{
	emit_and_tell(name, 150 * TASKS);
	return NULL;
}

/* They fill enough batches that one thread enters the probe while another is preempted in it. */
static void share_one_cpu(void)
{
	static char *const names[] = { "t0", "t1", "t2", "t3" };
	pthread_t threads[ARRAY_SIZE(names)];

	keep_to_this_cpu();
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		threads[i] = start_thread(work_long, names[i]);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		pthread_join(threads[i], NULL);
}

static void *take_a_name(void *name)
{
	pthread_setname_np(pthread_self(), name);
	return NULL;
}

static void *bear_threads(void *name)
{
	for (int i = 0; i < 500; i++)
		pthread_join(start_thread(take_a_name, name), NULL);
	return NULL;
}

/* They preempt each other in the hooks of forks, renames and exits, two at a time at most. */
static void crowded_births(void)
{
	pthread_t threads[2];

	keep_to_this_cpu();
	emit_and_tell("parent", 1);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		threads[i] = start_thread(bear_threads, "born");
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		pthread_join(threads[i], NULL);
}

int main(int argc __attribute__((unused)), char **argv)
{
	static const struct scenario scenarios[] = {
		{ "child", be_child },
		{ "fork", forks },
		{ "spawn", spawns },
		{ "vfork", vforks },
		{ "daemon", daemonizes },
		{ "short-threads", short_threads },
		{ "main-ends-first", main_ends_first },
		{ "main-ends-slowly", main_ends_slowly },
		{ "crowded-threads", crowded_threads },
		{ "crowded-births", crowded_births },
		{ "one-cpu", share_one_cpu },
	};

	return run_scenario(argv[1], scenarios, ARRAY_SIZE(scenarios));
}

// SPDX-License-Identifier: BSD-3-Clause
/* Tasks that sleep, compete for a CPU, or wait for another thread. */
#include <semaphore.h>
#include <stdatomic.h>

#include "support.h"

struct schedstat {
	long long running_ns, runnable_ns;
};

static atomic_bool finished;
static sem_t gate;

static void read_thread_file(pid_t tid, const char *name, char *text, int size)
{
	char path[64];
	FILE *file;

	snprintf(path, sizeof(path), "/proc/self/task/%d/%s", tid, name);
	file = fopen(path, "r");
	require(file && fgets(text, size, file));
	fclose(file);
}

static struct schedstat read_schedstat(void)
{
	struct schedstat stat;
	char text[128], *rest;

	/* Makes the kernel account for the time since the last tick. */
	clock_ns(CLOCK_THREAD_CPUTIME_ID);
	read_thread_file(gettid(), "schedstat", text, sizeof(text));
	stat.running_ns = strtoll(text, &rest, 10);
	stat.runnable_ns = strtoll(rest, NULL, 10);
	return stat;
}

static void sleeps(void)
{
	for (int i = 0; i < 5; i++) {
		begin("sleep");
		usleep(20000);
		end();
	}
	tell("{\"tid\": %d}", gettid());
}

static void *spin(void *unused)
{
	while (!finished)
		;
	return unused;
}

static void competes(void)
{
	struct schedstat before, after;
	pthread_t spinner;

	keep_to_this_cpu();
	emit_tasks("warm-up", 1);
	spinner = start_thread(spin, NULL);
	before = read_schedstat();
	begin("compete");
	compute_for_ms(400);
	end();
	after = read_schedstat();
	finished = 1;
	pthread_join(spinner, NULL);
	tell("{\"tid\": %d, \"running_ns\": %lld, \"runnable_ns\": %lld}", gettid(),
	     after.running_ns - before.running_ns, after.runnable_ns - before.runnable_ns);
}

static void *open_gate(void *unused)
{
	char stat[512];

	require(!pthread_setname_np(pthread_self(), "gatekeeper"));
	tell("{\"waiter\": %d, \"waker\": %d}", getpid(), gettid());
	do {
		usleep(5000);
		read_thread_file(getpid(), "stat", stat, sizeof(stat));
	} while (!strstr(stat, ") S "));
	sem_post(&gate);
	return unused;
}

static void waits_on_futex(void)
{
	pthread_t gatekeeper;

	/* On one CPU, a waiter that shows as asleep has really been switched out. */
	keep_to_this_cpu();
	sem_init(&gate, 0, 0);
	begin("wait");
	gatekeeper = start_thread(open_gate, NULL);
	sem_wait(&gate);
	end();
	pthread_join(gatekeeper, NULL);
}

int main(int argc __attribute__((unused)), char **argv)
{
	static const struct scenario scenarios[] = {
		{ "sleep", sleeps },
		{ "compete", competes },
		{ "futex", waits_on_futex },
	};

	return run_scenario(argv[1], scenarios, ARRAY_SIZE(scenarios));
}

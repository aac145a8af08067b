// SPDX-License-Identifier: BSD-3-Clause
/* Events for ftrace, bpftrace and perf. With no argument it is the manual's `./app`. */
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "support.h"

static __itt_id id_of(int number)
{
	return __itt_id_make(NULL, number);
}

static void mark(const char *name)
{
	__itt_marker(test_domain(), __itt_null, handle(name), __itt_scope_track);
}

static void *work(void *unused)
{
	for (int i = 0; i < 250; i++) {
		begin("outer");
		emit_tasks("inner", 2);
		end();
	}
	return NULL;
}

static void everything(void)
{
	__itt_counter level = __itt_counter_create_typed("level", "test", __itt_metadata_double);
	pthread_t thread = start_thread(work, NULL);

	work(NULL);
	pthread_join(thread, NULL);
	for (int i = 1; i <= 30; i++)
		__itt_task_begin_overlapped(test_domain(), id_of(i), __itt_null, handle("request"));
	for (int i = 1; i <= 30; i++)
		__itt_task_end_overlapped(test_domain(), id_of(i));
	__itt_region_begin(test_domain(), id_of(1), __itt_null, handle("region"));
	__itt_region_end(test_domain(), id_of(1));
	for (int i = 0; i < 7; i++)
		mark("tick");
	__itt_counter_set_value(level, &(double){ 1e300 });
	__itt_counter_set_value(level, &(double){ NAN });
	__itt_counter_set_value(level, &(double){ -2.5 });
	__itt_pause();
	emit_tasks("hidden", 5);
	mark("hidden");
	__itt_resume();
}

static void on_request(void)
{
	__itt_thread_set_name("main"); /* loads the collector */
	tell("ready");
	require(getchar() == '\n');
	everything();
}

static void names(void)
{
	for (char *name = NULL; getdelim(&name, &(size_t){ 0 }, '\0', stdin) > 0; name = NULL) {
		__itt_domain *domain = __itt_domain_create(name);

		__itt_task_begin(domain, __itt_null, __itt_null, handle(name));
		__itt_task_end(domain);
		free(name);
	}
}

static void switch_tracing(const char *state)
{
	int fd = open(getenv("TRACING_ON"), O_WRONLY);

	require(write(fd, state, 1) == 1 && !close(fd));
}

static void switched_off(void)
{
	begin("outer");
	begin("ends while off");
	switch_tracing("0");
	errno = EDOM;
	end();
	emit_tasks("missed", 3);
	begin("begins while off");
	require(errno == EDOM);
	switch_tracing("1");
	end();
	emit_tasks("after", 1);
	end();
}

static void paused(void)
{
	begin("outer");
	begin("ends in pause");
	__itt_pause();
	end();
	begin("begins in pause");
	__itt_resume();
	emit_tasks("after", 1);
	end();
	mark("still in outer");
	end();
}

static void deep(void)
{
	for (int i = 0; i < 200; i++)
		begin("deep");
	for (int i = 0; i < 201; i++)
		end();
}

static void reuse_descriptors(void)
{
	int own, taken = 0;

	emit_tasks("before", 1);
	own = open("own", O_WRONLY | O_CREAT, 0600);
	for (int fd = own + 1; fd < 1024; fd++)
		if (fcntl(fd, F_GETFD) >= 0)
			taken += dup2(own, fd) == fd;
	require(taken == 1);
	emit_tasks("reused", 1);
	closefrom(3);
	emit_tasks("closed", 1);
	require(open("own", O_RDONLY) == 3);
}

static void forks(void)
{
	pid_t child;

	emit_and_tell("parent", 1);
	child = must_fork();
	if (child)
		waitpid(child, NULL, 0);
	else
		emit_and_tell("child", 1);
}

static void limited(void)
{
	require(!setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 2000, 2000 }));
	emit_tasks("many", 1000);
}

static void ask_for_sync(void)
{
	__itt_metadata_str_add(test_domain(), __itt_null, handle("__sea_ftrace_sync"), "now", 0);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "everything", everything },
		{ "on_request", on_request },
		{ "names", names },
		{ "switched_off", switched_off },
		{ "paused", paused },
		{ "deep", deep },
		{ "reuse_descriptors", reuse_descriptors },
		{ "forks", forks },
		{ "limited", limited },
		{ "ask_for_sync", ask_for_sync },
	};

	return run_scenario(argc > 1 ? argv[1] : "everything", scenarios, ARRAY_SIZE(scenarios));
}

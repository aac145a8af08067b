// SPDX-License-Identifier: BSD-3-Clause
/* Takes the static part through the steps that its arguments name. */
#define INTEL_ITTNOTIFY_API_PRIVATE
#include <dlfcn.h>
#include <errno.h>
#include <jitprofiling.h>
#include <link.h>
#include <stdarg.h>
#include <stdbool.h>

#include "support.h"

#define THREADS 16
#define TASKS_PER_THREAD 50
#define GROUP_CONTROL 0x2

int __itt_init_ittlib(const char *path, int groups);
void __itt_fini_ittlib(void);

static __itt_domain *domain;
static __itt_string_handle *name, *format;
static __itt_counter counter;
static pthread_barrier_t barrier;

static void handles(void)
{
	domain = test_domain();
	name = handle("work");
	counter = __itt_counter_create("items", "test");
	require(domain == test_domain() && name == handle("work"));
	require(counter == (__itt_counter_create("items", "test")));
}

static void task(void)
{
	__itt_task_begin(domain, __itt_id_make(NULL, 7), __itt_id_make(NULL, 8), name);
}

static void each_group(void)
{
	__itt_pause();
	__itt_thread_ignore();
	__itt_sync_create(&name, "type", "name", 0);
	__itt_sync_prepare(&name);
	__itt_fsync_prepare(&name);
	__itt_event_start(1);
	__itt_suppress_pop();
	__itt_counter_inc(counter);
	task();
}

static void pause_collection(void)
{
	__itt_pause();
}

static void *race(void *unused)
{
	__itt_domain *own_domain;
	__itt_string_handle *own_name;

	pthread_barrier_wait(&barrier);
	own_domain = test_domain();
	own_name = handle("work");
	for (int i = 0; i < TASKS_PER_THREAD; i++) {
		__itt_task_begin(own_domain, __itt_null, __itt_null, own_name);
		__itt_task_end(own_domain);
	}
	return unused;
}

static void threads(void)
{
	pthread_t racers[THREADS];

	pthread_barrier_init(&barrier, NULL, THREADS);
	for (int i = 0; i < THREADS; i++)
		racers[i] = start_thread(race, NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_join(racers[i], NULL);
}

static void *load_from_thread(void *tid)
{
	__atomic_store_n((pid_t *)tid, gettid(), __ATOMIC_RELEASE);
	task();
	return NULL;
}

static bool is_asleep(pid_t tid)
{
	char path[64], state = 0;
	FILE *file;

	snprintf(path, sizeof(path), "/proc/self/task/%d/stat", tid);
	file = fopen(path, "r");
	require(file && fscanf(file, "%*s %*s %c", &state) == 1);
	fclose(file);
	return state == 'S';
}

static int while_linker_is_locked(struct dl_phdr_info *object, size_t size, void *thread)
{
	static pid_t tid;

	require(object && size);
	*(pthread_t *)thread = start_thread(load_from_thread, &tid);
	while (!__atomic_load_n(&tid, __ATOMIC_ACQUIRE) || !is_asleep(tid))
		sched_yield();
	require(handle("made meanwhile"));
	return 1;
}

/* As when a library's constructor makes a handle, and another thread its first call. */
static void linker_locked(void)
{
	pthread_t thread;

	dl_iterate_phdr(while_linker_is_locked, &thread);
	pthread_join(thread, NULL);
}

/* More arguments of each kind than registers carry. */
static void formatted(void)
{
	format = handle("%s %d %d %d %d %d %d %g %g %g %g %g %g %g %g %g\n");
	__itt_formatted_metadata_add(domain, format, "text", 1, 2, 3, 4, 5, 6, 0.5, 1.5, 2.5, 3.5,
				     4.5, 5.5, 6.5, 7.5, 8.5);
}

/* Leaves events behind in the collector, as another library's static part would. */
static void other_client(void)
{
	void *library = dlopen(getenv("INTEL_LIBITTNOTIFY64"), RTLD_LAZY);
	void *(*create_domain)(const char *), *(*create_string)(const char *);
	void (*begin_task)(void *, uint64_t, uint64_t, void *, uint64_t);

	require(library && (create_domain = dlsym(library, "itt_create_domain")));
	require((create_string = dlsym(library, "itt_create_string")));
	require((begin_task = dlsym(library, "itt_task_begin")));
	begin_task(create_domain("other"), 0, 0, create_string("outer"), 0);
}

static void print_error(__itt_error_code code, va_list details)
{
	const char *library = va_arg(details, const char *);

	tell("error %d %s %s", code, library, va_arg(details, const char *));
}

static void handler(void)
{
	require(!__itt_set_error_handler(print_error));
	require(__itt_set_error_handler(print_error) == print_error);
}

static void state(void)
{
	tell("state %d", __itt_get_collection_state());
}

static void init_control(void)
{
	tell("init returned %d", __itt_init_ittlib(getenv("OWN_COLLECTOR"), GROUP_CONTROL));
}

static void untouched(void)
{
	errno = EDOM;
	handles();
	task();
	require(errno == EDOM && !dlerror());
}

/* A call that is skipped does not evaluate its arguments. */
static void skipped(void)
{
	int evaluated = 0;

	__itt_task_begin((evaluated++, domain), __itt_null, __itt_null, name);
	tell("%s", evaluated ? "called" : "skipped");
}

static void jit(void)
{
	tell("jit %d", iJIT_IsProfilingActive());
}

int main(int argc, char **argv)
{
	static const struct scenario steps[] = {
		{ "handles", handles },
		{ "task", task },
		{ "each-group", each_group },
		{ "pause", pause_collection },
		{ "threads", threads },
		{ "linker-locked", linker_locked },
		{ "formatted", formatted },
		{ "other-client", other_client },
		{ "handler", handler },
		{ "state", state },
		{ "init-control", init_control },
		{ "fini", __itt_fini_ittlib },
		{ "release", __itt_release_resources },
		{ "untouched", untouched },
		{ "skipped", skipped },
		{ "jit", jit },
	};

	for (int i = 1; i < argc; i++)
		require(!run_scenario(argv[i], steps, ARRAY_SIZE(steps)));
	return 0;
}

// SPDX-License-Identifier: BSD-3-Clause
/* Scenarios for ids, functions, clocks, tracks, events, sync objects, code and control. */
#define INTEL_ITTNOTIFY_API_PRIVATE
#include <jitprofiling.h>
#include <stdint.h>

#include "support.h"

static __itt_id id(int number)
{
	return __itt_id_make(NULL, number);
}

static void run_task(int number, const char *name)
{
	__itt_task_begin(test_domain(), id(number), __itt_null, handle(name));
	end();
}

static void relations(void)
{
	__itt_domain *domain = test_domain();

	/* Each kind, after both tasks have ended. */
	for (int kind = __itt_relation_is_unknown; kind <= __itt_relation_is_predecessor_to;
	     kind++) {
		run_task(100 + kind, "head");
		run_task(200 + kind, "tail");
		__itt_relation_add(domain, id(100 + kind), kind, id(200 + kind));
	}
	/* Before either exists. */
	__itt_relation_add(domain, id(1), __itt_relation_is_predecessor_to, id(2));
	__itt_id_create(domain, id(1));
	run_task(1, "early");
	run_task(2, "late");
	/* To an id that is used again, from a task with no id. */
	__itt_id_destroy(domain, id(1));
	__itt_id_create(domain, id(1));
	__itt_task_begin(domain, id(1), __itt_null, handle("reused"));
	begin("current");
	__itt_relation_add_to_current(domain, __itt_relation_is_child_of, id(1));
	end();
	end();
	/* To an id that nothing takes. */
	__itt_relation_add(domain, id(2), __itt_relation_is_dependent_on, id(3));
}

static void run_function(void *function)
{
	__itt_task_begin_fn(test_domain(), __itt_null, __itt_null, function);
	end();
}

static void functions(void)
{
	run_function(functions);
	run_function(qsort);
	run_function((void *)0x1234);
}

static void compile_and_run(char *name, void *address)
{
	iJIT_Method_Load method = { .method_id = iJIT_GetNewMethodID(),
				    .method_name = name,
				    .class_file_name = "Script",
				    .method_load_address = address,
				    .method_size = 0x100 };

	require(iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED, &method));
	run_function(address);
	require(iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_UNLOAD_START, &method));
}

static void code(void)
{
	compile_and_run("first", (void *)0x1000);
	compile_and_run("second", (void *)0x1000);
	compile_and_run("first", (void *)0x1000);
	__itt_module_load((void *)0x4000, (void *)0x6000, "kernels.bin");
	run_function((void *)0x5000);
	__itt_module_unload((void *)0x4000);
}

static void read_milliseconds(__itt_clock_info *info, void *now)
{
	*info = (__itt_clock_info){ .clock_freq = 1000, .clock_base = *(uint64_t *)now };
}

/* Every _ex call, each at its own millisecond of a clock that reads 5000 in the task "sync". */
static void clocks(void)
{
	__itt_domain *domain = test_domain();
	__itt_clock_domain *clock;
	__itt_timestamp start;
	uint64_t now = 5000;

	begin("sync");
	clock = __itt_clock_domain_create(read_milliseconds, &now);
	end();
	usleep(20000);
	__itt_id_create_ex(domain, clock, 5001, id(1));
	__itt_task_begin_ex(domain, clock, 5002, id(1), __itt_null, handle("outer"));
	__itt_task_begin_fn_ex(domain, clock, 5003, __itt_null, __itt_null, clocks);
	__itt_relation_add_to_current_ex(domain, clock, 5004, __itt_relation_is_child_of, id(1));
	__itt_task_end_ex(domain, clock, 5005);
	__itt_marker_ex(domain, clock, 5006, __itt_null, handle("tick"), __itt_scope_track);
	__itt_task_end_ex(domain, clock, 5007);
	__itt_task_begin_overlapped_ex(domain, clock, 5008, id(2), __itt_null, handle("transfer"));
	__itt_relation_add_ex(domain, clock, 5009, id(2), __itt_relation_is_sibling_of, id(1));
	__itt_task_end_overlapped_ex(domain, clock, 5010, id(2));
	__itt_counter_set_value_ex(__itt_counter_create("level", "test"), clock, 5011, &now);
	__itt_id_destroy_ex(domain, clock, 5012, id(1));

	now = 70;
	begin("reset");
	__itt_clock_domain_reset();
	end();
	__itt_marker_ex(domain, clock, 70, __itt_null, handle("after reset"), __itt_scope_track);
	start = __itt_get_timestamp();
	usleep(4000);
	__itt_task_begin_ex(domain, NULL, start, __itt_null, __itt_null, handle("no clock"));
	__itt_task_end_ex(domain, NULL, start + 3 * NS_PER_MS);
}

static void *finish_on_track(void *track)
{
	__itt_set_track(track);
	emit_tasks("copy", 2);
	end();
	return NULL;
}

static void tracks(void)
{
	__itt_track_group *gpu =
		__itt_track_group_create(handle("GPU"), __itt_track_group_type_normal);
	__itt_track *queue = __itt_track_create(gpu, handle("queue"), __itt_track_type_normal);

	begin("host");
	__itt_set_track(queue);
	begin("kernel");
	__itt_marker(test_domain(), __itt_null, handle("fence"), __itt_scope_track);
	__itt_set_track(__itt_track_create(NULL, handle("fiber"), __itt_track_type_normal));
	/* More than a batch holds. */
	emit_tasks("step", 3000);
	__itt_set_track(NULL);
	emit_tasks("poll", 1);
	pthread_join(start_thread(finish_on_track, queue), NULL);
	end();
}

static void *end_global_mark(void *type)
{
	__itt_mark_global_off(*(__itt_mark_type *)type);
	return NULL;
}

static void events(void)
{
	__itt_event load = __itt_event_create("loading", 4);
	__itt_mark_type phase = __itt_mark_create("phase"), epoch = __itt_mark_create("epoch");

	for (int i = 0; i < 3; i++) {
		__itt_event_start(load);
		__itt_event_end(load);
	}
	for (int i = 0; i < 100; i++)
		__itt_event_start(__itt_event_create("ping", 0));
	__itt_mark(phase, "warm-up");
	__itt_mark_off(phase);
	__itt_mark_global(epoch, NULL);
	pthread_join(start_thread(end_global_mark, &epoch), NULL);
	__itt_mark(__itt_mark_create("note"), "never off");
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t prepared;

static void *contend(void *unused)
{
	__itt_sync_prepare(&mutex);
	pthread_barrier_wait(&prepared);
	pthread_mutex_lock(&mutex);
	__itt_sync_acquired(&mutex);
	__itt_sync_releasing(&mutex);
	pthread_mutex_unlock(&mutex);
	return unused;
}

static void sync_objects(void)
{
	pthread_t contender;
	int gate;

	begin("locking");
	pthread_barrier_init(&prepared, NULL, 2);
	__itt_sync_create(&mutex, "mutex", "table", __itt_attr_mutex);
	pthread_mutex_lock(&mutex);
	__itt_sync_acquired(&mutex);
	contender = start_thread(contend, NULL);
	pthread_barrier_wait(&prepared);
	usleep(10000);
	__itt_sync_releasing(&mutex);
	pthread_mutex_unlock(&mutex);
	pthread_join(contender, NULL);
	__itt_sync_rename(&mutex, "index");
	__itt_fsync_prepare(&mutex);
	__itt_fsync_cancel(&mutex);
	__itt_sync_destroy(&mutex);

	__itt_sync_create(&gate, "gate", NULL, __itt_attr_barrier);
	__itt_sync_prepare(&gate);
	__itt_sync_releasing(&gate);
	__itt_sync_acquired(&gate);
	end();
}

static void detach(void)
{
	emit_tasks("before", 2);
	begin("across");
	__itt_detach();
	emit_tasks("after", 3);
	end();
	__itt_resume();
	emit_tasks("after", 3);
}

static void *work_ignored(void *unused)
{
	emit_tasks("before", 2);
	__itt_thread_ignore();
	emit_tasks("ignored", 3000);
	__itt_marker(test_domain(), __itt_null, handle("ignored"), __itt_scope_global);
	return unused;
}

static void ignore(void)
{
	pthread_join(start_thread(work_ignored, NULL), NULL);
	emit_tasks("other", 4);
}

static void resume(void)
{
	emit_tasks("warm-up", 3000);
	begin("across");
	__itt_resume();
	emit_tasks("measured", 5);
	end();
}

int main(int argc __attribute__((unused)), char **argv)
{
	static const struct scenario scenarios[] = {
		{ "relations", relations }, { "functions", functions }, { "code", code },
		{ "clocks", clocks },	    { "tracks", tracks },	{ "events", events },
		{ "sync", sync_objects },   { "detach", detach },	{ "ignore", ignore },
		{ "resume", resume },
	};

	return run_scenario(argv[1], scenarios, ARRAY_SIZE(scenarios));
}

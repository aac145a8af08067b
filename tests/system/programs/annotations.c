// SPDX-License-Identifier: BSD-3-Clause
/* One scenario for each kind of ITT call. */
#include <stdint.h>

#include "support.h"

static __itt_id id(int number)
{
	return __itt_id_make(NULL, number);
}

static void nested(void)
{
	__itt_domain *other = __itt_domain_create("other");

	for (int i = 0; i < 10; i++) {
		begin("outer");
		emit_tasks("inner", 3);
		__itt_task_begin(other, id(1), __itt_null, handle("inner"));
		__itt_task_end(other);
		end();
	}
}

static void disabled_domain(void)
{
	emit_tasks("before", 1);
	test_domain()->flags = 0;
	emit_tasks("disabled", 1);
	test_domain()->flags = 1;
	emit_tasks("after", 1);
}

static void names(void)
{
	char name[601] = { 0 };

	emit_tasks("größe \"測定\"\\", 1);
	emit_tasks(memset(name, 'x', sizeof(name) - 1), 1);
	for (int i = 0; i < 5000; i++) {
		snprintf(name, sizeof(name), "name-%d", i);
		emit_tasks(name, 1);
	}
}

static void overlapped(void)
{
	__itt_task_begin_overlapped(test_domain(), id(1), __itt_null, handle("first"));
	__itt_task_begin_overlapped(test_domain(), id(2), __itt_null, handle("second"));
	__itt_task_end_overlapped(test_domain(), id(1));
	__itt_task_end_overlapped(test_domain(), id(2));
}

static void groups(void)
{
	__itt_task_group(test_domain(), id(1), __itt_null, handle("batch"));
	__itt_task_begin(test_domain(), id(2), id(1), handle("member"));
	end();
}

static void *end_region_and_frame(void *unused)
{
	__itt_region_end(test_domain(), id(1));
	__itt_frame_end_v3(test_domain(), NULL);
	return unused;
}

static void across_threads(void)
{
	__itt_frame_begin_v3(test_domain(), NULL);
	__itt_region_begin(test_domain(), id(1), __itt_null, handle("phase"));
	pthread_join(start_thread(end_region_and_frame, NULL), NULL);
}

static void frames(void)
{
	__itt_id frame = id(1);

	for (int i = 0; i < 5; i++) {
		__itt_frame_begin_v3(test_domain(), i % 2 ? &frame : NULL);
		__itt_frame_end_v3(test_domain(), i % 2 ? &frame : NULL);
	}
}

static void submitted_frames(void)
{
	__itt_timestamp start, finish;

	begin("around");
	start = __itt_get_timestamp();
	begin("within");
	usleep(2000);
	end();
	finish = __itt_get_timestamp();
	usleep(2000);
	__itt_frame_submit_v3(__itt_domain_create("closed"), NULL, start, finish);
	__itt_frame_submit_v3(__itt_domain_create("until now"), NULL, start, __itt_timestamp_none);
	usleep(2000);
	end();
}

static void markers(void)
{
	__itt_marker(test_domain(), __itt_null, handle("global"), __itt_scope_global);
	__itt_marker(test_domain(), __itt_null, handle("process"), __itt_scope_track_group);
	__itt_marker(test_domain(), __itt_null, handle("thread"), __itt_scope_track);
	begin("marked");
	__itt_marker(test_domain(), __itt_null, handle("task"), __itt_scope_task);
	end();
}

static void add_numbers(const char *key, __itt_metadata_type type, size_t count, void *values)
{
	__itt_metadata_add(test_domain(), __itt_null, handle(key), type, count, values);
}

static void metadata(void)
{
	begin("described");
	add_numbers("u64", __itt_metadata_u64, 1, &(uint64_t){ UINT64_MAX });
	add_numbers("s16", __itt_metadata_s16, 3, (int16_t[]){ -1, 2, -3 });
	add_numbers("float", __itt_metadata_float, 2, (float[]){ 0.5f, -1.25f });
	__itt_metadata_str_add(test_domain(), __itt_null, handle("text"), "whole", (size_t)-1);
	__itt_metadata_str_add(test_domain(), __itt_null, handle("part"), "partial", 4);
	end();
}

static void counters(void)
{
	__itt_counter queue = __itt_counter_create("queue", "test");
	__itt_counter load = __itt_counter_create_typed("load", "test", __itt_metadata_double);
	__itt_counter drift = __itt_counter_create_typed("drift", "test", __itt_metadata_s32);

	__itt_counter_inc(queue);
	__itt_counter_inc_delta(queue, 10);
	__itt_counter_dec(queue);
	__itt_counter_dec_delta(queue, 4);
	__itt_counter_set_value(queue, &(uint64_t){ 100 });
	__itt_counter_inc(queue);
	__itt_counter_set_value(load, &(double){ 0.75 });
	__itt_counter_set_value(drift, &(int32_t){ -5 });
}

static void *work_under_name(void *name)
{
	__itt_thread_set_name("replaced");
	__itt_thread_set_name(name);
	emit_and_tell(name, 1);
	return NULL;
}

static void thread_names(void)
{
	pthread_join(start_thread(work_under_name, "a name well over fifteen characters"), NULL);
	work_under_name("main thread");
}

static void paused(void)
{
	emit_tasks("before", 3);
	__itt_pause();
	emit_tasks("paused", 5);
	handle("after");
	__itt_resume();
	emit_tasks("after", 7);
}

static void pause_inside_tasks(void)
{
	begin("outer");
	__itt_pause();
	begin("hidden");
	__itt_resume();
	emit_tasks("inner", 1);
	end();
	emit_tasks("last", 1);
	end();
}

static void silent(void)
{
	__itt_get_timestamp();
}

int main(int argc __attribute__((unused)), char **argv)
{
	static const struct scenario scenarios[] = {
		{ "nested", nested },	  { "disabled-domain", disabled_domain },
		{ "names", names },	  { "overlapped", overlapped },
		{ "groups", groups },	  { "across-threads", across_threads },
		{ "frames", frames },	  { "submitted-frames", submitted_frames },
		{ "markers", markers },	  { "metadata", metadata },
		{ "counters", counters }, { "thread-names", thread_names },
		{ "paused", paused },	  { "pause-inside-tasks", pause_inside_tasks },
		{ "silent", silent },
	};

	return run_scenario(argv[1], scenarios, ARRAY_SIZE(scenarios));
}

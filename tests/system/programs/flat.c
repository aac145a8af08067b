// SPDX-License-Identifier: BSD-3-Clause
/* Calls each function of the flat API. It is linked with the collector, and with no static part. */
#include <seatrace.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define S itt_create_string

static void pass_nulls(void *domain)
{
	itt_task_begin(NULL, 0, 0, S("null"), 0);
	itt_task_end(NULL, 0);
	itt_marker(NULL, 0, S("null"), SEATRACE_SCOPE_THREAD, 0);
	itt_metadata_add_str(domain, 1, S("null"), NULL);
	itt_metadata_add_blob(domain, 1, S("null"), NULL, 4);
	itt_task_arg_str(domain, 0, S("null"), NULL);
	itt_set_counter(itt_counter_create(NULL, S("null")), 1, 0);
	itt_set_counter(itt_counter_create(domain, NULL), 1, 0);
	itt_set_track(itt_create_track(NULL, NULL));
}

static uint64_t raw_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_RAW, &now);
	return now.tv_sec * 1000000000ull + now.tv_nsec;
}

int main(void)
{
	void *domain = itt_create_domain("flat"), *track = itt_create_track("group", "track");
	uint64_t before = raw_time(), start = itt_get_timestamp();

	if (start < before || start > raw_time() || track != itt_create_track("group", "track"))
		return 1;
	itt_metadata_add(domain, 0, S("sample"), 2.5);
	itt_set_counter(itt_counter_create(domain, S("counter")), 1.5, 0);
	itt_task_begin(domain, 1, 0, S("outer"), 0);
	itt_task_begin(domain, 2, 1, S("inner"), 0);
	itt_metadata_add(domain, 1, S("number"), 0.5);
	itt_metadata_add_str(domain, 2, S("text"), "words");
	itt_metadata_add_blob(domain, 1, S("blob"), "\0\xff", 2);
	itt_task_arg_int64(domain, 0, S("least"), INT64_MIN);
	itt_task_arg_uint64(domain, 1, S("most"), UINT64_MAX);
	itt_task_arg_double(domain, 0, S("double"), 0.25);
	itt_task_arg_str(domain, 0, S("__sea_cut"), "no command");
	itt_marker(domain, 0, S("marker"), SEATRACE_SCOPE_GLOBAL, 0);
	pass_nulls(domain);
	itt_task_end(domain, 0);
	itt_task_end(domain, 0);

	itt_task_begin_overlapped(domain, 0, 0, S("zero"), 0);
	itt_task_begin_overlapped(domain, 7, 0, S("seven"), 0);
	itt_task_end_overlapped(domain, 0, 0);
	itt_task_end_overlapped(domain, 0, 7);

	itt_set_track(track);
	itt_task_begin(domain, 0, 0, S("timed"), start);
	itt_task_end(domain, start + 5000);
	itt_set_track(NULL);
	itt_write_time_sync_markers();
	puts(getenv("INTEL_LIBITTNOTIFY64") ?: "");
	return 0;
}

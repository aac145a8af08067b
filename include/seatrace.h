/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The flat API: plain functions of libseatrace.so, for languages that cannot use ITT's macros.
 *
 * Every function is thread-safe, and there is none to call first. Handles last as long as the
 * process, and equal names give the same one. A call with a NULL domain or counter does nothing.
 * Timestamps are nanoseconds of CLOCK_MONOTONIC_RAW, and 0 means now. An id is a number of the
 * caller's choice that has meaning in its domain; 0 means none.
 */
#ifndef SEATRACE_H
#define SEATRACE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum seatrace_scope {
	SEATRACE_SCOPE_GLOBAL = 1,
	SEATRACE_SCOPE_PROCESS = 2,
	SEATRACE_SCOPE_THREAD = 3,
	SEATRACE_SCOPE_TASK = 4
};

void *itt_create_domain(const char *text);
void *itt_create_string(const char *text);

void itt_marker(void *domain, uint64_t id, void *name, int scope, uint64_t timestamp);

/* Tasks that nest on their thread or track. They cost least with no id, parent or timestamp. */
void itt_task_begin(void *domain, uint64_t id, uint64_t parent, void *name, uint64_t timestamp);
void itt_task_end(void *domain, uint64_t timestamp);

/* Tasks that end in any order, on any thread. Here 0 is an id like any other. */
void itt_task_begin_overlapped(void *domain, uint64_t id, uint64_t parent, void *name,
			       uint64_t timestamp);
void itt_task_end_overlapped(void *domain, uint64_t timestamp, uint64_t id);

/* The two begins, for a parent whose id is of another domain. */
void itt_task_begin_under(void *domain, uint64_t id, void *parent_domain, uint64_t parent,
			  void *name, uint64_t timestamp);
void itt_task_begin_overlapped_under(void *domain, uint64_t id, void *parent_domain,
				     uint64_t parent, void *name, uint64_t timestamp);

/*
 * The thread works on this overlapped task from now on, until it resumes another, suspends, or the
 * task ends. `ready_for` is how many nanoseconds the task has been able to go on; 0 if not known.
 */
void itt_task_resume(void *domain, uint64_t id, uint64_t ready_for);
void itt_task_suspend(void);

/* An argument of the task with this id, or with id 0 of the innermost task. */
void itt_task_arg_int64(void *domain, uint64_t id, void *name, int64_t value);
void itt_task_arg_uint64(void *domain, uint64_t id, void *name, uint64_t value);
void itt_task_arg_double(void *domain, uint64_t id, void *name, double value);
void itt_task_arg_str(void *domain, uint64_t id, void *name, const char *value);

/* Arguments too, but with id 0 a number is also a counter sample, and text may be a command. */
void itt_metadata_add(void *domain, uint64_t id, void *name, double value);
void itt_metadata_add_str(void *domain, uint64_t id, void *name, const char *value);
void itt_metadata_add_blob(void *domain, uint64_t id, void *name, const void *data, uint32_t size);

void *itt_counter_create(void *domain, void *name);
void itt_set_counter(void *counter, double value, uint64_t timestamp);

/* A virtual thread, in the virtual process `group`, or in the real one if that is NULL. */
void *itt_create_track(const char *group, const char *track);
/* Sends the calling thread's events to a track; NULL sends them to the thread again. */
void itt_set_track(void *track);

uint64_t itt_get_timestamp(void);
/* Writes lines to ftrace's trace_marker, if it can, by which `seatrace merge` aligns the clocks. */
void itt_write_time_sync_markers(void);

#ifdef __cplusplus
}
#endif

#endif

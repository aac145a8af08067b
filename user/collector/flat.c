// SPDX-License-Identifier: BSD-3-Clause
/* The flat API. It is an ITT client like any other, so it tests a domain's flags itself. */
#include "collector/flat.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/single_threaded.h>

#include "collector/entry_point.h"
#include "collector/handles.h"
#include "collector/marker_file.h"
#include "collector/spans.h"
#include "wire/counter.h"
#include "wire/event.h"

#define NO_ID ((__itt_id){})
#define TRACK_TYPE_NORMAL 0

/* Domains, clock domains, strings, counters and tracks are all `void *` here. */
static struct {
	void (*task_begin)(void *domain, __itt_id id, __itt_id parent, void *name);
	void (*task_end)(void *domain);
	void (*task_begin_ex)(void *domain, void *clock, u64 time, __itt_id id, __itt_id parent,
			      void *name);
	void (*task_end_ex)(void *domain, void *clock, u64 time);
	void (*task_begin_overlapped_ex)(void *domain, void *clock, u64 time, __itt_id id,
					 __itt_id parent, void *name);
	void (*task_end_overlapped_ex)(void *domain, void *clock, u64 time, __itt_id id);
	void (*marker_ex)(void *domain, void *clock, u64 time, __itt_id id, void *name,
			  unsigned int scope);
	void (*metadata_add)(void *domain, __itt_id id, void *key, unsigned int type, size_t count,
			     const void *data);
	void (*metadata_str_add)(void *domain, __itt_id id, void *key, const char *text,
				 size_t length);
	void (*metadata_add_with_scope)(void *domain, unsigned int scope, void *key,
					unsigned int type, size_t count, const void *data);
	void (*metadata_str_add_with_scope)(void *domain, unsigned int scope, void *key,
					    const char *text, size_t length);
	void *(*counter_create_v3)(void *domain, const char *name, unsigned int type);
	void (*counter_set_value_ex)(void *counter, void *clock, u64 time, const void *value);
	void *(*track_group_create)(void *name, unsigned int type);
	void *(*track_create)(void *group, void *name, unsigned int type);
	void (*set_track)(void *track);
} itt;

#define RESOLVE(name) (itt.name = find_entry_point("__itt_" #name))

void flat__resolve_calls(void)
{
	RESOLVE(task_begin);
	RESOLVE(task_end);
	RESOLVE(task_begin_ex);
	RESOLVE(task_end_ex);
	RESOLVE(task_begin_overlapped_ex);
	RESOLVE(task_end_overlapped_ex);
	RESOLVE(marker_ex);
	RESOLVE(metadata_add);
	RESOLVE(metadata_str_add);
	RESOLVE(metadata_add_with_scope);
	RESOLVE(metadata_str_add_with_scope);
	RESOLVE(counter_create_v3);
	RESOLVE(counter_set_value_ex);
	RESOLVE(track_group_create);
	RESOLVE(track_create);
	RESOLVE(set_track);
}

/*
 * Lets ITT code in this process and its children find the collector. Another thread could be
 * reading the environment, so this is done only while there is none.
 */
static void advertise_collector(void)
{
	static bool is_done;
	int saved_errno = errno;
	char path[PATH_MAX];
	Dl_info library;

	if (!__libc_single_threaded || is_done)
		return;
	is_done = true;
	if (!getauxval(AT_SECURE) && dladdr(&itt, &library) && realpath(library.dli_fname, path)) {
		setenv("INTEL_LIBITTNOTIFY" POINTER_BITS, path, false);
		setenv("INTEL_JIT_PROFILER" POINTER_BITS, path, false);
	}
	errno = saved_errno;
}

static bool is_enabled(const __itt_domain *domain)
{
	return domain && domain->flags;
}

static __itt_id optional_id(void *domain, u64 id)
{
	return id ? flat__id(domain, id) : NO_ID;
}

void *itt_create_domain(const char *text)
{
	advertise_collector();
	return domain_create(text);
}

void *itt_create_string(const char *text)
{
	return string_handle_create(text);
}

void itt_marker(void *domain, uint64_t id, void *name, int scope, uint64_t timestamp)
{
	if (is_enabled(domain))
		itt.marker_ex(domain, NULL, timestamp, optional_id(domain, id), name, scope);
}

void itt_task_begin_under(void *domain, uint64_t id, void *parent_domain, uint64_t parent,
			  void *name, uint64_t timestamp)
{
	if (!gate__listeners() || !is_enabled(domain))
		return;
	if (timestamp)
		itt.task_begin_ex(domain, NULL, timestamp, optional_id(domain, id),
				  optional_id(parent_domain, parent), name);
	else
		itt.task_begin(domain, optional_id(domain, id), optional_id(parent_domain, parent),
			       name);
}

void itt_task_begin(void *domain, uint64_t id, uint64_t parent, void *name, uint64_t timestamp)
{
	itt_task_begin_under(domain, id, domain, parent, name, timestamp);
}

void itt_task_end(void *domain, uint64_t timestamp)
{
	if (!gate__listeners() || !is_enabled(domain))
		return;
	if (timestamp)
		itt.task_end_ex(domain, NULL, timestamp);
	else
		itt.task_end(domain);
}

void itt_task_begin_overlapped_under(void *domain, uint64_t id, void *parent_domain,
				     uint64_t parent, void *name, uint64_t timestamp)
{
	if (is_enabled(domain))
		itt.task_begin_overlapped_ex(domain, NULL, timestamp, flat__id(domain, id),
					     optional_id(parent_domain, parent), name);
}

void itt_task_begin_overlapped(void *domain, uint64_t id, uint64_t parent, void *name,
			       uint64_t timestamp)
{
	itt_task_begin_overlapped_under(domain, id, domain, parent, name, timestamp);
}

void itt_task_end_overlapped(void *domain, uint64_t timestamp, uint64_t id)
{
	if (is_enabled(domain))
		itt.task_end_overlapped_ex(domain, NULL, timestamp, flat__id(domain, id));
}

void itt_task_resume(void *domain, uint64_t id, uint64_t ready_for)
{
	__itt_id task = flat__id(domain, id);

	if (is_enabled(domain))
		spans__resume(domain, &task, ready_for);
	else if (domain)
		spans__suspend();
}

void itt_task_suspend(void)
{
	spans__suspend();
}

/* The scope keeps a value with no id from being read as a counter sample or a command. */
static void add_number(void *domain, u64 id, void *name, enum value_type type, const void *value)
{
	if (!is_enabled(domain))
		return;
	if (id)
		itt.metadata_add(domain, flat__id(domain, id), name, type, 1, value);
	else
		itt.metadata_add_with_scope(domain, SCOPE_TASK, name, type, 1, value);
}

void itt_task_arg_int64(void *domain, uint64_t id, void *name, int64_t value)
{
	add_number(domain, id, name, VALUE_S64, &value);
}

void itt_task_arg_uint64(void *domain, uint64_t id, void *name, uint64_t value)
{
	add_number(domain, id, name, VALUE_U64, &value);
}

void itt_task_arg_double(void *domain, uint64_t id, void *name, double value)
{
	add_number(domain, id, name, VALUE_DOUBLE, &value);
}

void itt_task_arg_str(void *domain, uint64_t id, void *name, const char *value)
{
	if (id)
		itt_metadata_add_str(domain, id, name, value);
	else if (is_enabled(domain))
		itt.metadata_str_add_with_scope(domain, SCOPE_TASK, name, value, 0);
}

void itt_metadata_add(void *domain, uint64_t id, void *name, double value)
{
	if (is_enabled(domain))
		itt.metadata_add(domain, optional_id(domain, id), name, VALUE_DOUBLE, 1, &value);
}

void itt_metadata_add_str(void *domain, uint64_t id, void *name, const char *value)
{
	if (is_enabled(domain))
		itt.metadata_str_add(domain, optional_id(domain, id), name, value, 0);
}

void itt_metadata_add_blob(void *domain, uint64_t id, void *name, const void *data, uint32_t size)
{
	/* With a size of 0, ITT would record the pointer. */
	if (is_enabled(domain) && size)
		itt.metadata_add(domain, optional_id(domain, id), name, VALUE_BLOB, size, data);
}

void *itt_counter_create(void *domain, void *name)
{
	const __itt_string_handle *string = name;

	return domain && name ? itt.counter_create_v3(domain, string->strA, VALUE_DOUBLE) : NULL;
}

void itt_set_counter(void *counter, double value, uint64_t timestamp)
{
	itt.counter_set_value_ex(counter, NULL, timestamp, &value);
}

void *itt_create_track(const char *group, const char *track)
{
	void *owner = NULL;

	if (!track)
		return NULL;
	if (group)
		owner = itt.track_group_create(string_handle_create(group), TRACK_TYPE_NORMAL);
	return itt.track_create(owner, string_handle_create(track), TRACK_TYPE_NORMAL);
}

void itt_set_track(void *track)
{
	itt.set_track(track);
}

uint64_t itt_get_timestamp(void)
{
	return read_own_clock(CLOCK_MONOTONIC_RAW);
}

void itt_write_time_sync_markers(void)
{
	marker_file__sync_time();
}

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The part of ITT that the examples and tests use, for programs of one source file, with no
 * library to link. The first call loads the collector that INTEL_LIBITTNOTIFY64 names.
 */
#pragma once

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

typedef struct mini_itt_domain {
	volatile int flags;
	const char *nameA;
	void *nameW;
	int extra1;
	void *extra2;
	struct mini_itt_domain *next;
} __itt_domain;

typedef struct mini_itt_string {
	const char *strA;
	void *strW;
	int extra1;
	void *extra2;
	struct mini_itt_string *next;
} __itt_string_handle;

typedef struct {
	unsigned long long d1, d2, d3;
} __itt_id;

typedef struct mini_itt_counter *__itt_counter;
typedef unsigned long long __itt_timestamp;

typedef enum {
	__itt_scope_global = 1,
	__itt_scope_track_group,
	__itt_scope_track,
	__itt_scope_task,
} __itt_scope;

typedef enum {
	__itt_metadata_u64 = 1,
	__itt_metadata_s64,
	__itt_metadata_u32,
	__itt_metadata_s32,
	__itt_metadata_u16,
	__itt_metadata_s16,
	__itt_metadata_float,
	__itt_metadata_double,
} __itt_metadata_type;

#define __itt_null ((__itt_id){ 0, 0, 0 })
#define __itt_id_make(address, extra) ((__itt_id){ (unsigned long long)(address), (extra), 0 })
#define __itt_timestamp_none (~0ULL)

/* Name, result, parameters */
#define MINI_ITT_CALLS(X)                                                                       \
	X(api_version, const char *, void)                                                      \
	X(domain_create, __itt_domain *, const char *)                                          \
	X(string_handle_create, __itt_string_handle *, const char *)                            \
	X(thread_set_name, void, const char *)                                                  \
	X(pause, void, void)                                                                    \
	X(resume, void, void)                                                                   \
	X(get_timestamp, __itt_timestamp, void)                                                 \
	X(task_begin, void, const __itt_domain *, __itt_id, __itt_id, __itt_string_handle *)    \
	X(task_end, void, const __itt_domain *)                                                 \
	X(task_begin_overlapped, void, const __itt_domain *, __itt_id, __itt_id,                \
	  __itt_string_handle *)                                                                \
	X(task_end_overlapped, void, const __itt_domain *, __itt_id)                            \
	X(task_group, void, const __itt_domain *, __itt_id, __itt_id, __itt_string_handle *)    \
	X(region_begin, void, const __itt_domain *, __itt_id, __itt_id, __itt_string_handle *)  \
	X(region_end, void, const __itt_domain *, __itt_id)                                     \
	X(frame_begin_v3, void, const __itt_domain *, __itt_id *)                               \
	X(frame_end_v3, void, const __itt_domain *, __itt_id *)                                 \
	X(frame_submit_v3, void, const __itt_domain *, __itt_id *, __itt_timestamp,             \
	  __itt_timestamp)                                                                      \
	X(marker, void, const __itt_domain *, __itt_id, __itt_string_handle *, __itt_scope)     \
	X(metadata_add, void, const __itt_domain *, __itt_id, __itt_string_handle *,            \
	  __itt_metadata_type, size_t, void *)                                                  \
	X(metadata_str_add, void, const __itt_domain *, __itt_id, __itt_string_handle *,        \
	  const char *, size_t)                                                                 \
	X(counter_create, __itt_counter, const char *, const char *)                            \
	X(counter_create_typed, __itt_counter, const char *, const char *, __itt_metadata_type) \
	X(counter_inc, void, __itt_counter)                                                     \
	X(counter_dec, void, __itt_counter)                                                     \
	X(counter_inc_delta, void, __itt_counter, unsigned long long)                           \
	X(counter_dec_delta, void, __itt_counter, unsigned long long)                           \
	X(counter_set_value, void, __itt_counter, void *)

#define MINI_ITT_SLOT(name, result, ...) result (*name)(__VA_ARGS__);
struct mini_itt_slots {
	MINI_ITT_CALLS(MINI_ITT_SLOT)
};

struct mini_itt_entry {
	const char *name;
	void *slot;
	void *stub;
	void *null_func;
	int group;
};

/* The newest layout of a client's descriptor. Older ones end earlier. */
struct mini_itt_global {
	unsigned char magic[8];
	unsigned long version_major, version_minor, version_build;
	long api_initialized, mutex_initialized, atomic_counter;
	pthread_mutex_t mutex;
	void *lib, *error_handler, *dll_path;
	struct mini_itt_entry *api_list;
	void *next, *thread_list;
	__itt_domain *domain_list;
	__itt_string_handle *string_list;
	int state;
	__itt_counter counter_list;
	unsigned int ipt_collect_events;
	void *histogram_list, *counter_metadata_list;
};

#define MINI_ITT_ALL_GROUPS (-1)
/* Expects a struct mini_itt_slots called `slots` in scope. */
#define MINI_ITT_ENTRY(name, ...) { "__itt_" #name, &slots->name, NULL, NULL, MINI_ITT_ALL_GROUPS },

static inline struct mini_itt_global mini_itt_describe(unsigned long build,
						       struct mini_itt_entry *entries)
{
	return (struct mini_itt_global){
		.magic = { 0xed, 0xab, 0xab, 0xec, 0x0d, 0xee, 0xda, 0x30 },
		.version_major = 3,
		.version_build = build,
		.api_list = entries,
	};
}

/* Has the collector, if there is one, fill the slots that `global` lists. */
static inline void mini_itt_handshake(struct mini_itt_global *global)
{
	const char *path = getenv("INTEL_LIBITTNOTIFY64");
	void (*init)(struct mini_itt_global *, int);

	global->lib = path ? dlopen(path, RTLD_LAZY) : NULL;
	init = global->lib ? dlsym(global->lib, "__itt_api_init") : NULL;
	if (init)
		init(global, MINI_ITT_ALL_GROUPS);
	global->api_initialized = 1;
}

static struct mini_itt_slots mini_itt_slots;

static inline void mini_itt_load(void)
{
	struct mini_itt_slots *slots = &mini_itt_slots;
	struct mini_itt_entry entries[] = { MINI_ITT_CALLS(MINI_ITT_ENTRY){ 0 } };
	struct mini_itt_global global = mini_itt_describe(20250807, entries);

	mini_itt_handshake(&global);
}

static inline const struct mini_itt_slots *mini_itt(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, mini_itt_load);
	return &mini_itt_slots;
}

#define MINI_ITT_GET(name, ...) (mini_itt()->name ? mini_itt_slots.name(__VA_ARGS__) : 0)
#define MINI_ITT_DO(name, ...) (mini_itt()->name ? mini_itt_slots.name(__VA_ARGS__) : (void)0)
#define MINI_ITT_IN(name, domain, ...)                                     \
	do {                                                               \
		const __itt_domain *mini_itt_domain = (domain);            \
		if (mini_itt_domain && mini_itt_domain->flags)             \
			MINI_ITT_DO(name, mini_itt_domain, ##__VA_ARGS__); \
	} while (0)

#define __itt_domain_create(...) MINI_ITT_GET(domain_create, __VA_ARGS__)
#define __itt_string_handle_create(...) MINI_ITT_GET(string_handle_create, __VA_ARGS__)
#define __itt_get_timestamp(...) MINI_ITT_GET(get_timestamp, __VA_ARGS__)
#define __itt_counter_create(...) MINI_ITT_GET(counter_create, __VA_ARGS__)
#define __itt_counter_create_typed(...) MINI_ITT_GET(counter_create_typed, __VA_ARGS__)
#define __itt_thread_set_name(...) MINI_ITT_DO(thread_set_name, __VA_ARGS__)
#define __itt_pause(...) MINI_ITT_DO(pause, __VA_ARGS__)
#define __itt_resume(...) MINI_ITT_DO(resume, __VA_ARGS__)
#define __itt_counter_inc(...) MINI_ITT_DO(counter_inc, __VA_ARGS__)
#define __itt_counter_dec(...) MINI_ITT_DO(counter_dec, __VA_ARGS__)
#define __itt_counter_inc_delta(...) MINI_ITT_DO(counter_inc_delta, __VA_ARGS__)
#define __itt_counter_dec_delta(...) MINI_ITT_DO(counter_dec_delta, __VA_ARGS__)
#define __itt_counter_set_value(...) MINI_ITT_DO(counter_set_value, __VA_ARGS__)
#define __itt_task_begin(...) MINI_ITT_IN(task_begin, __VA_ARGS__)
#define __itt_task_end(...) MINI_ITT_IN(task_end, __VA_ARGS__)
#define __itt_task_begin_overlapped(...) MINI_ITT_IN(task_begin_overlapped, __VA_ARGS__)
#define __itt_task_end_overlapped(...) MINI_ITT_IN(task_end_overlapped, __VA_ARGS__)
#define __itt_task_group(...) MINI_ITT_IN(task_group, __VA_ARGS__)
#define __itt_region_begin(...) MINI_ITT_IN(region_begin, __VA_ARGS__)
#define __itt_region_end(...) MINI_ITT_IN(region_end, __VA_ARGS__)
#define __itt_frame_begin_v3(...) MINI_ITT_IN(frame_begin_v3, __VA_ARGS__)
#define __itt_frame_end_v3(...) MINI_ITT_IN(frame_end_v3, __VA_ARGS__)
#define __itt_frame_submit_v3(...) MINI_ITT_IN(frame_submit_v3, __VA_ARGS__)
#define __itt_marker(...) MINI_ITT_IN(marker, __VA_ARGS__)
#define __itt_metadata_add(...) MINI_ITT_IN(metadata_add, __VA_ARGS__)
#define __itt_metadata_str_add(...) MINI_ITT_IN(metadata_str_add, __VA_ARGS__)

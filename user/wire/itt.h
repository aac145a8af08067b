/* SPDX-License-Identifier: BSD-3-Clause */
/* The structures that only a loader and its collector see. */
#pragma once

#include <ittnotify/types.h>
#include <pthread.h>

/* Ends the names of the variables that name a collector. */
#if __SIZEOF_POINTER__ == 8
#define POINTER_BITS "64"
#else
#define POINTER_BITS "32"
#endif

typedef enum {
	__itt_group_none = 0,
	__itt_group_legacy = 1 << 0,
	__itt_group_control = 1 << 1,
	__itt_group_thread = 1 << 2,
	__itt_group_mark = 1 << 3,
	__itt_group_sync = 1 << 4,
	__itt_group_fsync = 1 << 5,
	__itt_group_jit = 1 << 6,
	__itt_group_model = 1 << 7,
	__itt_group_counter = 1 << 8,
	__itt_group_frame = 1 << 9,
	__itt_group_stitch = 1 << 10,
	__itt_group_heap = 1 << 11,
	__itt_group_structure = 1 << 12,
	__itt_group_suppress = 1 << 13,
	__itt_group_arrays = 1 << 14,
	__itt_group_module = 1 << 15,
	__itt_group_all = -1,
} __itt_group_id;

typedef struct ___itt_counter_info {
	const char *nameA;
	void *nameW;
	const char *domainA;
	void *domainW;
	int type;
	long index;
	int extra1;
	void *extra2;
	struct ___itt_counter_info *next;
} __itt_counter_info_t;

typedef struct ___itt_api_info {
	const char *name;
	void **func_ptr;
	void *init_func;
	void *null_func;
	int group;
} __itt_api_info;

/* Older clients have fewer fields at the end; the names in api_list_ptr tell which. */
typedef struct ___itt_global {
	unsigned char magic[8];
	unsigned long version_major;
	unsigned long version_minor;
	unsigned long version_build;
	volatile long api_initialized;
	volatile long mutex_initialized;
	volatile long atomic_counter;
	pthread_mutex_t mutex;
	void *lib;
	void *error_handler;
	const char **dll_path_ptr;
	__itt_api_info *api_list_ptr;
	struct ___itt_global *next;
	void *thread_list;
	__itt_domain *domain_list;
	__itt_string_handle *string_list;
	int state;
	__itt_counter_info_t *counter_list;
	unsigned int ipt_collect_events;
	__itt_histogram *histogram_list;
	__itt_counter_metadata *counter_metadata_list;
} __itt_global;

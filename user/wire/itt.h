/* SPDX-License-Identifier: BSD-3-Clause */
/* The structures that an ITT client and its collector share. */
#pragma once

#include <pthread.h>

typedef struct ___itt_domain {
	volatile int flags;
	const char *nameA;
	void *nameW;
	int extra1;
	void *extra2;
	struct ___itt_domain *next;
} __itt_domain;

typedef struct ___itt_string_handle {
	const char *strA;
	void *strW;
	int extra1;
	void *extra2;
	struct ___itt_string_handle *next;
} __itt_string_handle;

typedef struct ___itt_id {
	unsigned long long d1, d2, d3;
} __itt_id;

#define __itt_timestamp_none (~0ULL)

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
	void *histogram_list;
	void *counter_metadata_list;
} __itt_global;

/* SPDX-License-Identifier: BSD-3-Clause */
/* Processes, threads and their hot functions, for programs and for people. */
#pragma once

#include "analyze/stats/functions.h"
#include "analyze/stats/process_list.h"
#include "util/json.h"

/* The busiest so many processes, and so many threads of each. */
struct process_limits {
	size_t processes, threads;
};

#define ALL_PROCESSES ((struct process_limits){ SIZE_MAX, SIZE_MAX })

/* Adds the lists "processes" and "threads". */
void put_processes(struct json *json, const struct process_list *list,
		   struct process_limits limits);
/* How many rows the table has. A process with one thread takes one. */
size_t count_process_rows(const struct process_list *list, struct process_limits limits);
void print_processes(struct output *out, const struct process_list *list,
		     struct process_limits limits);

/* Adds the list "functions". */
void put_functions(struct json *json, const struct hot_functions *functions, size_t most);
void print_functions(struct output *out, const struct hot_functions *functions, size_t most);

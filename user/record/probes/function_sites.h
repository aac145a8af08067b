/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Chooses the instructions of one file to put probes on. The kernel's return probes change return
 * addresses, which kills a program that throws or switches stacks, so each return instruction gets
 * an ordinary probe instead.
 */
#pragma once

#include "record/probes/probe_meaning.h"
#include "symbols/code_file.h"
#include "util/map.h"

#define MAX_PROBED_FUNCTIONS 1000

struct probed_function {
	struct function_symbol symbol;
	char *name;
	const struct probe_meaning *arguments; /* or NULL */
	u64 id;
};

/* Of the same length, as the kernel takes them. A cookie is a record_call.site. */
struct site_list {
	VEC(u64) offsets, cookies;
};

/* All zero but for `file` and `path` is an empty set. */
struct function_sites {
	struct code_file file;
	char *path;
	VEC(struct probed_function) functions;
	struct site_list with_values; /* the entries of functions whose arguments are wanted */
	struct site_list plain;
};

void function_sites__deinit(struct function_sites *sites);
/* Adds the functions that the glob selects. It is an error if there are none. */
int function_sites__select(struct function_sites *sites, const char *glob,
			   const struct probe_meaning *arguments);
/* Fills in the ids and the lists of sites, once all functions are selected. */
void function_sites__place(struct function_sites *sites);

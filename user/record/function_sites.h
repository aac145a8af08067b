/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Chooses the instructions of one file to put probes on. The kernel's return probes change return
 * addresses, which kills a program that throws or switches stacks, so each return instruction gets
 * an ordinary probe instead.
 */
#pragma once

#include "symbols/code_file.h"
#include "util/map.h"

#define MAX_PROBED_FUNCTIONS 1000

struct probed_function {
	struct function_symbol symbol;
	char *name;
	u64 id;
};

/* All zero but for `file` and `path` is an empty set. */
struct function_sites {
	struct code_file file;
	char *path;
	VEC(struct probed_function) functions;
	/* Of the same length, as the kernel takes them. A cookie is a record_call.site. */
	VEC(u64) offsets, cookies;
};

void function_sites__deinit(struct function_sites *sites);
/* Adds the functions that the glob selects. It is an error if there are none. */
int function_sites__select(struct function_sites *sites, const char *glob);
/* Fills in the offsets and cookies, once all functions are selected. */
void function_sites__place(struct function_sites *sites);

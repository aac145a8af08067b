/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds the functions that a process's NAME_CODE entries lie in, so that a trace carries them. */
#pragma once

#include "util/base.h"
#include "wire/record.h"

struct code_namer_hooks {
	void *context;
	/* Opens a file as that process sees it. Returns a descriptor, or a negative errno. */
	int (*open)(void *context, u32 pid, const char *path);
	/* Takes a RECORD_SYMBOL, which belongs in a chunk of definitions. */
	int (*add)(void *context, const struct record *record);
};

struct code_namer;

struct code_namer *code_namer__new(struct code_namer_hooks hooks);
void code_namer__free(struct code_namer *namer);
/* Returns 0, or what `add` failed with. What cannot be named is left as it is. */
int code_namer__read(struct code_namer *namer, const struct record_names *names);

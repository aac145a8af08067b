/* SPDX-License-Identifier: BSD-3-Clause */
/* The files that a recording writes: FILE, and the numbered dumps or parts beside it. */
#pragma once

#include "record/user.h"
#include "util/place.h"

struct trace_files {
	const char *path;
	const char *name; /* for messages */
	const struct user *owner;
	struct place place;
	int stream; /* for "-", a FIFO or a device, which are written as they are; or -1 */
	u32 keep;   /* how many numbered files stay; 0 for all */
	u64 number; /* of the latest */
};

/* Changes nothing on disk. Call trace_files__deinit even if this fails. */
int trace_files__init(struct trace_files *files, const char *path, const struct user *owner);
void trace_files__deinit(struct trace_files *files);

/*
 * Both return a descriptor. A new file is private and the owner's. The first gives the stream, or
 * makes FILE, and one that was there becomes FILE.old. The second's name is for free().
 */
int trace_files__create(struct trace_files *files);
int trace_files__create_temporary(struct trace_files *files, char **name);

/* Each takes a name in FILE's folder. The first makes it FILE, as if it were created. */
int trace_files__install(struct trace_files *files, const char *name);
/* Makes it FILE.N, with an N above all that are there, and removes those beyond `keep`. */
int trace_files__number(struct trace_files *files, const char *name);
void trace_files__remove(struct trace_files *files, const char *name);

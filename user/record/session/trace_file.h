/* SPDX-License-Identifier: BSD-3-Clause */
/* The files that a recording writes: FILE, and the numbered dumps or parts beside it. */
#pragma once

#include "record/session/user.h"
#include "util/replace.h"

struct trace_files {
	const char *path;
	const char *name; /* for messages */
	const struct user *owner;
	struct place place;
	int stream;	/* for "-", a FIFO or a device, which are written as they are; or -1 */
	u32 keep;	/* how many numbered files stay; 0 for all */
	u64 number;	/* of the latest */
	bool keeps_all; /* even the trace before the last one */
	/* Called with the path of each numbered file, from the thread that made it. May be NULL. */
	void (*on_numbered)(void *context, const char *path);
	void *context;
	/* The recording may yet fail to start, so no file that is there may change. */
	bool is_tentative;
	char *waiting_name; /* of what becomes FILE when it has started, or NULL */
	struct kept_files kept;
	bool replaced_trace; /* FILE.old is a trace of ours */
};

/* Changes nothing on disk. Call trace_files__deinit even if this fails. */
int trace_files__init(struct trace_files *files, const char *path, const struct user *owner);
/* Removes what a recording that never started has written, or else tells what was kept. */
void trace_files__deinit(struct trace_files *files);

/* The recording has started: it is no longer tentative, and takes the name FILE. */
int trace_files__commit(struct trace_files *files);
/*
 * The recording is no false start, so the trace before the last one can go: a series of recordings
 * leaves FILE and FILE.old. Files of any other kind stay.
 */
void trace_files__drop_older(struct trace_files *files);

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

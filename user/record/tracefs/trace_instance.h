/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Instances of our own in tracefs. The kernel refuses to remove an instance while one of its files
 * is open, and each of ours has one open for as long as its recorder lives. So a sweep needs no
 * pids: what it can remove was abandoned.
 */
#pragma once

#include "util/base.h"

struct trace_instance {
	struct tracefs_instance *handle; /* NULL until it is made */
	int hold_fd;
};

/* Finds tracefs, or mounts it where only this process sees it. Prints nothing. */
int trace_root__open(void);
/* A file by its path from there, for free(); or NULL. */
char *trace_root__read(const char *path);
/* Removes the instances of killed recorders, if we may. */
void trace_root__sweep(void);

/* It has no events, and tracing is off. Call trace_instance__remove even if this fails. */
int trace_instance__make(struct trace_instance *instance, u32 bytes_per_cpu);
/* The caller must have closed what it opened there. */
void trace_instance__remove(struct trace_instance *instance);
int trace_instance__set(struct trace_instance *instance, const char *file, const char *value);
/*
 * Returns the kernel's number for the tracepoint, and its format for free(); or a negative errno.
 */
int trace_instance__enable(struct trace_instance *instance, const char *system, const char *name,
			   char **format);

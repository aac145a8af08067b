/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The events of `record -e`, from tracefs to chunks. A filter by thread holds for a whole instance,
 * so there is one instance for each scope.
 */
#pragma once

#include "record/session/capture.h"

struct tracepoint_capture;

/* Checks the names, and changes nothing yet. */
int tracepoint_capture__new(const struct session_options *options, const struct tracer *tracer,
			    struct tracepoint_capture **result);
void tracepoint_capture__free(struct tracepoint_capture *capture);

/* The targets must be known. `owner->fd` becomes one that also tells of these events. */
int tracepoint_capture__attach(struct tracepoint_capture *capture, struct capture *owner);
/* Adds processes that have become targets since. What they did until now counts as loss. */
int tracepoint_capture__follow(struct tracepoint_capture *capture, const pid_vec *processes);
int tracepoint_capture__set_recording(struct tracepoint_capture *capture, bool is_on);
/* Reads the buffers that are filling up. */
int tracepoint_capture__read(struct tracepoint_capture *capture);
/* Writes every event so far, and the loss. Call it once a round, after adding the targets. */
int tracepoint_capture__write_all(struct tracepoint_capture *capture);
/* The same for the last time, and warns of targets that were followed late. */
int tracepoint_capture__finish(struct tracepoint_capture *capture);

/* SPDX-License-Identifier: BSD-3-Clause */
/* Drives the second pass of `why`: keeps the window on the instances, and tells as each ends. */
#pragma once

#include "analyze/why/window.h"

struct agenda;

/* Called when all is known of a request. The window holds it only for the call. */
typedef void request_fn(const struct window *window, struct request *request);

/* The timeline is a replay, whose alarm the agenda uses. The requests must outlive the agenda. */
struct agenda *agenda__new(struct timeline *timeline, struct request *requests, size_t count,
			   request_fn *on_request);
void agenda__free(struct agenda *agenda);
const struct window *agenda__window(const struct agenda *agenda);
/* For when no other observer needs the plain tasks that lie outside all requests. */
void agenda__allow_skimming(struct agenda *agenda);
/* Also ends the requests that reach to the end of the trace, and warns of limits that were hit. */
int agenda__play(struct agenda *agenda, struct trace_reader *reader);

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Stacks and samples, from their ring to chunks. Reading symbols can take long, so a thread of its
 * own unwinds and names them, and the caller only writes what that has finished.
 */
#pragma once

#include "record/session/capture.h"

struct stack_capture;

int stack_capture__new(struct tracer *tracer, struct capture *owner, struct stack_capture **result);
void stack_capture__free(struct stack_capture *capture);

/*
 * A CPU's perf events end when it goes offline. This opens them on those that have come online
 * since the last call, and returns how many these are, or a negative errno.
 */
int stack_capture__follow_cpus(struct stack_capture *capture);
/* Writes what is finished, and lowers `complete_until` to the time that this reaches. */
int stack_capture__write(struct stack_capture *capture, s64 *complete_until);
/* Once BPF has stopped: waits for the rest, writes it, and warns of stacks that were cut short. */
int stack_capture__finish(struct stack_capture *capture);

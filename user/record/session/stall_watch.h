/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Watches a sink from a thread of its own. It tells the user when a write hangs, and interrupts
 * that write once the user has asked to stop.
 */
#pragma once

#include "store/chunk.h"

struct stall_watch;

/*
 * The calling thread is the one that writes, and has blocked the signals that ask to stop. The
 * warning names the `consequence` of a stall.
 */
int stall_watch__new(struct chunk_sink sink, const char *consequence, struct stall_watch **result);
void stall_watch__free(struct stall_watch *watch);

struct chunk_sink stall_watch__sink(struct stall_watch *watch);
/* For a stop signal that has been taken, and so is no longer pending. */
void stall_watch__set_stopping(struct stall_watch *watch);

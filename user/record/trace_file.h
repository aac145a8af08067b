/* SPDX-License-Identifier: BSD-3-Clause */
/* Opens the place that a trace is written to. */
#pragma once

#include "record/user.h"

/*
 * "-" is standard output; a FIFO or a device is written to as it is. Otherwise the file is new,
 * private and the owner's, and one that was there becomes PATH.old. Returns the descriptor.
 */
int create_trace_file(const char *path, const struct user *owner);

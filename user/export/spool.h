/* SPDX-License-Identifier: BSD-3-Clause */
/* A temporary file for the part of an export that cannot be written in order. */
#pragma once

#include "util/output.h"

/* Returns a descriptor or a negative errno. The caller unlinks and frees `*path`. */
int spool__create(char **path);
/* Reports a failed write to one, and returns a negative errno. */
int spool__fail(int code);
/* Copies all of it. `escape` may be NULL, and must cope with text that is cut anywhere. */
int spool__copy(int fd, struct output *out, escape_fn *escape);

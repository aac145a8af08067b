/* SPDX-License-Identifier: BSD-3-Clause */
/* The recorder's parts say what is wrong and how to fix it. This keeps their words for a check. */
#pragma once

#include "cli/doctor.h"

struct messages {
	int file;
	int real_stderr;
};

struct messages messages__divert(void);
/* Ends the diversion. If `err` tells of a failure, the error's "cause; fix" becomes a check. */
void messages__judge(struct messages *messages, check_vec *checks, const char *name, int err);

/* A seccomp filter refuses calls with the same error as a lack of privileges does. */
bool has_syscall_filter(void);

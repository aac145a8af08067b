/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The command of `record --on-dump`. A process that is forked before the recorder has a thread or a
 * BPF object gives up all privileges, and then starts the command for each path that it is sent.
 */
#pragma once

#include "record/session/user.h"

struct hook_options {
	const char *command; /* for the shell; NULL for none */
	s64 timeout;
};

/* All zero is none, for which the last two functions do nothing. */
struct hook {
	pid_t pid;
	int channel;
};

/* `private_fd` is one that the command must not inherit, or -1. */
int hook__start(struct hook *hook, const struct hook_options *options, const struct user *user,
		int private_fd);
/* Never waits, and may be called from any thread. */
void hook__run(const struct hook *hook, const char *path);
/* Waits for the commands that still run, which takes at most their timeout. */
void hook__finish(struct hook *hook);

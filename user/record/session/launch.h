/* SPDX-License-Identifier: BSD-3-Clause */
/* The command of `record -- CMD`. It is forked early, and waits until everything is attached. */
#pragma once

#include "record/session/user.h"

/* As env(1) uses them. */
enum launch_status {
	LAUNCH_FAILED = 125,
	LAUNCH_CANNOT_RUN = 126,
	LAUNCH_NOT_FOUND = 127,
};

struct launch_options {
	char *const *argv;
	const struct user *user;
	const char *collector;
	bool keep_off_stdout; /* the trace goes there */
	int private_fd;	      /* one that the command must not inherit, or -1 */
};

struct launch {
	struct launch_options options;
	pid_t pid; /* 0 if there is no command */
	int channel;
	bool has_ended;
	int status; /* as a shell would give it, once it has ended */
};

/* Call this before changing any signal, limit or priority: the command keeps the present ones. */
int launch__prepare(struct launch *launch, const struct launch_options *options);
/* Lets it run. On failure it has said why, and has ended with a launch_status. */
int launch__release(struct launch *launch);
/* Sends a signal unless that is 0, and waits a while. Returns whether the command has ended. */
bool launch__end(struct launch *launch, int signal, int timeout_ms);
/* Whether the program that the command names is linked to a library whose name starts so. */
bool command_needs_library(const char *command, const char *prefix);
/* Whether it is a 32-bit program, and we have no collector for such. */
bool command_lacks_collector32(const char *command);

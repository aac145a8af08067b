/* SPDX-License-Identifier: BSD-3-Clause */
/* Whom `record` and `top` watch: the options that say so, and the life of a command among them. */
#pragma once

#include "record/session/session.h"

/* A command's own options without a letter are numbered from 256, and stay below these. */
enum {
	OPT_NO_CHILDREN = 512,
	OPT_USER,
	OPT_CGROUP,
	OPT_PROBE,
	OPT_PROBES,
	OPT_REQUESTS,
};

/* For getopt_long. */
#define TARGET_SHORT_OPTIONS "ap:d:u:"
/* clang-format off */
#define TARGET_LONG_OPTIONS                                    \
	{ "pid", required_argument, NULL, 'p' },               \
	{ "all", no_argument, NULL, 'a' },                     \
	{ "cgroup", required_argument, NULL, OPT_CGROUP },     \
	{ "duration", required_argument, NULL, 'd' },          \
	{ "function", required_argument, NULL, 'u' },          \
	{ "probe", required_argument, NULL, OPT_PROBE },       \
	{ "probes", required_argument, NULL, OPT_PROBES },     \
	{ "no-children", no_argument, NULL, OPT_NO_CHILDREN }, \
	{ "requests", required_argument, NULL, OPT_REQUESTS }, \
	{ "user", required_argument, NULL, OPT_USER }
/* clang-format on */

struct target_options {
	pid_vec pids;
	char **command; /* or NULL */
	const char *user;
	bool all;
	const char *cgroup; /* or NULL */
	bool no_children;
	bool keep_off_stdout; /* the command's output goes to standard error instead */
};

/*
 * Both return an exit status. `name` is that of the seatrace command. The first takes any result of
 * getopt_long that the caller does not know; the second, what is left of the command line.
 */
int target_options__parse(struct target_options *options, struct session_options *session,
			  const char *name, int option, char **argv);
int target_options__finish(struct target_options *options, const char *name, int argc, char **argv);

/* All zero is an empty one. */
struct target_choice {
	struct user caller;
	struct user command_user;
	struct targets targets;
	struct launch launch;
	struct save_folder folder;
	char *collector;
};

/* Finds the processes, and forks the command, which waits for the session. Tells `session` so. */
int target_choice__init(struct target_choice *choice, const struct target_options *options,
			struct session_options *session);
/* Ends the command if the session, which returned `err`, ended first. Returns the exit status. */
int target_choice__end(struct target_choice *choice, const struct target_options *options,
		       const struct session_result *result, int err);
void target_choice__deinit(struct target_choice *choice);

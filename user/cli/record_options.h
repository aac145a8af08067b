/* SPDX-License-Identifier: BSD-3-Clause */
/* The command line of `record`. */
#pragma once

#include "record/session.h"

struct record_options {
	struct session_options session;
	pid_vec pids;
	char **command; /* or NULL */
	const char *output;
	const char *user;
	bool showed_help;
};

/* Returns an exit status, which is STATUS_OK if the options are good or help was shown. */
int record_options__parse(struct record_options *options, int argc, char **argv);

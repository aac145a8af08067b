/* SPDX-License-Identifier: BSD-3-Clause */
/* The command line of `record`. */
#pragma once

#include "cli/target_choice.h"
#include "flight/destination.h"

struct record_options {
	struct session_options session;
	struct target_options targets;
	struct destination_options destination;
	const char *output;
	bool showed_help;
};

/* Returns an exit status, which is STATUS_OK if the options are good or help was shown. */
int record_options__parse(struct record_options *options, int argc, char **argv);
void record_options__deinit(struct record_options *options);

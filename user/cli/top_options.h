/* SPDX-License-Identifier: BSD-3-Clause */
/* The command line of `top`. */
#pragma once

#include "analyze/stats/snapshot.h"
#include "cli/target_choice.h"

struct top_options {
	struct session_options session;
	struct target_options targets;
	struct filter filter;
	const struct snapshot_order *order;
	s64 interval;
	s64 iterations; /* 0 for no limit */
	bool as_json;
	bool showed_help;
};

/* Returns an exit status, which is STATUS_OK if the options are good or help was shown. */
int top_options__parse(struct top_options *options, int argc, char **argv);
void top_options__deinit(struct top_options *options);

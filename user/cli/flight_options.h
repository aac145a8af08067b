/* SPDX-License-Identifier: BSD-3-Clause */
/* The options of `record` that keep it running for ever. */
#pragma once

#include "cli/record_options.h"

enum {
	OPT_FLIGHT = 768,
	OPT_TRIGGER,
	OPT_OVER,
	OPT_COOLDOWN,
	OPT_ROTATE,
	OPT_ON_DUMP,
	OPT_ON_DUMP_TIMEOUT,
	OPT_METRICS,
	OPT_KEEP,
};

#define FLIGHT_LONG_OPTIONS                                                          \
	{ "flight", required_argument, NULL, OPT_FLIGHT },                           \
		{ "trigger", required_argument, NULL, OPT_TRIGGER },                 \
		{ "over", required_argument, NULL, OPT_OVER },                       \
		{ "cooldown", required_argument, NULL, OPT_COOLDOWN },               \
		{ "rotate", required_argument, NULL, OPT_ROTATE },                   \
		{ "on-dump", required_argument, NULL, OPT_ON_DUMP },                 \
		{ "on-dump-timeout", required_argument, NULL, OPT_ON_DUMP_TIMEOUT }, \
		{ "metrics", required_argument, NULL, OPT_METRICS },                 \
	{                                                                            \
		"keep", required_argument, NULL, OPT_KEEP                            \
	}

/* Both return an exit status. */
int flight_options__parse(struct destination_options *options, int option, const char *text);
int flight_options__finish(struct record_options *options);

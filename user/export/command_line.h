/* SPDX-License-Identifier: BSD-3-Clause */
/* What a file that is made to be passed on says of the command that was recorded. */
#pragma once

#include "timeline/timeline.h"

/*
 * The whole command line if that is wanted, or else only the names of the first few programs, since
 * arguments can hold secrets. Call it once the trace has been played. For free().
 */
char *describe_command(const struct timeline *timeline, bool wants_arguments);

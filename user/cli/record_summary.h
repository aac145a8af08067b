/* SPDX-License-Identifier: BSD-3-Clause */
/* What `record` says while it runs, and when it is done. */
#pragma once

#include "cli/record_options.h"

void show_record_progress(const struct record_options *options, const struct tally *tally,
			  s64 elapsed, u64 file_size);
void show_record_summary(const struct record_options *options, const struct session_result *result,
			 u64 file_size);

/* SPDX-License-Identifier: BSD-3-Clause */
/* Keeps the file of `record --metrics` up to date, as chunks pass on to their destination. */
#pragma once

#include "flight/destination.h"

struct metrics;

/* The path and the files must outlive the result. Finish it even if this fails. */
int metrics__new(const char *path, const struct trace_files *files, struct destination *destination,
		 struct metrics **result);
struct chunk_sink metrics__sink(struct metrics *metrics);
/* For when the destination has been closed. Writes the file once more, and frees. Takes NULL. */
void metrics__finish(struct metrics *metrics);

/* SPDX-License-Identifier: BSD-3-Clause */
/* Imports the text of `perf script`: samples, stacks and scheduler events. */
#pragma once

#include "import/importer.h"

recognizer_fn is_perf_script;
importer_fn import_perf_script;

/* The same in steps, for text that comes from a pipe. Messages use the names. */
struct perf_script;

struct perf_script *perf_script__new(const char *recording_name, struct chunk_sink sink,
				     struct clock_evidence *evidence);
void perf_script__free(struct perf_script *script);
int perf_script__read(struct perf_script *script, int fd, const char *text_name);
/* `total_loss` is perf's own count of lost events, or 0 if that is not known. */
int perf_script__finish(struct perf_script *script, u64 total_loss);

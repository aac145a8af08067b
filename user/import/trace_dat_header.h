/* SPDX-License-Identifier: BSD-3-Clause */
/* What a trace.dat says of its clocks and its host, which libtracecmd's interface does not tell. */
#pragma once

#include "util/vec.h"

#define TRACE_DAT_FACT_SIZE 256

struct trace_dat_header {
	VEC(struct trace_dat_buffer {
		char name[TRACE_DAT_FACT_SIZE]; /* empty for the top level */
		char clock[TRACE_DAT_FACT_SIZE];
	})
	buffers;
	char uname[TRACE_DAT_FACT_SIZE];
};

/* Reads versions 6 and 7, as far as the file is sound. The caller frees `buffers`. */
void trace_dat_header__read(struct trace_dat_header *header, const char *path);
/* Returns "" if the file does not say. */
const char *trace_dat_header__clock(const struct trace_dat_header *header, const char *buffer);

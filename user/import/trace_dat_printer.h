/* SPDX-License-Identifier: BSD-3-Clause */
/* Prints a trace.dat as ftrace text. A damaged file can crash it, or keep it busy for ever. */
#pragma once

#include "import/trace_dat_header.h"

struct trace_dat_facts {
	char clock[TRACE_DAT_FACT_SIZE];
	char other_clock[TRACE_DAT_FACT_SIZE]; /* of an instance that disagrees */
	char uname[TRACE_DAT_FACT_SIZE];       /* system, host, release and machine */
	u64 unknown_events;		       /* whose format the file lacks */
};

/* Returns false if the file, or a part of it, cannot be read. */
bool print_trace_dat(const char *path, FILE *out, struct trace_dat_facts *facts);

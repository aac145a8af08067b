/* SPDX-License-Identifier: BSD-3-Clause */
/* Takes apart single lines of `perf script`. The results point into the line, which is changed. */
#pragma once

#include "util/base.h"

#define PERF_NO_ID UINT32_MAX /* perf's -1, or a column that is not shown */

/* [COMM] [PID/]TID [[CPU]] TIME: [PERIOD] [EVENT:] REST */
struct perf_line {
	const char *comm; /* empty if perf does not tell */
	u32 pid, tid, cpu;
	u64 time;
	u32 resolution;	   /* of `time`, in ns */
	u64 period;	   /* or 0 */
	const char *event; /* or empty */
	char *rest;
};

/* [ADDRESS] [FUNCTION[+OFFSET]] [(MODULE)] */
struct perf_frame {
	u64 address;
	const char *function; /* empty if perf does not tell */
	const char *module;   /* likewise */
};

/* `text` has no blanks at its end. Returns false, and leaves it as it was, if it is no event. */
bool perf_line__parse(struct perf_line *line, char *text);
/* Returns false, and leaves the text as it was, if it does not start with an address. */
bool perf_frame__parse(struct perf_frame *frame, char *text);
/* Removes the frame that `-F +ip` puts after the text of a tracepoint that has no stack. */
void perf_cut_frame(char *text);
/* Reads a thread's, a process's or a CPU's number, or -1, and moves past it. */
bool perf_take_id(char **text, u32 *id);

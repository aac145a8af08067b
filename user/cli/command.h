/* SPDX-License-Identifier: BSD-3-Clause */
/* The commands. Each gets its own name as argv[0], and returns the exit status. */
#pragma once

#include "util/base.h"

#define DEFAULT_TRACE_PATH "seatrace.data"

enum exit_status {
	STATUS_OK = 0,
	STATUS_FAILED = 1,
	STATUS_USAGE = 2,
	STATUS_REGRESSION = 3,
};

int record_main(int argc, char **argv);
int why_main(int argc, char **argv);
int report_main(int argc, char **argv);
int diff_main(int argc, char **argv);
int top_main(int argc, char **argv);
int dump_main(int argc, char **argv);
int info_main(int argc, char **argv);
int export_main(int argc, char **argv);
int merge_main(int argc, char **argv);
int list_main(int argc, char **argv);
int doctor_main(int argc, char **argv);

/* Says what is wrong and where the command's help is. Returns STATUS_USAGE. */
int usage_error(const char *command, const char *format, ...) printf_like(2, 3);
/*
 * Takes optarg for an option that selects, where the last of several would silently hide the rest.
 */
int take_once(const char *command, const char *name, const char **value);
/*
 * A usage_error for what getopt_long refused. `result` is its ':' or '?'; the option string must
 * start with ':' (after any '+').
 */
int option_error(const char *command, int result, char **argv);

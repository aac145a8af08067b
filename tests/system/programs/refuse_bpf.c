// SPDX-License-Identifier: BSD-3-Clause
/* Runs a command for which the bpf system call fails. */
#define REFUSED_CALL SYS_bpf
#include "refuse_perf.c" /* NOLINT(bugprone-suspicious-include) */

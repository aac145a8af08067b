/* SPDX-License-Identifier: BSD-3-Clause */
/* The list of threads whose events a tracefs instance takes. The kernel adds what those start. */
#pragma once

#include "record/procfs.h"
#include "record/trace_instance.h"

/* Adds all threads of these processes. The filter is in force afterwards even if there are none. */
int tracepoint_filter__add(struct trace_instance *instance, const pid_vec *processes);

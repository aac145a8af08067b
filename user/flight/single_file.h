/* SPDX-License-Identifier: BSD-3-Clause */
/* One file, as a plain recording or one part of a rotated one. */
#pragma once

#include "record/session/trace_file.h"
#include "store/writer.h"

int open_trace_writer(struct trace_writer *writer, struct trace_files *files);
/* Does nothing to one that is closed. */
int close_trace_writer(struct trace_writer *writer);

/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include "analyze/stats/flame.h"
#include "export/export.h"

/* Writes the samples, or for want of them the blocked stacks, or else the tasks. */
export_fn export_folded;
/* Writes the one that is named. */
int export_folded_graph(struct timeline *timeline, struct trace_reader *reader, struct output *out,
			enum flame_kind kind);

/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads what a trace says of its machine and its recording. */
#pragma once

#include "store/chunk.h"
#include "timeline/model/context.h"

void facts__init(struct model *model);
void facts__read(struct model *model, const struct chunk *chunk);
void facts__keep(const struct trace_summary *summary);

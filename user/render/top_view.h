/* SPDX-License-Identifier: BSD-3-Clause */
/* One interval of `top`, for programs and for people. */
#pragma once

#include "analyze/stats/snapshot.h"
#include "util/output.h"

void put_snapshot(struct output *out, const struct snapshot *snapshot);
void print_snapshot(struct output *out, const struct snapshot *snapshot);
/* Fills the screen. The snapshot is all zero before the first interval has ended. */
void draw_snapshot(const struct snapshot *snapshot, const struct snapshot_order *order,
		   bool is_paused);

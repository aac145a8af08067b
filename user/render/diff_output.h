/* SPDX-License-Identifier: BSD-3-Clause */
/* What `diff` prints. */
#pragma once

#include "analyze/stats/comparison.h"
#include "util/output.h"

void print_comparison(struct output *out, struct comparison *comparison);
void print_comparison_json(struct output *out, const struct comparison *comparison);

// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/reasons.h"

#include <stddef.h>

#define ROW(name, state, ...) { STATE_##state, __VA_ARGS__ },

const struct reason_row reason_table[REASONS] = { ALL_REASONS(ROW) };

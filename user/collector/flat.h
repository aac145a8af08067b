/* SPDX-License-Identifier: BSD-3-Clause */
/* The flat API, exported. Its public header cannot say so itself. */
#pragma once

#pragma GCC visibility push(default)
#include "include/seatrace.h"
#pragma GCC visibility pop

void flat__resolve_calls(void);

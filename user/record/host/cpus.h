/* SPDX-License-Identifier: BSD-3-Clause */
/* Which CPUs are online. */
#pragma once

#include "util/base.h"

/* 0 while the CPU is offline, and otherwise a number that changes each time it comes online. */
u64 cpu__incarnation(u32 cpu);

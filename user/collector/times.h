/* SPDX-License-Identifier: BSD-3-Clause */
/* Times that the program supplies, on our clock or on one of its own. */
#pragma once

#include "wire/itt.h"
#include "wire/types.h"

/* Programs written for Intel SEAPI count on this being CLOCK_MONOTONIC_RAW nanoseconds. */
u64 get_timestamp(void);

/* The time to put in an event. With no clock, a timestamp of 0 means now, and stays 0. */
u64 own_time(const __itt_clock_domain *domain, u64 timestamp);

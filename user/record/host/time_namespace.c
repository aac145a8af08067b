// SPDX-License-Identifier: BSD-3-Clause
#include "wire/time_namespace.h"

/* Before any part of the program reads a clock, or two readings could not be compared. */
__attribute__((constructor)) static void use_the_kernels_clocks(void)
{
	find_clock_shifts();
}

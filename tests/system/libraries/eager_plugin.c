// SPDX-License-Identifier: BSD-3-Clause
/* A library that makes its ITT calls in a constructor, and has a clock of its own. */
#include <ittnotify.h>

static void read_clock(__itt_clock_info *info, void *data)
{
	*info = (__itt_clock_info){ .clock_freq = 1000 };
}

__attribute__((constructor)) static void start(void)
{
	__itt_domain *domain = __itt_domain_create("plugin");

	__itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create("eager"));
	__itt_clock_domain_create(read_clock, NULL);
	__itt_task_end(domain);
}

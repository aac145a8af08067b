// SPDX-License-Identifier: BSD-3-Clause
/* A plugin with a static part of its own. All that it names lies in memory that dlclose unmaps. */
#include <ittnotify.h>

void __itt_fini_ittlib(void);
void plugin_run(long round);

void plugin_run(long round)
{
	__itt_domain *domain = __itt_domain_create("plugin");
	__itt_string_handle *name = __itt_string_handle_create("plugged");
	__itt_counter runs = __itt_counter_create("runs", "plugin");

	__itt_thread_set_name("plugin's thread");
	__itt_task_begin(domain, __itt_null, __itt_null, name);
	__itt_metadata_str_add(domain, __itt_null, name, "text", 0);
	__itt_counter_inc(runs);
	__itt_task_end(domain);
	/* Some plugins tidy up. */
	if (round % 3 == 2)
		__itt_fini_ittlib();
}

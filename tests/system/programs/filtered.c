// SPDX-License-Identifier: BSD-3-Clause
/* Makes its very first call in the domain `off`, then a task in the domain `on`. */
#include <ittnotify.h>
#include <string.h>

int main(int argc, char **argv)
{
	__itt_domain *off = __itt_domain_create("off"), *on = __itt_domain_create("on");
	__itt_string_handle *hidden = __itt_string_handle_create("hidden");

	if (!strcmp(argv[1], "task")) {
		__itt_task_begin(off, __itt_null, __itt_null, hidden);
		__itt_task_end(off);
	} else if (!strcmp(argv[1], "marker")) {
		__itt_marker(off, __itt_null, hidden, __itt_scope_global);
	} else if (!strcmp(argv[1], "counter")) {
		__itt_counter_inc_v3(off, hidden);
	} else {
		__itt_metadata_str_add(off, __itt_null, hidden, "secret", 0);
	}
	__itt_task_begin(on, __itt_null, __itt_null, __itt_string_handle_create("shown"));
	__itt_task_end(on);
	return 0;
}

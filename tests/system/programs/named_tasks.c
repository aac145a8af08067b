// SPDX-License-Identifier: BSD-3-Clause
/*
 * NAME [stay|repeat]: one task, with a domain and a thread of the same name. It can stay in the
 * task for ever, or repeat it, each time around a sleep and with a brief task after it.
 */
#include "support.h"

int main(int argc, char **argv)
{
	const char *mode = argc > 2 ? argv[2] : "";
	__itt_domain *own = __itt_domain_create(argv[1]);

	__itt_thread_set_name(argv[1]);
	for (;;) {
		__itt_task_begin(own, __itt_null, __itt_null, __itt_string_handle_create(argv[1]));
		if (!strcmp(mode, "stay"))
			pause();
		usleep(10000);
		__itt_task_end(own);
		if (strcmp(mode, "repeat") != 0)
			return 0;
		emit_tasks("brief", 1);
	}
}

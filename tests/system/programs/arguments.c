// SPDX-License-Identifier: BSD-3-Clause
/* Arguments in every place relative to a task's begin, over many batches. */
#include "support.h"

#define ROUNDS 2000

static void add(__itt_id id, const char *key, long long value)
{
	__itt_metadata_add(test_domain(), id, handle(key), __itt_metadata_s64, 1, &value);
}

int main(void)
{
	static const char letters[] = "abcdefghijklmnopqrstuvwxyz";

	for (int i = 0; i < ROUNDS; i++) {
		__itt_id outer = __itt_id_make(NULL, 2 * i + 1),
			 inner = __itt_id_make(NULL, 2 * i + 2);

		__itt_task_begin(test_domain(), outer, __itt_null, handle("outer"));
		/* Its last word looks like the begin of a task. */
		add(outer, "first", 1LL << 58);
		__itt_task_begin(test_domain(), inner, outer, handle("inner"));
		add(inner, "own", i);
		__itt_metadata_str_add(test_domain(), inner, handle("text"), letters, 1 + i % 26);
		add(outer, "from_within", i);
		begin("bare");
		add(__itt_null, "own", i);
		end();
		add(__itt_null, "after_child", i);
		end();
		end();
	}
	begin("long");
	usleep(50000);
	add(__itt_null, "late", 0);
	end();
	return 0;
}

// SPDX-License-Identifier: BSD-3-Clause
/* Ftrace's text, with its markers. */
#include "import/ftrace_text.h"
#include "tests/fuzz/driver.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	is_ftrace_text(data, size);
	import_and_read(import_ftrace_text, data, size);
	return 0;
}

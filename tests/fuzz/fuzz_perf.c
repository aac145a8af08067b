// SPDX-License-Identifier: BSD-3-Clause
/* The text of perf script. */
#include "import/perf_script.h"
#include "tests/fuzz/driver.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	is_perf_script(data, size);
	import_and_read(import_perf_script, data, size);
	return 0;
}

// SPDX-License-Identifier: BSD-3-Clause
/* Chrome's trace event JSON. */
#include "import/chrome_json.h"
#include "tests/fuzz/driver.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	is_json(data, size);
	import_and_read(import_chrome_json, data, size);
	return 0;
}

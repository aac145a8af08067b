// SPDX-License-Identifier: BSD-3-Clause
/* Any file at all: how it is unpacked, recognized, or named for what it is. */
#include "import/open.h"
#include "import/perf_data.h"
#include "tests/fuzz/driver.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct scratch file = scratch__new(data, size);
	struct trace_reader *reader;

	/* That would start perf. */
	if (!is_perf_data(data, size) && !open_as_trace(file.path, &reader))
		trace_reader__close(reader);
	scratch__free(&file);
	return 0;
}

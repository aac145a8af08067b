// SPDX-License-Identifier: BSD-3-Clause
/* The parts of trace.dat and perf.data that we read ourselves. */
#include "import/perf_loss.h"
#include "import/trace_dat_header.h"
#include "tests/fuzz/driver.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct scratch file = scratch__new(data, size);
	struct trace_dat_header header;

	trace_dat_header__read(&header, file.path);
	trace_dat_header__clock(&header, "");
	vec_free(&header.buffers);
	perf_data_total_loss(file.path);
	scratch__free(&file);
	return 0;
}

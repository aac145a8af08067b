// SPDX-License-Identifier: BSD-3-Clause
/* A trace file. Half of the inputs get their checksums mended, as a forger would mend them. */
#include "tests/fuzz/driver.h"

static void mend_checksums(u8 *file, size_t size)
{
	struct chunk chunk;

	for (size_t at = sizeof(struct trace_header); at + sizeof(chunk.header) <= size;) {
		memcpy(&chunk.header, file + at, sizeof(chunk.header));
		chunk.payload = file + at + sizeof(chunk.header);
		if (chunk.header.stored_size > size - at - sizeof(chunk.header))
			return;
		chunk__seal(&chunk);
		memcpy(file + at, &chunk.header, sizeof(chunk.header));
		at += sizeof(chunk.header) + chunk.header.stored_size;
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct scratch trace;
	u8 *file;

	if (size < sizeof(struct trace_header))
		return 0;
	/* With another start it would go to an importer, and perhaps to another program. */
	file = memcpy(xmemdup(data, size), TRACE_MAGIC, sizeof((struct trace_header){}.magic));
	if (data[0] % 2)
		mend_checksums(file, size);
	trace = scratch__new(file, size);
	read_somehow(trace.path, data, size);
	scratch__free(&trace);
	free(file);
	return 0;
}

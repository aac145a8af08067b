// SPDX-License-Identifier: BSD-3-Clause
/* Turns the trace on standard input into an input for fuzz_records. */
#include "import/open.h"
#include "store/codec.h"

int main(void)
{
	u32 kinds = CHUNK_KIND_BIT(CHUNK_HOST) | CHUNK_KIND_BIT(CHUNK_DEFINITIONS) |
		    CHUNK_KIND_BIT(CHUNK_EVENTS);
	struct trace_reader *reader;
	struct decoder *decoder;
	struct chunk chunk;

	if (open_as_trace("-", &reader))
		return 1;
	decoder = decoder__new();
	while (trace_reader__next(reader, kinds, &chunk) > 0) {
		struct record cpu = { RECORD_HEAD(0, cpu), chunk.header.cpu,
				      chunk.header.first_ns };
		u64 *words = xmalloc(chunk.header.size);
		struct record_cursor cursor;

		fwrite(&cpu, sizeof(cpu), 1, stdout);
		if (chunk.header.kind != CHUNK_HOST &&
		    decoder__decode(decoder, &chunk, words, &cursor))
			fwrite(words, chunk.header.size, 1, stdout);
		free(words);
	}
	decoder__free(decoder);
	trace_reader__close(reader);
	return 0;
}

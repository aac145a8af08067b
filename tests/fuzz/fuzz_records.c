// SPDX-License-Identifier: BSD-3-Clause
/*
 * Batches, names and all other records, on their way through the recorder and into the readers.
 * The input is records back to back. One of kind 0 says in its tid which CPU those after it are of.
 */
#include "store/builder.h"
#include "symbols/code_names.h"
#include "tests/fuzz/driver.h"

#define CPUS 4

static int open_nothing(void *context, u32 pid, const char *path)
{
	return -ENOENT;
}

static int add_definition(void *context, const struct record *record)
{
	return chunk_builder__add(context, record);
}

static void write_records(struct record_cursor cursor, struct chunk_sink sink)
{
	struct chunk_builder definitions, cpus[CPUS], *to = &definitions;
	struct code_namer *namer = code_namer__new(
		(struct code_namer_hooks){ &definitions, open_nothing, add_definition });
	const struct record *record = record_cursor__next(&cursor);
	u64 end = record ? record->time : 0;

	write_host_chunk(&sink, end, (const char *[]){ "sched=all", "sample_hz=1000", NULL });
	chunk_builder__init(&definitions, sink, CHUNK_DEFINITIONS, CHUNK_NO_CPU);
	for (u32 cpu = 0; cpu < CPUS; cpu++)
		chunk_builder__init(&cpus[cpu], sink, CHUNK_EVENTS, cpu);
	for (; record; record = record_cursor__next(&cursor)) {
		end = MAX(end, record->time);
		if (!record->kind)
			to = record->tid < CPUS ? &cpus[record->tid] : &definitions;
		else
			chunk_builder__add(to, record);
		if (record->kind == RECORD_NAMES && record__as(record, struct record_names))
			code_namer__read(namer, (const void *)record);
	}
	code_namer__free(namer);
	for (u32 cpu = 0; cpu <= CPUS; cpu++) {
		to = cpu ? &cpus[cpu - 1] : &definitions;
		chunk_builder__flush(to);
		chunk_builder__deinit(to);
	}
	write_end_chunk(&sink, end);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct scratch trace = scratch__new("", 0);
	u64 *words = xmemdup(data, size);

	write_records((struct record_cursor){ words, words + size / 8 }, scratch__sink(&trace));
	read_somehow(trace.path, data, size);
	scratch__free(&trace);
	free(words);
	return 0;
}

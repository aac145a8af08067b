// SPDX-License-Identifier: BSD-3-Clause
#include "store/builder.h"

#include <sys/utsname.h>

#include "store/codec.h"
#include "util/vec.h"
#include "wire/event.h"

/* Big enough to compress well, and small enough to stay in a core's own cache. */
#define CHUNK_TARGET_SIZE (256U << 10)

void chunk_builder__init(struct chunk_builder *builder, struct chunk_sink sink,
			 enum chunk_kind kind, u32 cpu)
{
	*builder = (struct chunk_builder){ .sink = sink,
					   .header = { .kind = kind, .cpu = cpu },
					   .encoder = encoder__new() };
}

void chunk_builder__deinit(struct chunk_builder *builder)
{
	encoder__free(builder->encoder);
	builder->encoder = NULL;
}

/* 0 stands for none, so a batch whose base a program has zeroed must not bring it back. */
static void lower(u64 *earliest, u64 time)
{
	if (!*earliest || time < *earliest)
		*earliest = time ?: 1;
}

int chunk_builder__add(struct chunk_builder *builder, const struct record *record)
{
	const struct record_batch *batch = record__as_batch(record);
	struct chunk_header *header = &builder->header;

	lower(&header->first_ns, record->time);
	header->last_ns = MAX(header->last_ns, record->time);
	if (batch && record_batch__words(batch))
		lower(batch->clock == BATCH_CLOCK_COUNTER ? &header->first_tick : &header->first_ns,
		      batch->base + event_ticks(batch->words[0]));
	encoder__add(builder->encoder, record);
	return encoder__size(builder->encoder) < CHUNK_TARGET_SIZE ? 0
								   : chunk_builder__flush(builder);
}

int chunk_builder__flush(struct chunk_builder *builder)
{
	struct chunk chunk = { .header = builder->header };

	if (!encoder__size(builder->encoder))
		return 0;
	builder->header.first_ns = builder->header.last_ns = builder->header.first_tick = 0;
	encoder__finish(builder->encoder, &chunk);
	chunk__seal(&chunk);
	return chunk_sink__write(&builder->sink, &chunk);
}

static int write_plain_chunk(const struct chunk_sink *sink, enum chunk_kind kind, u64 time,
			     const void *payload, size_t size)
{
	struct chunk chunk = { .header = { .kind = kind,
					   .cpu = CHUNK_NO_CPU,
					   .stored_size = size,
					   .size = size,
					   .first_ns = time,
					   .last_ns = time },
			       .payload = payload };

	chunk__seal(&chunk);
	return chunk_sink__write(sink, &chunk);
}

static void add_fact(byte_vec *text, const char *key, const char *value)
{
	vec_append(text, key, strlen(key));
	vec_append(text, value, strlen(value) + 1);
}

int write_host_chunk(const struct chunk_sink *sink, u64 start, const char *const *facts)
{
	char *cpus = xasprintf("%ld", sysconf(_SC_NPROCESSORS_ONLN));
	struct utsname machine = {};
	byte_vec text = {};
	int err;

	uname(&machine);
	add_fact(&text, "name=", machine.nodename);
	add_fact(&text, "kernel=", machine.release);
	add_fact(&text, "machine=", machine.machine);
	add_fact(&text, "cpus=", cpus);
	add_fact(&text, "recorder=", SEATRACE_VERSION);
	for (; *facts; facts++)
		add_fact(&text, "", *facts);
	err = write_plain_chunk(sink, CHUNK_HOST, start, text.items, text.count);
	vec_free(&text);
	free(cpus);
	return err;
}

int write_clock_chunk(const struct chunk_sink *sink, const struct clock_point *point,
		      u64 complete_until)
{
	return write_plain_chunk(sink, CHUNK_CLOCK, complete_until, point, sizeof(*point));
}

int write_end_chunk(const struct chunk_sink *sink, u64 end)
{
	return write_plain_chunk(sink, CHUNK_END, end, "", 0);
}

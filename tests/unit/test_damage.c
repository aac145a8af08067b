// SPDX-License-Identifier: BSD-3-Clause
/* A trace that is harmed at any one place gives up every other chunk, and a warning. */
#include <sys/mman.h>

#include "store/reader.h"
#include "store/writer.h"
#include "tests/unit/testing.h"
#include "util/file.h"

#define ALL_KINDS UINT32_MAX
#define MAX_SIZE 4096

static const struct {
	u16 kind;
	u32 size;
} plan[] = {
	{ CHUNK_HOST, 37 },    { CHUNK_CLOCK, 32 }, { CHUNK_DEFINITIONS, 200 }, { CHUNK_EVENTS, 1 },
	{ CHUNK_EVENTS, 500 }, { CHUNK_EVENTS, 0 }, { CHUNK_CLOCK, 32 },	{ CHUNK_END, 0 },
};

#define CHUNKS ARRAY_SIZE(plan)
#define EVERY_CHUNK ((1U << CHUNKS) - 1)

static u8 whole[MAX_SIZE];
static size_t starts[CHUNKS + 1];
#define whole_size starts[CHUNKS]

/* Each chunk has its number as its time. Payloads are noise, with false starts of chunks. */
static int make_trace(void **state)
{
	struct trace_writer writer = { .fd = memfd_create("trace", 0), .name = "trace" };
	struct chunk_sink sink = trace_writer__sink(&writer);
	u32 payload[128];
	u64 seed = 1;

	starts[0] = sizeof(struct trace_header);
	for (size_t i = 0; i < CHUNKS; i++) {
		struct chunk chunk = { { .kind = plan[i].kind,
					 .stored_size = plan[i].size,
					 .size = plan[i].size,
					 .first_ns = i },
				       payload };

		for (size_t word = 0; word < ARRAY_SIZE(payload); word++)
			payload[word] = word % 16 == 5 ? CHUNK_MAGIC : random_next(&seed);
		chunk__seal(&chunk);
		assert_int_equal(chunk_sink__write(&sink, &chunk), 0);
		starts[i + 1] = writer.size;
	}
	assert_int_equal(pread_fully(writer.fd, whole, sizeof(whole), 0), whole_size);
	return close(writer.fd);
}

struct outcome {
	int err;
	u32 chunks; /* a bit for each that came back */
	char said[256];
};

static struct outcome read_back(const u8 *bytes, size_t size)
{
	int fd = memfd_create("trace", 0), said = memfd_create("said", 0), saved = dup(2), got = 0;
	struct trace_reader *reader = NULL;
	struct outcome outcome = {};
	bool is_intact = true;
	struct chunk chunk;

	assert_int_equal(write_fully(fd, bytes, size), 0);
	dup2(said, STDERR_FILENO);
	outcome.err = trace_reader__open_fd(fd, "trace", &reader);
	while (reader && (got = trace_reader__next(reader, ALL_KINDS, &chunk)) > 0) {
		u64 i = chunk.header.first_ns;

		is_intact &= !(outcome.chunks >> i) &&
			     !memcmp(chunk.payload, whole + starts[i] + sizeof(chunk.header),
				     plan[i].size);
		outcome.chunks |= 1U << i;
	}
	if (reader)
		trace_reader__warn_if_incomplete(reader);
	trace_reader__close(reader);
	dup2(saved, STDERR_FILENO);
	pread_fully(said, outcome.said, sizeof(outcome.said) - 1, 0);
	close(saved);
	close(said);
	assert_true(is_intact && !got);
	return outcome;
}

static void expect(const u8 *bytes, size_t size, u32 chunks)
{
	struct outcome outcome = read_back(bytes, size);

	assert_int_equal(outcome.err, 0);
	assert_int_equal(outcome.chunks, chunks);
	assert_non_null(
		strstr(outcome.said, chunks >> (CHUNKS - 1) ? "is damaged" : "is incomplete"));
}

static size_t chunk_at(size_t offset)
{
	size_t i = 0;

	while (offset >= starts[i + 1])
		i++;
	return i;
}

static void whole_file_gives_no_warning(void **state)
{
	struct outcome outcome = read_back(whole, whole_size);

	assert_int_equal(outcome.chunks, EVERY_CHUNK);
	assert_string_equal(outcome.said, "");
}

static void cut_at_any_byte(void **state)
{
	for (size_t size = 0; size < starts[0]; size++)
		assert_int_equal(read_back(whole, size).err, -EINVAL);
	for (size_t at = starts[0]; at < whole_size; at++)
		expect(whole, at, (1U << chunk_at(at)) - 1);
}

static void any_bit_flipped(void **state)
{
	u8 bytes[MAX_SIZE];

	for (size_t at = starts[0]; at < whole_size; at++) {
		for (int bit = 0; bit < 8; bit++) {
			memcpy(bytes, whole, whole_size);
			bytes[at] ^= 1 << bit;
			expect(bytes, whole_size, EVERY_CHUNK & ~(1U << chunk_at(at)));
		}
	}
}

static void rest_of_any_chunk_missing(void **state)
{
	u8 bytes[MAX_SIZE];

	for (size_t at = starts[0]; at < whole_size; at++) {
		size_t i = chunk_at(at), next = starts[i + 1];

		/* Nothing tells of a chunk that is missing altogether, or made whole by chance. */
		if (at == starts[i] || whole[at] == whole[next])
			continue;
		memcpy(mempcpy(bytes, whole, at), whole + next, whole_size - next);
		expect(bytes, whole_size - (next - at), EVERY_CHUNK & ~(1U << i));
	}
}

static void noise_between_any_two_chunks(void **state)
{
	u8 bytes[MAX_SIZE] = {};

	for (size_t i = 0; i < CHUNKS; i++) {
		for (size_t size = 1; size < 100; size++) {
			memset(mempcpy(bytes, whole, starts[i]), (u8)CHUNK_MAGIC, size);
			memcpy(bytes + starts[i] + size, whole + starts[i], whole_size - starts[i]);
			expect(bytes, whole_size + size, EVERY_CHUNK);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(whole_file_gives_no_warning),
		cmocka_unit_test(cut_at_any_byte),
		cmocka_unit_test(any_bit_flipped),
		cmocka_unit_test(rest_of_any_chunk_missing),
		cmocka_unit_test(noise_between_any_two_chunks),
	};

	return cmocka_run_group_tests(tests, make_trace, NULL);
}

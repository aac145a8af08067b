// SPDX-License-Identifier: BSD-3-Clause
#include "import/open.h"
#include "merge/internal.h"
#include "store/codec.h"
#include "util/units.h"

/* The merged trace's host chunk must have room for them. */
#define MAX_FACT_BYTES (CHUNK_MAX_SIZE / 2)
#define KNOWN_CHUNK_KINDS (CHUNK_KIND_BIT(CHUNK_END + 1) - CHUNK_KIND_BIT(CHUNK_HOST))

static void read_chunk(struct input *input, const struct chunk *chunk)
{
	const struct chunk_header *header = &chunk->header;
	const struct clock_point *point = chunk->payload;
	u64 state[] = { input->fingerprint, header->header_check };

	if (!input->fingerprint)
		input->start = header->first_ns;
	input->fingerprint = hash_bytes(state, sizeof(state)) ?: 1;
	input->end = MAX(input->end, header->last_ns);
	if (header->kind == CHUNK_HOST) {
		vec_append(&input->facts, chunk->payload, header->stored_size);
		vec_push(&input->facts, '\0');
	} else if (header->kind == CHUNK_EVENTS && header->cpu != CHUNK_NO_CPU) {
		input->cpus = MAX(input->cpus, header->cpu + 1);
	} else if (header->kind == CHUNK_CLOCK && header->stored_size >= sizeof(*point) &&
		   point->real != point->monotonic && point->real < 4 * TIME_MAX && point->real &&
		   point->monotonic < TIME_MAX) {
		/* Points with one reading for all clocks only carry a promise. */
		vec_push(&input->points, *point);
	}
}

int input__open(const char *path, struct spending *spending, struct input **opened)
{
	struct input *input = *opened = xcalloc(1, sizeof(*input));
	int result = open_with_evidence(path, &input->reader, &input->evidence);
	struct chunk chunk;

	input->name = strcmp(path, "-") != 0 ? path : "standard input";
	input->spending = spending;
	if (result)
		return result;
	spending->input_size += trace_reader__size(input->reader);
	while ((result = trace_reader__next(input->reader, KNOWN_CHUNK_KINDS, &chunk)) > 0) {
		read_chunk(input, &chunk);
		if (input->facts.count > MAX_FACT_BYTES)
			return trace_reader__refuse(input->reader, "facts about its host");
	}
	if (result)
		return result;
	trace_reader__warn_if_incomplete(input->reader);
	input->is_damaged = !trace_reader__is_complete(input->reader);
	if (*input__fact(input, "foreign_clock="))
		input->evidence.clock = CLOCK_NAME_UNKNOWN;
	thin_clock_points(&input->points);
	time_map__of_points(&input->from_raw, &input->points, POINT_FIELD(raw),
			    POINT_FIELD(monotonic));
	return 0;
}

void input__free(struct input *input)
{
	trace_reader__close(input->reader);
	vec_free(&input->evidence.marks);
	vec_free(&input->facts);
	vec_free(&input->points);
	time_map__deinit(&input->to_boot);
	time_map__deinit(&input->from_raw);
	map__free_values(&input->images);
	map__free_values(&input->targets);
	map__free_values(&input->turns);
	vec_free(&input->running);
	free(input);
}

const char *input__fact(const struct input *input, const char *key)
{
	const char *facts = (const char *)input->facts.items, *value = "";

	for (size_t at = 0; at < input->facts.count; at += strlen(facts + at) + 1)
		if (!strncmp(facts + at, key, strlen(key)))
			value = facts + at + strlen(key);
	return value;
}

int input__visit(struct input *input, const struct record_visitor *visitor)
{
	const u32 kinds = CHUNK_KIND_BIT(CHUNK_DEFINITIONS) | CHUNK_KIND_BIT(CHUNK_EVENTS);
	struct decoder *decoder = decoder__new();
	VEC(u64) words = {};
	struct chunk chunk;
	int result, err = 0;

	trace_reader__rewind(input->reader);
	while (!err && (result = trace_reader__next(input->reader, kinds, &chunk)) > 0) {
		struct record_cursor cursor = {};
		const struct record *record;

		vec_reserve(&words, WORDS_FOR(chunk.header.size) + 1);
		if (!decoder__decode(decoder, &chunk, words.items, &cursor)) {
			input->is_damaged = true;
			continue;
		}
		while (!err && (record = record_cursor__next(&cursor)))
			err = visitor->record(visitor->context, &chunk.header,
					      (struct record *)record)
				      ?: spending__check(input->spending, input->reader);
		input->is_damaged |= cursor.at != cursor.end;
		if (!err && visitor->chunk_end)
			err = visitor->chunk_end(visitor->context);
	}
	vec_free(&words);
	decoder__free(decoder);
	return err ?: result;
}

u32 input__sample_hz(const struct input *input)
{
	s64 hz;

	return parse_integer(input__fact(input, "sample_hz="), 0, NS_PER_S, &hz) ? hz : 0;
}

// SPDX-License-Identifier: BSD-3-Clause
#include "store/stack_writer.h"

void stack_writer__deinit(struct stack_writer *writer)
{
	map__free(&writer->frames);
	map__free(&writer->stacks);
}

/* `id` lies in the record, and is 0. Records are told apart by their seeded 64-bit hash alone. */
static u32 number(struct stack_writer *writer, struct map *known, u32 *last, struct record *record,
		  u32 *id)
{
	u64 key = hash_bytes(record, (size_t)record->words * 8);

	*id = (uintptr_t)map__get(known, key);
	if (*id)
		return *id;
	if (known->count >= STACK_WRITER_MEMORY)
		map__free(known);
	*id = ++*last;
	map__put(known, key, (void *)(uintptr_t)*id);
	record->time = writer->time;
	writer->define(writer->context, record);
	return *id;
}

static struct record_frame *new_frame_record(const struct frame_facts *frame)
{
	const char *build_id = frame->build_id ?: "";
	size_t first = strnlen(frame->function, NAME_MAX_LENGTH),
	       second = strnlen(frame->module, NAME_MAX_LENGTH),
	       third = strnlen(build_id, NAME_MAX_LENGTH);
	u16 words = WORDS_FOR(sizeof(struct record_frame) + first + second + third + 3);
	struct record_frame *record = xcalloc(words, 8);

	*record = (struct record_frame){ .head = { .kind = RECORD_FRAME, .words = words },
					 .flags = frame->flags,
					 .address = frame->address };
	memcpy(record->texts, frame->function, first);
	memcpy(record->texts + first + 1, frame->module, second);
	memcpy(record->texts + first + second + 2, build_id, third);
	return record;
}

u32 stack_writer__find_frame(struct stack_writer *writer, const struct frame_facts *frame)
{
	struct record_frame *record = new_frame_record(frame);
	u32 id = number(writer, &writer->frames, &writer->last_frame, &record->head, &record->id);

	free(record);
	return id;
}

u32 stack_writer__define_frame(struct stack_writer *writer, u32 id, const struct frame_facts *frame)
{
	struct record_frame *record = new_frame_record(frame);

	id = record->id = id ?: ++writer->last_frame;
	record->head.time = writer->time;
	writer->define(writer->context, &record->head);
	free(record);
	return id;
}

u32 stack_writer__stack(struct stack_writer *writer, const u32 *frames, u32 depth)
{
	u32 kept = MIN(depth, STACK_MAX_DEPTH), id;
	u16 words = WORDS_FOR(sizeof(struct record_stack) + kept * sizeof(*frames));
	struct record_stack *record = xcalloc(words, 8);

	*record = (struct record_stack){ .head = { .kind = RECORD_STACK, .words = words },
					 .depth = kept };
	memcpy(record->frames, frames, kept * sizeof(*frames));
	if (writer->time >= writer->stacks_expire) {
		map__free(&writer->stacks);
		writer->stacks_expire = writer->time + STACK_WRITER_MAX_AGE;
	}
	id = number(writer, &writer->stacks, &writer->last_stack, &record->head, &record->id);
	free(record);
	return id;
}

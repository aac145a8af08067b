// SPDX-License-Identifier: BSD-3-Clause
#include "store/definitions.h"

#include "store/stack_writer.h"

/* Definitions run ahead of the events that use them. */
#define KEPT_IDS (STACK_WRITER_MEMORY + STACK_WRITER_MEMORY / 4)
/* The recorder caches the ids of frames once more, by their addresses. */
#define KEPT_FRAME_IDS (2 * KEPT_IDS)

typedef VEC(u64) key_vec;

void definitions__deinit(struct definitions *definitions)
{
	map_for_each(entry, &definitions->images)
		vec_free((byte_vec *)entry->value);
	map__free_values(&definitions->images);
	map__free_values(&definitions->frames);
	map__free_values(&definitions->stacks);
	vec_free(&definitions->lasting);
}

static void add_to_image(struct definitions *definitions, const struct record *record, u32 pid,
			 u32 image)
{
	byte_vec *records =
		map__get_or_make(&definitions->images, (u64)pid << 32 | image, sizeof(*records));

	vec_append(records, record, record__size(record));
}

static u32 add_numbered(struct map *map, const struct record *record, u32 id)
{
	free(map__put(map, id, xmemdup(record, record__size(record))));
	return id;
}

void definitions__add(struct definitions *definitions, const struct record *record)
{
	const struct record_names *names = record__as(record, struct record_names);
	const struct record_symbol *symbol = record__as(record, struct record_symbol);
	const struct record_frame *frame = record__as(record, struct record_frame);
	const struct record_stack *stack = record__as(record, struct record_stack);

	if (record->kind == RECORD_NAMES && names)
		add_to_image(definitions, record, names->pid, names->image);
	else if (record->kind == RECORD_SYMBOL && symbol)
		add_to_image(definitions, record, symbol->pid, symbol->image);
	else if (record->kind == RECORD_IDENTITY && record__as(record, struct record_identity))
		add_to_image(definitions, record, ((const struct record_identity *)record)->pid,
			     ANY_IMAGE);
	else if (record->kind == RECORD_FRAME && frame)
		definitions->last_frame = add_numbered(&definitions->frames, record, frame->id);
	else if (record->kind == RECORD_STACK && stack)
		definitions->last_stack = add_numbered(&definitions->stacks, record, stack->id);
	else if (record->kind == RECORD_TRACEPOINT_FORMAT || record->kind == RECORD_FUNCTION)
		vec_append(&definitions->lasting, record, record__size(record));
}

static void remove_keys(struct map *map, key_vec *keys)
{
	vec_for_each(key, keys)
		free(map__remove(map, *key));
	vec_free(keys);
}

static void prune_stacks(struct definitions *definitions)
{
	struct map used = {};
	key_vec old = {};

	map_for_each(entry, &definitions->stacks) {
		struct record_stack *stack = entry->value;

		if (definitions->last_stack - stack->id >= KEPT_IDS)
			vec_push(&old, entry->key);
		else
			for (u32 i = 0; i < stack->depth; i++)
				map__put(&used, stack->frames[i], stack);
	}
	remove_keys(&definitions->stacks, &old);
	map_for_each(entry, &definitions->frames)
		if (definitions->last_frame - (u32)entry->key >= KEPT_FRAME_IDS &&
		    !map__get(&used, entry->key))
			vec_push(&old, entry->key);
	remove_keys(&definitions->frames, &old);
	map__free(&used);
	definitions->survivors = definitions->frames.count + definitions->stacks.count;
}

void definitions__prune(struct definitions *definitions,
			bool (*has_image)(void *context, u32 pid, u32 image), void *context)
{
	key_vec gone = {};

	map_for_each(entry, &definitions->images) {
		if (has_image(context, entry->key >> 32, (u32)entry->key))
			continue;
		vec_free((byte_vec *)entry->value);
		vec_push(&gone, entry->key);
	}
	remove_keys(&definitions->images, &gone);
	if (definitions->frames.count + definitions->stacks.count >
	    MAX(definitions->survivors, KEPT_IDS) + KEPT_IDS / 4)
		prune_stacks(definitions);
}

static int write_records(const byte_vec *records, struct chunk_builder *builder)
{
	int err = 0;

	for (size_t at = 0; !err && at < records->count;) {
		const struct record *record = (const void *)(records->items + at);

		err = chunk_builder__add(builder, record);
		at += record__size(record);
	}
	return err;
}

int definitions__write(const struct definitions *definitions, struct chunk_builder *builder)
{
	int err = write_records(&definitions->lasting, builder);

	map_for_each(entry, &definitions->images)
		err = err ?: write_records(entry->value, builder);
	map_for_each(entry, &definitions->frames)
		err = err ?: chunk_builder__add(builder, entry->value);
	map_for_each(entry, &definitions->stacks)
		err = err ?: chunk_builder__add(builder, entry->value);
	return err;
}

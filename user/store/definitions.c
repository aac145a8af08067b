// SPDX-License-Identifier: BSD-3-Clause
#include "store/definitions.h"

#include "store/stack_writer.h"

/* Definitions run ahead of the events that use them. */
#define KEPT_IDS (STACK_WRITER_MEMORY + STACK_WRITER_MEMORY / 4)
/* The recorder caches the ids of frames once more, by their addresses. */
#define KEPT_FRAME_IDS (2 * KEPT_IDS)
#define AGE_SLACK (STACK_WRITER_MAX_AGE / 4)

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

/* One that is defined again has an old id. */
static void add_numbered(struct map *map, u32 *last, const struct record *record, u32 id)
{
	free(map__put(map, id, xmemdup(record, record__size(record))));
	*last = MAX(*last, id);
}

void definitions__add(struct definitions *definitions, const struct record *record)
{
	const struct record_layout *layout = record__layout(record);

	if (!(layout->traits & IS_DEFINITION) || !record__is_whole(record) ||
	    record->kind == RECORD_EXISTS)
		return;
	if (layout->traits & IS_LASTING)
		vec_append(&definitions->lasting, record, record__size(record));
	else if (layout->pid)
		add_to_image(definitions, record, record__pid(record),
			     layout->image ? record__field(record, layout->image) : ANY_IMAGE);
	else if (record->kind == RECORD_FRAME)
		add_numbered(&definitions->frames, &definitions->last_frame, record,
			     ((const struct record_frame *)record)->id);
	else
		add_numbered(&definitions->stacks, &definitions->last_stack, record,
			     ((const struct record_stack *)record)->id);
}

static void remove_keys(struct map *map, key_vec *keys)
{
	vec_for_each(key, keys)
		free(map__remove(map, *key));
	vec_free(keys);
}

static void prune_stacks(struct definitions *definitions, s64 now, const struct map *held)
{
	struct map used = {};
	key_vec old = {};

	map_for_each(entry, &definitions->stacks) {
		struct record_stack *stack = entry->value;
		bool is_old = definitions->last_stack - stack->id >= KEPT_IDS ||
			      now - (s64)stack->head.time > STACK_WRITER_MAX_AGE + AGE_SLACK;

		if (is_old && !map__get(held, entry->key))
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
	definitions->pruned_at = now;
}

void definitions__prune(struct definitions *definitions, s64 now, const struct map *held_stacks,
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
	if (now - definitions->pruned_at > AGE_SLACK ||
	    definitions->frames.count + definitions->stacks.count >
		    MAX(definitions->survivors, KEPT_IDS) + KEPT_IDS / 4)
		prune_stacks(definitions, now, held_stacks);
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

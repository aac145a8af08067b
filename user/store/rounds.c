// SPDX-License-Identifier: BSD-3-Clause
#include "store/rounds.h"

#include "store/builder.h"

int chunk_list__add(void *context, const struct chunk *chunk)
{
	struct chunk_list *list = context;

	vec_push(&list->chunks, chunk__clone(chunk));
	list->bytes += sizeof(chunk->header) + chunk->header.stored_size;
	return 0;
}

int chunk_list__write(const struct chunk_list *list, const struct chunk_sink *sink)
{
	int err = 0;

	vec_for_each(chunk, &list->chunks)
		err = err ?: chunk_sink__write(sink, *chunk);
	return err;
}

void chunk_list__deinit(struct chunk_list *list)
{
	vec_for_each(chunk, &list->chunks)
		free(*chunk);
	vec_free(&list->chunks);
	list->bytes = 0;
}

void round__release(struct round *round)
{
	if (!round || --round->users)
		return;
	chunk_list__deinit(&round->list);
	free(round);
}

static void deal_records(struct rounds *rounds, struct record_cursor cursor, u32 cpu)
{
	struct chunk_builder early, late;
	const struct record *record;

	chunk_builder__init(&early, (struct chunk_sink){ chunk_list__add, &rounds->closed->list },
			    CHUNK_EVENTS, cpu);
	chunk_builder__init(&late, (struct chunk_sink){ chunk_list__add, &rounds->open->list },
			    CHUNK_EVENTS, cpu);
	while ((record = record_cursor__next(&cursor)))
		chunk_builder__add((s64)record->time <= rounds->closed->end ? &early : &late,
				   record);
	chunk_builder__flush(&early);
	chunk_builder__flush(&late);
	chunk_builder__deinit(&early);
	chunk_builder__deinit(&late);
}

static void move_definitions(struct chunk_list *from, struct chunk_list *to)
{
	size_t kept = 0;

	vec_for_each(item, &from->chunks) {
		struct chunk *chunk = *item;

		if (chunk->header.kind != CHUNK_DEFINITIONS) {
			from->chunks.items[kept++] = chunk;
			continue;
		}
		chunk_list__add(to, chunk);
		from->bytes -= sizeof(chunk->header) + chunk->header.stored_size;
		free(chunk);
	}
	from->chunks.count = kept;
}

/* CPUs are read one after another, so some records come a round later than newer ones. */
static bool split_off_stragglers(struct rounds *rounds, const struct chunk *chunk)
{
	struct record_cursor cursor, peek;
	const struct record *first;
	bool has_some = false;
	u64 *words;

	if (chunk->header.kind != CHUNK_EVENTS || !rounds->closed ||
	    (s64)chunk->header.first_ns > rounds->closed->end)
		return false;
	rounds->decoder = rounds->decoder ?: decoder__new();
	words = xmalloc(chunk->header.size);
	if (decoder__decode(rounds->decoder, chunk, words, &cursor)) {
		peek = cursor;
		first = record_cursor__next(&peek);
		has_some = first && (s64)first->time <= rounds->closed->end;
	}
	if (has_some) {
		deal_records(rounds, cursor, chunk->header.cpu);
		rounds->has_stragglers = true;
	}
	free(words);
	return has_some;
}

static int close_round(struct rounds *rounds)
{
	struct round *settled = rounds->closed;
	int err;

	/* A file may end with the settled round, and must have the names that those use. */
	if (rounds->has_stragglers && rounds->open && settled)
		move_definitions(&rounds->open->list, &settled->list);
	rounds->has_stragglers = false;
	rounds->closed = rounds->open;
	rounds->open = NULL;
	err = settled ? rounds->take(rounds->context, settled) : 0;
	rounds->has_failed |= err != 0;
	return err;
}

int rounds__add(struct rounds *rounds, const struct chunk *chunk)
{
	const struct chunk_header *header = &chunk->header;
	struct round *round = rounds->open;
	int err;

	if (!round) {
		round = rounds->open = xcalloc(1, sizeof(*round));
		round->users = 1;
	}
	if (!split_off_stragglers(rounds, chunk))
		chunk_list__add(&round->list, chunk);
	if (header->kind != CHUNK_DEFINITIONS)
		round->end = MAX(round->end, (s64)header->last_ns);
	if (header->kind != CHUNK_CLOCK && header->kind != CHUNK_END)
		return 0;
	round->complete_until = (s64)header->last_ns;
	round->is_last = header->kind == CHUNK_END;
	err = close_round(rounds);
	return err ?: header->kind == CHUNK_END ? close_round(rounds) : 0;
}

int rounds__flush(struct rounds *rounds)
{
	int err = 0;

	while (!rounds->has_failed && (rounds->closed || rounds->open))
		err = close_round(rounds);
	return err;
}

void rounds__deinit(struct rounds *rounds)
{
	round__release(rounds->closed);
	round__release(rounds->open);
	decoder__free(rounds->decoder);
}

// SPDX-License-Identifier: BSD-3-Clause
#include "record/probes/probe_meaning.h"

#include "util/map.h"
#include "wire/event.h"

void probe_meaning__deinit(struct probe_meaning *meaning)
{
	vec_free(&meaning->ends);
	vec_free(&meaning->others);
}

/* Returns PROBE_MAX_VALUES if there is no room. */
static u8 place_in_plan(struct fetch_plan *plan, struct fetch fetch)
{
	u8 index = 0;

	while (index < PROBE_MAX_VALUES && plan->values[index].kind &&
	       memcmp(&plan->values[index], &fetch, sizeof(fetch)) != 0)
		index++;
	if (index < PROBE_MAX_VALUES)
		plan->values[index] = fetch;
	return index;
}

static void add_text(byte_vec *texts, u8 tag, const char *text)
{
	vec_push(texts, tag);
	vec_append(texts, text, strlen(text) + 1);
}

static bool has_step(const byte_vec *steps, enum probe_step step, const char *name)
{
	for (size_t at = 0; at < steps->count; at += strlen((char *)steps->items + at) + 1)
		if (steps->items[at] == step && !strcmp((char *)steps->items + at + 1, name))
			return true;
	return false;
}

bool probe_meaning__add(struct probe_meaning *meaning, enum probe_step step, const char *name,
			const argument_vec *arguments)
{
	bool is_end = step == STEP_END || step == STEP_END_IF_OPEN || step == STEP_CLOSE_GAPS;
	byte_vec *steps = is_end ? &meaning->ends : &meaning->others;

	/* What is asked for twice happens once. */
	if (has_step(steps, step, name))
		return true;
	add_text(steps, step, name);
	vec_for_each(argument, arguments) {
		u8 index = place_in_plan(&meaning->plan, argument->fetch);

		if (index == PROBE_MAX_VALUES)
			return false;
		add_text(steps, '0' + index, argument->key);
	}
	return ++meaning->step_count <= PROBE_MAX_STEPS;
}

/* With no id. */
static byte_vec make_record(const struct probe_meaning *meaning, const char *domain)
{
	struct record_probe record = { .head.kind = RECORD_PROBE };
	byte_vec bytes = {};

	for (int i = 0; i < PROBE_MAX_VALUES; i++) {
		u8 kind = meaning->plan.values[i].kind;

		if (kind == FETCH_TEXT || kind == FETCH_SIZED_TEXT)
			record.types[i] = VALUE_TEXT;
		else
			record.types[i] = kind == FETCH_SIGNED ? VALUE_S64 : VALUE_U64;
	}
	vec_append(&bytes, &record, sizeof(record));
	vec_append(&bytes, domain, strlen(domain) + 1);
	vec_append(&bytes, meaning->ends.items, meaning->ends.count);
	vec_append(&bytes, meaning->others.items, meaning->others.count);
	while (bytes.count % 8)
		vec_push(&bytes, '\0');
	((struct record *)bytes.items)->words = bytes.count / 8;
	return bytes;
}

u64 probe_meaning__id(const struct probe_meaning *meaning, const char *domain)
{
	byte_vec bytes = make_record(meaning, domain);
	u64 id;

	vec_append(&bytes, &meaning->plan, sizeof(meaning->plan));
	id = lasting_hash(bytes.items, bytes.count) >> CALL_FLAG_BITS ?: 1;
	vec_free(&bytes);
	return id;
}

int probe_meaning__define(const struct probe_meaning *meaning, u64 id, const char *domain,
			  struct chunk_builder *builder)
{
	byte_vec bytes = make_record(meaning, domain);
	struct record_probe *record = (void *)bytes.items;
	int err;

	record->id = id;
	err = chunk_builder__add(builder, &record->head);
	vec_free(&bytes);
	return err;
}

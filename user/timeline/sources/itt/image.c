// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/sources/itt/image.h"

#include "store/records.h"
#include "timeline/model/names.h"
#include "timeline/model/tasks.h"
#include "timeline/model/threads.h"
#include "wire/names.h"

#define DENSE_ID_SLACK 64
#define CONTEXT_UNITS 5
#define MAX_COUNTER_FACTS 32
#define MAX_SYNC_OBJECTS 262144
#define SYNC_OBJECT_COST 256

static void free_id_table(struct id_table *table)
{
	vec_free(&table->dense);
	map__free(&table->sparse);
}

void image__free(struct image *image)
{
	free_id_table(&image->domains);
	free_id_table(&image->others);
	map_for_each(entry, &image->definitions)
		vec_free(&((struct definition *)entry->value)->facts);
	map__free_values(&image->definitions);
	map__free_values(&image->sync_objects);
	map__free_values(&image->flow_parts);
	map__free(&image->flow_events);
	map__free(&image->stand_ins);
	map__free(&image->modules);
	map__free(&image->methods);
	vec_free(&image->ranges);
	vec_free(&image->loans);
	free(image);
}

static void keep_names_in(const struct map *map)
{
	map_for_each(entry, map)
		timeline__keep_name(entry->value);
}

static void keep_id_table(const struct id_table *table)
{
	vec_for_each(text, &table->dense)
		timeline__keep_name(*text);
	keep_names_in(&table->sparse);
}

void image__keep(struct image *image)
{
	keep_id_table(&image->domains);
	keep_id_table(&image->others);
	map_for_each(entry, &image->definitions) {
		struct definition *definition = entry->value;
		const struct track *track = definition->track ? &definition->track->track : NULL;

		if (track && process_node_of(track->process)->is_kept)
			timeline__keep_track(track);
		else
			definition->track = NULL;
		timeline__keep_name(definition->symbol);
		timeline__keep_name(definition->place);
	}
	/* The texts of units, facts and ranges are those of their ids. */
	keep_names_in(&image->modules);
	keep_names_in(&image->methods);
	map_for_each(entry, &image->sync_objects) {
		struct sync_object *object = entry->value;

		timeline__keep_name(object->name);
		object->label = NULL;
	}
	map_for_each(entry, &image->flow_parts)
		timeline__keep_name(((const struct flow_part *)entry->value)->name);
	map_for_each(entry, &image->flow_events)
		timeline__keep_label(entry->value);
	map__free(&image->stand_ins);
}

void image__charge_events(struct model *model, struct image *image, u64 before)
{
	struct budget *budget = &model->budget;
	size_t held = image->flow_parts.count + image->modules.count + image->methods.count;

	image->made_bytes += budget__claim_names(budget, before) + budget__claim_steps(budget);
	budget__set_charge(budget, &image->charges, ACCOUNT_EVENTS,
			   image->made_bytes + image->track_count * TRACK_COST +
				   image->sync_objects.count * SYNC_OBJECT_COST + held * HELD_COST);
}

static void charge_names(struct model *model, struct image *image, u64 bytes, u64 before)
{
	budget__claim_names(&model->budget, before);
	budget__set_charge(&model->budget, &image->charges, ACCOUNT_NAMES,
			   image->charges.bytes[ACCOUNT_NAMES] + bytes);
}

struct sync_object *image__sync_object(struct image *image, u64 address)
{
	return image->sync_objects.count < MAX_SYNC_OBJECTS
		       ? map__get_or_make(&image->sync_objects, address, sizeof(struct sync_object))
		       : map__get(&image->sync_objects, address);
}

/* From the table of names, for an object that was made before the recording. */
static void name_sync_object(struct image *image, u64 address, u32 id, const char *name)
{
	struct sync_object *object = image__sync_object(image, address);

	if (object && id > object->name_id)
		*object = (struct sync_object){ .name = name, .name_id = id };
}

static const char *find_id(const struct id_table *table, u32 id)
{
	if (id < table->dense.count && table->dense.items[id])
		return table->dense.items[id];
	return map__get(&table->sparse, id);
}

static bool is_settled(const struct id_table *table, u32 id)
{
	return !id || id >= NAME_ID_OVERFLOW || find_id(table, id);
}

bool image__defines(const struct image *image, u32 domain, u32 name)
{
	return image->lacks_names ||
	       (is_settled(&image->domains, domain) && is_settled(&image->others, name));
}

static struct definition *definition_of(struct image *image, u32 id)
{
	return map__get_or_make(&image->definitions, id, sizeof(struct definition));
}

static const char *describe_place(struct model *model, const char *text)
{
	struct code_place place;

	if (!code_place__parse(text, &place))
		return NULL;
	return names__format(model, "%s+0x%" PRIx64, basename(place.path), place.address);
}

/* Returns the name without its size. */
static const char *add_range(struct model *model, struct image *image,
			     const struct name_entry *entry)
{
	struct code_range range = { .start = name_entry__address(entry), .id = entry->id };
	char *name;

	range.size = strtoull(entry->text, &name, 16);
	range.name = names__text(model, name + (*name == ' '), NAME_MAX_LENGTH);
	vec_push(&image->ranges, range);
	return range.name;
}

static void add_fact(struct model *model, struct definition *counter, u32 kind, const char *text)
{
	if (kind == CONTEXT_UNITS)
		counter->unit = text;
	if (counter->facts.count < MAX_COUNTER_FACTS)
		vec_push(&counter->facts, (struct counter_fact){ kind, text });
	else
		model__note(model, ANOMALY_TOO_MANY_ARGUMENTS);
}

/* Notes what an entry says besides its text, and returns the text to show for it. */
static const char *read_entry(struct model *model, struct image *image,
			      const struct name_entry *entry)
{
	struct definition *definition;
	const char *text;

	if (entry->kind == NAME_CODE_RANGE)
		return add_range(model, image, entry);
	if (entry->kind == NAME_CODE_PLACE) {
		definition_of(image, entry->owner)->place = describe_place(model, entry->text);
		return names__empty(model);
	}
	text = names__text(model, entry->text, NAME_MAX_LENGTH);
	if (entry->kind == NAME_COUNTER_CONTEXT) {
		add_fact(model, definition_of(image, entry->owner), entry->detail, text);
	} else if (entry->kind == NAME_SYNC) {
		name_sync_object(image, name_entry__address(entry), entry->id, text);
	} else if (entry->kind == NAME_CODE || entry->kind == NAME_TRACK) {
		definition = definition_of(image, entry->id);
		definition->kind = entry->kind;
		definition->owner = entry->owner;
		definition->address = name_entry__address(entry);
	}
	return text;
}

static void define(struct model *model, struct image *image, const struct name_entry *entry)
{
	struct id_table *table = entry->kind == NAME_DOMAIN ? &image->domains : &image->others;
	const char *text;

	/* A block can be sent twice. */
	if (is_settled(table, entry->id))
		return;
	text = read_entry(model, image, entry);
	if (entry->id < ++table->count * 2 + DENSE_ID_SLACK)
		*vec_at(&table->dense, entry->id) = text;
	else
		map__put(&table->sparse, entry->id, (void *)text);
	if (entry->flags & NAME_TRUNCATED)
		model__note(model, ANOMALY_TRUNCATED_NAME);
}

static bool has_room_for_names(struct model *model, struct image *image)
{
	image->lacks_names |= !budget__can_afford(&model->budget, &image->charges, ACCOUNT_NAMES);
	model->summary.anomalies[ANOMALY_OVER_BUDGET] += image->lacks_names;
	return !image->lacks_names;
}

void image__define_names(struct model *model, struct image *image,
			 const struct record_names *record)
{
	struct name_cursor cursor = name_cursor__of(record);
	u64 cost = record__size(&record->head), before = model->budget.name_bytes;
	size_t definitions = image->definitions.count;
	const struct name_entry *entry;

	image->last_used = MAX(image->last_used, time_from_wire(record->head.time));
	image->last_used = MAX(image->last_used, model->now);
	if (!has_room_for_names(model, image))
		return;
	for (; (entry = name_cursor__next(&cursor)); cost += TEXT_COST)
		define(model, image, entry);
	cost += (image->definitions.count - definitions) * DEFINITION_COST;
	charge_names(model, image, cost, before);
	if (cursor.at != cursor.end)
		model__note(model, ANOMALY_MALFORMED);
}

void image__borrow(struct model *model, struct image *image, struct loan loan)
{
	size_t place = vec_count_while(each, &image->loans, each->first_id <= loan.first_id);
	size_t later = image->loans.count - place;

	if (model->is_live || !has_room_for_names(model, image))
		return;
	/* They come in order, but for those that took another CPU's ring. */
	model->budget.steps += later;
	vec_push(&image->loans, loan);
	memmove(image->loans.items + place + 1, image->loans.items + place, later * sizeof(loan));
	image->loans.items[place] = loan;
	charge_names(model, image, DEFINITION_COST, model->budget.name_bytes);
}

static const struct id_table *table_with(const struct image *image, u32 id)
{
	size_t count = vec_count_while(loan, &image->loans, loan->first_id <= id);

	if (!count || id > image->loans.items[count - 1].last_id || find_id(&image->others, id))
		return &image->others;
	return &image->loans.items[count - 1].lender->others;
}

void image__define_symbol(struct model *model, struct image *image,
			  const struct record_symbol *record)
{
	size_t size = record__size(&record->head);
	u64 before = model->budget.name_bytes;

	if (!has_room_for_names(model, image))
		return;
	definition_of(image, record->id)->symbol =
		names__text(model, record->name, MIN(size - sizeof(*record), NAME_MAX_LENGTH));
	charge_names(model, image, size + TEXT_COST + DEFINITION_COST, before);
}

static const char *resolve(struct model *model, const struct id_table *table, u32 id)
{
	const char *text = id ? find_id(table, id) : names__empty(model);

	if (text)
		return text;
	model__note(model, ANOMALY_UNNAMED);
	return names__text(model, UNKNOWN_NAME, sizeof(UNKNOWN_NAME));
}

const char *image__domain(struct model *model, const struct image *image, u32 id)
{
	return resolve(model, &image->domains, id);
}

const char *image__range_name(struct model *model, const struct image *image, u64 address)
{
	const struct code_range *found = NULL;

	if (!budget__may_search_for_program(&model->budget, image->ranges.count)) {
		model__note(model, ANOMALY_UNNAMED);
		return NULL;
	}
	vec_for_each(range, &image->ranges)
		if (address - range->start < range->size && (!found || range->id > found->id))
			found = range;
	return found ? found->name : NULL;
}

const char *image__name(struct model *model, const struct image *image, u32 id)
{
	const char *text = resolve(model, table_with(image, id), id);
	struct definition *code = *text ? NULL : map__get(&image->definitions, id);

	if (!code || code->kind != NAME_CODE)
		return text;
	if (!code->symbol)
		code->symbol = image__range_name(model, image, code->address)
				       ?: code->place
				       ?: names__format(model, "0x%" PRIx64, code->address);
	return code->symbol;
}

void image__set_track(struct model *model, struct image *image, struct thread_node *thread, u32 id)
{
	struct definition *definition;

	if (!id) {
		tasks__leave_track(model, thread, thread->last_event_time);
		return;
	}
	definition = definition_of(image, id);
	if (!definition->track || definition->track->track.process != thread->thread.process) {
		definition->track = threads__add_track(
			model, thread->process, image__name(model, image, id),
			definition->owner ? image__name(model, image, definition->owner) : NULL);
		definition->track->id = id;
		image->track_count++;
	}
	tasks__enter_track(model, thread, definition->track, thread->last_event_time);
}

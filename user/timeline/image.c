// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/events.h"
#include "wire/names.h"

#define UNKNOWN_NAME "(unknown)"
#define DENSE_ID_SLACK 64
#define CONTEXT_UNITS 5
#define MAX_COUNTER_FACTS 32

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
	map__free(&image->modules);
	map__free(&image->methods);
	vec_free(&image->ranges);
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

void image__keep_names(const struct image *image)
{
	keep_id_table(&image->domains);
	keep_id_table(&image->others);
	map_for_each(entry, &image->definitions) {
		const struct definition *definition = entry->value;

		timeline__keep_name(definition->symbol);
		timeline__keep_name(definition->place);
	}
	/* The texts of units, facts and ranges are those of their ids. */
	keep_names_in(&image->modules);
	keep_names_in(&image->methods);
	image__keep_sync_names(image);
	flow_graph__keep_names(image);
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

static const char *describe_place(struct timeline *timeline, const char *text)
{
	struct code_place place;

	if (!code_place__parse(text, &place))
		return NULL;
	return names__format(&timeline->names, "%s+0x%" PRIx64, basename(place.path),
			     place.address);
}

/* Returns the name without its size. */
static const char *add_range(struct timeline *timeline, struct image *image,
			     const struct name_entry *entry)
{
	struct code_range range = { .start = name_entry__address(entry), .id = entry->id };
	char *name;

	range.size = strtoull(entry->text, &name, 16);
	range.name = names__text(&timeline->names, name + (*name == ' '), NAME_MAX_LENGTH);
	vec_push(&image->ranges, range);
	return range.name;
}

static void add_fact(struct timeline *timeline, struct definition *counter, u32 kind,
		     const char *text)
{
	if (kind == CONTEXT_UNITS)
		counter->unit = text;
	if (counter->facts.count < MAX_COUNTER_FACTS)
		vec_push(&counter->facts, (struct counter_fact){ kind, text });
	else
		timeline->summary.anomalies[ANOMALY_TOO_MANY_ARGUMENTS]++;
}

/* Notes what an entry says besides its text, and returns the text to show for it. */
static const char *read_entry(struct timeline *timeline, struct image *image,
			      const struct name_entry *entry)
{
	struct names *names = &timeline->names;
	struct definition *definition;
	const char *text;

	if (entry->kind == NAME_CODE_RANGE)
		return add_range(timeline, image, entry);
	if (entry->kind == NAME_CODE_PLACE) {
		definition_of(image, entry->owner)->place = describe_place(timeline, entry->text);
		return names->empty;
	}
	text = names__text(names, entry->text, NAME_MAX_LENGTH);
	if (entry->kind == NAME_COUNTER_CONTEXT) {
		add_fact(timeline, definition_of(image, entry->owner), entry->detail, text);
	} else if (entry->kind == NAME_SYNC) {
		image__name_sync_object(image, name_entry__address(entry), entry->id, text);
	} else if (entry->kind == NAME_CODE || entry->kind == NAME_TRACK) {
		definition = definition_of(image, entry->id);
		definition->kind = entry->kind;
		definition->owner = entry->owner;
		definition->address = name_entry__address(entry);
	}
	return text;
}

static void define(struct timeline *timeline, struct image *image, const struct name_entry *entry)
{
	struct id_table *table = entry->kind == NAME_DOMAIN ? &image->domains : &image->others;
	const char *text;

	/* A block can be sent twice. */
	if (is_settled(table, entry->id))
		return;
	text = read_entry(timeline, image, entry);
	if (entry->id < ++table->count * 2 + DENSE_ID_SLACK)
		*vec_at(&table->dense, entry->id) = text;
	else
		map__put(&table->sparse, entry->id, (void *)text);
	if (entry->flags & NAME_TRUNCATED)
		timeline->summary.anomalies[ANOMALY_TRUNCATED_NAME]++;
}

static bool has_room_for_names(struct timeline *timeline, struct image *image)
{
	image->lacks_names |= !timeline__can_afford(timeline, image, ACCOUNT_NAMES);
	timeline->summary.anomalies[ANOMALY_OVER_BUDGET] += image->lacks_names;
	return !image->lacks_names;
}

void timeline__define_names(struct timeline *timeline, const struct record_names *record)
{
	struct image *image = names__image(&timeline->names, record->pid, record->image);
	struct name_cursor cursor = name_cursor__of(record);
	u64 cost = record__size(&record->head), before = timeline->names.bytes;
	size_t definitions = image->definitions.count;
	const struct name_entry *entry;

	image->last_used = MAX(image->last_used, time_from_wire(record->head.time));
	image->last_used = MAX(image->last_used, timeline->now);
	if (!has_room_for_names(timeline, image))
		return;
	for (; (entry = name_cursor__next(&cursor)); cost += TEXT_COST)
		define(timeline, image, entry);
	cost += (image->definitions.count - definitions) * DEFINITION_COST;
	timeline__charge_names(timeline, image, cost, before);
	if (cursor.at != cursor.end)
		timeline->summary.anomalies[ANOMALY_MALFORMED]++;
}

void timeline__define_symbol(struct timeline *timeline, const struct record_symbol *record)
{
	struct image *image = names__image(&timeline->names, record->pid, record->image);
	size_t size = record__size(&record->head);
	u64 before = timeline->names.bytes;

	if (!has_room_for_names(timeline, image))
		return;
	definition_of(image, record->id)->symbol = names__text(
		&timeline->names, record->name, MIN(size - sizeof(*record), NAME_MAX_LENGTH));
	timeline__charge_names(timeline, image, size + TEXT_COST + DEFINITION_COST, before);
}

static const char *resolve(struct timeline *timeline, const struct id_table *table, u32 id)
{
	const char *text = id ? find_id(table, id) : timeline->names.empty;

	if (text)
		return text;
	timeline->summary.anomalies[ANOMALY_UNNAMED]++;
	return names__text(&timeline->names, UNKNOWN_NAME, sizeof(UNKNOWN_NAME));
}

const char *timeline__domain_of(struct timeline *timeline, const struct image *image, u32 id)
{
	return resolve(timeline, &image->domains, id);
}

const char *timeline__range_name(struct timeline *timeline, const struct image *image, u64 address)
{
	const struct code_range *found = NULL;

	if (!timeline__may_search_for_image(timeline, image->ranges.count)) {
		timeline->summary.anomalies[ANOMALY_UNNAMED]++;
		return NULL;
	}
	vec_for_each(range, &image->ranges)
		if (address - range->start < range->size && (!found || range->id > found->id))
			found = range;
	return found ? found->name : NULL;
}

const char *timeline__name_of(struct timeline *timeline, const struct image *image, u32 id)
{
	const char *text = resolve(timeline, &image->others, id);
	struct definition *code = *text ? NULL : map__get(&image->definitions, id);

	if (!code || code->kind != NAME_CODE)
		return text;
	if (!code->symbol)
		code->symbol = timeline__range_name(timeline, image, code->address)
				       ?: code->place
				       ?: names__format(&timeline->names, "0x%" PRIx64, code->address);
	return code->symbol;
}

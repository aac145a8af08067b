// SPDX-License-Identifier: BSD-3-Clause
/* Counters. Totals are kept while nobody records, and each event carries the new total. */
#include "collector/counters.h"

#include <string.h>

#include "collector/emit.h"
#include "collector/entry_point.h"
#include "collector/handles.h"
#include "collector/names.h"

struct counter {
	__itt_counter_info_t info; /* what the client sees; extra2 leads back here */
	const struct name_entry *entry;
	u64 total;
};

static void init_counter(void *handle, const struct name_entry *entry)
{
	struct counter *counter = handle;

	counter->entry = entry;
	counter->info.nameA = entry->text;
	counter->info.type = (int)entry->detail;
	counter->info.extra2 = counter;
}

static struct counter *intern_counter(const char *name, u32 domain, unsigned int type)
{
	static const struct handle_type handle_type = { sizeof(struct counter), init_counter };
	/* It stands for counters of every type, so it reads no more than the narrowest holds. */
	static const struct name_entry overflow_entry = { .id = NAME_ID_OVERFLOW,
							  .detail = VALUE_U16 };
	static struct counter overflow = { .entry = &overflow_entry, .info.extra2 = &overflow };
	struct name_key key = { .kind = NAME_COUNTER, .owner = domain, .text = name };

	if (!name)
		return NULL;
	key.detail = type >= VALUE_U64 && type <= VALUE_DOUBLE ? type : VALUE_U64;
	key.length = names__measure(name);
	return names__intern(&key, &handle_type) ?: &overflow;
}

static void *counter_create_typed(const char *name, const char *domain, unsigned int type)
{
	return intern_counter(name, domain__id(domain_create(domain)), type);
}

static void *counter_create(const char *name, const char *domain)
{
	return counter_create_typed(name, domain, VALUE_U64);
}

static void *counter_create_v3(const __itt_domain *domain, const char *name, unsigned int type)
{
	return intern_counter(name, domain__id(domain), type);
}

struct counter *counter__adopt(__itt_counter_info_t *info)
{
	struct counter *counter = counter_create_typed(info->nameA, info->domainA, info->type);

	__atomic_store_n(&info->extra2, counter, __ATOMIC_RELEASE);
	return counter;
}

/* A handle that the client made before the load starts with garbage in extra2. */
static struct counter *counter_of(__itt_counter_info_t *info)
{
	struct counter *counter = info ? __atomic_load_n(&info->extra2, __ATOMIC_ACQUIRE) : NULL;
	const struct name_entry *entry;

	if (counter == (void *)info)
		return counter;
	entry = names__entry_of(counter);
	return entry && entry->kind == NAME_COUNTER ? counter : counter__adopt(info);
}

static void emit_sample(const struct counter *counter, u32 domain, const void *value)
{
	if (gate__is_open())
		emit(&(struct event){ .op = OP_COUNTER,
				      .detail = counter->entry->detail,
				      .domain = domain,
				      .name = counter->entry->id,
				      .payload = value,
				      .size = value_type_size(counter->entry->detail) });
}

static void add(struct counter *counter, u32 domain, u64 delta)
{
	u64 total;

	if (!counter ||
	    (counter->entry->detail != VALUE_U64 && counter->entry->id != NAME_ID_OVERFLOW))
		return;
	total = __atomic_add_fetch(&counter->total, delta, __ATOMIC_RELAXED);
	emit_sample(counter, domain ?: counter->entry->owner, &total);
}

static void counter_set_value(void *handle, const void *value)
{
	struct counter *counter = counter_of(handle);
	u64 total;

	if (!counter || !value)
		return;
	if (counter->entry->detail == VALUE_U64) {
		memcpy(&total, value, sizeof(total));
		__atomic_store_n(&counter->total, total, __ATOMIC_RELAXED);
	}
	emit_sample(counter, counter->entry->owner, value);
}

static void counter_inc_delta(void *handle, u64 delta)
{
	add(counter_of(handle), 0, delta);
}

static void counter_dec_delta(void *handle, u64 delta)
{
	add(counter_of(handle), 0, -delta);
}

static void counter_inc(void *handle)
{
	counter_inc_delta(handle, 1);
}

static void counter_dec(void *handle)
{
	counter_dec_delta(handle, 1);
}

/* These counters are known by their name alone, whichever domain the call comes through. */
static void counter_inc_delta_v3(const __itt_domain *domain, const __itt_string_handle *name,
				 u64 delta)
{
	if (name)
		add(intern_counter(name->strA, 0, VALUE_U64), domain__id(domain), delta);
}

static void counter_dec_delta_v3(const __itt_domain *domain, const __itt_string_handle *name,
				 u64 delta)
{
	counter_inc_delta_v3(domain, name, -delta);
}

static void counter_inc_v3(const __itt_domain *domain, const __itt_string_handle *name)
{
	counter_inc_delta_v3(domain, name, 1);
}

static void counter_dec_v3(const __itt_domain *domain, const __itt_string_handle *name)
{
	counter_dec_delta_v3(domain, name, 1);
}

const struct entry_point counter_entry_points[] = {
	ENTRY_POINT(counter_create),
	ENTRY_POINT(counter_create_typed),
	ENTRY_POINT(counter_create_v3),
	ENTRY_POINT(counter_set_value),
	ENTRY_POINT_AS("counter_set_value_v3", counter_set_value),
	ENTRY_POINT(counter_inc),
	ENTRY_POINT(counter_dec),
	ENTRY_POINT(counter_inc_delta),
	ENTRY_POINT(counter_dec_delta),
	ENTRY_POINT(counter_inc_v3),
	ENTRY_POINT(counter_dec_v3),
	ENTRY_POINT(counter_inc_delta_v3),
	ENTRY_POINT(counter_dec_delta_v3),
	{},
};

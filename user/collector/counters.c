// SPDX-License-Identifier: BSD-3-Clause
/* Counters. Totals are kept while nobody records, and each event carries the new total. */
#include "collector/counters.h"

#include <string.h>

#include "collector/code.h"
#include "collector/emit.h"
#include "collector/entry_point.h"
#include "collector/handles.h"
#include "collector/keys.h"
#include "collector/put.h"
#include "collector/times.h"
#include "collector/tracers.h"

struct counter {
	__itt_counter_info_t info; /* what the client sees; extra2 leads back here */
	const struct name_entry *entry;
	const __itt_domain *domain; /* ours, whose flags say whether the counter is wanted */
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
	const __itt_domain *ours = domain_create(domain);
	struct counter *counter = intern_counter(name, domain__id(ours), type);

	if (counter && counter->entry->owner)
		__atomic_store_n(&counter->domain, ours, __ATOMIC_RELAXED);
	return counter;
}

static void *counter_create(const char *name, const char *domain)
{
	return counter_create_typed(name, domain, VALUE_U64);
}

static void *counter_create_v3(const __itt_domain *domain, const char *name, unsigned int type)
{
	return counter_create_typed(name, domain ? domain->nameA : NULL, type);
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

static void emit_sample(const struct counter *counter, const __itt_domain *domain, u64 time,
			const void *value)
{
	const __itt_domain *own_domain = __atomic_load_n(&counter->domain, __ATOMIC_RELAXED);

	if (!gate__listeners() || (own_domain && !own_domain->flags) || domain__is_off(domain))
		return;
	if (gate__has_tracers())
		tracers__counter(domain ?: own_domain, counter->info.nameA ?: "",
				 counter->entry->detail, value);
	if (!gate__is_open())
		return;
	emit(&(struct event){ .op = OP_COUNTER,
			      .detail = counter->entry->detail,
			      .domain = domain__id(domain) ?: counter->entry->owner,
			      .name = counter->entry->id,
			      .time = time,
			      .payload = value,
			      .size = value_type_size(counter->entry->detail) });
	code__add_stack();
}

static void add(struct counter *counter, const __itt_domain *domain, u64 delta)
{
	u64 total;

	if (!counter ||
	    (counter->entry->detail != VALUE_U64 && counter->entry->id != NAME_ID_OVERFLOW))
		return;
	total = __atomic_add_fetch(&counter->total, delta, __ATOMIC_RELAXED);
	emit_sample(counter, domain, 0, &total);
}

static void counter_set_value_ex(void *handle, const __itt_clock_domain *clock, u64 timestamp,
				 const void *value)
{
	struct counter *counter = counter_of(handle);
	u64 total;

	if (!counter || !value)
		return;
	if (counter->entry->detail == VALUE_U64) {
		memcpy(&total, value, sizeof(total));
		__atomic_store_n(&counter->total, total, __ATOMIC_RELAXED);
	}
	emit_sample(counter, NULL, own_time(clock, timestamp), value);
}

static void counter_set_value(void *handle, const void *value)
{
	counter_set_value_ex(handle, NULL, 0, value);
}

/* Equal names are one counter, so all that can end is its total. */
static void counter_destroy(void *handle)
{
	struct counter *counter = counter_of(handle);

	if (counter)
		__atomic_store_n(&counter->total, 0, __ATOMIC_RELAXED);
}

void counter__describe(__itt_counter_info_t *info, unsigned int fact, const char *text, u64 number)
{
	const struct counter *counter = counter_of(info);
	char digits[HEX_DIGITS + 1] = "";
	struct name_key key;

	if (!counter || (fact < FIRST_NUMERIC_CONTEXT && !text))
		return;
	put_hex(digits, number);
	key = text_key(NAME_COUNTER_CONTEXT, counter->entry->id, fact,
		       fact < FIRST_NUMERIC_CONTEXT ? text : digits);
	intern_id(&key);
}

static void bind_context_metadata_to_counter(void *handle, size_t count,
					     const __itt_context_metadata *facts)
{
	for (size_t i = 0; facts && i < count; i++) {
		bool is_number = facts[i].type >= FIRST_NUMERIC_CONTEXT;
		u64 number = 0;

		/* The even ones below the numbers are wide text, which only Windows has. */
		if (!facts[i].value || (!is_number && facts[i].type % 2 == 0))
			continue;
		if (is_number)
			memcpy(&number, facts[i].value, sizeof(number));
		counter__describe(handle, facts[i].type, facts[i].value, number);
	}
}

static void counter_inc_delta(void *handle, u64 delta)
{
	add(counter_of(handle), NULL, delta);
}

static void counter_dec_delta(void *handle, u64 delta)
{
	add(counter_of(handle), NULL, -delta);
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
		add(intern_counter(name->strA, 0, VALUE_U64), domain, delta);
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
	ENTRY_POINT(counter_set_value_ex),
	ENTRY_POINT(counter_destroy),
	ENTRY_POINT(bind_context_metadata_to_counter),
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

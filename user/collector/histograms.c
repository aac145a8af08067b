// SPDX-License-Identifier: BSD-3-Clause
#include <string.h>

#include "collector/emit.h"
#include "collector/entry_point.h"
#include "collector/handles.h"
#include "collector/keys.h"

/* A longer submission is split; submissions add up. */
#define POINTS_PER_EVENT 128

static bool is_numeric(unsigned int type)
{
	return type >= VALUE_U64 && type <= VALUE_DOUBLE;
}

static void init_histogram(void *handle, const struct name_entry *entry)
{
	*(__itt_histogram *)handle = (__itt_histogram){ .nameA = entry->text,
							.x_type = entry->detail & 0xf,
							.y_type = entry->detail >> 4,
							.extra1 = (int)entry->id };
}

/* Stands for those that do not fit in the table, so that their points are still recorded. */
static __itt_histogram *overflow_histogram(u32 types)
{
	static __itt_histogram by_types[(VALUE_DOUBLE + 1) << 4];
	__itt_histogram *histogram = &by_types[types];

	__atomic_store_n(&histogram->x_type, types & 0xf, __ATOMIC_RELAXED);
	__atomic_store_n(&histogram->y_type, types >> 4, __ATOMIC_RELAXED);
	__atomic_store_n(&histogram->extra1, NAME_ID_OVERFLOW, __ATOMIC_RELAXED);
	return histogram;
}

static __itt_histogram *histogram_create(const __itt_domain *domain, const char *name,
					 unsigned int x_type, unsigned int y_type)
{
	static const struct handle_type type = { sizeof(__itt_histogram), init_histogram };
	struct name_key key = text_key(NAME_HISTOGRAM, domain__id(domain),
				       (is_numeric(x_type) ? x_type : 0) | y_type << 4, name);
	__itt_histogram *histogram;

	if (!domain || !name || !is_numeric(y_type))
		return NULL;
	histogram = names__intern(&key, &type) ?: overflow_histogram(key.detail);
	__atomic_store_n(&histogram->domain, domain_create(domain->nameA), __ATOMIC_RELAXED);
	return histogram;
}

/* The client's own are adopted here: in some versions their list cannot be walked. */
static u32 histogram_id(__itt_histogram *histogram, const __itt_domain *domain)
{
	int id = __atomic_load_n(&histogram->extra1, __ATOMIC_RELAXED);
	const __itt_histogram *ours;

	if (id)
		return id;
	ours = histogram_create(domain, histogram->nameA, histogram->x_type, histogram->y_type);
	if (!ours)
		return NAME_ID_OVERFLOW;
	__atomic_store_n(&histogram->extra1, ours->extra1, __ATOMIC_RELAXED);
	return ours->extra1;
}

static void histogram_submit(__itt_histogram *histogram, size_t count, const char *x, const char *y)
{
	u64 payload[2 * POINTS_PER_EVENT];
	const __itt_domain *domain;
	u32 x_type, x_size, y_size;

	if (!gate__is_open() || !histogram || !y || !is_numeric(histogram->y_type))
		return;
	domain = __atomic_load_n(&histogram->domain, __ATOMIC_RELAXED);
	if (!is_numeric(histogram->x_type))
		x = NULL;
	x_type = x ? (u32)histogram->x_type : VALUE_U64;
	x_size = value_type_size(x_type);
	y_size = value_type_size(histogram->y_type);
	for (size_t done = 0, part; domain && domain->flags && done < count; done += part) {
		part = count - done < POINTS_PER_EVENT ? count - done : POINTS_PER_EVENT;
		for (size_t i = 0; !x && i < part; i++)
			payload[i] = done + i;
		if (x)
			memcpy(payload, x + done * x_size, part * x_size);
		memcpy((char *)payload + part * x_size, y + done * y_size, part * y_size);
		emit(&(struct event){ .op = OP_HISTOGRAM,
				      .detail = x_type | histogram->y_type << 4,
				      .domain = domain__id(domain),
				      .name = histogram_id(histogram, domain),
				      .payload = payload,
				      .size = part * (x_size + y_size) });
	}
}

const struct entry_point histogram_entry_points[] = {
	ENTRY_POINT(histogram_create),
	ENTRY_POINT(histogram_submit),
	{},
};

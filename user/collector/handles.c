// SPDX-License-Identifier: BSD-3-Clause
#include "collector/handles.h"

#include "collector/entry_point.h"
#include "collector/filter.h"
#include "collector/names.h"
#include "wire/event.h"

/* Old clients crash on a NULL domain, so a name that does not fit still gets a handle. */
static __itt_domain overflow_domain = { .flags = 1, .nameA = "", .extra1 = NAME_ID_OVERFLOW };
static __itt_string_handle overflow_string = { .strA = "", .extra1 = NAME_ID_OVERFLOW };

static void init_domain(void *handle, const struct name_entry *entry)
{
	uintptr_t short_id = entry->id <= EVENT_MAX_SHORT_DOMAIN ? entry->id : 0;

	*(__itt_domain *)handle = (__itt_domain){ .flags = filter__allows(entry->text),
						  .nameA = entry->text,
						  .extra1 = (int)entry->id,
						  .extra2 = (void *)short_id };
}

static void init_string(void *handle, const struct name_entry *entry)
{
	uintptr_t short_id = entry->id;

	*(__itt_string_handle *)handle = (__itt_string_handle){ .strA = entry->text,
								.extra1 = (int)entry->id,
								.extra2 = (void *)short_id };
}

__itt_domain *domain_create(const char *text)
{
	static const struct handle_type type = { sizeof(__itt_domain), init_domain };
	struct name_key key = { .kind = NAME_DOMAIN, .text = text };

	if (!text)
		return NULL;
	key.length = names__measure(text);
	return names__intern(&key, &type) ?: &overflow_domain;
}

__itt_string_handle *string_handle_create(const char *text)
{
	static const struct handle_type type = { sizeof(__itt_string_handle), init_string };
	struct name_key key = { .kind = NAME_STRING, .text = text };

	if (!text)
		return NULL;
	key.length = names__measure(text);
	return names__intern(&key, &type) ?: &overflow_string;
}

u32 domain__adopt(const __itt_domain *domain)
{
	__itt_domain *theirs = (__itt_domain *)domain, *ours = domain_create(domain->nameA);

	if (ours && ours != &overflow_domain) {
		if (!filter__allows(ours->nameA)) {
			theirs->flags = 0;
			return DOMAIN_OFF;
		}
		__atomic_store_n(&theirs->extra2, ours->extra2, __ATOMIC_RELAXED);
		__atomic_store_n(&theirs->extra1, ours->extra1, __ATOMIC_RELAXED);
	}
	return ours ? ours->extra1 : 0;
}

u32 string__adopt(const __itt_string_handle *string)
{
	__itt_string_handle *theirs = (__itt_string_handle *)string;
	__itt_string_handle *ours = string_handle_create(string->strA);

	if (ours && ours != &overflow_string) {
		__atomic_store_n(&theirs->extra2, ours->extra2, __ATOMIC_RELAXED);
		__atomic_store_n(&theirs->extra1, ours->extra1, __ATOMIC_RELAXED);
	}
	return ours ? ours->extra1 : 0;
}

const struct entry_point handle_entry_points[] = {
	ENTRY_POINT(domain_create),
	ENTRY_POINT(string_handle_create),
	{},
};

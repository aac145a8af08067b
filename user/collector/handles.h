/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Domains and strings. In a handle, ours or the client's, extra1 is the name's id and extra2 is
 * the same, or NULL if it does not fit in a short event.
 */
#pragma once

#include "collector/gate.h"
#include "wire/event.h"
#include "wire/itt.h"

/* These return NULL only for NULL text. */
__itt_domain *domain_create(const char *text);
__itt_string_handle *string_handle_create(const char *text);

/*
 * The id of a client's own domain that the filter turns off. A client tests the flags before the
 * call that loads the collector, so that call arrives although its domain is off by then.
 */
#define DOMAIN_OFF __UINT32_MAX__

/* Give an id to a handle that the client made itself, and return the id. */
u32 domain__adopt(const __itt_domain *domain);
u32 string__adopt(const __itt_string_handle *string);

static inline u32 domain__id(const __itt_domain *domain)
{
	return domain ? __atomic_load_n(&domain->extra1, __ATOMIC_RELAXED)
				?: (int)domain__adopt(domain)
		      : 0;
}

static inline bool domain__is_off(const __itt_domain *domain)
{
	return domain__id(domain) == DOMAIN_OFF;
}

static inline u32 string__id(const __itt_string_handle *string)
{
	return string ? __atomic_load_n(&string->extra1, __ATOMIC_RELAXED)
				?: (int)string__adopt(string)
		      : 0;
}

static inline u64 domain__short_bits(const __itt_domain *domain)
{
	return domain ? (u64)(uintptr_t)load(domain->extra2) << EVENT_DOMAIN_SHIFT : 0;
}

static inline u64 string__short_bits(const __itt_string_handle *string)
{
	return string ? (u64)(uintptr_t)load(string->extra2) << EVENT_NAME_SHIFT : 0;
}

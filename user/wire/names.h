/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads name entries, which a traced program wrote. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "wire/record.h"

struct name_cursor {
	const u64 *at;
	const u64 *end;
};

static inline struct name_cursor name_cursor__of(const struct record_names *record)
{
	return (struct name_cursor){ record->entries, (const u64 *)record + record->head.words };
}

/* Returns NULL at the end, and at a malformed entry; `at` is then short of `end`. */
static inline const struct name_entry *name_cursor__next(struct name_cursor *cursor)
{
	const struct name_entry *entry = (const struct name_entry *)cursor->at;
	size_t room;

	if (cursor->at >= cursor->end || !entry->words) {
		cursor->at = cursor->end;
		return NULL;
	}
	if ((size_t)entry->words * 8 <= sizeof(*entry) || entry->words > cursor->end - cursor->at)
		return NULL;
	room = (size_t)entry->words * 8 - sizeof(*entry);
	if (!memchr(entry->text, '\0', room <= NAME_MAX_LENGTH ? room : NAME_MAX_LENGTH + 1))
		return NULL;
	cursor->at += entry->words;
	return entry;
}

static inline u64 name_entry__address(const struct name_entry *entry)
{
	return (u64)entry->owner << 32 | entry->detail;
}

/* The text of a NAME_CODE_PLACE. */
struct code_place {
	size_t build_id_length; /* it starts the text */
	u64 address;
	const char *path;
};

static inline bool code_place__parse(const char *text, struct code_place *place)
{
	char *rest;

	place->build_id_length = strcspn(text, " ");
	place->address = strtoull(text + place->build_id_length, &rest, 16);
	place->path = rest + 1;
	return *rest == ' ' && rest != text + place->build_id_length;
}

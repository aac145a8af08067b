/* SPDX-License-Identifier: BSD-3-Clause */
/* Makes keys for the table of names, and interns names that need no handle of their own. */
#pragma once

#include "collector/names.h"

#define HEX_DIGITS 16

static inline struct name_key text_key(enum name_kind kind, u32 owner, u32 detail, const char *text)
{
	return (struct name_key){ kind, owner, detail, text ?: "", text ? names__measure(text) : 0,
				  false };
}

static inline struct name_key address_key(enum name_kind kind, u64 address)
{
	return text_key(kind, address >> 32, (u32)address, "");
}

/* Returns the name's id, or NAME_ID_OVERFLOW. */
u32 intern_id(const struct name_key *key);

/* Writes HEX_DIGITS digits, and returns their end. printf is not safe where this may run. */
char *put_hex(char *to, u64 value);
/* Copies as much of the text as fits before `end`, and returns where it stops. */
char *put_text(char *to, const char *end, const char *text);

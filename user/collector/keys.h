/* SPDX-License-Identifier: BSD-3-Clause */
/* Makes keys for the table of names, and interns names that need no handle of their own. */
#pragma once

#include "collector/names.h"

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

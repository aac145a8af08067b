// SPDX-License-Identifier: BSD-3-Clause
#include "collector/keys.h"

static void init_id(void *handle, const struct name_entry *entry)
{
	*(u32 *)handle = entry->id;
}

u32 intern_id(const struct name_key *key)
{
	static const struct handle_type type = { sizeof(u32), init_id };
	const u32 *id = names__intern(key, &type);

	return id ? *id : NAME_ID_OVERFLOW;
}

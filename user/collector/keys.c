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

char *put_hex(char *to, u64 value)
{
	for (int shift = (HEX_DIGITS - 1) * 4; shift >= 0; shift -= 4)
		*to++ = "0123456789abcdef"[value >> shift & 0xf];
	return to;
}

char *put_text(char *to, const char *end, const char *text)
{
	while (text && *text && to < end)
		*to++ = *text++;
	return to;
}

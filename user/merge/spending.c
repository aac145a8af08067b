// SPDX-License-Identifier: BSD-3-Clause
#include "merge/spending.h"

#include "store/allowance.h"

/* Its share of a map that is growing, and of the records of coverage. */
#define ENTRY_COST 128

void spending__charge(struct spending *spending, u64 bytes, const char *what)
{
	spending->bytes += bytes;
	if (!spending->excess && spending->bytes > bytes_allowed_for(spending->input_size))
		spending->excess = what;
}

void *spending__entry(struct spending *spending, struct map *map, u64 key, size_t size)
{
	size_t count = map->count;
	void *value = map__get_or_make(map, key, size);

	if (map->count > count)
		spending__charge(spending, ENTRY_COST + size, EXCESS_OF_THREADS);
	return value;
}

bool spending__may_step(struct spending *spending)
{
	if (!spending->excess && ++spending->steps > steps_allowed_for(spending->input_size))
		spending->excess = EXCESS_OF_GAPS;
	return !spending->excess;
}

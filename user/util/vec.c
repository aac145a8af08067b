// SPDX-License-Identifier: BSD-3-Clause
#include "util/vec.h"

void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	size_t grown = MAX(wanted, *capacity + *capacity / 2 + 2);
	char *moved = xreallocarray(items, grown, item_size);

	memset(moved + *capacity * item_size, 0, (grown - *capacity) * item_size);
	*capacity = grown;
	return moved;
}

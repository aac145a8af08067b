// SPDX-License-Identifier: BSD-3-Clause
#include "symbols/go_table.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
/* In the runtime's moduledata, after a pointer, six slices and three other words. */
#define MODULE_TEXT_OFFSET (22 * sizeof(u64))

/* The runtime's pcHeader. Offsets count from its start. */
struct header {
	u32 magic;
	u8 padding[2], instruction_size, pointer_size;
	u64 function_count, file_count;
	u64 text;
	u64 names, units, files, values, functions;
};

/* One more follows the last function's, and tells where that ends. */
struct entry {
	u32 start; /* from `text` */
	u32 facts; /* from `functions`: the start again, and then where its name is in `names` */
};

static bool read_at(const struct go_table *table, u64 base, u64 offset, void *to, size_t size)
{
	if (base > table->size || offset > table->size - base || size > table->size - base - offset)
		return false;
	memcpy(to, table->data + base + offset, size);
	return true;
}

bool go_table__function(const struct go_table *table, size_t index,
			struct function_symbol *function)
{
	struct header header;
	struct entry entry;
	u32 end, name;
	char first;

	if (!read_at(table, 0, 0, &header, sizeof(header)) || header.pointer_size != sizeof(u64) ||
	    (header.magic != MAGIC_1_18 && header.magic != MAGIC_1_20) ||
	    index >= header.function_count || !(header.text || table->text) ||
	    !read_at(table, header.functions, index * sizeof(entry), &entry, sizeof(entry)) ||
	    !read_at(table, header.functions, (index + 1) * sizeof(entry), &end, sizeof(end)) ||
	    !read_at(table, header.functions, entry.facts + sizeof(u32), &name, sizeof(name)) ||
	    !read_at(table, header.names, name, &first, 1) || end < entry.start)
		return false;
	*function =
		(struct function_symbol){ .name = (const char *)table->data + header.names + name,
					  .address = (header.text ?: table->text) + entry.start,
					  .size = end - entry.start };
	return true;
}

u64 go_module__text(const u8 *data, size_t size)
{
	u64 text = 0;

	read_at(&(struct go_table){ data, size }, 0, MODULE_TEXT_OFFSET, &text, sizeof(text));
	return text;
}

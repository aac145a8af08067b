// SPDX-License-Identifier: BSD-3-Clause
#include "record/host/kernel_types.h"

#include <bpf/btf.h>

#include "util/file.h"
#include "util/map.h"
#include "util/vec.h"

struct excerpt {
	const struct btf *kernel;
	u32 *new_ids; /* by the kernel's id; 0 for none */
	VEC(u32) old_ids;
};

/* Without the suffix that tells the flavours of one type apart. */
static u64 key_of(const struct btf *btf, const struct btf_type *type)
{
	const char *name = btf__name_by_offset(btf, type->name_off), *flavour = strstr(name, "___");

	return hash_bytes(name, flavour ? (size_t)(flavour - name) : strlen(name));
}

static bool may_be_relocated(const struct btf_type *type)
{
	return type->name_off &&
	       (btf_is_composite(type) || btf_is_any_enum(type) || btf_is_typedef(type));
}

static u32 include(struct excerpt *excerpt, u32 id)
{
	if (id && !excerpt->new_ids[id]) {
		vec_push(&excerpt->old_ids, id);
		excerpt->new_ids[id] = excerpt->old_ids.count;
	}
	return excerpt->new_ids[id];
}

/* To a relocation all pointers are alike, so the excerpt ends at them. */
static void include_parts(struct excerpt *excerpt, struct btf_type *copy)
{
	if (btf_is_composite(copy)) {
		for (int i = 0; i < btf_vlen(copy); i++)
			btf_members(copy)[i].type = include(excerpt, btf_members(copy)[i].type);
	} else if (btf_is_array(copy)) {
		btf_array(copy)->type = include(excerpt, btf_array(copy)->type);
		btf_array(copy)->index_type = include(excerpt, btf_array(copy)->index_type);
	} else if (btf_is_ptr(copy)) {
		copy->type = 0;
	} else if (btf_is_mod(copy) || btf_is_typedef(copy)) {
		copy->type = include(excerpt, copy->type);
	}
}

static void include_wanted(struct excerpt *excerpt, const struct btf *wanted)
{
	u32 count = btf__type_cnt(excerpt->kernel);
	struct map names = {};

	for (u32 id = 1; id < btf__type_cnt(wanted); id++)
		if (may_be_relocated(btf__type_by_id(wanted, id)))
			map__put(&names, key_of(wanted, btf__type_by_id(wanted, id)), excerpt);
	for (u32 id = 1; id < count; id++) {
		const struct btf_type *type = btf__type_by_id(excerpt->kernel, id);

		if (may_be_relocated(type) && map__get(&names, key_of(excerpt->kernel, type)))
			include(excerpt, id);
	}
	map__free(&names);
}

int kernel_types__write(const struct btf *kernel, const struct btf *wanted, int fd)
{
	struct excerpt excerpt = { kernel, xcalloc(btf__type_cnt(kernel), sizeof(u32)) };
	struct btf *btf = btf__new_empty();
	const void *bytes = NULL;
	int id = btf ? 0 : -ENOMEM, err;
	u32 size = 0;

	include_wanted(&excerpt, wanted);
	for (size_t i = 0; id >= 0 && i < excerpt.old_ids.count; i++) {
		id = btf__add_type(btf, kernel, btf__type_by_id(kernel, excerpt.old_ids.items[i]));
		if (id >= 0)
			include_parts(&excerpt, (struct btf_type *)btf__type_by_id(btf, id));
	}
	if (id >= 0)
		bytes = btf__raw_data(btf, &size);
	err = bytes ? write_fully(fd, bytes, size) : -errno;
	btf__free(btf);
	vec_free(&excerpt.old_ids);
	free(excerpt.new_ids);
	return err;
}

// SPDX-License-Identifier: BSD-3-Clause
#include "record/stacks/fetched_names.h"

#include "symbols/debuginfod.h"
#include "symbols/symbol_file.h"

/* Further frames keep their addresses. */
#define MAX_FILES 1024
#define MAX_FRAMES (1U << 18)

struct stripped_file {
	char *path, *build_id;
	struct map addresses; /* plus 1, by the frame's id */
};

void fetched_names__deinit(struct fetched_names *names)
{
	map_for_each(entry, &names->files) {
		struct stripped_file *file = entry->value;

		free(file->path);
		free(file->build_id);
		map__free(&file->addresses);
	}
	map__free_values(&names->files);
}

u32 fetched_names__add(struct fetched_names *names, struct stack_writer *writer,
		       const struct frame_facts *frame, u64 address)
{
	const u64 parts[] = { hash_bytes(frame->build_id, strlen(frame->build_id)),
			      hash_bytes(frame->module, strlen(frame->module)) };
	u32 id = stack_writer__find_frame(writer, frame);
	struct stripped_file *file;

	if (!*frame->build_id || !debuginfod_is_wanted() || names->files.count >= MAX_FILES ||
	    names->count >= MAX_FRAMES)
		return id;
	file = map__get_or_make(&names->files, hash_bytes(parts, sizeof(parts)), sizeof(*file));
	if (!file->path) {
		file->path = xstrdup(frame->module);
		file->build_id = xstrdup(frame->build_id);
	}
	names->count += !map__put(&file->addresses, id, (void *)(address + 1 ?: 1));
	return id;
}

static void name_frames(const struct stripped_file *file, const struct symbol_file *symbols,
			struct stack_writer *writer)
{
	map_for_each(entry, &file->addresses) {
		char *name = symbol_file__name_at(symbols, (u64)entry->value - 1);

		if (name)
			stack_writer__define_frame(
				writer, entry->key,
				&(struct frame_facts){ .function = name,
						       .module = file->path,
						       .build_id = file->build_id });
		free(name);
	}
}

void fetched_names__fetch(struct fetched_names *names, struct stack_writer *writer)
{
	struct debuginfod *debuginfod = names->count ? debuginfod__new() : NULL;

	if (!debuginfod)
		return;
	map_for_each(entry, &names->files) {
		const struct stripped_file *file = entry->value;
		int fd = debuginfod__fetch(debuginfod, file->build_id, file->path);
		struct symbol_file *symbols =
			fd < 0 ? NULL : symbol_file__read(fd, file->path, NULL);

		if (symbols && !strcmp(symbol_file__build_id(symbols), file->build_id))
			name_frames(file, symbols, writer);
		symbol_file__free(symbols);
		close_fd(&fd);
	}
	debuginfod__free(debuginfod);
}

// SPDX-License-Identifier: BSD-3-Clause
#include "symbols/code_names.h"

#include "symbols/symbol_file.h"
#include "util/map.h"
#include "wire/names.h"

#define MAX_CACHED_FILES 64
#define MAX_CACHED_BYTES (256U << 20)
/* A process can name any number of files, and the recorder writes nothing while it reads them. */
#define MAX_BYTES_PER_IMAGE (1U << 30)
#define LEAST_BYTES_PER_FILE (64U << 10)
#define MAX_COUNTED_IMAGES 4096

struct cached_file {
	struct symbol_file
		*symbols; /* NULL if the file is gone, or is no longer the one that ran */
};

struct code_namer {
	struct code_namer_hooks hooks;
	struct map files;
	size_t cached_bytes;
	struct map bytes_read; /* by pid and image */
};

struct code_namer *code_namer__new(struct code_namer_hooks hooks)
{
	return xmemdup(&(struct code_namer){ .hooks = hooks }, sizeof(struct code_namer));
}

static void forget_files(struct code_namer *namer)
{
	map_for_each(entry, &namer->files)
		symbol_file__free(((struct cached_file *)entry->value)->symbols);
	map__free_values(&namer->files);
	namer->cached_bytes = 0;
}

void code_namer__free(struct code_namer *namer)
{
	if (!namer)
		return;
	forget_files(namer);
	map__free_values(&namer->bytes_read);
	free(namer);
}

static struct symbol_file *read_file(struct code_namer *namer, u32 pid, const char *build_id,
				     const struct code_place *place, u64 *bytes_read)
{
	struct file_opener opener = { namer->hooks.open, namer->hooks.context, pid };
	int fd = opener.open(opener.context, pid, place->path);
	struct symbol_file *file = symbol_file__read(fd, place->path, &opener);
	const char *found = file ? symbol_file__build_id(file) : "";

	close_fd(&fd);
	*bytes_read += LEAST_BYTES_PER_FILE + (file ? symbol_file__bytes_read(file) : 0);
	if (!place->build_id_length || (strlen(found) == place->build_id_length &&
					!strncmp(found, build_id, place->build_id_length)))
		return file;
	symbol_file__free(file);
	return NULL;
}

static u64 *bytes_read_for(struct code_namer *namer, const struct record_names *names)
{
	if (namer->bytes_read.count > MAX_COUNTED_IMAGES)
		map__free_values(&namer->bytes_read);
	return map__get_or_make(&namer->bytes_read, (u64)names->pid << 32 | names->image,
				sizeof(u64));
}

static const struct symbol_file *find_file(struct code_namer *namer,
					   const struct record_names *names, const char *build_id,
					   const struct code_place *place)
{
	/* By process too, so that none can have its own file stand in for another's. */
	u64 parts[] = { names->pid, hash_bytes(build_id, place->build_id_length),
			hash_bytes(place->path, strlen(place->path)) };
	u64 key = hash_bytes(parts, sizeof(parts));
	struct cached_file *file = map__get(&namer->files, key);

	if (!file) {
		u64 *bytes_read = bytes_read_for(namer, names);

		if (*bytes_read >= MAX_BYTES_PER_IMAGE)
			return NULL;
		if (namer->files.count >= MAX_CACHED_FILES ||
		    namer->cached_bytes > MAX_CACHED_BYTES)
			forget_files(namer);
		file = xmalloc(sizeof(*file));
		file->symbols = read_file(namer, names->pid, build_id, place, bytes_read);
		namer->cached_bytes += file->symbols ? symbol_file__bytes(file->symbols) : 0;
		map__put(&namer->files, key, file);
	}
	return file->symbols;
}

static int add_symbol(struct code_namer *namer, const struct record_names *names, u32 id,
		      const char *name)
{
	size_t length = strnlen(name, NAME_MAX_LENGTH);
	u16 words = WORDS_FOR(sizeof(struct record_symbol) + length + 1);
	struct record_symbol *record = xcalloc(words, 8);
	int err;

	record->head = (struct record){ RECORD_SYMBOL, words, 0, names->head.time };
	record->pid = names->pid;
	record->image = names->image;
	record->id = id;
	memcpy(record->name, name, length);
	err = namer->hooks.add(namer->hooks.context, &record->head);
	free(record);
	return err;
}

int code_namer__read(struct code_namer *namer, const struct record_names *names)
{
	struct name_cursor cursor = name_cursor__of(names);
	const struct name_entry *entry;
	int err = 0;

	while (!err && (entry = name_cursor__next(&cursor))) {
		const struct symbol_file *file;
		struct code_place place;
		char *name;

		if (entry->kind != NAME_CODE_PLACE || !code_place__parse(entry->text, &place))
			continue;
		file = find_file(namer, names, entry->text, &place);
		name = file ? symbol_file__name_at(file, place.address) : NULL;
		if (name)
			err = add_symbol(namer, names, entry->owner, name);
		free(name);
	}
	return err;
}

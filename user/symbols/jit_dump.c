// SPDX-License-Identifier: BSD-3-Clause
/* The format is in Linux's tools/perf/Documentation/jitdump-specification.txt. */
#include "symbols/jit_dump.h"

#include "util/file.h"

#define MAGIC 0x4a695444
#define MAX_NAME 1024
/* In one call, since the file's owner can add to it as fast as it is read. */
#define MAX_RECORDS (1U << 20)

enum {
	CODE_LOAD = 0,
	CODE_MOVE = 1,
};

struct file_header {
	u32 magic, version, size;
};

struct jit_record {
	u32 kind, size;
	u64 time;
	u32 pid, tid;
	u64 virtual_address;
	union {
		struct {
			u64 address, size, index;
			char name[MAX_NAME];
		} load;
		struct {
			u64 old_address, address, size, index;
		} move;
	};
};

#define RECORD_HEADER_SIZE offsetof(struct jit_record, pid)

void jit_dump__deinit(struct jit_dump *dump)
{
	vec_free(&dump->lines);
	map__free(&dump->names);
}

static void add_line(struct jit_dump *dump, u64 index, u64 address, u64 size, const char *name)
{
	int length = (int)strcspn(name, "\n");
	char *line = xasprintf("%" PRIx64 " %" PRIx64 " %.*s\n", address, size, length, name);

	vec_append(&dump->lines, line, strlen(line));
	map__put(&dump->names, index, (void *)(dump->lines.count - length));
	free(line);
}

static void read_record(struct jit_dump *dump, const struct jit_record *record)
{
	size_t name = (size_t)map__get(&dump->names, record->move.index);

	if (record->kind == CODE_LOAD)
		add_line(dump, record->load.index, record->load.address, record->load.size,
			 record->load.name);
	else if (record->kind == CODE_MOVE && name)
		add_line(dump, record->move.index, record->move.address, record->move.size,
			 (const char *)dump->lines.items + name - 1);
}

void jit_dump__read(struct jit_dump *dump, int fd, size_t limit)
{
	struct file_header header;

	if (!dump->offset && pread_fully(fd, &header, sizeof(header), 0) == sizeof(header) &&
	    header.magic == MAGIC)
		dump->offset = header.size;
	for (u32 i = 0; dump->offset && i < MAX_RECORDS && dump->lines.count < limit; i++) {
		struct jit_record record = {};
		/* The last byte stays zero, and ends the name. */
		ssize_t got = pread_fully(fd, &record, sizeof(record) - 1, (off_t)dump->offset);

		if (record.size < RECORD_HEADER_SIZE ||
		    got < (ssize_t)MIN(record.size, sizeof(record) - 1))
			return;
		read_record(dump, &record);
		dump->offset += record.size;
	}
}

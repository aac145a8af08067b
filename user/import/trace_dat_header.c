// SPDX-License-Identifier: BSD-3-Clause
/* The layout is in trace-cmd.dat.v6(5) and trace-cmd.dat.v7(5). */
#include "import/trace_dat_header.h"

#define MAGIC_SIZE 10
#define TAG_SIZE 10
#define SECTION_IS_COMPRESSED 1
/* Bounds a chain of sections that leads back to itself. */
#define MAX_OPTIONS 100000

enum option_id {
	OPTION_DONE = 0,
	OPTION_BUFFER = 3,
	OPTION_TRACE_CLOCK = 4,
	OPTION_UNAME = 5,
};

struct parser {
	struct trace_dat_header *header;
	FILE *file;
	bool is_big_endian;
	bool has_failed; /* from then on, numbers are 0 and texts empty */
	bool has_clocks;
	u32 option_count;
	VEC(u64) offsets; /* of each buffer's data */
};

static u64 take_number(struct parser *parser, size_t size)
{
	u8 bytes[sizeof(u64)];
	u64 number = 0;

	parser->has_failed = parser->has_failed || fread(bytes, size, 1, parser->file) != 1;
	for (size_t i = 0; !parser->has_failed && i < size; i++)
		number = number << 8 | bytes[parser->is_big_endian ? i : size - 1 - i];
	return number;
}

/* Reads up to a NUL, or `most` bytes. What does not fit is dropped. */
static void take_text(struct parser *parser, char text[TRACE_DAT_FACT_SIZE], u64 most)
{
	size_t length = 0;
	char next;

	for (; most && (next = (char)take_number(parser, 1)); most--)
		if (length < TRACE_DAT_FACT_SIZE - 1)
			text[length++] = next;
	text[length] = '\0';
}

static void seek(struct parser *parser, u64 offset, int whence)
{
	parser->has_failed |= offset > INT64_MAX || fseeko(parser->file, (off_t)offset, whence);
}

static void skip_text(struct parser *parser)
{
	while (take_number(parser, 1))
		continue;
}

/* Each has its size in front, in `width` bytes. */
static void skip_blocks(struct parser *parser, u64 count, size_t width)
{
	for (; count && !parser->has_failed; count--)
		seek(parser, take_number(parser, width), SEEK_CUR);
}

static bool take_tag(struct parser *parser, const char *wanted)
{
	char tag[TRACE_DAT_FACT_SIZE];

	take_text(parser, tag, TAG_SIZE);
	return !strcmp(tag, wanted);
}

/* Of a list as in tracefs, "local [mono] boot", only the chosen one stays. */
static void take_clock(struct parser *parser, char clock[TRACE_DAT_FACT_SIZE], u64 most)
{
	const char *chosen;

	take_text(parser, clock, most);
	chosen = strchr(clock, '[');
	if (chosen)
		memmove(clock, chosen + 1, strlen(chosen));
	clock[strcspn(clock, "]\n")] = '\0';
}

static struct trace_dat_buffer *add_buffer(struct parser *parser, u64 offset)
{
	vec_push(&parser->offsets, offset);
	return vec_at(&parser->header->buffers, parser->offsets.count - 1);
}

/* Stops after the id of OPTION_DONE. */
static void take_options(struct parser *parser, bool is_version_7)
{
	u64 id;

	while ((id = take_number(parser, 2)) != OPTION_DONE) {
		u64 size = take_number(parser, 4), end = ftello(parser->file) + size;

		if (id == OPTION_BUFFER) {
			struct trace_dat_buffer *buffer =
				add_buffer(parser, take_number(parser, 8));

			take_text(parser, buffer->name, size);
			if (is_version_7)
				take_clock(parser, buffer->clock, size);
		} else if (id == OPTION_UNAME) {
			take_text(parser, parser->header->uname, size);
		}
		parser->has_clocks |= id == OPTION_TRACE_CLOCK;
		parser->has_failed |= ++parser->option_count > MAX_OPTIONS;
		seek(parser, end, SEEK_SET);
	}
}

/* A buffer's clock follows the table of its CPUs. */
static void read_version_6(struct parser *parser)
{
	u64 cpus;

	for (int i = 0; i < 2; i++) { /* header_page and header_event */
		skip_text(parser);
		skip_blocks(parser, 1, 8);
	}
	skip_blocks(parser, take_number(parser, 4), 8); /* ftrace's own formats */
	for (u64 systems = take_number(parser, 4); systems && !parser->has_failed; systems--) {
		skip_text(parser);
		skip_blocks(parser, take_number(parser, 4), 8);
	}
	skip_blocks(parser, 2, 4); /* kallsyms and printk_formats */
	skip_blocks(parser, 1, 8); /* saved_cmdlines */
	cpus = take_number(parser, 4);
	if (!take_tag(parser, "options  "))
		return;
	take_options(parser, false);
	add_buffer(parser, ftello(parser->file));
	for (size_t i = 0; parser->has_clocks && i < parser->offsets.count; i++) {
		parser->has_failed = false;
		seek(parser, parser->offsets.items[i], SEEK_SET);
		if (!take_tag(parser, "flyrecord"))
			continue;
		seek(parser, cpus * 2 * sizeof(u64), SEEK_CUR);
		take_clock(parser, parser->header->buffers.items[i].clock, take_number(parser, 8));
	}
}

static void read_version_7(struct parser *parser)
{
	u64 offset;

	skip_text(parser); /* the name and the version of the compression */
	skip_text(parser);
	while ((offset = take_number(parser, 8)) && ++parser->option_count <= MAX_OPTIONS) {
		seek(parser, offset, SEEK_SET);
		take_number(parser, 2);
		/* The format allows that, but trace-cmd leaves options as they are. */
		if (take_number(parser, 2) & SECTION_IS_COMPRESSED)
			return;
		seek(parser, sizeof(u32) + sizeof(u64), SEEK_CUR);
		take_options(parser, true);
		take_number(parser, 4);
	}
}

void trace_dat_header__read(struct trace_dat_header *header, const char *path)
{
	struct parser parser = { .header = header, .file = fopen(path, "re") };
	char version[TRACE_DAT_FACT_SIZE];

	*header = (struct trace_dat_header){};
	if (!parser.file)
		return;
	seek(&parser, MAGIC_SIZE, SEEK_SET);
	take_text(&parser, version, sizeof(version));
	parser.is_big_endian = take_number(&parser, 1);
	seek(&parser, sizeof(u8) + sizeof(u32), SEEK_CUR); /* the sizes of a long and of a page */
	if (!strcmp(version, "6"))
		read_version_6(&parser);
	else if (!strcmp(version, "7"))
		read_version_7(&parser);
	vec_free(&parser.offsets);
	fclose(parser.file);
}

const char *trace_dat_header__clock(const struct trace_dat_header *header, const char *buffer)
{
	vec_for_each(known, &header->buffers)
		if (!strcmp(known->name, buffer))
			return known->clock;
	return "";
}

// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/sources/tracepoint_layout.h"

#include <event-parse.h>
#include <regex.h>

#include "util/vec.h"

#define MAX_FIELDS 128
#define MAX_LINE 256
#define MAX_SYMBOLS 1024
#define MINOR_BITS 20

#define WORD "[A-Za-z_][A-Za-z0-9_]*"
#define NUMBER "([0-9]{1,5})"
/* The type, the name, the length of an array, the offset, the size and the sign. */
#define FIELD_LINE                                                                             \
	"^\tfield:(" WORD "( " WORD "| ?\\*(const)?)*(\\[\\])?) ?\\b(" WORD ")(\\[[^;]*\\])?;" \
	"\toffset:" NUMBER ";\tsize:" NUMBER ";\tsigned:([01]);$"
enum {
	PART_TYPE = 1,
	PART_NAME = 5,
	PART_LENGTH,
	PART_OFFSET,
	PART_SIZE,
	PART_SIGN,
	PARTS
};

struct field {
	const struct tep_format_field *format;
	VEC(struct symbol {
		u64 number;
		char *name;
	})
	symbols;
	/* What the decoded value points at, unless that is the record. */
	u64 number;
	char text[24];
};

struct tracepoint_layout {
	struct tep_handle *tep;
	struct tep_event *event;
	VEC(struct field) fields;
	VEC(struct tracepoint_field) decoded;
};

/* Writes the line anew, so that libtraceevent sees only declarations of a few simple forms. */
static bool copy_field(FILE *to, const regex_t *pattern, const char *line)
{
	regmatch_t parts[PARTS];
	unsigned long offset, size, length;
	char *end;

	if (regexec(pattern, line, PARTS, parts, 0) ||
	    !strncmp(line + parts[PART_NAME].rm_so, "common_", strlen("common_")))
		return false;
	offset = strtoul(line + parts[PART_OFFSET].rm_so, NULL, 10);
	size = strtoul(line + parts[PART_SIZE].rm_so, NULL, 10);
	if (offset + size > TRACEPOINT_MAX_SIZE)
		return false;
	fprintf(to, "\tfield:%.*s %.*s", parts[PART_TYPE].rm_eo - parts[PART_TYPE].rm_so,
		line + parts[PART_TYPE].rm_so, parts[PART_NAME].rm_eo - parts[PART_NAME].rm_so,
		line + parts[PART_NAME].rm_so);
	if (parts[PART_LENGTH].rm_so >= 0) {
		length = strtoul(line + parts[PART_LENGTH].rm_so + 1, &end, 10);
		fprintf(to, "[%lu]",
			*end == ']' && length && length <= size ? length : MAX(size, 1));
	}
	fprintf(to, ";\toffset:%lu;\tsize:%lu;\tsigned:%c;\n", offset, size,
		line[parts[PART_SIGN].rm_so]);
	return true;
}

static char *checked_format(const char *format)
{
	static regex_t pattern;
	static bool is_compiled;
	size_t size, fields = 0;
	char *text, line[MAX_LINE];
	FILE *to = open_memstream(&text, &size);

	if (!to || (!is_compiled && regcomp(&pattern, FIELD_LINE, REG_EXTENDED)))
		out_of_memory();
	is_compiled = true;
	fputs("name: event\nID: 1\nformat:\n"
	      "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n",
	      to);
	for (const char *at = format; *at && fields < MAX_FIELDS; at += size + !!at[size]) {
		size = strcspn(at, "\n");
		if (size >= sizeof(line))
			continue;
		*(char *)mempcpy(line, at, size) = '\0';
		fields += copy_field(to, &pattern, line);
	}
	fputs("\nprint fmt: \"\"\n", to);
	if (fclose(to))
		out_of_memory();
	return text;
}

/* Takes the names from `__print_symbolic(REC->field, { 1, "NAME" }, ...)`. */
static void read_symbols(struct field *field, const char *format)
{
	char *call = xasprintf("__print_symbolic(REC->%s,", field->format->name), *end;
	const char *at = strstr(format, call);

	for (at = at ? at + strlen(call) : NULL; at && field->symbols.count < MAX_SYMBOLS;) {
		u64 number;

		at += strspn(at, ", ");
		if (*at != '{')
			break;
		number = strtoull(at + 1, &end, 0);
		if (end != at + 1 && !strncmp(end, ", \"", 3))
			vec_push(&field->symbols,
				 (struct symbol){ number,
						  xasprintf("%.*s", (int)strcspn(end + 3, "\"}"),
							    end + 3) });
		at = strchr(at, '}');
		at = at ? at + 1 : NULL;
	}
	free(call);
}

struct tracepoint_layout *tracepoint_layout__new(const char *format)
{
	struct tracepoint_layout *layout = xcalloc(1, sizeof(*layout));
	char *checked = checked_format(format);

	tep_set_loglevel(TEP_LOG_NONE);
	layout->tep = tep_alloc();
	if (!layout->tep)
		out_of_memory();
	tep_set_long_size(layout->tep, sizeof(u64));
	if (!tep_parse_format(layout->tep, &layout->event, checked, strlen(checked), "system")) {
		for (struct tep_format_field *each = layout->event->format.fields; each;
		     each = each->next)
			vec_push(&layout->fields, (struct field){ .format = each });
	}
	vec_for_each(field, &layout->fields)
		read_symbols(field, format);
	free(checked);
	return layout;
}

void tracepoint_layout__free(struct tracepoint_layout *layout)
{
	if (!layout)
		return;
	vec_for_each(field, &layout->fields) {
		vec_for_each(symbol, &field->symbols)
			free(symbol->name);
		vec_free(&field->symbols);
	}
	vec_free(&layout->fields);
	vec_free(&layout->decoded);
	tep_free(layout->tep);
	free(layout);
}

static struct value text_value(const char *text, size_t limit)
{
	return (struct value){ .type = VALUE_TEXT, .count = strnlen(text, limit), .data = text };
}

static struct value decode_number(struct tep_handle *tep, struct field *field, const u8 *at)
{
	const struct tep_format_field *format = field->format;
	/* A system call's arguments are all stored as unsigned longs. */
	bool is_int = !strcmp(format->type, "int") || !strcmp(format->type, "pid_t");
	bool is_signed = is_int || (format->flags & (TEP_FIELD_IS_SIGNED | TEP_FIELD_IS_POINTER)) ==
					   TEP_FIELD_IS_SIGNED;
	int unused_bits = 64 - 8 * (is_int ? MIN(format->size, 4) : format->size);
	u64 aligned = 0;

	memcpy(&aligned, at, format->size);
	field->number = tep_read_number(tep, &aligned, format->size);
	if (is_signed)
		field->number = (s64)(field->number << unused_bits) >> unused_bits;
	vec_for_each(symbol, &field->symbols)
		if (symbol->number == field->number)
			return text_value(symbol->name, TRACEPOINT_MAX_NAME);
	if (!strcmp(format->type, "dev_t") && format->size == 4) {
		snprintf(field->text, sizeof(field->text), "%u,%u",
			 (u32)field->number >> MINOR_BITS,
			 (u32)field->number & ((1U << MINOR_BITS) - 1));
		return text_value(field->text, sizeof(field->text));
	}
	if (format->flags & TEP_FIELD_IS_POINTER) {
		snprintf(field->text, sizeof(field->text), "0x%" PRIx64, (uint64_t)field->number);
		return text_value(field->text, sizeof(field->text));
	}
	return (struct value){ .type = is_signed ? VALUE_S64 : VALUE_U64,
			       .count = 1,
			       .data = &field->number };
}

static struct value decode_array(const struct tep_format_field *format, const u8 *at, u32 size)
{
	static const enum value_type types[][2] = { [2] = { VALUE_U16, VALUE_S16 },
						    [4] = { VALUE_U32, VALUE_S32 },
						    [8] = { VALUE_U64, VALUE_S64 } };
	struct value text = text_value((const char *)at, size);
	u32 width = format->elementsize;

	/* After the NUL, an array of fixed size holds anything; one of varying size, nothing. */
	if (width <= 1 && strstr(format->type, "char") && !strstr(format->type, "unsigned") &&
	    (!(format->flags & TEP_FIELD_IS_DYNAMIC) || text.count + 1 >= size))
		return text;
	if (width < ARRAY_SIZE(types) && types[width][0] && size && size % width == 0)
		return (struct value){
			.type = types[width][!!(format->flags & TEP_FIELD_IS_SIGNED)],
			.count = size / width,
			.data = at
		};
	return (struct value){ .type = VALUE_BLOB, .count = size, .data = at };
}

static bool decode_field(struct tep_handle *tep, struct field *field, const u8 *data, size_t size,
			 struct value *value)
{
	const struct tep_format_field *format = field->format;
	size_t offset = (u32)format->offset, length = (u32)format->size;
	bool is_number = !(format->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC)) &&
			 (length == 1 || length == 2 || length == 4 || length == 8);
	u32 place;

	if (offset + length > size)
		return false;
	if (format->flags & TEP_FIELD_IS_DYNAMIC) {
		if (length != sizeof(place))
			return false;
		memcpy(&place, data + offset, sizeof(place));
		offset = (place & 0xffff) +
			 (format->flags & TEP_FIELD_IS_RELATIVE ? offset + length : 0);
		length = place >> 16;
		if (offset + length > size)
			return false;
	} else if (!length) {
		length = size - offset;
	}
	*value = is_number ? decode_number(tep, field, data + offset)
			   : decode_array(format, data + offset, length);
	return true;
}

bool tracepoint_layout__decode(struct tracepoint_layout *layout, const u8 *data, size_t size,
			       struct tracepoint_event *event)
{
	layout->decoded.count = 0;
	vec_for_each(field, &layout->fields) {
		struct tracepoint_field decoded = { .name = field->format->name };

		if (decode_field(layout->tep, field, data, size, &decoded.value))
			vec_push(&layout->decoded, decoded);
	}
	event->fields = layout->decoded.items;
	event->field_count = layout->decoded.count;
	return layout->decoded.count == layout->fields.count;
}

// SPDX-License-Identifier: BSD-3-Clause
/* Metadata with a printf format. The format is the program's, so each conversion is checked. */
#include "collector/formatted.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "collector/emit.h"
#include "collector/entry_point.h"
#include "collector/handles.h"
#include "collector/put.h"

#define MAX_TEXT 2048
#define MAX_STRING 256 /* of %ls, and of %s with options, as ITT specifies */
#define DIGITS "0123456789"

struct cursor {
	char *at;
	const char *end; /* one more byte is there for snprintf's NUL */
	bool is_cut;
};

static __thread u64 events_at_handshake __attribute__((tls_model("initial-exec")));

static u64 events_so_far(void)
{
	return self.buffer ? batch_fill_events(self.buffer->batch.header.fill) : 0;
}

void formatted__note_handshake(void)
{
	events_at_handshake = events_so_far();
}

/* Text with a precision need not end in a NUL, so no more than that may be read. */
static size_t readable_length(const char *conversion)
{
	const char *dot = strchr(conversion, '.');
	size_t precision = dot ? strtoul(dot + 1, NULL, 10) : MAX_STRING + 1;

	return precision <= MAX_STRING ? precision : MAX_STRING + 1;
}

static size_t limit_string(struct cursor *text, size_t length)
{
	text->is_cut |= length > MAX_STRING;
	return length > MAX_STRING ? MAX_STRING : length;
}

static void put_wide(struct cursor *text, const wchar_t *wide, size_t readable)
{
	size_t i, length = wide ? limit_string(text, wcsnlen(wide, readable)) : 0;

	for (i = 0; i < length && text->end - text->at >= MAX_UTF8_SIZE; i++)
		text->at = put_utf8(text->at, wide[i]);
	text->is_cut |= i < length;
}

/* Returns the length of a conversion's flags, width and precision, or -1 if they are outlandish. */
static int measure_options(const char *options)
{
	size_t flags = strspn(options, "-+ #0"), width = strspn(options + flags, DIGITS);
	const char *rest = options + flags + width;
	size_t precision = *rest == '.' ? 1 + strspn(rest + 1, DIGITS) : 0;

	return flags > 5 || width > 2 || precision > 4 ? -1 : (int)(flags + width + precision);
}

/* Formats one conversion. Returns where it ends, or NULL if it is not one that is understood. */
static const char *convert(struct cursor *text, const char *start, va_list *args)
{
	int options = measure_options(start + 1), length = 0;
	const char *modifier = start + 1 + (options > 0 ? options : 0);
	size_t modifier_length = strspn(modifier, "hlzjt"), room = text->end - text->at + 1;
	char kind = modifier[modifier_length], format[24] = "", string[MAX_STRING + 1];
	bool is_long = modifier_length && *modifier != 'h';

	if (options < 0 || modifier_length > 2 || !kind)
		return NULL;
	memcpy(format, start, modifier + modifier_length + 1 - start);
	// NOLINTBEGIN(clang-analyzer-valist.Uninitialized,bugprone-branch-clone)
	if (kind == '%') {
		text->at = put_text(text->at, text->end, "%");
	} else if (kind == 's' && is_long) {
		put_wide(text, va_arg(*args, const wchar_t *), readable_length(format));
	} else if (strcmp(format, "%s") == 0) {
		/* oneDNN's descriptions exceed ITT's limit, and the shape comes last. */
		length = snprintf(text->at, room, "%.*s", (int)room,
				  va_arg(*args, const char *) ?: "");
	} else if (kind == 's' && !modifier_length) {
		const char *given = va_arg(*args, const char *) ?: "";
		size_t kept = limit_string(text, strnlen(given, readable_length(format)));

		*(char *)mempcpy(string, given, kept) = '\0';
		length = snprintf(text->at, room, format, string);
	} else if (strchr("diuxXo", kind) && is_long &&
		   (*modifier == 'j' || modifier_length == 2)) {
		length = snprintf(text->at, room, format, va_arg(*args, long long));
	} else if (strchr("diuxXo", kind) && is_long) {
		length = snprintf(text->at, room, format, va_arg(*args, long));
	} else if (strchr("diuxXo", kind) || (kind == 'c' && !modifier_length)) {
		length = snprintf(text->at, room, format, va_arg(*args, int));
	} else if (strchr("fFeEgG", kind) && modifier_length == (*modifier == 'l')) {
		length = snprintf(text->at, room, format, va_arg(*args, double));
	} else if (kind == 'p' && !modifier_length) {
		length = snprintf(text->at, room, format, va_arg(*args, void *));
	} else {
		return NULL;
	}
	// NOLINTEND(clang-analyzer-valist.Uninitialized,bugprone-branch-clone)
	text->is_cut |= length >= (int)room;
	if (length > 0)
		text->at += (size_t)length < room ? (size_t)length : room - 1;
	return modifier + modifier_length + 1;
}

static void emit_formatted(const __itt_domain *domain, const __itt_id *id,
			   const __itt_string_handle *format, va_list *args)
{
	char buffer[MAX_TEXT + 1];
	struct cursor text = { .at = buffer, .end = buffer + MAX_TEXT };
	const char *at = format->strA, *next;
	int saved_errno = errno;
	/*
	 * Intel's static part loses the arguments of a call that makes it load the collector, and
	 * %s would then crash. Such a call has no begin before it.
	 */
	bool has_arguments = events_so_far() != events_at_handshake && events_so_far();

	while (has_arguments && *at && text.at < text.end) {
		if (*at != '%')
			*text.at++ = *at++;
		else if ((next = convert(&text, at, args)))
			at = next;
		else
			break;
	}
	errno = saved_errno;
	text.is_cut |= strlen(at) > (size_t)(text.end - text.at);
	emit(&(struct event){ .op = OP_METADATA,
			      .detail = VALUE_TEXT,
			      .domain = domain__id(domain),
			      .name = string__id(string_handle_create("text")),
			      .id = id,
			      .payload = buffer,
			      .size = put_text(text.at, text.end, at) - buffer,
			      .is_cut = text.is_cut });
}

static void formatted_metadata_add(const __itt_domain *domain, const __itt_string_handle *format,
				   ...)
{
	va_list args;

	va_start(args, format);
	if (gate__is_open() && format && format->strA)
		emit_formatted(domain, NULL, format, &args);
	va_end(args);
}

static void formatted_metadata_add_overlapped(const __itt_domain *domain, __itt_id id,
					      const __itt_string_handle *format, ...)
{
	va_list args;

	va_start(args, format);
	if (gate__is_open() && format && format->strA)
		emit_formatted(domain, &id, format, &args);
	va_end(args);
}

const struct entry_point formatted_entry_points[] = {
	ENTRY_POINT(formatted_metadata_add),
	ENTRY_POINT(formatted_metadata_add_overlapped),
	{},
};

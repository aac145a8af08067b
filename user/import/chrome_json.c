// SPDX-License-Identifier: BSD-3-Clause
/*
 * The file is an array of events, whose end may be missing, or an object that has them under
 * "traceEvents". Beside them it may have ftrace's text, as one string.
 */
#include "import/chrome_json.h"

#include <ctype.h>
#include <sys/stat.h>
#include <yajl/yajl_gen.h>
#include <yajl/yajl_parse.h>

#include "import/chrome_event.h"
#include "import/ftrace_text.h"
#include "import/text_lines.h"
#include "util/log.h"
#include "util/units.h"

#define WHITE_SPACE " \t\r\n"
/* yajl's printer overruns its own state beyond YAJL_MAX_DEPTH. */
#define MAX_DEPTH 100

/* Levels of nesting, counted from the array of events. */
enum level {
	IN_EVENTS,
	IN_EVENT,
	IN_MEMBER, /* of an event, such as "args" */
};

struct chrome_json {
	const char *name;
	struct chrome_events events;
	int error;
	bool is_damaged;
	u32 depth;
	u32 events_depth; /* 0 outside that array */
	char key[32];	  /* the latest of the file's, or of the event's */
	struct chrome_event event;
	yajl_gen nested; /* prints an argument that is an array or an object */
	u64 count, malformed, first_malformed;
	u64 tokens;
	enum {
		OUTSIDE,
		IN_STRING,
		IN_ESCAPE,
		IN_WORD
	} place; /* of mend() */
	bool owes_comma;
};

static int level_of(const struct chrome_json *json)
{
	return json->events_depth ? (int)(json->depth - json->events_depth) : -1;
}

static bool is_in_arguments(const struct chrome_json *json)
{
	return level_of(json) >= IN_MEMBER && !strcmp(json->key, "args");
}

static void append_text(byte_vec *to, const void *text, size_t size)
{
	vec_append(to, text, strnlen(text, MIN(size, EVENT_MAX_PAYLOAD + 1)));
	vec_push(to, '\0');
}

static void set_field(struct chrome_json *json, const void *text, size_t size)
{
	static const char *const keys[CHROME_FIELDS] = { "ph", "name", "cat", "pid", "tid",
							 "ts", "dur",  "id",  "s" };

	for (size_t i = 0; i < CHROME_FIELDS; i++) {
		if (strcmp(json->key, keys[i]) != 0)
			continue;
		json->event.fields[i].count = 0;
		append_text(&json->event.fields[i], text, size);
	}
}

static void read_system_events(struct chrome_json *json, const void *text, size_t size)
{
	FILE *stream = size ? fmemopen((void *)text, size, "r") : NULL;
	char *name;
	int result;

	if (!stream)
		return;
	name = xasprintf("systemTraceEvents of %s", json->name);
	result = read_ftrace_text(stream, name, json->events.transcript);
	json->error = MIN(result, 0);
	json->is_damaged |= result > 0;
	free(name);
	fclose(stream);
}

/* Where the argument that has only its key so far begins. */
static u8 *open_argument(const struct chrome_json *json)
{
	const byte_vec *arguments = &json->event.arguments;
	u8 *before = memrchr(arguments->items, '\0', arguments->count - 1);

	return before ? before + 1 : arguments->items;
}

static int on_value(struct chrome_json *json, const void *text, size_t size, bool is_number)
{
	int level = level_of(json);

	json->tokens++;
	if (level == IN_EVENT || (level == IN_MEMBER && !strcmp(json->key, "id"))) {
		set_field(json, text, size);
	} else if (level == IN_MEMBER && is_in_arguments(json)) {
		*open_argument(json) = is_number ? 'n' : 't';
		append_text(&json->event.arguments, text, size);
	} else if (is_in_arguments(json)) {
		yajl_gen_number(json->nested, text, size); /* which prints any text as it is */
	} else if (json->depth == 1 && !strcmp(json->key, "systemTraceEvents")) {
		read_system_events(json, text, size);
	}
	return !json->error;
}

static int on_null(void *context)
{
	return on_value(context, "null", 4, false);
}

static int on_boolean(void *context, int value)
{
	return on_value(context, value ? "true" : "false", value ? 4 : 5, false);
}

static int on_number(void *context, const char *text, size_t size)
{
	return on_value(context, text, size, true);
}

static int on_string(void *context, const u8 *text, size_t size)
{
	struct chrome_json *json = context;

	if (level_of(json) <= IN_MEMBER || !is_in_arguments(json))
		return on_value(json, text, size, false);
	json->tokens++;
	yajl_gen_string(json->nested, text, size);
	return true;
}

static int on_key(void *context, const u8 *text, size_t size)
{
	struct chrome_json *json = context;
	int level = level_of(json);

	if (json->depth == 1 || level == IN_EVENT) {
		snprintf(json->key, sizeof(json->key), "%.*s", (int)MIN(size, sizeof(json->key)),
			 text);
		/* It holds the id, under "local" or "global". */
		if (!strcmp(json->key, "id2"))
			json->key[2] = '\0';
	} else if (level == IN_MEMBER && is_in_arguments(json)) {
		vec_push(&json->event.arguments, 't');
		append_text(&json->event.arguments, text, size);
	} else if (is_in_arguments(json)) {
		yajl_gen_string(json->nested, text, size);
	}
	return true;
}

static int on_open(struct chrome_json *json, bool is_array)
{
	if (++json->depth > MAX_DEPTH) {
		json->error = fail(EINVAL, "%s is nested more than %d deep, and is refused",
				   json->name, MAX_DEPTH);
		return false;
	}
	if (is_array && !json->events_depth &&
	    (json->depth == 1 || (json->depth == 2 && !strcmp(json->key, "traceEvents"))))
		json->events_depth = json->depth;
	/* Arguments without keys mean nothing. */
	if (level_of(json) == IN_EVENT || (level_of(json) == IN_MEMBER && is_array))
		*json->key = '\0';
	if (level_of(json) > IN_MEMBER && is_in_arguments(json))
		(is_array ? yajl_gen_array_open : yajl_gen_map_open)(json->nested);
	return true;
}

static void end_event(struct chrome_json *json)
{
	bool is_empty = true;

	for (size_t i = 0; i < CHROME_FIELDS; i++)
		is_empty &= !json->event.fields[i].count;
	json->count++;
	/* Some writers end the array with {}, to be spared the last comma. */
	if (!is_empty && !chrome_events__add(&json->events, &json->event) && !json->malformed++)
		json->first_malformed = json->count;
	for (size_t i = 0; i < CHROME_FIELDS; i++)
		json->event.fields[i].count = 0;
	json->event.arguments.count = 0;
	json->error =
		event_list__check(json->events.list) ?: transcript__error(json->events.transcript);
}

static void end_nested_argument(struct chrome_json *json)
{
	const u8 *text;
	size_t size;

	yajl_gen_get_buf(json->nested, &text, &size);
	append_text(&json->event.arguments, text, size);
	yajl_gen_clear(json->nested);
	yajl_gen_reset(json->nested, NULL);
}

static int on_close(struct chrome_json *json, bool is_array)
{
	int level = level_of(json);

	if (level > IN_MEMBER && is_in_arguments(json)) {
		(is_array ? yajl_gen_array_close : yajl_gen_map_close)(json->nested);
		if (level == IN_MEMBER + 1)
			end_nested_argument(json);
	} else if (level == IN_EVENT) {
		end_event(json);
	} else if (level == IN_EVENTS) {
		json->events_depth = 0;
	}
	json->depth--;
	return !json->error;
}

static int on_open_object(void *context)
{
	return on_open(context, false);
}

static int on_close_object(void *context)
{
	return on_close(context, false);
}

static int on_open_array(void *context)
{
	return on_open(context, true);
}

static int on_close_array(void *context)
{
	return on_close(context, true);
}

static void warn_of_syntax(struct chrome_json *json, yajl_handle parser, const byte_vec *text,
			   u64 line)
{
	size_t at = MIN(yajl_get_bytes_consumed(parser), text->count);
	u8 *why;

	while (at--)
		line += text->items[at] == '\n';
	why = yajl_get_error(parser, false, NULL, 0);
	log_warning("%s: line %" PRIu64 " is not JSON (%.*s). The events before it are used",
		    json->name, line, (int)strcspn((char *)why, "\n"), why);
	yajl_free_error(parser, why);
	json->is_damaged = true;
}

/*
 * Appends the block as JSON. Python writes NaN, Infinity and -Infinity, which become strings. A
 * comma is held back, and dropped if it was an array's last.
 */
static void mend(struct chrome_json *json, byte_vec *text, const char *block, size_t size)
{
	for (const char *at = block; at < block + size; at++) {
		if (json->place == IN_WORD && !isalpha((u8)*at)) {
			vec_push(text, '"');
			json->place = OUTSIDE;
		}
		if (json->owes_comma && !isspace((u8)*at)) {
			vec_append(text, ",", *at != ']');
			json->owes_comma = false;
		}
		if (json->place == OUTSIDE && *at == ',') {
			json->owes_comma = true;
			continue;
		}
		if (json->place == OUTSIDE && (*at == 'N' || *at == 'I')) {
			bool is_negative = text->count && text->items[text->count - 1] == '-';

			text->count -= is_negative;
			vec_append(text, "\"-", 1 + is_negative);
			json->place = IN_WORD;
		} else if (json->place == IN_ESCAPE) {
			json->place = IN_STRING;
		} else if (*at == '"') {
			json->place = json->place == OUTSIDE ? IN_STRING : OUTSIDE;
		} else if (*at == '\\' && json->place == IN_STRING) {
			json->place = IN_ESCAPE;
		}
		vec_push(text, *at);
	}
}

static int parse(struct chrome_json *json, yajl_handle parser, struct text_lines *lines)
{
	u64 line = 1, unfinished = 0;
	byte_vec text = {};
	ssize_t got = 1;

	while (got > 0) {
		u64 tokens = json->tokens;
		const char *block;

		/* yajl scans an unfinished token anew at each call, so the pieces grow with it. */
		for (text.count = 0;
		     text.count <= unfinished && (got = text_lines__next_block(lines, &block)) > 0;)
			mend(json, &text, block, got);
		if (text.count && yajl_parse(parser, text.items, text.count) != yajl_status_ok) {
			if (!json->error)
				warn_of_syntax(json, parser, &text, line);
			break;
		}
		unfinished = json->tokens == tokens ? unfinished + text.count : 0;
		vec_for_each(byte, &text)
			line += *byte == '\n';
		/* The format lets a bare array stay open. */
		if (!got && json->depth && (json->depth > 1 || !json->events_depth)) {
			log_warning("%s is cut off. Its whole events are used", json->name);
			json->is_damaged = true;
		}
	}
	vec_free(&text);
	return got < 0 ? fail((int)-got, "cannot read %s: %s", json->name, strerror((int)-got))
		       : json->error;
}

static int read_json(struct chrome_json *json, FILE *stream)
{
	static const yajl_callbacks callbacks = { .yajl_null = on_null,
						  .yajl_boolean = on_boolean,
						  .yajl_number = on_number,
						  .yajl_string = on_string,
						  .yajl_start_map = on_open_object,
						  .yajl_map_key = on_key,
						  .yajl_end_map = on_close_object,
						  .yajl_start_array = on_open_array,
						  .yajl_end_array = on_close_array };
	yajl_handle parser = yajl_alloc(&callbacks, NULL, json);
	struct text_lines *lines = text_lines__new(stream);
	int err;

	json->nested = yajl_gen_alloc(NULL);
	yajl_config(parser, yajl_dont_validate_strings, true);
	yajl_config(parser, yajl_allow_multiple_values, true);
	err = parse(json, parser, lines);
	yajl_gen_free(json->nested);
	text_lines__free(lines);
	yajl_free(parser);
	return err;
}

static int finish(struct chrome_json *json)
{
	struct chrome_events *events = &json->events;
	int err = event_list__write(events->list, events->transcript);

	if (err)
		return err;
	if (events->unsupported)
		log_warning(
			"%s: %s events are left out, since their phases (%s) are not tasks, markers or counters",
			json->name, format_count(events->unsupported).text, events->phases);
	if (transcript__is_empty(events->transcript))
		return fail(
			ENODATA,
			"%s is JSON, but holds no events of Chrome's trace format, with \"ph\" and \"ts\"; name a trace",
			json->name);
	if (json->malformed)
		log_warning(
			"%s: %s events are left out, since they lack a phase, a time or a counter's number; the first is event %" PRIu64,
			json->name, format_count(json->malformed).text, json->first_malformed);
	return transcript__finish(events->transcript, NULL, !json->is_damaged && !json->malformed);
}

int import_chrome_json(const char *path, const char *name, struct chunk_sink sink,
		       struct clock_evidence *evidence)
{
	struct chrome_json json = { .name = name };
	FILE *stream = fopen(path, "re");
	struct stat status = {};
	int err;

	if (!stream)
		return fail(errno, "cannot open %s: %s", name, strerror(errno));
	fstat(fileno(stream), &status);
	json.events.list = event_list__new(name, status.st_size);
	json.events.transcript = transcript__new(sink, evidence);
	err = read_json(&json, stream);
	if (!err)
		err = finish(&json);
	for (size_t i = 0; i < CHROME_FIELDS; i++)
		vec_free(&json.event.fields[i]);
	vec_free(&json.event.arguments);
	map__free(&json.events.async_names);
	event_list__free(json.events.list);
	transcript__free(json.events.transcript);
	fclose(stream);
	return err;
}

bool is_json(const u8 *start, size_t size)
{
	FILE *stream = size ? fmemopen((void *)start, size, "r") : NULL;
	char first[3] = "";
	struct text_lines *lines;
	const char *block;
	size_t count = 0;
	ssize_t got;

	if (!stream)
		return false;
	lines = text_lines__new(stream);
	got = text_lines__next_block(lines, &block);
	for (ssize_t i = 0; i < got && count < 2; i++)
		if (!block[i] || !strchr(WHITE_SPACE, block[i]))
			first[count++] = block[i];
	text_lines__free(lines);
	fclose(stream);
	return !strcmp(first, "{\"") || !strcmp(first, "[{") || !strcmp(first, "[]") ||
	       !strcmp(first, "{}");
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* A line of `dump` and its fields, in text or in JSON. Inline, since it runs for each event. */
#pragma once

#include "export/json_values.h"
#include "timeline/timeline.h"

#define ID_WIDTH 7
#define THREAD_WIDTH 15
#define TYPE_WIDTH 8

struct dump {
	const struct trace_summary *summary;
	struct output *out;
	struct json json;
	bool as_json;
};

static inline s64 since_start(const struct dump *dump, s64 time)
{
	return (s64)((u64)time - dump->summary->start);
}

static inline void put_column(struct output *out, const char *name, size_t width)
{
	size_t size = strlen(name);
	char *start = output__reserve(out, size * ESCAPE_MAX_GROWTH + 1);

	out->next = escape_terminal(start, name, size);
	*out->next = '\0';
	size = text_width(start);
	output__spaces(out, width - MIN(size, width));
}

static inline void put_seconds(struct output *out, s64 ns)
{
	u64 size = ns < 0 ? -(u64)ns : (u64)ns;

	if (ns < 0)
		output__text(out, "  -");
	output__padded(out, size / NS_PER_S, ns < 0 ? 0 : 4, ' ');
	output__char(out, '.');
	output__padded(out, size % NS_PER_S, 9, '0');
}

static inline void begin_line(struct dump *dump, s64 time, const char *type,
			      const struct thread *thread)
{
	struct output *out = dump->out;

	if (dump->as_json) {
		json__open(&dump->json, NULL, '{');
		json__signed(&dump->json, "time_ns", since_start(dump, time));
		json__string(&dump->json, "type", type);
		json__thread(&dump->json, thread);
		return;
	}
	put_seconds(out, since_start(dump, time));
	output__char(out, ' ');
	output__padded(out, thread ? thread->process->pid : 0, ID_WIDTH, ' ');
	output__char(out, ' ');
	output__padded(out, thread ? thread->tid : 0, ID_WIDTH, ' ');
	output__char(out, ' ');
	put_column(out, thread && *thread->name ? thread->name : "-", THREAD_WIDTH);
	output__char(out, ' ');
	put_column(out, type, TYPE_WIDTH);
}

static inline void end_line(struct dump *dump)
{
	if (dump->as_json)
		json__end_line(&dump->json);
	else
		output__char(dump->out, '\n');
}

/* In text too, what follows a key is JSON. Inline, since nearly every key is a constant. */
static inline __attribute__((always_inline)) struct json *field(struct dump *dump, const char *key)
{
	if (dump->as_json) {
		json__key(&dump->json, key);
	} else {
		output__char(dump->out, ' ');
		output__text(dump->out, key);
		output__char(dump->out, '=');
	}
	dump->json.needs_comma = false;
	return &dump->json;
}

static inline void put_integer(struct dump *dump, const char *key, s64 value)
{
	json__signed(field(dump, key), NULL, value);
}

static inline __attribute__((always_inline)) void put_name(struct dump *dump, const char *key,
							   const char *name)
{
	if (name || dump->as_json)
		json__string(field(dump, key), NULL, name);
}

/* One of our own words, which text does not quote. */
static inline void put_word(struct dump *dump, const char *key, const char *word)
{
	if (dump->as_json)
		put_name(dump, key, word);
	else
		output__text(field(dump, key)->out, word);
}

static inline void put_flag(struct dump *dump, const char *key, bool value)
{
	if (value || dump->as_json)
		json__bool(field(dump, key), NULL, value);
}

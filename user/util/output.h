/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Buffered output for results, fast enough for a call or ten per event. Writing never reports
 * failure: the first one is kept, later bytes are dropped, and output__close returns it.
 */
#pragma once

#include "util/place.h"
#include "util/text.h"

struct output {
	char *next;
	char *end;
	char *buffer;
	int fd; /* negative to keep everything in the buffer */
	int error;
	bool color;
	char *name;	    /* for messages */
	struct place place; /* what temp_name becomes */
	char *temp_name;    /* in the same folder; NULL when writing in place */
	mode_t mode;	    /* that it gets once it is whole */
	gid_t group;	    /* whom the mode's group bits are for */
	bool is_recording;  /* so that even a derived file in its way is kept */
	/* Called at the first failure, so that the producer can stop. May be NULL. */
	void (*on_failure)(void *context);
	void *context;
};

/*
 * "-" is standard output. A regular file is private, and appears only when it is closed whole; an
 * earlier one is kept as util/replace.h says. One such file may be open at a time.
 */
int output__open(struct output *out, const char *path);
/* Lets those read the file who can read its source, as far as the umask allows. */
void output__share_like(struct output *out, const struct stat *source);
/* Collects the bytes, from `buffer` to `next`, until output__discard. */
void output__open_memory(struct output *out);
/* Returns 0 or a negative errno. A reader that has gone away, as `head` does, is no failure. */
int output__close(struct output *out);
/* Gives up, and leaves no new file. Does nothing to an output that is closed or all zero. */
void output__discard(struct output *out);

void output__make_room(struct output *out, size_t size);

/* Room for `size` bytes. The caller then moves `next` past those that it wrote. */
static inline char *output__reserve(struct output *out, size_t size)
{
	if (unlikely((size_t)(out->end - out->next) < size))
		output__make_room(out, size);
	return out->next;
}

static inline void output__write(struct output *out, const void *data, size_t size)
{
	out->next = mempcpy(output__reserve(out, size), data, size);
}

/* For text of our own. Anything from a trace goes through output__escaped. */
static inline void output__text(struct output *out, const char *text)
{
	output__write(out, text, strlen(text));
}

static inline void output__char(struct output *out, char byte)
{
	output__write(out, &byte, 1);
}

static inline void output__escaped(struct output *out, escape_fn *escape, const char *text,
				   size_t size)
{
	out->next = escape(output__reserve(out, size * ESCAPE_MAX_GROWTH), text, size);
}

/* A string from a trace, for people to read. */
static inline void output__name(struct output *out, const char *name)
{
	output__escaped(out, escape_terminal, name, strlen(name));
}

void output__spaces(struct output *out, size_t count);
/* Fills up to `width` on the left. */
void output__padded(struct output *out, u64 value, size_t width, char fill);
void output__unsigned(struct output *out, u64 value);
void output__signed(struct output *out, s64 value);
/* Reads back as the same double. Prints nan and inf as they are: JSON needs json__real. */
void output__real(struct output *out, double value);
/* Slow: not for each event. */
void output__printf(struct output *out, const char *format, ...) printf_like(2, 3);

/* Whether both paths lead to one regular file. "-" is standard input, then standard output. */
bool output_would_overwrite(const char *input_path, const char *output_path);

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Files, for code that may run in a signal handler or inside malloc. No call is a cancellation
 * point, none raises SIGXFSZ, and none leaves a descriptor open. Failure gives a negative errno.
 */
#pragma once

#include <signal.h>

#include "wire/types.h"

#define MAX_GIVEN_PATH 1024
/* Leaves room for the names of a folder, a cut and a file. */
#define TEXT_SIZE (MAX_GIVEN_PATH + 256)

/* A path or a message. All zero is an empty one, and what does not fit is left out. */
struct text {
	size_t length;
	char bytes[TEXT_SIZE];
};

/* Appends to the text. The format knows only %s and %u. */
void text__add(struct text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Fills an empty text with a path that a later chdir does not change. */
int text__set_path(struct text *text, const char *path);
/* Writes a line to standard error if INTEL_SEA_VERBOSE asks for it. The format is as above. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *error_text(int err);

/* Keeps signal handlers out of a stretch of work with files, and errno as it was. */
struct shelter {
	sigset_t signals;
	int saved_errno;
};

void shelter__enter(struct shelter *shelter);
void shelter__leave(const struct shelter *shelter);

void file__make_parents(struct text *path);
/* It may be there already, if it is this user's. */
int file__make_folder(const struct text *path);
/* Returns how many bytes it read. */
long file__read(const char *path, void *data, size_t size);
/* `flags` adds to those of open(), such as O_CREAT. */
int file__write(const char *path, int flags, u64 offset, const void *data, size_t size);
/* Sets disk space aside first, so that a store to the mapping cannot fail for the lack of it. */
int file__map(const char *path, int flags, u64 offset, size_t size, void **memory);

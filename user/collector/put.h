/* SPDX-License-Identifier: BSD-3-Clause */
/* Writes text where printf is not safe. Each function returns the end, and adds no NUL. */
#pragma once

#include "wire/types.h"

#define HEX_DIGITS 16
#define MAX_UTF8_SIZE 4

/* Always HEX_DIGITS digits. */
char *put_hex(char *to, u64 value);
/* As much of the text, which may be NULL, as fits before `end`. */
char *put_text(char *to, const char *end, const char *text);
/* What is no character becomes U+FFFD. */
char *put_utf8(char *to, u32 code);
/*
 * As many whole characters as fit in `room` bytes. The escapes are those of the systrace export,
 * and keep the text inside one field of one line.
 */
char *put_escaped(char *to, size_t room, const char *text, const char *reserved);

/* SPDX-License-Identifier: BSD-3-Clause */
/* Numbers, durations and sizes, as users type and read them. */
#pragma once

#include "util/base.h"

/* Each accepts only the whole of `text`, and returns false without a message. */
bool parse_integer(const char *text, s64 min, s64 max, s64 *value);
/* 50ms, 1.5s, 2m, 1h, 250us, 10ns. A bare number is seconds. */
bool parse_duration(const char *text, s64 *ns);
/* 14:05, 14:05:30.25 or 2026-01-31T14:05:30, in local time. With no date, the nearest to `near`. */
bool parse_time_of_day(const char *text, s64 near, s64 *real_ns);
/* 64M, 512KiB, 1.5G, in powers of 1,024. A bare number is bytes. */
bool parse_size(const char *text, u64 *bytes);

/* Returned by value, so that several fit in one printf: `format_duration(ns).text`. */
struct formatted {
	char text[32];
};

struct formatted format_duration(s64 ns); /* 1.25 ms */
struct formatted format_size(u64 bytes);  /* 3.4 MiB */
struct formatted format_count(u64 count); /* 1,234,567 */
/* 12.5%. `total` must not be 0. */
struct formatted format_share(u64 part, u64 total);

#define MAX_DIGITS 20

/* Writes the digits, filled up to `width` on the left and with no NUL, and returns their end. */
char *put_decimal(char *to, u64 value, size_t width, char fill);

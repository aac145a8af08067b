/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Messages for the user, on standard error. The function that sees a failure reports it, with its
 * cause and its fix, and returns a negative errno; its callers stay silent.
 *
 * A message may quote untrusted text: control characters other than newlines are escaped.
 */
#pragma once

#include "util/base.h"

void log_error(const char *format, ...) printf_like(1, 2);
void log_warning(const char *format, ...) printf_like(1, 2);
void log_note(const char *format, ...) printf_like(1, 2);
/* While this is on, errors are shown as warnings: the caller has another way to go on. */
void log_errors_as_warnings(bool on);

/* Shows one line that the next message replaces. Does nothing unless on a terminal. */
void log_status(const char *format, ...) printf_like(1, 2);
void log_clear_status(void);

/* True on a terminal, unless NO_COLOR is set or TERM is dumb. */
bool stream_wants_color(FILE *stream);

/* Reports a failure and yields the negative errno, as in `return fail(errno, "...")`. */
#define fail(code, ...)                       \
	({                                    \
		int code_ = (code);           \
		log_error(__VA_ARGS__);       \
		code_ > 0 ? -code_ : -EINVAL; \
	})

// SPDX-License-Identifier: BSD-3-Clause
#include "util/log.h"

#include <stdarg.h>
#include <sys/ioctl.h>

#include "util/text.h"

/* Messages are built on the stack, since one of them says that memory has run out. */
#define MESSAGE_SIZE 8192
#define ERASE_LINE "\r\033[K"

static bool status_is_shown;
static bool errors_are_warnings;

static bool is_capable_terminal(FILE *stream)
{
	const char *term = getenv("TERM");

	return isatty(fileno(stream)) && !(term && strcmp(term, "dumb") == 0);
}

bool stream_wants_color(FILE *stream)
{
	const char *no_color = getenv("NO_COLOR");

	return !(no_color && *no_color) && is_capable_terminal(stream);
}

/* Escapes all but the newlines. */
static void escape_lines(char *to, const char *text)
{
	do {
		size_t size = strcspn(text, "\n");

		to = escape_terminal(to, text, size);
		text += size;
		*to++ = *text;
	} while (*text++);
}

static void log_message(const char *level, const char *color, const char *format, va_list args)
{
	char message[MESSAGE_SIZE], safe[MESSAGE_SIZE * ESCAPE_MAX_GROWTH];
	int saved_errno = errno;

	vsnprintf(message, sizeof(message), format, args);
	escape_lines(safe, message);
	log_clear_status();
	if (!level)
		fprintf(stderr, "seatrace: %s\n", safe);
	else if (stream_wants_color(stderr))
		fprintf(stderr, "seatrace: \033[%sm%s:\033[m %s\n", color, level, safe);
	else
		fprintf(stderr, "seatrace: %s: %s\n", level, safe);
	errno = saved_errno;
}

void log_errors_as_warnings(bool on)
{
	errors_are_warnings = on;
}

void log_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (errors_are_warnings)
		log_message("warning", "1;33", format, args);
	else
		log_message("error", "1;31", format, args);
	va_end(args);
}

void log_warning(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	log_message("warning", "1;33", format, args);
	va_end(args);
}

void log_note(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	log_message(NULL, NULL, format, args);
	va_end(args);
}

void log_status(const char *format, ...)
{
	char message[256], safe[sizeof(message) * ESCAPE_MAX_GROWTH];
	struct winsize window = {};
	size_t size;
	va_list args;

	if (!is_capable_terminal(stderr))
		return;
	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	size = escape_terminal(safe, message, strlen(message)) - safe;
	safe[size] = '\0';
	/* A line that wraps could not be erased. */
	if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col)
		while (text_width(safe) >= window.ws_col)
			safe[--size] = '\0';
	fprintf(stderr, ERASE_LINE "%s", safe);
	__atomic_store_n(&status_is_shown, true, __ATOMIC_RELAXED);
}

void log_clear_status(void)
{
	if (__atomic_exchange_n(&status_is_shown, false, __ATOMIC_RELAXED))
		fputs(ERASE_LINE, stderr);
}

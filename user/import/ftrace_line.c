// SPDX-License-Identifier: BSD-3-Clause
/*
 *   [INSTANCE: ]NAME-TID [(PID)] [CPU] [FLAGS] SECONDS: EVENT: TEXT
 *   [INSTANCE: ]NAME-TID CPUFLAGS SECONDS: EVENT: TEXT
 *
 * The flags are letters, or from `trace-cmd report -R` a number such as -0x1.
 */
#include "import/ftrace_line.h"

#include <ctype.h>

#include "import/scan.h"

/* Names are padded to this on the left. */
#define NAME_COLUMNS 16
#define MAX_NAME_LENGTH 512
#define MIN_FLAGS 4
#define MAX_FLAGS 7
#define CONTEXT_FLAG 2
/* Bits of common_flags. */
#define FLAG_SOFTIRQ 0x10
#define FLAGS_HARDIRQ_OR_NMI 0x48

static bool scan_pid_column(char **at, u32 *pid)
{
	*pid = 0;
	if (!scan_text(at, "("))
		return true;
	*at = skip_spaces(*at);
	if (!scan_u32(at, TRANSCRIPT_MAX_TID, pid))
		*at += strspn(*at, "-");
	if (!scan_text(at, ")"))
		return false;
	*at = skip_spaces(*at);
	return true;
}

static enum wake_context context_of(const char *flags)
{
	/* With the real-time patches, the flag of lazy preemption comes first. */
	for (int i = CONTEXT_FLAG; i <= CONTEXT_FLAG + 1; i++) {
		if (flags[i] == 's')
			return WAKE_BY_SOFTIRQ;
		if (strchr("hHzZ", flags[i]))
			return WAKE_BY_HARDIRQ;
	}
	return WAKE_BY_THREAD;
}

static bool scan_flags(char **at, enum wake_context *context)
{
	size_t count = 0;

	if (scan_text(at, "-0x")) {
		u64 flags = strtoull(*at, at, 16);

		if (flags & FLAGS_HARDIRQ_OR_NMI)
			*context = WAKE_BY_HARDIRQ;
		else
			*context = flags & FLAG_SOFTIRQ ? WAKE_BY_SOFTIRQ : WAKE_BY_THREAD;
		return true;
	}
	while (count <= MAX_FLAGS && (isalnum((u8)(*at)[count]) || (*at)[count] == '.'))
		count++;
	if (count < MIN_FLAGS || count > MAX_FLAGS || is_digit(**at) || (*at)[count] != ' ')
		return false;
	*context = context_of(*at);
	*at += count;
	return true;
}

static bool scan_cpu_and_flags(char **at, struct origin *origin)
{
	origin->context = WAKE_BY_UNKNOWN;
	if (!scan_text(at, "["))
		return scan_u32(at, TRANSCRIPT_MAX_CPUS - 1, &origin->cpu) &&
		       scan_flags(at, &origin->context);
	if (!scan_u32(at, TRANSCRIPT_MAX_CPUS - 1, &origin->cpu) || !scan_text(at, "]"))
		return false;
	*at = skip_spaces(*at);
	scan_flags(at, &origin->context);
	return true;
}

/* Reads the columns that follow the thread's name. */
static enum ftrace_line_kind scan_columns(char **at, struct origin *origin)
{
	u64 count;

	if (!scan_text(at, "-") || !scan_u32(at, TRANSCRIPT_MAX_TID, &origin->current.tid) ||
	    (**at != ' ' && **at != '\t'))
		return FTRACE_LINE_NONE;
	*at = skip_spaces(*at);
	if (!scan_pid_column(at, &origin->current.pid) || !scan_cpu_and_flags(at, origin))
		return FTRACE_LINE_NONE;
	*at = skip_spaces(*at);
	if (scan_seconds(at, &origin->time, &origin->resolution))
		return scan_text(at, ":") ? FTRACE_LINE_EVENT : FTRACE_LINE_NONE;
	if (!scan_u64(at, &count))
		return FTRACE_LINE_NONE;
	if (**at == ':')
		return FTRACE_LINE_TICKS;
	return scan_text(at, "us") ? FTRACE_LINE_LATENCY : FTRACE_LINE_NONE;
}

static size_t word_length(const char *text)
{
	size_t length = 0;

	while (isalnum((u8)text[length]) || text[length] == '_' || text[length] == '-')
		length++;
	return length;
}

static void split_event(struct ftrace_line *line, char *at)
{
	size_t length;

	at = skip_spaces(at);
	/* `trace-cmd report --ts-diff` adds this. */
	if (!strncmp(at, "(+", 2))
		at = skip_spaces(at + strcspn(at, " "));
	length = word_length(at);
	line->system = NULL;
	if (length && at[length] == ':' && word_length(at + length + 1)) {
		line->system = at;
		at[length] = '\0';
		at += length + 1;
		length = word_length(at);
	}
	*(char *)mempcpy(line->name, at, MIN(length, sizeof(line->name) - 1)) = '\0';
	/* System calls and functions have no colon. */
	line->text = skip_spaces(at + length + (at[length] == ':'));
}

/* trace-cmd puts the name of an instance first. */
static char *skip_instance(struct origin *origin, char *text, char *dash)
{
	char *name;

	origin->buffer = 0;
	if (dash - text < NAME_COLUMNS + 3)
		return text;
	name = dash - NAME_COLUMNS;
	if (name[-2] != ':' || name[-1] != ' ')
		return text;
	for (text = skip_spaces(text); text < name; text++)
		origin->buffer = origin->buffer * 31 + (u8)*text;
	return name;
}

enum ftrace_line_kind ftrace_line__parse(struct ftrace_line *line, char *text)
{
	size_t length = strnlen(text, MAX_NAME_LENGTH);
	char *dash = text + MIN(length, NAME_COLUMNS), *at = dash, *name;
	/* The usual place comes first, since a name can look like the columns after it. */
	enum ftrace_line_kind kind = scan_columns(&at, &line->origin);

	for (char *from = text; !kind; from = dash + 1) {
		at = dash = memchr(from, '-', text + length - from);
		if (!dash)
			return FTRACE_LINE_NONE;
		kind = scan_columns(&at, &line->origin);
	}
	name = skip_instance(&line->origin, text, dash);
	*dash = '\0';
	name = skip_spaces(name);
	line->origin.current.comm = known_name(name);
	split_event(line, at);
	return kind;
}

// SPDX-License-Identifier: BSD-3-Clause
#include "import/ftrace_text.h"

#include "import/ftrace_line.h"
#include "import/process_dump.h"
#include "import/scan.h"
#include "import/skipped_lines.h"
#include "import/text_lines.h"
#include "util/log.h"

/* More than the clocks of two CPUs differ by. */
#define MAX_STEP_BACK (100 * NS_PER_MS)
/* So many lines in a row that go back are no accident. */
#define MAX_LINES_BACK 10
/* Old versions of systrace end a trace with this line, which is no event. */
#define DUMMY_CLOCK_SYNC "trace_event_clock_sync: parent_ts=0.0"

/* An event that lies far ahead of the last one. The next tells whether its time is true. */
struct held_event {
	u64 number; /* of its line; 0 if there is none */
	struct ftrace_line event;
	char *comm, *system, *text;
};

struct ftrace_text {
	struct transcript *transcript;
	const char *name;
	struct text_line line;
	bool is_page;	  /* HTML, in which most lines are not the trace's */
	bool is_in_trace; /* of a page: an event has come, and the script has not ended */
	bool is_damaged;
	struct process_dump dump;
	struct skipped_lines skipped;
	const char *wrong_clock; /* why some line's time is of no use, or NULL */
	u64 wrong_clock_line;
	struct held_event held;
	u32 lines_back; /* in a row */
	u64 events;
	u64 last_time; /* as printed */
	u32 ties;      /* lines before this one that have that time */
	u64 latest;    /* of the kernel's own events */
};

static bool starts_page(const char *text)
{
	text = skip_spaces(text);
	return !strncasecmp(text, "<!DOCTYPE html", 14) || !strncasecmp(text, "<html", 5);
}

static void skip_line(struct ftrace_text *reader, const char *why)
{
	if (reader->line.is_unended)
		why = "the file ends in the middle of it";
	reader->is_damaged |= reader->line.is_unended;
	skipped_lines__add(&reader->skipped, reader->line.number, why);
}

static void skip_event(struct ftrace_text *reader, u64 number, const char *why)
{
	reader->is_damaged = true;
	skipped_lines__add(&reader->skipped, number, why);
}

static void skip_wrong_clock(struct ftrace_text *reader, const char *why)
{
	if (!reader->wrong_clock) {
		reader->wrong_clock = why;
		reader->wrong_clock_line = reader->line.number;
	}
	skip_event(reader, reader->line.number, why);
}

static int refuse(const struct ftrace_text *reader, u64 number, const char *why)
{
	return fail(EINVAL, "%s: line %" PRIu64 ": %s", reader->name, number, why);
}

/* What `export -f systrace` writes. */
static void read_our_loss(struct ftrace_text *reader, char *at)
{
	struct record_loss loss = { .head = { RECORD_HEAD(RECORD_LOSS, loss) } };
	u32 resolution;

	loss.what = scan_loss_kind(&at);
	if (scan_text(&at, " count=") && scan_u64(&at, &loss.count) && scan_text(&at, " from=") &&
	    scan_seconds(&at, &loss.head.time, &resolution) && scan_text(&at, " to=") &&
	    scan_seconds(&at, &loss.until, &resolution))
		transcript__add_loss(reader->transcript, &loss);
}

static void read_comment(struct ftrace_text *reader, char *at)
{
	u64 kept, written;

	if (scan_text(&at, "# entries-in-buffer/entries-written: ")) {
		if (scan_u64(&at, &kept) && scan_text(&at, "/") && scan_u64(&at, &written) &&
		    written > kept)
			transcript__overwritten(reader->transcript, written - kept);
	} else if (scan_text(&at, "##### CPU ")) {
		transcript__overwritten(reader->transcript, 0);
	} else if (scan_text(&at, "# lost: what=")) {
		read_our_loss(reader, at);
	}
}

/* The kernel's "CPU:1 [LOST 5 EVENTS]" and trace-cmd's "CPU:1 [5 EVENTS DROPPED]". */
static bool read_loss(struct ftrace_text *reader, char *text)
{
	char *at = strstr(text, "CPU:");
	u64 count = 0;
	u32 cpu;

	if (!at || !scan_text(&at, "CPU:") || !scan_u32(&at, TRANSCRIPT_MAX_CPUS - 1, &cpu) ||
	    !scan_text(&at, " ["))
		return false;
	scan_text(&at, "LOST ");
	scan_u64(&at, &count);
	if (strncmp(skip_spaces(at), "EVENTS", 6) != 0)
		return false;
	transcript__lose(reader->transcript, cpu, count);
	return true;
}

/* Lines that tools print around the events, and the frames of a stack. */
static bool says_nothing(const char *text)
{
	static const char *const starts[] = {
		"cpus=", "version = ", "CPU ", "=> ", "TRACE:", "capturing trace", "</script>",
	};

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (!strncmp(text, starts[i], strlen(starts[i])))
			return true;
	return !*text;
}

static bool expects_events(const struct ftrace_text *reader)
{
	return !reader->is_page || reader->is_in_trace;
}

static void read_other_line(struct ftrace_text *reader, char *text)
{
	if (strstr(text, "</script>") || strstr(text, "\";"))
		reader->is_in_trace = false;
	text = skip_spaces(text);
	if (*text == '#')
		read_comment(reader, text);
	else if (!reader->events && starts_page(text))
		reader->is_page = true;
	else if (!read_loss(reader, text) &&
		 !process_dump__read(&reader->dump, reader->transcript, text) &&
		 expects_events(reader) && !says_nothing(text))
		skip_line(reader, "it is not of the form 'NAME-TID [CPU] SECONDS: EVENT: TEXT'");
}

/* A wake-up and the switch that follows it can share a microsecond, and must stay in order. */
static void break_tie(struct ftrace_text *reader, struct origin *origin)
{
	reader->ties = origin->time == reader->last_time ? reader->ties + 1 : 0;
	reader->last_time = origin->time;
	origin->time += MIN(reader->ties, origin->resolution - 1);
}

/* A number that has lost its last digits would pass for another. */
static bool ends_in_number(const char *text)
{
	return !strncmp(text, "C|", 2) || strstr(text, ": C|") || strstr(text, "_Time_Sync: ") ||
	       strstr(text, "_clock_sync: ");
}

static bool is_marker(const struct ftrace_line *event)
{
	return !strcmp(event->name, "tracing_mark_write");
}

static void take_event(struct ftrace_text *reader, struct ftrace_line *event, u64 number)
{
	char why[128];

	if (!is_marker(event))
		reader->latest = MAX(reader->latest, event->origin.time);
	break_tie(reader, &event->origin);
	reader->events++;
	if (transcript__event(reader->transcript, &event->origin, event->system, event->name,
			      event->text))
		return;
	snprintf(why, sizeof(why), "the fields of its %s are not the kernel's", event->name);
	skip_event(reader, number,
		   number == reader->line.number && reader->line.is_unended
			   ? "the file ends in the middle of it"
			   : why);
}

static void hold_event(struct ftrace_text *reader, const struct ftrace_line *event)
{
	struct held_event *held = &reader->held;
	const char *comm = event->origin.current.comm;

	*held = (struct held_event){ .number = reader->line.number, .event = *event };
	held->event.origin.current.comm = held->comm = comm ? xstrdup(comm) : NULL;
	held->event.system = held->system = event->system ? xstrdup(event->system) : NULL;
	held->event.text = held->text = xstrdup(event->text);
}

/* `next` is the event after it, or NULL. */
static void release_event(struct ftrace_text *reader, const struct ftrace_line *next)
{
	struct held_event *held = &reader->held;

	if (!held->number)
		return;
	if (next && !is_marker(next) && reader->events &&
	    next->origin.time + MAX_STEP_BACK < held->event.origin.time &&
	    next->origin.time + MAX_STEP_BACK >= reader->latest)
		skip_event(reader, held->number, "its time is far ahead of the lines around it");
	else
		take_event(reader, &held->event, held->number);
	free(held->comm);
	free(held->system);
	free(held->text);
	held->number = 0;
}

static int read_event(struct ftrace_text *reader, struct ftrace_line *event)
{
	u64 number = reader->line.number;

	if (!event->origin.time &&
	    !strncmp(event->text, DUMMY_CLOCK_SYNC, strlen(DUMMY_CLOCK_SYNC)))
		return 0;
	release_event(reader, event);
	if (reader->line.is_unended && ends_in_number(event->text)) {
		skipped_lines__add(&reader->skipped, number, "it has no end, so it may be cut");
		return 0;
	}
	/* Our export writes some markers late. */
	if (is_marker(event)) {
		take_event(reader, event, number);
	} else if (event->origin.time + MAX_STEP_BACK < reader->latest) {
		if (++reader->lines_back == MAX_LINES_BACK)
			return refuse(
				reader, number + 1 - MAX_LINES_BACK,
				"time goes back. If several recordings or CPUs were joined into this file, give each to 'seatrace merge', or save the file 'trace' whole");
		skip_event(reader, number, "its time goes back");
	} else {
		reader->lines_back = 0;
		if (event->origin.time > reader->latest + MAX_STEP_BACK)
			hold_event(reader, event);
		else
			take_event(reader, event, number);
	}
	return transcript__error(reader->transcript);
}

static int read_line(struct ftrace_text *reader)
{
	char *text = reader->line.text, *end;
	struct ftrace_line event = {};
	bool is_last = false;

	if (reader->line.is_too_long || reader->line.has_nul) {
		if (expects_events(reader))
			skip_line(reader, reader->line.has_nul ? "it holds a NUL byte"
							       : "it is longer than 64 KiB");
		reader->is_damaged |= expects_events(reader);
		return 0;
	}
	/* Older pages keep the trace in a JavaScript string. */
	if (reader->is_page && (end = find_last(text, "\\n")) &&
	    (!strcmp(end + 2, "\\") || !strcmp(end + 2, "\";"))) {
		is_last = end[2] == '"';
		*end = '\0';
	}
	switch (ftrace_line__parse(&event, text)) {
	case FTRACE_LINE_EVENT:
		reader->is_in_trace = !is_last;
		event.origin.time = transcript__time(reader->transcript, event.origin.time);
		return read_event(reader, &event);
	case FTRACE_LINE_TICKS:
		skip_wrong_clock(
			reader,
			"the time is a count of ticks, as the clocks counter, uptime and x86-tsc give; record again after 'echo mono > trace_clock'");
		return 0;
	case FTRACE_LINE_LATENCY:
		skip_wrong_clock(
			reader,
			"the time is not the clock's; save the trace again after 'echo 0 > options/latency-format'");
		return 0;
	default:
		release_event(reader, NULL);
		read_other_line(reader, text);
		return 0;
	}
}

int read_ftrace_text(FILE *stream, const char *name, struct transcript *transcript)
{
	struct ftrace_text reader = { .transcript = transcript, .name = name };
	struct text_lines *lines = text_lines__new(stream);
	int got, err = 0;

	while (!err && (got = text_lines__next(lines, &reader.line)))
		err = got < 0 ? fail(-got, "cannot read %s: %s", name, strerror(-got))
			      : read_line(&reader);
	text_lines__free(lines);
	release_event(&reader, NULL);
	if (err)
		return err;
	if (reader.wrong_clock && !reader.events)
		return refuse(&reader, reader.wrong_clock_line, reader.wrong_clock);
	skipped_lines__warn(&reader.skipped, name);
	return reader.is_damaged;
}

int import_ftrace_text(const char *path, const char *name, struct chunk_sink sink,
		       struct clock_evidence *evidence)
{
	FILE *stream = fopen(path, "re");
	struct transcript *transcript;
	int result;

	if (!stream)
		return fail(errno, "cannot open %s: %s", name, strerror(errno));
	transcript = transcript__new(sink, evidence);
	result = read_ftrace_text(stream, name, transcript);
	if (result >= 0 && transcript__is_empty(transcript))
		result = fail(
			ENODATA,
			"%s holds no ftrace events; record with the tracer nop, some events enabled and tracing_on at 1, and save with options/context-info at 1",
			name);
	if (result >= 0)
		result = transcript__finish(transcript, NULL, !result);
	transcript__free(transcript);
	fclose(stream);
	return result;
}

static bool names_systrace(const char *text)
{
	return strstr(text, "Android System Trace") || strstr(text, "class=\"trace-data\"") ||
	       strstr(text, "linuxPerfData");
}

bool is_ftrace_text(const u8 *start, size_t size)
{
	FILE *stream = size ? fmemopen((void *)start, size, "r") : NULL;
	bool is_ftrace = false, is_page = false;
	struct text_lines *lines;
	struct ftrace_line event;
	struct text_line line;

	if (!stream)
		return false;
	lines = text_lines__new(stream);
	while (!is_ftrace && text_lines__next(lines, &line) > 0 && !line.has_nul) {
		is_page |= starts_page(line.text);
		/* perf prints the id of a thread that has gone as " -1". */
		is_ftrace = !strncmp(line.text, "# tracer: ", 10) ||
			    (is_page && names_systrace(line.text)) ||
			    (!strstr(line.text, " -1 [") && !strstr(line.text, "/-1 ") &&
			     ftrace_line__parse(&event, line.text));
	}
	text_lines__free(lines);
	fclose(stream);
	return is_ftrace;
}

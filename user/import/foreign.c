// SPDX-License-Identifier: BSD-3-Clause
#include "import/foreign.h"

#include <fnmatch.h>

#include "util/log.h"

#define NAME_THE_TRACE "name the trace that it was made from"

/* A pattern is a glob for the text before the first NUL. */
static const struct {
	const char *pattern, *what, *advice;
} kinds[] = {
	{ "SQLite format 3", "an SQLite database", NAME_THE_TRACE },
	{ "\177ELF*", "a program or library", "to record it, run 'seatrace record -- PROGRAM'" },
	{ "\xc1\x1f\xfc\xc1*", "a stream of LTTng's, in CTF", "read it with babeltrace2" },
	{ "\x57\x1d\xd1\x75*", "the metadata of LTTng's CTF", "read it with babeltrace2" },
	{ "Ftrace!", "the file 'info' of uftrace", "convert it with 'uftrace dump --chrome'" },
	{ "FLR", "a recording of Java Flight Recorder", "read it with jfr" },
	{ "digraph *", "a Graphviz graph", NAME_THE_TRACE },
	{ "<![Dd][Oo][Cc]*", "an HTML page with no systrace in it", NAME_THE_TRACE },
	{ "*<svg *", "an SVG picture, such as a flame graph", NAME_THE_TRACE },
	{ "*\n# Overhead *", "the text of 'perf report'",
	  "give perf.data, or 'perf script' of it" },
	{ "*Performance counter stats for*", "the text of 'perf stat'", "use 'perf record'" },
	{ "*DURATION*FUNCTION CALLS*", "the text of the tracer function_graph",
	  "record with the tracer nop and some events" },
};

/* A run of protobuf fields number 1, which is how Perfetto frames its packets. */
static bool is_perfetto(const u8 *start, size_t size)
{
	size_t at = 0;

	while (at < size && start[at] == 0x0a) {
		u64 length = 0;

		for (int shift = 0; ++at < size && shift < 28; shift += 7) {
			length |= (u64)(start[at] & 0x7f) << shift;
			if (start[at] < 0x80)
				break;
		}
		at += 1 + length;
	}
	return at >= size && memchr(start, '\0', size);
}

/* FRAME;FRAME;... COUNT */
static bool is_folded(const char *text)
{
	const char *end = text + strcspn(text, "\r\n"), *count = memrchr(text, ' ', end - text);

	return count && memchr(text, ';', count - text) && count + 1 < end &&
	       count + 1 + strspn(count + 1, "0123456789") == end;
}

int refuse_foreign_file(const char *name, const u8 *start, size_t size)
{
	char *text = xasprintf("%.*s", (int)MIN(size, 4096), (const char *)start);
	const char *what = NULL, *advice = NAME_THE_TRACE;

	for (size_t i = 0; !what && i < ARRAY_SIZE(kinds); i++) {
		if (!fnmatch(kinds[i].pattern, text, 0)) {
			what = kinds[i].what;
			advice = kinds[i].advice;
		}
	}
	if (!what && is_folded(text))
		what = "a list of folded stacks, with no times";
	free(text);
	if (!what && is_perfetto(start, size)) {
		what = "a trace in Perfetto's format";
		advice = "convert it with Perfetto's 'traceconv json', or " NAME_THE_TRACE;
	}
	if (what)
		return fail(EINVAL, "%s is %s, which seatrace does not read; %s", name, what,
			    advice);
	return fail(
		EINVAL,
		"%s is not a seatrace trace, nor a recording of ftrace or perf, nor Chrome trace JSON; make one with 'seatrace record'",
		name);
}

// SPDX-License-Identifier: BSD-3-Clause
#include "import/perf_script.h"

#include <fcntl.h>

#include "import/ftrace_line.h"
#include "import/perf_sched_text.h"
#include "import/perf_stack.h"
#include "import/scan.h"
#include "import/skipped_lines.h"
#include "import/text_lines.h"
#include "store/builder.h"
#include "util/log.h"
#include "util/units.h"

/* How many gaps between samples make an estimate of their rate. */
#define MAX_GAPS 4096
#define PERF_DEFAULT_HZ 4000
#define ADVICE "print it with 'perf script --header --ns -F +pid,+ip,+sym,+dso'"

struct perf_script {
	const char *name;
	struct clock_evidence *evidence;
	struct transcript *transcript;
	struct perf_header header;
	struct perf_sched_text sched;
	int error;
	bool is_damaged;
	struct skipped_lines skipped;

	/* The latest event, whose frames follow on lines of their own. */
	struct origin origin;
	enum record_kind stack_kind; /* 0 if they are of no use */
	bool may_have_frames;
	bool is_after_blank; /* a blank line has ended them */
	struct perf_stack stack;

	enum perf_timer timer; /* the event whose samples are kept */
	u32 hz;		       /* as its period has it */
	struct map last_samples;
	VEC(u64) gaps;
	u64 threadless_samples;
	u64 samples_left_out;
	char *event_left_out;
};

static void define(void *context, const struct record *record)
{
	struct perf_script *script = context;

	if (!script->error)
		script->error =
			chunk_builder__add(transcript__definitions(script->transcript), record);
}

struct perf_script *perf_script__new(const char *recording_name, struct chunk_sink sink,
				     struct clock_evidence *evidence)
{
	struct perf_script *script = xcalloc(1, sizeof(*script));

	script->name = recording_name;
	script->evidence = evidence;
	script->transcript = script->sched.transcript = transcript__new(sink, evidence);
	script->stack.writer = (struct stack_writer){ .define = define, .context = script };
	return script;
}

void perf_script__free(struct perf_script *script)
{
	transcript__free(script->transcript);
	perf_header__deinit(&script->header);
	perf_sched_text__deinit(&script->sched);
	stack_writer__deinit(&script->stack.writer);
	map__free_values(&script->last_samples);
	vec_free(&script->gaps);
	free(script->event_left_out);
	free(script);
}

static void end_event(struct perf_script *script)
{
	const struct named_thread *thread = &script->origin.current;
	struct record_at_stack record = { .head = { RECORD_HEAD(script->stack_kind, record),
						    thread->tid, script->origin.time } };

	if (script->stack_kind == RECORD_SAMPLE || script->stack.depth) {
		record.pid = thread->pid ?: transcript__pid_of(script->transcript, thread->tid);
		record.stack = perf_stack__take(&script->stack);
		transcript__add(script->transcript, &script->origin, &record.head);
	}
	script->stack_kind = 0;
	script->may_have_frames = false;
}

static void note_gap(struct perf_script *script, const struct origin *origin)
{
	u64 *last;

	if (script->gaps.count == MAX_GAPS || script->last_samples.count == MAX_GAPS)
		return;
	last = map__get_or_make(&script->last_samples, origin->current.tid, sizeof(*last));
	if (*last && origin->time > *last)
		vec_push(&script->gaps, origin->time - *last);
	*last = origin->time;
}

static void read_sample(struct perf_script *script, const struct perf_line *line,
			const struct origin *origin)
{
	enum perf_timer timer = perf_timer__of(line->event);
	struct perf_frame frame;

	/*
	 * Without its name, an event is taken for the header's timer, or else for perf's default.
	 */
	for (u32 i = PERF_TIMER_NONE + 1; !*line->event && !timer && i < PERF_TIMERS; i++)
		if (script->header.hz[i])
			timer = i;
	if (!*line->event && !script->header.has_events)
		timer = PERF_TIMER_CYCLES;
	script->timer = script->timer ?: timer;
	if (!timer || timer != script->timer) {
		script->samples_left_out++;
		script->event_left_out = script->event_left_out ?: xstrdup(line->event);
		return;
	}
	if (line->tid == PERF_NO_ID) {
		script->threadless_samples++;
		return;
	}
	script->hz = script->hz ?: perf_timer__hz(timer, line->period);
	/* Those of the idle task stay too: they hold the interrupts that came while it ran. */
	if (line->tid) {
		note_gap(script, origin);
		transcript__describe(script->transcript, &origin->current,
				     !perf_header__is_system_wide(&script->header));
	}
	script->stack_kind = RECORD_SAMPLE;
	if (perf_frame__parse(&frame, line->rest))
		perf_stack__add(&script->stack, &frame);
}

/* SYSTEM:NAME, where a counter has NAME:MODIFIERS. Returns the name, or NULL. */
static const char *tracepoint_name(const char *event)
{
	const char *name = strchr(event, ':');

	if (!name || strchr(event, '/') || perf_timer__of(event))
		return NULL;
	name++;
	return name[strspn(name, "ukhpPGHSDIWebR")] ? name : NULL;
}

static bool read_tracepoint(struct perf_script *script, const struct perf_line *line,
			    const struct origin *origin, const char *name)
{
	char system[64];

	snprintf(system, sizeof(system), "%.*s", (int)(name - 1 - line->event), line->event);
	perf_cut_frame(line->rest);
	if (!strcmp(name, "sched_switch") && origin->current.tid && switch_text_blocks(line->rest))
		script->stack_kind = RECORD_BLOCKING;
	return perf_sched_text__tracepoint(&script->sched, origin, system, name, line->rest);
}

static u32 id_or_zero(u32 id)
{
	return id == PERF_NO_ID ? 0 : id;
}

/* This and the next return what is wrong with the line, or NULL. */
static const char *read_event(struct perf_script *script, struct perf_line *line)
{
	struct origin origin = { .time = transcript__time(script->transcript, line->time),
				 .resolution = line->resolution,
				 .cpu = line->cpu == PERF_NO_ID ? CHUNK_NO_CPU : line->cpu,
				 .current = { id_or_zero(line->tid), id_or_zero(line->pid),
					      *line->comm ? line->comm : NULL },
				 .context = WAKE_BY_UNKNOWN };
	const char *name = tracepoint_name(line->event), *fault = NULL;

	end_event(script);
	script->may_have_frames = true;
	if (origin.current.tid > TRANSCRIPT_MAX_TID || origin.current.pid > TRANSCRIPT_MAX_TID ||
	    id_or_zero(line->cpu) >= TRANSCRIPT_MAX_CPUS)
		return "its thread or CPU has a number that Linux does not give";
	script->origin = origin;
	script->origin.current.comm = NULL;
	script->stack.writer.time = origin.time;
	if (scan_text(&line->rest, "PERF_RECORD_")) {
		if (!perf_sched_text__record(&script->sched, &origin, line->rest))
			fault = "the fields of its record are not as perf prints them";
	} else if (name) {
		if (!strcmp(name, "sched_switch") && origin.cpu == CHUNK_NO_CPU)
			fault = "its switch lacks the field 'cpu'";
		else if (!read_tracepoint(script, line, &origin, name))
			fault = "the field 'trace' of its event is missing or malformed";
	} else if (!*line->event && line->rest[strcspn(line->rest, "=: ")] > ' ') {
		fault = "its tracepoint lacks the field 'event'";
	} else {
		read_sample(script, line, &origin);
	}
	if (!fault)
		script->sched.last_time = MAX(script->sched.last_time, origin.time);
	script->is_damaged |= !!fault;
	return fault;
}

/* What `-F +srcline` puts below a frame: "  FILE:LINE" or "  MODULE[ADDRESS]". */
static bool is_source_line(const char *text)
{
	const char *colon = strrchr(text, ':');

	return !strncmp(text, "  ", 2) && text[2] != ' ' &&
	       (text[strlen(text) - 1] == ']' ||
		(colon && (is_digit(colon[1]) || colon[1] == '?')));
}

/* Whether some word is the name of an event that samples by time, such as "cpu-clock:". */
static bool names_timer(const char *text)
{
	for (text = skip_spaces(text); *text; text = skip_spaces(text + strcspn(text, " \t")))
		if (perf_timer__of(text) && text[strcspn(text, " \t") - 1] == ':')
			return true;
	return false;
}

static const char *read_line(struct perf_script *script, char *text)
{
	bool is_after_blank = script->is_after_blank;
	struct perf_frame frame;
	struct perf_line line;

	script->is_after_blank = !*text;
	if (!*text)
		return NULL;
	if (strchr(text, '\r'))
		return "it has a carriage return with no line feed";
	if (*text == '#' && (!text[1] || text[1] == ' ')) {
		perf_header__read(&script->header, text);
		return NULL;
	}
	if (*text != '\t' && perf_line__parse(&line, text)) {
		script->header.is_in_command = false;
		return read_event(script, &line);
	}
	if (*text == '#' || script->header.is_in_command)
		return NULL;
	if (script->may_have_frames && text != skip_spaces(text) &&
	    perf_frame__parse(&frame, text)) {
		if (script->stack_kind)
			perf_stack__add(&script->stack, &frame);
		return NULL;
	}
	if (script->may_have_frames && is_source_line(text))
		return NULL;
	/* It may have been an event, whose frames must not go to the one before. */
	if (is_after_blank || names_timer(text)) {
		end_event(script);
		script->may_have_frames = true;
	}
	if (names_timer(text))
		return "its sample has no time or no thread, which 'perf record -T' records";
	return "it is neither an event with the fields 'tid' and 'time', nor a frame with 'ip'";
}

static int read_lines(struct perf_script *script, struct text_lines *lines, const char *name)
{
	struct text_line line;
	int result;

	/* Only a symbol or a command is ever too long, and its start will do. */
	while ((result = text_lines__next(lines, &line)) > 0) {
		const char *fault =
			line.has_nul ? "it has a NUL byte" : read_line(script, line.text);

		if (fault)
			skipped_lines__add(&script->skipped, line.number,
					   line.is_unended && script->sched.last_time
						   ? "the file ends in the middle of it"
						   : fault);
		script->is_damaged |= fault && line.is_unended;
		script->error = script->error ?: transcript__error(script->transcript);
		if (script->error)
			return script->error;
	}
	if (result)
		return fail(-result, "cannot read %s: %s", name, strerror(-result));
	if (script->skipped.count && !script->sched.last_time)
		return fail(EINVAL, "%s, line %" PRIu64 ": %s; " ADVICE, name,
			    script->skipped.first[0].number, script->skipped.first[0].why);
	skipped_lines__warn(&script->skipped, name);
	return 0;
}

int perf_script__read(struct perf_script *script, int fd, const char *text_name)
{
	int own = fcntl(fd, F_DUPFD_CLOEXEC, 0), err;
	FILE *in = own < 0 ? NULL : fdopen(own, "r");
	struct text_lines *lines;

	if (!in) {
		err = fail(errno, "cannot read %s: %s", text_name, strerror(errno));
		close_fd(&own);
		return err;
	}
	lines = text_lines__new(in);
	err = read_lines(script, lines, text_name);
	text_lines__free(lines);
	fclose(in);
	return err;
}

static int compare_gaps(const void *left, const void *right)
{
	return COMPARE(*(const u64 *)left, *(const u64 *)right);
}

static u32 find_rate(struct perf_script *script)
{
	u32 hz = script->header.hz[script->timer] ?: script->hz;

	if (!script->timer || hz)
		return script->timer ? hz : 0;
	vec_sort(&script->gaps, compare_gaps);
	hz = script->gaps.count ? perf_timer__hz(PERF_TIMER_CPU_CLOCK,
						 script->gaps.items[script->gaps.count / 2])
				: PERF_DEFAULT_HZ;
	log_warning("%s does not state its rate of samples, which is taken to be %u Hz; record "
		    "with 'perf record -F', and print with 'perf script --header'",
		    script->name, hz);
	return hz;
}

static int write_facts(struct perf_script *script)
{
	const struct perf_header *header = &script->header;
	const char *given[][2] = { { "name", header->host },
				   { "kernel", header->kernel },
				   { "machine", header->machine },
				   { "cpus", header->cpus },
				   { "command", header->command } };
	char *facts[ARRAY_SIZE(given) + 3] = {};
	size_t count = 0;
	int err;

	facts[count++] = xasprintf("sample_hz=%u", find_rate(script));
	facts[count++] = xstrdup(perf_sched_text__scope(&script->sched, header, script->name));
	for (size_t i = 0; i < ARRAY_SIZE(given); i++)
		if (given[i][1])
			facts[count++] = xasprintf("%s=%s", given[i][0], given[i][1]);
	err = transcript__finish(script->transcript, (const char *const *)facts,
				 !script->is_damaged);
	while (count)
		free(facts[--count]);
	return err;
}

int perf_script__finish(struct perf_script *script, u64 total_loss)
{
	end_event(script);
	perf_sched_text__settle_loss(&script->sched, total_loss);
	if (!script->sched.last_time)
		return fail(EINVAL, "%s holds no events; record for longer, or at a higher rate",
			    script->name);
	if (script->samples_left_out)
		log_warning(
			"%s: %s samples of other events, such as '%s', are left out; only those "
			"of one of cycles, cpu-clock and task-clock are taken as time",
			script->name, format_count(script->samples_left_out).text,
			script->event_left_out);
	if (script->threadless_samples)
		log_warning("%s: %s samples are left out, since perf does not tell their thread",
			    script->name, format_count(script->threadless_samples).text);
	script->evidence->clock = script->header.clock;
	return script->error ?: write_facts(script);
}

/* Whether some line is perf's, before any is ftrace's. */
bool is_perf_script(const u8 *start, size_t size)
{
	FILE *stream = size ? fmemopen((void *)start, size, "r") : NULL;
	struct text_lines *lines;
	struct text_line line;
	struct perf_line event;
	bool is_found = false;

	if (!stream)
		return false;
	lines = text_lines__new(stream);
	while (!is_found && text_lines__next(lines, &line) > 0 && !line.has_nul) {
		struct ftrace_line other;

		is_found = scan_text(&line.text, "# perf version : ") ||
			   scan_text(&line.text, "# captured on") ||
			   (*line.text != '#' && perf_line__parse(&event, line.text));
		if (is_found || *line.text == '<' || ftrace_line__parse(&other, line.text))
			break;
		is_found = *line.text != '#' && names_timer(line.text);
	}
	text_lines__free(lines);
	fclose(stream);
	return is_found;
}

int import_perf_script(const char *path, const char *name, struct chunk_sink sink,
		       struct clock_evidence *evidence)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC), err;
	struct perf_script *script;

	if (fd < 0)
		return fail(errno, "cannot open %s: %s", name, strerror(errno));
	script = perf_script__new(name, sink, evidence);
	err = perf_script__read(script, fd, name) ?: perf_script__finish(script, 0);
	perf_script__free(script);
	close(fd);
	return err;
}

// SPDX-License-Identifier: BSD-3-Clause
#include "import/trace_dat_printer.h"

#include <trace-cmd.h>

#include "util/vec.h"

/* Bits of common_flags. */
#define FLAG_HARDIRQ 0x08
#define FLAG_SOFTIRQ 0x10
#define FLAG_NMI 0x40

struct printer {
	FILE *out;
	struct trace_dat_facts *facts;
	struct trace_seq text;
	VEC(struct tracecmd_input *) buffers;
	VEC(const char *) clocks; /* of each */
};

static void note_clock(struct trace_dat_facts *facts, const char *clock)
{
	if (*clock && strcmp(clock, facts->clock) != 0)
		snprintf(*facts->clock ? facts->other_clock : facts->clock, TRACE_DAT_FACT_SIZE,
			 "%s", clock);
}

static void put_on_one_line(FILE *out, const char *text, size_t length)
{
	while (length && text[length - 1] == '\n')
		length--;
	for (const char *end; (end = memchr(text, '\n', length)); text = end + 1) {
		fwrite(text, 1, end - text, out);
		fputs("\\n", out);
		length -= end + 1 - text;
	}
	fwrite(text, 1, length, out);
}

static void put_columns(FILE *out, struct tep_handle *tep, struct tep_record *record)
{
	int tid = tep_data_pid(tep, record), flags = tep_data_flags(tep, record), context = '.';
	char comm[16];

	snprintf(comm, sizeof(comm), "%s", tep_data_comm_from_pid(tep, tid));
	comm[strcspn(comm, "\n")] = '\0';
	if (flags & (FLAG_HARDIRQ | FLAG_NMI))
		context = 'h';
	else if (flags & FLAG_SOFTIRQ)
		context = 's';
	fprintf(out, "%16s-%d [%d] ..%c. %llu.%09llu: ", comm, tid, record->cpu, context,
		record->ts / NS_PER_S, record->ts % NS_PER_S);
}

static int print_record(struct tracecmd_input *buffer, struct tep_record *record, int cpu,
			void *context)
{
	struct tep_handle *tep = tracecmd_get_tep(buffer);
	struct tep_event *event = tep_find_event_by_record(tep, record);
	struct printer *printer = context;
	size_t number = 0;

	while (number < printer->buffers.count - 1 && printer->buffers.items[number] != buffer)
		number++;
	/* An empty buffer's clock does not matter, so it is noted here. */
	note_clock(printer->facts, printer->clocks.items[number]);
	if (record->missed_events)
		fprintf(printer->out, "CPU:%d [LOST %lld EVENTS]\n", record->cpu,
			MAX(record->missed_events, 0));
	if (!event) {
		printer->facts->unknown_events++;
		return 0;
	}
	fprintf(printer->out, "%zu: ", number);
	put_columns(printer->out, tep, record);
	fprintf(printer->out, "%s:%s: ", event->system, event->name);
	trace_seq_reset(&printer->text);
	tep_print_event(tep, &printer->text, record, "%s", TEP_PRINT_INFO);
	put_on_one_line(printer->out, printer->text.buffer, printer->text.len);
	return fputc('\n', printer->out) == EOF ? -1 : 0;
}

bool print_trace_dat(const char *path, FILE *out, struct trace_dat_facts *facts)
{
	struct printer printer = { .out = out, .facts = facts };
	struct trace_dat_header header;
	struct tracecmd_input *top;
	bool is_whole = true;

	tracecmd_set_loglevel(TEP_LOG_NONE);
	/* Plugins are code from the user's home, and change how events are printed. */
	top = tracecmd_open(path, TRACECMD_FL_LOAD_NO_PLUGINS);
	if (!top)
		return false;
	trace_dat_header__read(&header, path);
	memcpy(facts->uname, header.uname, sizeof(facts->uname));
	vec_push(&printer.buffers, top);
	vec_push(&printer.clocks, trace_dat_header__clock(&header, ""));
	for (int i = 0; i < tracecmd_buffer_instances(top); i++) {
		struct tracecmd_input *buffer = tracecmd_buffer_instance_handle(top, i);
		const char *name = tracecmd_buffer_instance_name(top, i);

		is_whole &= buffer && name;
		if (!buffer || !name)
			continue;
		vec_push(&printer.buffers, buffer);
		vec_push(&printer.clocks, trace_dat_header__clock(&header, name));
	}
	trace_seq_init(&printer.text);
	is_whole &= tracecmd_iterate_events_multi(printer.buffers.items, (int)printer.buffers.count,
						  print_record, &printer) >= 0;
	trace_seq_destroy(&printer.text);
	while (printer.buffers.count)
		tracecmd_close(printer.buffers.items[--printer.buffers.count]);
	vec_free(&printer.buffers);
	vec_free(&printer.clocks);
	vec_free(&header.buffers);
	return is_whole;
}

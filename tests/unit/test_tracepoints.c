// SPDX-License-Identifier: BSD-3-Clause
/* Formats and records of tracepoints, sound and damaged. */
#include "store/tracepoint_writer.h"
#include "tests/unit/testing.h"
#include "tests/unit/trace_builder.h"
#include "timeline/sources/tracepoint_layout.h"
#include "timeline/timeline.h"
#include "timeline/value.h"

static const char format[] =
	"name: made_up\nID: 7\nformat:\n"
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
	"\tfield:short delta;\toffset:8;\tsize:2;\tsigned:1;\n"
	"\tfield:unsigned short vec;\toffset:10;\tsize:2;\tsigned:0;\n"
	"\tfield:dev_t dev;\toffset:12;\tsize:4;\tsigned:0;\n"
	"\tfield:const char *const * at;\toffset:16;\tsize:8;\tsigned:0;\n"
	"\tfield:__data_loc char[] path;\toffset:24;\tsize:4;\tsigned:0;\n"
	"\tfield:__u8 address[sizeof(struct in_addr)];\toffset:28;\tsize:4;\tsigned:0;\n\n"
	"print fmt: \"%d %s\", 1 / REC->delta, __print_symbolic(REC->vec, { 0, \"A\" }, { 2, \"B\" })\n";

static const struct {
	struct tracepoint_common common;
	s16 delta;
	u16 vec;
	u32 dev;
	u64 at;
	u32 place;
	u8 address[4];
	char path[8];
} data = { { 7, 0x08, 0, 5 }, -3, 2, 8 << 20 | 1, 0xabc, 5 << 16 | 32, { 10, 0, 0, 1 }, "/tmp" };

static void assert_bytes(const struct value *value, enum value_type type, const char *bytes,
			 size_t size)
{
	assert_int_equal(value->type, type);
	assert_int_equal(value->count, size);
	assert_memory_equal(value->data, bytes, size);
}

static void on_tracepoint(void *context, const struct tracepoint_event *event)
{
	const struct tracepoint_field *fields = event->fields;

	++*(int *)context;
	assert_string_equal(event->label->domain, "system");
	assert_int_equal(event->thread->tid, 5);
	if (event->is_text) {
		assert_string_equal(event->label->name, "printed");
		assert_bytes(&fields[0].value, VALUE_TEXT, "a=1", 3);
		return;
	}
	assert_true(event->is_in_interrupt);
	assert_int_equal(event->field_count, 6);
	assert_string_equal(fields[0].name, "delta");
	assert_int_equal(value__number(&fields[0].value, 0).as_signed, -3);
	assert_bytes(&fields[1].value, VALUE_TEXT, "B", 1);
	assert_bytes(&fields[2].value, VALUE_TEXT, "8,1", 3);
	assert_bytes(&fields[3].value, VALUE_TEXT, "0xabc", 5);
	assert_bytes(&fields[4].value, VALUE_TEXT, "/tmp", 4);
	assert_bytes(&fields[5].value, VALUE_BLOB, "\12\0\0\1", 4);
}

static void feed(struct timeline *timeline)
{
	struct tracepoint_origin origin = { .time = MADE_UP_START + 10, .tid = 5 };
	struct chunk_builder definitions;
	struct made_up_trace trace;
	struct trace_reader *reader;
	struct chunk chunk;
	u64 id;

	made_up__begin(&trace, "");
	chunk_builder__init(&definitions, trace.cpus[0].sink, CHUNK_DEFINITIONS, CHUNK_NO_CPU);
	write_tracepoint_format(&definitions, "system", "made_up", format, &id);
	chunk_builder__flush(&definitions);
	chunk_builder__deinit(&definitions);
	write_tracepoint(&trace.cpus[0], origin, id, &data, sizeof(data));
	write_tracepoint(&trace.cpus[0], origin, id + 1, &data, sizeof(data));
	write_tracepoint(&trace.cpus[0], origin, id, &data, 4);
	write_tracepoint_text(&trace.cpus[0], origin, "system", "printed", "a=1");
	assert_int_equal(trace_reader__open_fd(made_up__end(&trace, 1000), "made up", &reader), 0);
	while (trace_reader__next(reader, ALL_CHUNK_KINDS, &chunk) > 0)
		timeline__feed(timeline, &chunk);
	timeline__finish(timeline);
	trace_reader__close(reader);
}

static void events_reach_the_observer(void **state)
{
	for (int is_live = 0; is_live < 2; is_live++) {
		struct timeline *timeline =
			is_live ? timeline__new_live(NULL) : timeline__new(NULL);
		int seen = 0;

		timeline__observe(timeline, &(struct observer){ .context = &seen,
								.tracepoint = on_tracepoint });
		feed(timeline);
		assert_int_equal(seen, 2);
		assert_int_equal(timeline__summary(timeline)->anomalies[ANOMALY_UNNAMED], 1);
		assert_int_equal(timeline__summary(timeline)->anomalies[ANOMALY_MALFORMED], 1);
		timeline__free(timeline);
	}
}

static void damage_leads_nowhere_outside_the_record(void **state)
{
	static const char letters[] = "0123456789[]* ;\t\n_a\"{}";
	u64 seed = 1;

	for (int round = 0; round < 3000; round++) {
		size_t size = 1 + random_below(&seed, sizeof(data));
		u8 *record = xmemdup(&data, size);
		struct tracepoint_layout *layout;
		struct tracepoint_event event;
		char *text = xstrdup(format);

		for (u64 i = random_below(&seed, 12); i--;)
			text[random_below(&seed, strlen(format))] =
				letters[random_below(&seed, strlen(letters))];
		record[random_below(&seed, size)] = random_next(&seed);
		layout = tracepoint_layout__new(text);
		tracepoint_layout__decode(layout, record, size, &event);
		for (u32 i = 0; i < event.field_count; i++) {
			const struct value *value = &event.fields[i].value;
			size_t offset = (uintptr_t)value->data - (uintptr_t)record;

			assert_true(offset <= size ? offset + value->count <= size
						   : value->count <= TRACEPOINT_MAX_NAME);
		}
		tracepoint_layout__free(layout);
		free(record);
		free(text);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(events_reach_the_observer),
		cmocka_unit_test(damage_leads_nowhere_outside_the_record),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

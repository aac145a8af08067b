// SPDX-License-Identifier: BSD-3-Clause
#include "tests/unit/trace_builder.h"

#include "tests/unit/testing.h"
#include "util/file.h"

static void add(struct made_up_trace *trace, u32 cpu, const void *record)
{
	assert_int_equal(chunk_builder__add(&trace->cpus[cpu], record), 0);
}

static void define(struct chunk_builder *builder, enum name_kind kind, u32 id, char letter)
{
	u64 words[6] = {};
	struct record_names *record = (void *)words;
	struct name_entry *entry = (void *)record->entries;

	*record = (struct record_names){ .head = { RECORD_HEAD(RECORD_NAMES, words) },
					 .pid = MADE_UP_PID };
	*entry = (struct name_entry){ .words = 3, .kind = kind, .id = id };
	entry->text[0] = letter;
	assert_int_equal(chunk_builder__add(builder, &record->head), 0);
}

static void define_alone(void *context, const struct record *record)
{
	struct chunk_builder builder;

	chunk_builder__init(&builder, *(struct chunk_sink *)context, CHUNK_DEFINITIONS,
			    CHUNK_NO_CPU);
	assert_int_equal(chunk_builder__add(&builder, record) ?: chunk_builder__flush(&builder), 0);
	chunk_builder__deinit(&builder);
}

void made_up__begin(struct made_up_trace *trace, const char *names)
{
	trace->writer = (struct trace_writer){ .fd = open_temporary_file(), .name = "made up" };
	made_up__begin_into(trace, trace_writer__sink(&trace->writer), names);
}

void made_up__begin_into(struct made_up_trace *trace, struct chunk_sink sink, const char *names)
{
	struct chunk_builder definitions;

	assert_int_equal(write_host_chunk(&sink, MADE_UP_START,
					  (const char *[]){ "sched=all", "sample_hz=1000", NULL }),
			 0);
	trace->stacks =
		(struct stack_writer){ .define = define_alone, .context = &trace->cpus[0].sink };
	chunk_builder__init(&definitions, sink, CHUNK_DEFINITIONS, CHUNK_NO_CPU);
	define(&definitions, NAME_DOMAIN, 1, 'D');
	for (u32 i = 0; names[i]; i++)
		define(&definitions, NAME_STRING, i + 1, names[i]);
	assert_int_equal(chunk_builder__flush(&definitions), 0);
	chunk_builder__deinit(&definitions);
	for (u32 cpu = 0; cpu < MADE_UP_CPUS; cpu++)
		chunk_builder__init(&trace->cpus[cpu], sink, CHUNK_EVENTS, cpu);
}

void made_up__batch(struct made_up_trace *trace, u32 cpu, u32 tid, u64 sequence, s64 base,
		    const u64 *words, u32 count)
{
	struct record_batch *record = xmalloc(sizeof(*record) + (size_t)count * 8);

	*record = (struct record_batch){
		.head = { RECORD_BATCH, sizeof(*record) / 8 + count, tid,
			  MADE_UP_START + base + event_ticks(words[count - 1]) },
		.pid = MADE_UP_PID,
		.sequence = sequence,
		.base = MADE_UP_START + base,
		.count = count,
	};
	memcpy(record->words, words, (size_t)count * 8);
	add(trace, cpu, record);
	free(record);
}

void made_up__switch(struct made_up_trace *trace, u32 cpu, s64 time, u32 prev, u32 state, u32 next)
{
	add(trace, cpu,
	    &(struct record_switch){ .head = { RECORD_HEAD(RECORD_SWITCH, struct record_switch),
					       prev, MADE_UP_START + time },
				     .prev_pid = prev ? MADE_UP_PID : 0,
				     .next_pid = next ? MADE_UP_PID : 0,
				     .next_tid = next,
				     .prev_state = state,
				     .next_comm = "thread" });
}

void made_up__wake(struct made_up_trace *trace, u32 cpu, s64 time, u32 waker, u32 woken)
{
	add(trace, cpu,
	    &(struct record_wake){ .head = { RECORD_HEAD(RECORD_WAKE, struct record_wake), waker,
					     MADE_UP_START + time },
				   .woken_tid = woken });
}

void made_up__loss(struct made_up_trace *trace, enum loss_kind what, s64 time, s64 until, u64 count)
{
	add(trace, 0,
	    &(struct record_loss){ .head = { RECORD_HEAD(RECORD_LOSS, struct record_loss), 0,
					     MADE_UP_START + time },
				   .until = MADE_UP_START + until,
				   .count = count,
				   .what = what });
}

u32 made_up__stack(struct made_up_trace *trace, const char *functions)
{
	char *copy = xstrdup(functions), *rest = copy;
	u32 frames[STACK_MAX_DEPTH], first = STACK_MAX_DEPTH;

	while (rest && first) {
		const char *name = strsep(&rest, ";");
		bool is_kernel = !strncmp(name, "k:", 2);

		frames[--first] = stack_writer__frame(&trace->stacks, is_kernel ? name + 2 : name,
						      is_kernel ? "[kernel]" : "/bin/made-up",
						      is_kernel ? FRAME_IS_KERNEL : 0, 0);
	}
	free(copy);
	return stack_writer__stack(&trace->stacks, frames + first, STACK_MAX_DEPTH - first);
}

static void add_at_stack(struct made_up_trace *trace, enum record_kind kind, u32 cpu, s64 time,
			 u32 tid, u32 stack)
{
	add(trace, cpu,
	    &(struct record_at_stack){ .head = { RECORD_HEAD(kind, struct record_at_stack), tid,
						 MADE_UP_START + time },
				       .pid = MADE_UP_PID,
				       .stack = stack });
}

void made_up__sample(struct made_up_trace *trace, u32 cpu, s64 time, u32 tid, u32 stack)
{
	add_at_stack(trace, RECORD_SAMPLE, cpu, time, tid, stack);
}

void made_up__blocking(struct made_up_trace *trace, u32 cpu, s64 time, u32 tid, u32 stack)
{
	add_at_stack(trace, RECORD_BLOCKING, cpu, time, tid, stack);
}

void made_up__flush(struct made_up_trace *trace, s64 time)
{
	u64 now = MADE_UP_START + time;

	for (u32 cpu = 0; cpu < MADE_UP_CPUS; cpu++)
		assert_int_equal(chunk_builder__flush(&trace->cpus[cpu]), 0);
	assert_int_equal(write_clock_chunk(&trace->cpus[0].sink,
					   &(struct clock_point){ now, now, now, now, now }, now),
			 0);
}

int made_up__end(struct made_up_trace *trace, s64 time)
{
	made_up__flush(trace, time);
	assert_int_equal(write_end_chunk(&trace->cpus[0].sink, MADE_UP_START + time), 0);
	for (u32 cpu = 0; cpu < MADE_UP_CPUS; cpu++)
		chunk_builder__deinit(&trace->cpus[cpu]);
	stack_writer__deinit(&trace->stacks);
	return trace->writer.fd;
}

// SPDX-License-Identifier: BSD-3-Clause
/* forge KIND: writes a small trace that asks much of its reader, to standard output. */
#include "store/builder.h"
#include "store/codec.h"
#include "store/writer.h"
#include "wire/event.h"

#define START NS_PER_S
#define PID 100
#define BYSTANDER 200
#define FIRST_WORKER 1000
#define WORKERS 100000
#define END_WORD ((u64)OP_SHORT_END << EVENT_OP_SHIFT)

static struct trace_writer writer = { .fd = STDOUT_FILENO, .name = "the output", .advice = "" };
static struct chunk_builder definitions, events;
static struct chunk_sink sink;

static union {
	struct record head;
	struct record_batch batch;
	struct record_names names;
	struct record_stack stack;
	u64 words[BATCH_WORDS + 16];
} any;

static void add_thread_batch(u32 pid, u32 tid, u64 time, u64 sequence, u32 count)
{
	any.batch = (struct record_batch){
		.head = { RECORD_BATCH, sizeof(any.batch) / 8 + count, tid, time },
		.pid = pid,
		.sequence = sequence,
		.base = time,
		.count = count,
	};
	chunk_builder__add(&events, &any.head);
}

static void add_batch(u32 pid, u64 time, u64 sequence, u32 count)
{
	add_thread_batch(pid, pid, time, sequence, count);
}

static u64 begin_word(u64 domain, u64 name)
{
	return (u64)OP_SHORT_BEGIN << EVENT_OP_SHIFT | domain << EVENT_DOMAIN_SHIFT |
	       name << EVENT_NAME_SHIFT;
}

/* The text is the id, as wide as asked. */
static void add_name(u32 pid, u32 kind, u32 id, int width)
{
	struct name_entry *entry = (void *)any.names.entries;
	u16 words = WORDS_FOR(sizeof(*entry) + width + 1);

	any.names = (struct record_names){
		.head = { RECORD_NAMES, sizeof(any.names) / 8 + words, 0, START }, .pid = pid
	};
	*entry = (struct name_entry){ .words = words, .kind = kind, .id = id };
	snprintf(entry->text, width + 1, "%0*u", width, id);
	chunk_builder__add(&definitions, &any.head);
}

static void add_task_record(u32 kind, u32 tid)
{
	struct record_task task = { .head = { RECORD_HEAD(kind, task), tid, START }, .pid = tid };

	chunk_builder__add(&events, &task.head);
}

static void repeat_without_padding(const struct chunk *padded)
{
	const u8 *skipped =
		memmem(padded->payload, padded->header.stored_size, "\x50\x2a\x4d\x18", 4);
	struct chunk chunk = *padded;

	chunk.header.stored_size = skipped - (const u8 *)chunk.payload;
	chunk__seal(&chunk);
	for (int i = 0; i < 1000; i++)
		chunk_sink__write(&sink, &chunk);
}

static void forge_expansion(void)
{
	struct chunk chunk = { .header = { .kind = CHUNK_EVENTS, .first_ns = START } };
	struct encoder *encoder = encoder__new();

	any.head = (struct record){ RECORD_BATCH, BATCH_WORDS, PID, START };
	while (encoder__size(encoder) < CHUNK_MAX_SIZE)
		encoder__add(encoder, &any.head);
	encoder__finish(encoder, &chunk);
	repeat_without_padding(&chunk);
	encoder__free(encoder);
}

/* Headers alone, each of which claims many of the next as its payload. */
static void forge_overlaps(void)
{
	static const u64 zeros[1 << 17];
	struct chunk chunk = { { .kind = CHUNK_EVENTS, .stored_size = sizeof(zeros) - 1 }, zeros };

	chunk__seal(&chunk);
	for (int i = 0; i < 40000; i++)
		fwrite(&chunk.header, sizeof(chunk.header), 1, stdout);
	fflush(stdout);
}

static void forge_threads(void)
{
	for (int i = 0; i < 1000000; i++)
		add_task_record(RECORD_FORK, PID);
}

static void forge_stacks(void)
{
	for (u32 id = 1; id < 120000; id++) {
		any.stack = (struct record_stack){
			{ RECORD_STACK, (sizeof(any.stack) + (size_t)4 * STACK_MAX_DEPTH) / 8 },
			1,
			STACK_MAX_DEPTH
		};
		chunk_builder__add(&definitions, &any.head);
	}
}

/* Each gap in the scheduler's events concerns every thread. */
static void forge_gaps(void)
{
	struct record_loss loss = { .head = { RECORD_HEAD(RECORD_LOSS, loss), 0, START },
				    .count = 1,
				    .what = LOSS_SCHED };

	for (int i = 0; i < 2000; i++)
		add_task_record(RECORD_FORK, PID);
	for (int i = 0; i < 500000; i++)
		chunk_builder__add(&events, &loss.head);
}

static void forge_disorder(void)
{
	for (int i = 200000; i; i--)
		add_batch(PID, START + i, 0, 0);
}

static void forge_names(void)
{
	for (u32 id = 1; id < 80000; id++)
		add_name(PID, NAME_STRING, id, 4000);
}

static void forge_tracks(void)
{
	const size_t count = BATCH_WORDS / 2;

	for (u64 first = 0; first < 300000; first += count) {
		for (size_t i = 0; i < count; i++) {
			any.batch.words[2 * i] = event_long_header(OP_TRACK, 2, 0, 0, 0);
			any.batch.words[2 * i + 1] = first + i + 1;
		}
		add_batch(PID, START + first, 2 * first, BATCH_WORDS);
	}
}

static void forge_writers(void)
{
	any.batch.words[0] = begin_word(0, 0);
	for (u32 pid = 1000; pid < 600000; pid++)
		add_batch(pid, START, 0, 1);
}

/* With a clock point, merge compares sequence numbers, and these all have the same time. */
static void forge_jumps(void)
{
	write_clock_chunk(&sink, &(struct clock_point){ .monotonic = START, .real = 2 * START }, 0);
	any.batch.words[0] = begin_word(0, 0);
	for (u64 i = 0; i < 100000; i++)
		add_batch(PID, START, 2 * i, 1);
}

static void forge_restarts(void)
{
	any.batch.words[0] = begin_word(0, 0);
	for (int i = 0; i < 2500000; i++)
		add_batch(PID, START, 0, 1);
}

static void forge_facts(void)
{
	char *fact = xasprintf("command=%*s", 1 << 20, "");

	for (int i = 0; i < 17; i++)
		write_host_chunk(&sink, START, (const char *[]){ fact, NULL });
	free(fact);
}

static void forge_formats(void)
{
	const u16 words = TRACEPOINT_MAX_SIZE / 8;
	struct record_tracepoint_format *format = xcalloc(words, 8);

	format->head = (struct record){ RECORD_TRACEPOINT_FORMAT, words, 0, START };
	for (format->id = 1; format->id <= 6000; format->id++)
		chunk_builder__add(&definitions, &format->head);
	free(format);
}

/* Each exec concerns every track. */
static void forge_execs(void)
{
	struct record_task exec = { .head = { RECORD_HEAD(RECORD_EXEC, exec), PID, 2 * START },
				    .pid = PID };

	forge_tracks();
	for (int i = 0; i < 100000; i++)
		chunk_builder__add(&events, &exec.head);
}

/* One event of PID's own thread. */
static void add_word(u64 time, u64 word)
{
	static u64 sequence;

	any.batch.words[0] = word;
	add_batch(PID, time, sequence++, 1);
}

/* Each task has a name of its own, which is its number. One takes longer than the others. */
static void forge_labels(void)
{
	u64 time = START;

	for (u32 id = 1; id <= 250000; id++) {
		add_name(PID, NAME_STRING, id, 7);
		add_word(time += 1 << 20, begin_word(0, id));
		add_word(time + (id == 123456 ? 2 : 1), END_WORD);
	}
}

/* A thread that changes its CPU after each task, so that the CPUs' chunks interleave. */
static void forge_migrations(void)
{
	const u64 cpus = 4, round = 3000;

	for (u64 turn = 0; turn < 100; turn++) {
		events.header.cpu = turn % cpus;
		for (u64 i = 0; i < round; i++) {
			u64 task = cpus * (turn / cpus * round + i) + turn % cpus;

			any.batch.words[0] = begin_word(0, 0);
			any.batch.words[1] = END_WORD;
			add_batch(PID, START + task, 2 * task, 2);
		}
		chunk_builder__flush(&events);
	}
}

static void add_switch(u64 time, u32 prev, u32 next)
{
	struct record_switch change = { .head = { RECORD_HEAD(RECORD_SWITCH, change), prev, time },
					.prev_pid = PID,
					.next_pid = PID,
					.next_tid = next };

	chunk_builder__add(&events, &change.head);
}

/* In one task, a thread loses its CPU to each worker in turn, and they all stay runnable. */
static void forge_rivals(void)
{
	u64 time = START;

	add_name(PID, NAME_STRING, 1, 1);
	add_word(time, begin_word(0, 1));
	for (u32 tid = FIRST_WORKER; tid < FIRST_WORKER + WORKERS; tid++) {
		add_switch(time += 10, PID, tid);
		add_switch(time += 10, tid, PID);
	}
	add_word(time, END_WORD);
}

static void add_long_event(u32 tid, u64 time, u64 sequence, u32 op, u32 detail, u64 payload)
{
	any.batch.words[0] = event_long_header(op, 3, 0, 0, detail);
	any.batch.words[1] = 1;
	any.batch.words[2] = payload;
	add_thread_batch(PID, tid, time, sequence, 3);
}

/* The workers meet at a barrier. Then each waits at another, while frames go by. */
static void forge_team(void)
{
	u64 time = START, sequence = 0;

	add_name(PID, NAME_STRING, 1, 1);
	add_switch(time, 0, PID);
	add_long_event(PID, time, sequence, OP_SPAN_BEGIN, SPAN_FRAME, 0);
	add_long_event(PID, ++time, sequence += 3, OP_BARRIER, 0, 1);
	for (u32 i = 0; i < WORKERS; i++)
		add_long_event(FIRST_WORKER + i, time += 100, 0, OP_BARRIER, 0, 1);
	add_long_event(PID, ++time, sequence += 3, OP_SPAN_END, SPAN_FRAME, 0);
	for (u32 i = 0; i < WORKERS; i++)
		add_long_event(FIRST_WORKER + i, ++time, 3, OP_BARRIER, 0, 2);
	for (u32 i = 0; i < WORKERS; i++) {
		add_long_event(PID, ++time, sequence += 3, OP_SPAN_BEGIN, SPAN_FRAME, 0);
		add_long_event(PID, ++time, sequence += 3, OP_BARRIER, 0, 1);
		add_long_event(PID, ++time, sequence += 3, OP_SPAN_END, SPAN_FRAME, 0);
	}
}

/* A worker that is deep in tasks takes the CPU, allocates, and returns from them all. */
static void forge_recursion(void)
{
	const u32 depth = 65000;
	u64 time = START, sequence = 0;

	add_name(PID, NAME_STRING, 1, 1);
	add_name(PID, NAME_STRING, 2, 1);
	for (u32 i = 0; i < depth; i++) {
		any.batch.words[0] = begin_word(0, 2);
		add_thread_batch(PID, FIRST_WORKER, ++time, sequence++, 1);
	}
	add_word(++time, begin_word(0, 1));
	add_switch(++time, PID, FIRST_WORKER);
	for (u32 i = 0; i < depth; i++, sequence += 5) {
		memcpy(any.batch.words,
		       (u64[]){ event_long_header(OP_HEAP, 4, 0, 0, HEAP_ALLOCATE), 0, i + 1, 1,
				END_WORD },
		       5 * sizeof(u64));
		add_thread_batch(PID, FIRST_WORKER, ++time, sequence, 5);
	}
	add_switch(++time, FIRST_WORKER, PID);
	add_word(++time, END_WORD);
}

/* 300 tasks of different names nest. The innermost allocates, and has 140,000 kinds of child. */
static void forge_nestings(void)
{
	const u32 depth = 300;
	u64 time = START, sequence = 0;

	for (u32 id = 1; id <= depth + 140000; id++) {
		u64 *word = any.batch.words;

		add_name(PID, NAME_STRING, id, 6);
		if (id > depth + 1)
			*word++ = END_WORD;
		*word++ = begin_word(0, id);
		if (id == depth)
			word = mempcpy(word,
				       (u64[]){ event_long_header(OP_HEAP, 4, 0, 0, HEAP_ALLOCATE),
						0, 1, 1 },
				       4 * sizeof(u64));
		add_batch(PID, time += 10, sequence, word - any.batch.words);
		sequence += word - any.batch.words;
	}
}

/* The last CPU that Perfetto takes, the next, and none. Each has a switch and a fork. */
static void forge_cpus(void)
{
	static const u32 cpus[] = { 1023, 1024, CHUNK_NO_CPU };

	for (u32 i = 0; i < ARRAY_SIZE(cpus); i++) {
		struct record_task fork = {
			.head = { RECORD_HEAD(RECORD_FORK, fork), FIRST_WORKER + i, START + 1 },
			.pid = PID,
			.other_tid = PID,
			.comm = "worker",
		};

		events.header.cpu = cpus[i];
		chunk_builder__add(&events, &fork.head);
		if (cpus[i] != CHUNK_NO_CPU)
			add_switch(START + 2, 0, FIRST_WORKER + i);
		chunk_builder__flush(&events);
	}
}

/* The last CPU and the last time that there can be. */
static void forge_extremes(void)
{
	struct record_switch change = { .head = { RECORD_HEAD(RECORD_SWITCH, change), PID, START },
					.prev_pid = PID,
					.next_pid = UINT32_MAX,
					.next_tid = UINT32_MAX };

	events.header.cpu = CHUNK_MAX_CPUS - 1;
	any.batch.words[0] = begin_word(0, 0);
	add_batch(PID, START, 0, 1);
	chunk_builder__add(&events, &change.head);
	change.head.time = UINT64_MAX;
	chunk_builder__add(&events, &change.head);
	any.batch.words[0] = END_WORD;
	add_batch(PID, UINT64_MAX, 1, 1);
}

static void add_bystander(void)
{
	add_name(BYSTANDER, NAME_STRING, 7, 3);
	any.batch.words[0] = begin_word(0, 7);
	any.batch.words[1] = END_WORD | 1;
	add_batch(BYSTANDER, 2 * START, 0, 2);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*forge)(void);
	} kinds[] = {
		{ "expansion", forge_expansion }, { "overlaps", forge_overlaps },
		{ "threads", forge_threads },	  { "stacks", forge_stacks },
		{ "gaps", forge_gaps },		  { "disorder", forge_disorder },
		{ "names", forge_names },	  { "tracks", forge_tracks },
		{ "extremes", forge_extremes },	  { "writers", forge_writers },
		{ "jumps", forge_jumps },	  { "restarts", forge_restarts },
		{ "facts", forge_facts },	  { "formats", forge_formats },
		{ "execs", forge_execs },	  { "migrations", forge_migrations },
		{ "labels", forge_labels },	  { "rivals", forge_rivals },
		{ "team", forge_team },		  { "recursion", forge_recursion },
		{ "nestings", forge_nestings },	  { "cpus", forge_cpus },
	};

	sink = trace_writer__sink(&writer);
	chunk_builder__init(&definitions, sink, CHUNK_DEFINITIONS, CHUNK_NO_CPU);
	chunk_builder__init(&events, sink, CHUNK_EVENTS, 0);
	for (size_t i = 0; argc == 2 && i < ARRAY_SIZE(kinds); i++) {
		if (strcmp(argv[1], kinds[i].name) != 0)
			continue;
		write_host_chunk(&sink, START, (const char *[]){ NULL });
		kinds[i].forge();
		add_bystander();
		return chunk_builder__flush(&definitions) || chunk_builder__flush(&events) ||
		       write_end_chunk(&sink, 3 * START);
	}
	return 2;
}

// SPDX-License-Identifier: BSD-3-Clause
/* forge KIND: writes a small trace that asks much of its reader, to standard output. */
#include "store/builder.h"
#include "store/codec.h"
#include "store/writer.h"
#include "wire/event.h"

#define START NS_PER_S
#define PID 100
#define BYSTANDER 200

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

static void add_batch(u32 pid, u64 time, u64 sequence, u32 count)
{
	any.batch = (struct record_batch){
		.head = { RECORD_BATCH, sizeof(any.batch) / 8 + count, pid, time },
		.pid = pid,
		.sequence = sequence,
		.base = time,
		.count = count,
	};
	chunk_builder__add(&events, &any.head);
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
	any.batch.words[0] = (u64)OP_SHORT_END << EVENT_OP_SHIFT;
	add_batch(PID, UINT64_MAX, 1, 1);
}

static void add_bystander(void)
{
	add_name(BYSTANDER, NAME_STRING, 7, 3);
	any.batch.words[0] = begin_word(0, 7);
	any.batch.words[1] = (u64)OP_SHORT_END << EVENT_OP_SHIFT | 1;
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
		{ "facts", forge_facts },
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

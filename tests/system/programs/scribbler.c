// SPDX-License-Identifier: BSD-3-Clause
/*
 * scribbler SCENARIO PROBE SEED [FILE...]
 *
 * A child forges a batch and a table of names, and shows them at the collector's probe, which is in
 * the function at offset PROBE. It takes turns on one CPU with its parent, which behaves well.
 */
#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "support.h"
#include "wire/batch.h"
#include "wire/event.h"

#define TURNS 100
#define TRACKS 10

static void (*show)(const void *batch);
static struct batch batch;
static struct name_table table;
static char **files;
static u64 state;

/* Each parameter is a pair of the one before, so the name is terabytes long when demangled. */
#define PAIR(n) "S_IS" #n "_S" #n "_E"
#define PAIRS(a, b, c, d, e, f, g) PAIR(a) PAIR(b) PAIR(c) PAIR(d) PAIR(e) PAIR(f) PAIR(g)
void doubling(void) __asm__("_Z8doublingSt4pairIiiE" PAIRS(0, 1, 2, 3, 4, 5, 6)
				    PAIRS(7, 8, 9, A, B, C, D) PAIRS(E, F, G, H, I, J, K)
					    PAIRS(L, M, N, O, P, Q, R) PAIRS(S, T, U, V, W, X, Y));

void doubling(void)
{
}

static u64 draw(void)
{
	state ^= state << 13;
	state ^= state >> 7;
	return state ^= state << 17;
}

/* Of any magnitude, or an extreme. */
static u64 draw_wild(void)
{
	u64 number = draw() >> draw() % 64;

	return (u64[]){ 0, UINT64_MAX, number, -number, number }[draw() % 5];
}

static void renew(void)
{
	u64 events = batch_fill_events(batch.header.fill);

	batch.header = (struct batch_header){ .magic = BATCH_MAGIC,
					      .fill = events << BATCH_FILL_WORD_BITS,
					      .first_event = events,
					      .base = clock_ns(CLOCK_MONOTONIC),
					      .names = (uintptr_t)&table };
}

static void flush(void)
{
	show(&batch);
	renew();
}

static void append(const u64 *words, u32 count)
{
	if (batch_fill_words(batch.header.fill) + count > BATCH_WORDS)
		flush();
	memcpy(batch.words + batch_fill_words(batch.header.fill), words, (size_t)count * 8);
	batch.header.fill += BATCH_FILL_ONE_EVENT + count;
}

static void append_begin(u64 domain, u64 name)
{
	append(&(u64){ (u64)OP_SHORT_BEGIN << EVENT_OP_SHIFT | domain << EVENT_DOMAIN_SHIFT |
		       name << EVENT_NAME_SHIFT },
	       1);
}

static void append_task(u64 domain, u64 name)
{
	append_begin(domain, name);
	append(&(u64){ (u64)OP_SHORT_END << EVENT_OP_SHIFT }, 1);
}

static struct name_entry *define(u32 kind, u32 id, const char *text)
{
	size_t size = (sizeof(struct name_entry) + strlen(text) + 8) & ~7UL;
	size_t room = NAME_BLOCK_SIZE - table.size % NAME_BLOCK_SIZE;
	struct name_entry *entry;

	table.size += size > room ? room : 0;
	entry = (void *)(uintptr_t)(table.entries + table.size);
	*entry = (struct name_entry){ .words = size / 8, .kind = kind, .id = id };
	memcpy(entry->text, text, strlen(text));
	table.size += size;
	return entry;
}

static void append_noise(void)
{
	u32 count = 2 + draw() % 12;
	u64 words[16];

	for (u32 i = 2; i < count; i++)
		words[i] = draw() % 2 ? draw() % 3 : draw_wild();
	words[0] = event_long_header(draw() % 26, count, draw() % 16, 0, draw() >> draw() % 64) |
		   draw() % 1000;
	words[1] = draw() % 8 << 32 | draw() % 64;
	if (draw() % 200 == 0)
		words[0] = draw();
	append(words, count);
}

static void scribble(int turn)
{
	for (int i = 0; i < 8; i++) {
		struct name_entry *entry = define(draw() % 16, draw() % 64, "ff 10 \033[2J\xff");

		entry->owner = draw() % 64;
		entry->detail = draw_wild();
		if (draw() % 50 == 0)
			entry->words = draw_wild();
		for (int event = 0; event < 20; event++)
			append_noise();
		batch.header.clock = draw() % 3;
		batch.header.base = draw() % 2 ? draw_wild() : batch.header.base;
		batch.header.dropped = draw() % 8 ? 0 : draw_wild();
		batch.header.track = draw() % 4 ? 0 : draw_wild();
		batch.header.name_version = draw();
		batch.thread_name[draw() % 8] = (char)draw();
		if (draw() % 4 == 0) {
			struct batch_header sound = batch.header;

			((u64 *)&batch.header)[draw() % (sizeof(batch.header) / 8)] = draw_wild();
			show(&batch);
			batch.header = sound;
		}
		flush();
	}
}

static void fire_wildly(int turn)
{
	const u64 places[] = { draw_wild(), (uintptr_t)&batch + draw() % sizeof(batch),
			       table.entries + NAME_TABLE_MAX_SIZE - draw() % 64, (uintptr_t)show };
	struct name_table sound = table;

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		show((const void *)(uintptr_t)places[i]);
		flush();
		append_task(0, 0);
		table = (struct name_table){ draw_wild(), draw_wild(), draw_wild() };
		flush();
	}
	table = sound;
	/* Enough, over all turns, to take a count of loss past 2^53. */
	batch.header.fill = UINT64_MAX << BATCH_FILL_WORD_BITS;
	renew();
	flush();
	batch.header.fill = 0;
	renew();
}

/* A time of 0 is also how a chunk's header says that it has none yet. */
static void backdate(int turn)
{
	append_task(0, 0);
	batch.header.base = 0;
	batch.header.clock = turn % 2;
	flush();
}

/* Uses up the open spans and the room for arguments that all processes share. */
static void hoard(int turn)
{
	static u64 argument[BATCH_WORDS / 2];

	if (turn >= TRACKS)
		return;
	define(NAME_TRACK, turn + 1, "track");
	append((u64[]){ event_long_header(OP_TRACK, 2, 0, 0, 0), turn + 1 }, 2);
	batch.header.track = turn + 1;
	for (int i = 0; i < 60000; i++) {
		u32 words = turn < 3 ? ARRAY_SIZE(argument) : 3;

		append_begin(0, 0);
		batch.header.track = turn + 1;
		argument[0] = event_long_header(OP_METADATA, words, 0, 0, VALUE_BLOB);
		if (i < 700)
			append(argument, words);
		batch.header.track = turn + 1;
	}
	flush();
	batch.header.track = turn + 1;
}

static void flood_names(int turn)
{
	char text[4000];

	for (int i = 0; i < 500; i++) {
		snprintf(text, sizeof(text), "%03990d", turn * 500 + i);
		define(NAME_STRING, turn * 500 + i + 1, text);
	}
	append_task(0, 1);
	flush();
}

static void define_code(u32 id, const char *path, u64 address)
{
	char text[NAME_MAX_LENGTH];

	snprintf(text, sizeof(text), " %llx %s", (unsigned long long)address, path);
	define(NAME_CODE, id, "");
	define(NAME_CODE_PLACE, id + 1, text)->owner = id;
	append_task(0, id);
}

static void name_files(int turn)
{
	const struct link_map *program = _r_debug.r_map;

	for (u32 i = 0; !turn && files[i]; i++)
		define_code(2 * i + 1, files[i], (uintptr_t)doubling - program->l_addr);
	flush();
}

static void find_probe(const char *offset)
{
	void *collector = dlopen(getenv("INTEL_LIBITTNOTIFY64"), RTLD_NOW);
	struct link_map *map;

	require(collector && !dlinfo(collector, RTLD_DI_LINKMAP, &map));
	show = (void (*)(const void *))(map->l_addr + strtoul(offset, NULL, 16));
}

static void misbehave(void (*take_turn)(int), int from_parent, int to_parent)
{
	char token;

	table.entries = (uintptr_t)mmap(NULL, NAME_TABLE_MAX_SIZE, PROT_READ | PROT_WRITE,
					MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	renew();
	flush();
	for (int turn = 0; read(from_parent, &token, 1) == 1; turn++) {
		take_turn(turn);
		require(write(to_parent, &token, 1) == 1);
	}
	_exit(0);
}

static void behave(int to_child, int from_child)
{
	char token = 0, name[16];

	for (int turn = 0; turn < TURNS; turn++) {
		require(write(to_child, &token, 1) == 1 && read(from_child, &token, 1) == 1);
		snprintf(name, sizeof(name), "nap %d", turn / 10);
		begin(name);
		__itt_metadata_str_add(test_domain(), __itt_null, handle("key"), "value", 5);
		usleep(2000);
		end();
		emit_tasks("work", 10);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*take_turn)(int turn);
	} ways[] = { { "scribble", scribble }, { "wild", fire_wildly },	 { "backdate", backdate },
		     { "hoard", hoard },       { "names", flood_names }, { "files", name_files } };
	int down[2], up[2], status;
	size_t way = 0;

	require(argc >= 4 && !pipe(down) && !pipe(up));
	while (strcmp(ways[way].name, argv[1]) != 0)
		require(++way < ARRAY_SIZE(ways));
	find_probe(argv[2]);
	state = strtoull(argv[3], NULL, 10) * 0x9e3779b97f4a7c15 | 1;
	files = argv + 4;
	keep_to_this_cpu();
	if (!fork()) {
		close(down[1]);
		misbehave(ways[way].take_turn, down[0], up[1]);
	}
	close(up[1]);
	behave(down[1], up[0]);
	close(down[1]);
	require(wait(&status) > 0 && !status);
	dprintf(STDERR_FILENO, "behaved: %d\n", getpid());
	return 0;
}

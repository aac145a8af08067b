// SPDX-License-Identifier: BSD-3-Clause
#include "tests/unit/scene.h"

#include "render/findings.h"
#include "store/builder.h"
#include "store/reader.h"
#include "store/stack_writer.h"
#include "store/writer.h"
#include "tests/unit/testing.h"
#include "util/file.h"

#define DOMAIN_ID 1

struct player {
	char comm[COMM_SIZE];
	u32 pid, tid;
	u64 sequence;
	VEC(const char *) names; /* of its process, if it is the first */
	struct chunk_builder cpu;
};

static struct {
	struct trace_writer writer;
	struct chunk_builder definitions;
	struct stack_writer stacks;
	VEC(struct player *) players;
	s64 now;
	struct trace_reader *reader;
	struct timeline *timeline;
	struct why why;
	struct output text;
} scene;

static struct player *find(u32 tid)
{
	vec_for_each(player, &scene.players)
		if ((*player)->tid == tid)
			return *player;
	return NULL;
}

static void define(void *context, const struct record *record)
{
	assert_int_equal(chunk_builder__add(&scene.definitions, record), 0);
}

void scene_begin(void)
{
	scene_free(NULL);
	scene.now = SCENE_START;
	scene.writer = (struct trace_writer){ .fd = open_temporary_file(), .name = "scene" };
	chunk_builder__init(&scene.definitions, trace_writer__sink(&scene.writer),
			    CHUNK_DEFINITIONS, CHUNK_NO_CPU);
	assert_int_equal(write_host_chunk(&scene.definitions.sink, SCENE_START,
					  (const char *[]){ "sched=all", "cpus=64", NULL }),
			 0);
	scene.stacks = (struct stack_writer){ .define = define };
}

void pass_ms(double ms)
{
	scene.now += (s64)(ms * NS_PER_MS);
}

s64 scene_now(void)
{
	return scene.now;
}

static void add_on(struct player *player, struct record *record)
{
	record->time = scene.now += NS_PER_US;
	assert_int_equal(chunk_builder__add(&player->cpu, record), 0);
}

void scene_add(struct record *record)
{
	add_on(find(record->tid), record);
}

static void switch_on(struct player *host, const struct player *prev, u32 state,
		      const struct player *next)
{
	struct record_switch record = { .head = { RECORD_HEAD(RECORD_SWITCH, record),
						  prev ? prev->tid : 0 },
					.prev_pid = prev ? prev->pid : 0,
					.prev_state = state };

	if (next) {
		record.next_pid = next->pid;
		record.next_tid = next->tid;
		memcpy(record.next_comm, next->comm, COMM_SIZE);
	}
	add_on(host, &record.head);
}

static void define_name(u32 pid, enum name_kind kind, u32 id, const char *text)
{
	u64 words[12] = {};
	struct record_names *record = (void *)words;
	struct name_entry *entry = (void *)record->entries;

	*record = (struct record_names){ .head = { RECORD_HEAD(RECORD_NAMES, words) }, .pid = pid };
	*entry = (struct name_entry){ .words = ARRAY_SIZE(words) - sizeof(*record) / 8,
				      .kind = kind,
				      .id = id };
	memcpy(entry->text, text, strlen(text));
	define(NULL, &record->head);
}

u32 actor(const char *name, u32 pid)
{
	struct player *player = xcalloc(1, sizeof(*player));

	player->pid = player->tid = pid;
	while (find(player->tid))
		player->tid++;
	if (player->tid == pid)
		define_name(pid, NAME_DOMAIN, DOMAIN_ID, "app");
	memcpy(player->comm, name, strnlen(name, COMM_SIZE - 1));
	chunk_builder__init(&player->cpu, scene.definitions.sink, CHUNK_EVENTS,
			    scene.players.count);
	vec_push(&scene.players, player);
	switch_on(player, NULL, SWITCH_RUNNABLE, player);
	return player->tid;
}

static u32 name_id(u32 pid, const char *name)
{
	struct player *first = find(pid);

	if (!name)
		return 0;
	vec_for_each(known, &first->names)
		if (!strcmp(*known, name))
			return known - first->names.items + 1;
	vec_push(&first->names, name);
	define_name(pid, NAME_STRING, first->names.count, name);
	return first->names.count;
}

struct event {
	u32 op, detail;
	const char *name;
	u64 id, other;
	const u64 *payload;
};

static void emit(u32 tid, struct event event)
{
	struct player *player = find(tid);
	u64 words[sizeof(struct record_batch) / 8 + 9] = {};
	struct record_batch *batch = (void *)words;
	u32 count = event.payload ? 9 : 8;

	*batch = (struct record_batch){ .head = { RECORD_BATCH, sizeof(*batch) / 8 + count, tid },
					.pid = player->pid,
					.sequence = player->sequence++,
					.base = scene.now + NS_PER_US,
					.count = 1 };
	batch->words[0] =
		event_long_header(event.op, count, EVENT_HAS_ID | EVENT_HAS_OTHER, 0, event.detail);
	batch->words[1] = (u64)DOMAIN_ID << 32 | name_id(player->pid, event.name);
	batch->words[2] = event.id;
	batch->words[5] = event.other;
	batch->words[8] = event.payload ? *event.payload : 0;
	add_on(player, &batch->head);
}

void task_with(u32 tid, const char *name, u64 id, u64 parent)
{
	emit(tid, (struct event){ OP_TASK_BEGIN, 0, name, id, parent });
}

void task(u32 tid, const char *name)
{
	task_with(tid, name, 0, 0);
}

void task_end(u32 tid)
{
	emit(tid, (struct event){ OP_TASK_END });
}

void work(u32 tid, const char *name, double ms)
{
	task(tid, name);
	pass_ms(ms);
	task_end(tid);
}

void overlapped(u32 tid, const char *name, u64 id, u64 parent)
{
	emit(tid, (struct event){ OP_SPAN_BEGIN, SPAN_OVERLAPPED, name, id, parent });
}

void overlapped_end(u32 tid, u64 id)
{
	emit(tid, (struct event){ OP_SPAN_END, SPAN_OVERLAPPED, .id = id });
}

void resume(u32 tid, u64 id, double ready_for_ms)
{
	const u64 ns = ready_for_ms < 0 ? 0 : (u64)(ready_for_ms * NS_PER_MS);

	emit(tid, (struct event){ OP_RESUME, .id = id, .payload = ready_for_ms < 0 ? NULL : &ns });
}

void suspend(u32 tid)
{
	emit(tid, (struct event){ OP_SUSPEND });
}

void relate(u32 tid, u64 head, enum relation relation, u64 tail)
{
	emit(tid, (struct event){ OP_RELATION, relation, NULL, head, tail });
}

void argument(u32 tid, u64 id, const char *key, u64 value)
{
	emit(tid, (struct event){ OP_METADATA, VALUE_U64, key, id, .payload = &value });
}

void lose_events(u32 tid)
{
	find(tid)->sequence++;
}

void block(u32 tid)
{
	switch_on(find(tid), find(tid), SWITCH_SLEEPING, NULL);
}

void block_at(u32 tid, const char *function)
{
	u32 frame = stack_writer__frame(&scene.stacks, function, "/bin/app", 0, 0);
	struct record_at_stack record = { .head = { RECORD_HEAD(RECORD_BLOCKING, record), tid },
					  .pid = find(tid)->pid,
					  .stack = stack_writer__stack(&scene.stacks, &frame, 1) };

	scene_add(&record.head);
	block(tid);
}

static void add_wake(struct player *host, u32 waker, u32 tid)
{
	struct record_wake record = { .head = { RECORD_HEAD(RECORD_WAKE, record), waker },
				      .woken_tid = tid,
				      .context = waker ? WAKE_BY_THREAD : WAKE_BY_HARDIRQ };

	add_on(host, &record.head);
}

void wake(u32 waker, u32 tid)
{
	add_wake(find(waker ?: tid), waker, tid);
	switch_on(find(tid), NULL, SWITCH_RUNNABLE, find(tid));
}

void wake_behind(u32 waker, u32 tid, u32 rival)
{
	add_wake(find(tid), 0, rival);
	switch_on(find(tid), NULL, SWITCH_RUNNABLE, find(rival));
	add_wake(find(waker), waker, tid);
}

void describe(u32 tid, struct record_wait wait, const void *data)
{
	u64 words[32] = {};
	struct record_wait *record = (void *)words;

	*record = wait;
	record->head = (struct record){ RECORD_HEAD(RECORD_WAIT, words), tid };
	record->abi = ABI_X86_64;
	memcpy(record->data, data ?: "", data ? MIN(wait.size, 64U) : 0);
	scene_add(&record->head);
}

void wake_from(u32 host, u32 tid, enum wake_source source, u32 sender)
{
	struct record_sourced_wake record = {
		{ { RECORD_HEAD(RECORD_WAKE, record), host }, tid, .context = WAKE_BY_SOFTIRQ },
		sender,
		source
	};

	scene_add(&record.wake.head);
	wake(0, tid);
}

void begin_preemption(u32 tid, u32 rival)
{
	add_wake(find(tid), 0, rival);
	switch_on(find(tid), find(tid), SWITCH_PREEMPTED, find(rival));
}

void end_preemption(u32 tid, u32 rival)
{
	switch_on(find(tid), find(rival), SWITCH_SLEEPING, find(tid));
}

void preempt(u32 tid, u32 rival, double ms)
{
	begin_preemption(tid, rival);
	pass_ms(ms);
	end_preemption(tid, rival);
}

void lose(enum loss_kind what, double ms)
{
	struct record_loss record = { .head = { RECORD_HEAD(RECORD_LOSS, record) },
				      .until = scene.now + (s64)(ms * NS_PER_MS),
				      .count = 1,
				      .what = what };

	add_on(scene.players.items[0], &record.head);
}

struct trace_reader *scene_end(void)
{
	if (scene.reader)
		return scene.reader;
	assert_int_equal(chunk_builder__flush(&scene.definitions), 0);
	vec_for_each(player, &scene.players)
		assert_int_equal(chunk_builder__flush(&(*player)->cpu), 0);
	assert_int_equal(write_end_chunk(&scene.definitions.sink, scene.now + NS_PER_US), 0);
	assert_int_equal(trace_reader__open_fd(scene.writer.fd, "scene", &scene.reader), 0);
	return scene.reader;
}

const struct why *explain(const char *glob, u32 count)
{
	const struct why_options options = { glob, count ?: 5, count };

	why__free(&scene.why);
	timeline__free(scene.timeline);
	scene.timeline = timeline__new(NULL);
	assert_int_equal(why__run(&scene.why, &options, scene.timeline, scene_end()), 0);
	return &scene.why;
}

const char *explanation(const struct why *why)
{
	if (scene.text.buffer)
		output__discard(&scene.text);
	output__open_memory(&scene.text);
	print_findings(&scene.text, why);
	output__char(&scene.text, '\0');
	return scene.text.buffer;
}

int scene_free(void **state)
{
	if (!scene.now)
		return 0;
	why__free(&scene.why);
	timeline__free(scene.timeline);
	trace_reader__close(scene_end());
	vec_for_each(player, &scene.players) {
		chunk_builder__deinit(&(*player)->cpu);
		vec_free(&(*player)->names);
		free(*player);
	}
	vec_free(&scene.players);
	chunk_builder__deinit(&scene.definitions);
	stack_writer__deinit(&scene.stacks);
	if (scene.text.buffer)
		output__discard(&scene.text);
	memset(&scene, 0, sizeof(scene));
	return 0;
}

// SPDX-License-Identifier: BSD-3-Clause
/* The live timeline: its lag, late names, and its memory under churn. */
#include <malloc.h>

#include "tests/unit/testing.h"
#include "tests/unit/trace_builder.h"
#include "timeline/timeline.h"
#include "wire/names.h"

#define ROUND (100 * NS_PER_MS)
#define CHILDREN_PER_ROUND 10
#define TRACK_ID 2

/* Only AddressSanitizer has it, and then mallinfo2 knows nothing. */
size_t sanitizer_bytes(void) __asm__("__sanitizer_get_current_allocated_bytes")
	__attribute__((weak));

struct origin {
	u32 pid, image, track;
	u64 sequence;
};

struct live {
	struct made_up_trace trace;
	struct chunk_builder definitions;
	struct timeline *timeline;
	s64 time;
	u64 whole, cut, misnamed, sweeps, whole_at_alarm;
	u32 top_index;
	char last_name[32];
	/* Of the first task that ended. */
	const struct label *held_label;
	const struct thread *held_thread;
};

static size_t allocated_bytes(void)
{
	return sanitizer_bytes ? sanitizer_bytes() : mallinfo2().uordblks + mallinfo2().hblkhd;
}

static void on_span_end(void *context, struct span *span)
{
	const struct process *process = span->thread->process;
	const u32 indexes[] = { span->label->index, span->thread->index, process->index,
				span->track ? span->track->index : 0 };
	struct live *live = context;

	++*(span->cut ? &live->cut : &live->whole);
	snprintf(live->last_name, sizeof(live->last_name), "%s", span->label->name);
	live->misnamed += strtoul(span->label->name, NULL, 10) != process->pid;
	for (size_t i = 0; i < ARRAY_SIZE(indexes); i++)
		live->top_index = MAX(live->top_index, indexes[i]);
	live->held_label = live->held_label ?: span->label;
	live->held_thread = live->held_thread ?: span->thread;
}

static void on_sweep(void *context)
{
	struct live *live = context;

	live->sweeps++;
	timeline__keep_label(live->held_label);
	timeline__keep_thread(live->held_thread);
}

static void on_alarm(void *context, s64 time)
{
	struct live *live = context;

	live->whole_at_alarm = live->whole;
}

static int feed(void *context, const struct chunk *chunk)
{
	timeline__feed(context, chunk);
	return 0;
}

static void begin(struct live *live)
{
	struct chunk_sink sink = { feed, timeline__new_live(NULL) };

	*live = (struct live){ .timeline = sink.context };
	timeline__observe(live->timeline, &(struct observer){ .context = live,
							      .span_end = on_span_end,
							      .alarm = on_alarm,
							      .sweep = on_sweep });
	made_up__begin_into(&live->trace, sink, "");
	chunk_builder__init(&live->definitions, sink, CHUNK_DEFINITIONS, CHUNK_NO_CPU);
}

static void end(struct live *live)
{
	made_up__end(&live->trace, live->time);
	chunk_builder__deinit(&live->definitions);
	timeline__free(live->timeline);
}

static void end_rounds(struct live *live, int count)
{
	assert_int_equal(chunk_builder__flush(&live->definitions), 0);
	while (count--) {
		live->time = (live->time / ROUND + 1) * ROUND;
		made_up__flush(&live->trace, live->time);
	}
}

static struct record head_of(struct live *live, enum record_kind kind, size_t size, u32 tid)
{
	live->time += 100;
	return (struct record){ kind, size / 8, tid, MADE_UP_START + live->time };
}

static void add(struct live *live, const void *record)
{
	assert_int_equal(chunk_builder__add(&live->trace.cpus[0], record), 0);
}

/* Its text is "PID IMAGE ID". */
static void define(struct live *live, u32 pid, u32 image, enum name_kind kind, u32 id)
{
	u64 words[9] = {};
	struct record_names *record = (void *)words;
	struct name_entry *entry = (void *)record->entries;

	*record =
		(struct record_names){ head_of(live, RECORD_NAMES, sizeof(words), 0), pid, image };
	*entry = (struct name_entry){ .words = 6, .kind = kind, .id = id };
	snprintf(entry->text, 32, "%u %u %u", pid, image, id);
	assert_int_equal(chunk_builder__add(&live->definitions, &record->head), 0);
}

static void define_image(struct live *live, u32 pid, u32 image)
{
	define(live, pid, image, NAME_DOMAIN, 1);
	define(live, pid, image, NAME_STRING, 1);
	define(live, pid, image, NAME_TRACK, TRACK_ID);
}

static void happen(struct live *live, enum record_kind kind, u32 pid, u32 tid, u32 flags)
{
	struct record_task record = { head_of(live, kind, sizeof(record), tid), .pid = pid,
				      .flags = TASK_IS_TARGET | flags };

	snprintf(record.comm, sizeof(record.comm), "t%u", tid);
	add(live, &record);
}

/* A batch of one event. */
static void emit(struct live *live, u32 tid, struct origin from, u64 word)
{
	struct record_batch batch = {
		.pid = from.pid, .image = from.image, .track = from.track, .sequence = from.sequence
	};
	u64 words[sizeof(batch) / 8 + 1];

	batch.head = head_of(live, RECORD_BATCH, sizeof(words), tid);
	batch.base = batch.head.time;
	batch.count = 1;
	memcpy(words, &batch, sizeof(batch));
	words[ARRAY_SIZE(words) - 1] = word;
	add(live, words);
}

static void emit_task(struct live *live, u32 tid, struct origin from)
{
	emit(live, tid, from, begin_word(1, 0));
	from.sequence++;
	emit(live, tid, from, end_word(0));
}

static void stays_one_round_behind(void **state)
{
	struct live live;

	begin(&live);
	define_image(&live, 7, 1);
	emit_task(&live, 7, (struct origin){ .pid = 7, .image = 1 });
	timeline__set_alarm(live.timeline, MADE_UP_START + live.time + 1);
	emit_task(&live, 8, (struct origin){ .pid = 7, .image = 1 });
	end_rounds(&live, 1);
	assert_int_equal(live.whole, 0);
	end_rounds(&live, 1);
	assert_int_equal(live.whole, 2);
	assert_int_equal(live.whole_at_alarm, 1);
	end(&live);
}

static void waits_a_second_for_names(void **state)
{
	struct live live;

	begin(&live);
	emit_task(&live, 7, (struct origin){ .pid = 7, .image = 1 });
	end_rounds(&live, 8);
	assert_int_equal(live.whole, 0);
	define_image(&live, 7, 1);
	end_rounds(&live, 1);
	assert_string_equal(live.last_name, "7 1 1");

	emit_task(&live, 9, (struct origin){ .pid = 9, .image = 2 });
	end_rounds(&live, 11);
	assert_string_equal(live.last_name, "(unknown)");
	end(&live);
}

/* Four tasks: of a child, of its thread whose exit is lost, and in two long-lived processes. */
static void churn(struct live *live, u32 pid)
{
	happen(live, RECORD_FORK, pid, pid, 0);
	define_image(live, pid, pid);
	emit_task(live, pid, (struct origin){ .pid = pid, .image = pid, .track = TRACK_ID });
	happen(live, RECORD_FORK, pid, pid + 1, 0);
	emit(live, pid + 1, (struct origin){ .pid = pid, .image = pid }, begin_word(1, 0));
	happen(live, RECORD_EXIT, pid, pid, TASK_IS_LAST);

	happen(live, RECORD_FORK, 7, pid + 2, 0);
	emit_task(live, pid + 2, (struct origin){ .pid = 7, .image = 1 });
	happen(live, RECORD_EXIT, 7, pid + 2, 0);

	happen(live, RECORD_EXEC, 8, 8, 0);
	define_image(live, 8, pid);
	emit_task(live, 8, (struct origin){ .pid = 8, .image = pid, .track = TRACK_ID });
}

/* Returns the most memory that was in use. */
static size_t churn_for(struct live *live, u32 *pid, int rounds)
{
	size_t peak = 0;

	while (rounds--) {
		for (int i = 0; i < CHILDREN_PER_ROUND; i++, *pid += 3)
			churn(live, *pid);
		end_rounds(live, 1);
		peak = MAX(peak, allocated_bytes());
	}
	return peak;
}

static void memory_is_flat_under_churn(void **state)
{
	/* The clock map takes 4,096 rounds to reach its full size. */
	const u64 rounds = 5000, children = 2 * rounds * CHILDREN_PER_ROUND;
	struct live live;
	size_t early, late;
	u32 pid = 1000;

	begin(&live);
	happen(&live, RECORD_FORK, 7, 7, 0);
	define_image(&live, 7, 1);
	emit(&live, 7, (struct origin){ .pid = 7, .image = 1 }, begin_word(1, 0));
	early = churn_for(&live, &pid, rounds);
	late = churn_for(&live, &pid, rounds);
	assert_in_range(late, 1, early + children); /* not even two bytes each */
	assert_in_range(live.top_index, 1, 2000);
	assert_true(live.sweeps > 100);

	/* What was open all along, and what the observer held, are as they were. */
	emit(&live, 7, (struct origin){ .pid = 7, .image = 1, .sequence = 1 }, end_word(0));
	end_rounds(&live, 2);
	assert_string_equal(live.last_name, "7 1 1");
	assert_string_equal(live.held_label->name, "1000 1000 1");
	assert_string_equal(live.held_thread->process->name, "t1000");
	timeline__finish(live.timeline);
	assert_int_equal(live.whole, 3 * children + 1);
	assert_int_equal(live.cut, children);
	assert_int_equal(live.misnamed, 0);
	end(&live);
}

static void silence_ends_bystanders_but_no_target(void **state)
{
	struct live live;

	begin(&live);
	happen(&live, RECORD_FORK, 7, 7, 0);
	define_image(&live, 7, 1);
	for (u32 tid = 1000; tid < 1100; tid++)
		made_up__wake(&live.trace, 1, live.time, 0, tid);
	end_rounds(&live, 2);
	assert_true(timeline__thread_count(live.timeline) > 100);
	live.time += 3600 * NS_PER_S;
	happen(&live, RECORD_RENAME, 7, 7, 0);
	end_rounds(&live, 2);
	/* The target, and an idle task for each CPU. */
	assert_int_equal(timeline__thread_count(live.timeline), 1 + MADE_UP_CPUS);
	emit_task(&live, 7, (struct origin){ .pid = 7, .image = 1 });
	end_rounds(&live, 2);
	assert_string_equal(live.last_name, "7 1 1");
	end(&live);
}

static void bystanders_whose_exits_are_not_recorded_do_not_pile_up(void **state)
{
	const u32 steady = 999, per_second = 10;
	const struct thread *first_met = NULL;
	struct live live;
	size_t most = 0;
	u32 tid = 1000;

	begin(&live);
	assert_int_equal(write_host_chunk(&(struct chunk_sink){ feed, live.timeline },
					  MADE_UP_START, (const char *[]){ "sched=target", NULL }),
			 0);
	happen(&live, RECORD_FORK, 7, 7, 0);
	happen(&live, RECORD_RENAME, 7, 7, 0);
	for (int second = 0; second < 300; second++) {
		made_up__wake(&live.trace, 1, live.time, steady, 7);
		for (u32 i = 0; i < per_second; i++)
			made_up__wake(&live.trace, 1, live.time, tid++, 7);
		end_rounds(&live, 10);
		most = MAX(most, timeline__thread_count(live.timeline));
	}
	assert_in_range(most, 20 * per_second, 35 * per_second);
	/* Threads are listed as they were met, so one that was forgotten would come late. */
	for (size_t i = 0; !first_met; i++)
		if (timeline__thread(live.timeline, i)->tid >= steady)
			first_met = timeline__thread(live.timeline, i);
	assert_int_equal(first_met->tid, steady);
	end(&live);
}

static void sweeps_keep_hosts_and_selections(void **state)
{
	struct live live;
	u32 pid = 1000;

	begin(&live);
	assert_int_equal(write_host_chunk(&(struct chunk_sink){ feed, live.timeline },
					  MADE_UP_START,
					  (const char *[]){ "host=0 2 faraway", NULL }),
			 0);
	churn_for(&live, &pid, 150);
	assert_true(live.sweeps);
	assert_string_equal(timeline__summary(live.timeline)->hosts[0].name, "faraway");
	for (size_t i = 0; i < timeline__thread_count(live.timeline); i++)
		assert_true(thread__is_selected(timeline__thread(live.timeline, i)));
	end(&live);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(stays_one_round_behind),
		cmocka_unit_test(waits_a_second_for_names),
		cmocka_unit_test(memory_is_flat_under_churn),
		cmocka_unit_test(sweeps_keep_hosts_and_selections),
		cmocka_unit_test(silence_ends_bystanders_but_no_target),
		cmocka_unit_test(bystanders_whose_exits_are_not_recorded_do_not_pile_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

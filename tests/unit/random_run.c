// SPDX-License-Identifier: BSD-3-Clause
#include "tests/unit/random_run.h"

#include "tests/unit/testing.h"
#include "tests/unit/trace_builder.h"

#define NAMES "abc"
#define MAX_DEPTH 4
#define MAX_BATCH 16

struct player {
	u32 tid;
	enum thread_state state;
	bool is_known;
	size_t open[MAX_DEPTH]; /* indexes of tasks */
	u32 depth;
	u64 batch[MAX_BATCH];
	u32 count;
	u64 sequence;
	s64 base;
};

struct stage {
	struct random_run *run;
	struct made_up_trace trace;
	struct player players[RUN_THREADS];
	struct player *running[MADE_UP_CPUS];
	u64 seed;
	s64 tick;
};

static s64 now(const struct stage *stage)
{
	return stage->tick * RUN_TICK;
}

static u32 tid_of(const struct player *player)
{
	return player ? player->tid : 0;
}

static void close_batch(struct stage *stage, u32 cpu)
{
	struct player *player = stage->running[cpu];

	if (!player || !player->count)
		return;
	made_up__batch(&stage->trace, cpu, player->tid, player->sequence, player->base,
		       player->batch, player->count);
	player->sequence += player->count;
	player->count = 0;
}

static void begin_or_end(struct stage *stage, u32 cpu)
{
	struct player *player = stage->running[cpu];
	struct random_run *run = stage->run;
	u32 name = random_below(&stage->seed, strlen(NAMES)), ticks;

	if (!player)
		return;
	if (player->count == MAX_BATCH || now(stage) - player->base > EVENT_TICK_MASK)
		close_batch(stage, cpu);
	if (!player->count)
		player->base = now(stage);
	ticks = now(stage) - player->base;
	if (player->depth > random_below(&stage->seed, MAX_DEPTH)) {
		run->tasks.items[player->open[--player->depth]].end = stage->tick;
		player->batch[player->count++] = end_word(ticks);
		return;
	}
	player->open[player->depth] = run->tasks.count;
	vec_push(&run->tasks, (struct true_task){ player - stage->players, player->depth++,
						  NAMES[name], stage->tick, RUN_TICKS });
	player->batch[player->count++] = begin_word(name + 1, ticks);
}

static void set_state(struct player *player, enum thread_state state)
{
	if (!player)
		return;
	player->state = state;
	player->is_known = true;
}

static void switch_to(struct stage *stage, u32 cpu, struct player *next)
{
	static const u32 ways[] = { SWITCH_RUNNABLE, SWITCH_PREEMPTED, SWITCH_SLEEPING,
				    SWITCH_UNINTERRUPTIBLE | SWITCH_IO_WAIT };
	struct player *prev = stage->running[cpu];
	u32 way = prev ? random_below(&stage->seed, ARRAY_SIZE(ways)) : 0;

	if (!prev && !next)
		return;
	close_batch(stage, cpu);
	made_up__switch(&stage->trace, cpu, now(stage), tid_of(prev), ways[way], tid_of(next));
	set_state(prev, way < 2 ? STATE_RUNNABLE : STATE_BLOCKED);
	set_state(next, STATE_RUNNING);
	stage->running[cpu] = next;
}

static void act(struct stage *stage)
{
	struct player *someone = &stage->players[random_below(&stage->seed, RUN_THREADS)];
	u32 cpu = random_below(&stage->seed, MADE_UP_CPUS), die = random_below(&stage->seed, 200);

	if (die < 100) {
		begin_or_end(stage, cpu);
	} else if (die < 130) {
		switch_to(stage, cpu, someone->state == STATE_RUNNABLE ? someone : NULL);
	} else if (die < 160 && someone->state == STATE_BLOCKED) {
		close_batch(stage, cpu);
		made_up__wake(&stage->trace, cpu, now(stage), tid_of(stage->running[cpu]),
			      someone->tid);
		set_state(someone, STATE_RUNNABLE);
	} else if (die == 160) {
		close_batch(stage, 0);
		made_up__loss(&stage->trace, LOSS_SCHED, now(stage), now(stage) + 1, 1);
		for (size_t i = 0; i < RUN_THREADS; i++)
			stage->players[i].is_known = false;
	} else if (die > 196) {
		for (cpu = 0; cpu < MADE_UP_CPUS; cpu++)
			close_batch(stage, cpu);
		made_up__flush(&stage->trace, now(stage));
	}
}

struct random_run *random_run__new(u64 seed)
{
	struct random_run *run = xcalloc(1, sizeof(*run));
	struct stage stage = { .run = run, .seed = seed };

	for (u32 i = 0; i < RUN_THREADS; i++)
		stage.players[i] = (struct player){ RUN_FIRST_TID + i, STATE_RUNNABLE };
	made_up__begin(&stage.trace, NAMES);
	for (stage.tick = 1; stage.tick < RUN_TICKS; stage.tick++) {
		act(&stage);
		for (size_t i = 0; i < RUN_THREADS; i++)
			run->states[i][stage.tick] =
				stage.players[i].is_known ? stage.players[i].state : STATE_UNKNOWN;
	}
	for (u32 cpu = 0; cpu < MADE_UP_CPUS; cpu++)
		close_batch(&stage, cpu);
	run->fd = made_up__end(&stage.trace, now(&stage));
	return run;
}

void random_run__free(struct random_run *run)
{
	close(run->fd);
	vec_free(&run->tasks);
	free(run);
}

struct trace_reader *random_run__read(const struct random_run *run)
{
	struct trace_reader *reader;

	assert_int_equal(trace_reader__open_fd(dup(run->fd), "made up", &reader), 0);
	return reader;
}

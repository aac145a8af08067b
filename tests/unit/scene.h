/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Writes a trace as a script of what threads do, and asks `why` about it. There is one scene at a
 * time. Each step takes a microsecond, and each thread has a CPU of its own unless it is preempted.
 */
#pragma once

#include "analyze/why/why.h"

#define SCENE_START NS_PER_S
#define NO_HINT (-1)

void scene_begin(void);
/* Returns its tid. It is running, and the first of a process has the pid as its tid. */
u32 actor(const char *name, u32 pid);
void pass_ms(double ms);
s64 scene_now(void);

void task(u32 tid, const char *name);
void task_with(u32 tid, const char *name, u64 id, u64 parent);
void task_end(u32 tid);
/* A whole task, in which the scene's time passes. */
void work(u32 tid, const char *name, double ms);
void overlapped(u32 tid, const char *name, u64 id, u64 parent);
void overlapped_end(u32 tid, u64 id);
void resume(u32 tid, u64 id, double ready_for_ms);
void suspend(u32 tid);
void relate(u32 tid, u64 head, enum relation relation, u64 tail);
/* Of the span with that id, or with 0 of the innermost task. */
void argument(u32 tid, u64 id, const char *key, u64 value);
/* The thread's next events follow a gap. */
void lose_events(u32 tid);

void block(u32 tid);
/* With a stack, by which waits for one lock are known as such. */
void block_at(u32 tid, const char *function);
/* The thread runs at once. A waker of 0 is an interrupt. */
void wake(u32 waker, u32 tid);
/* The rival, which must be blocked, has the thread's CPU until end_preemption. */
void wake_behind(u32 waker, u32 tid, u32 rival);
/* The wake-up comes in an interrupt of `host`. */
void wake_from(u32 host, u32 tid, enum wake_source source, u32 sender);
/* Says what the thread's present sleep is on. `data` may be NULL. */
void describe(u32 tid, struct record_wait wait, const void *data);
/* The rival, which must be blocked, takes the thread's CPU for so long and blocks again. */
void preempt(u32 tid, u32 rival, double ms);
void begin_preemption(u32 tid, u32 rival);
void end_preemption(u32 tid, u32 rival);
void lose(enum loss_kind what, double ms);
/* For any other record. Its tid is that of an actor, and it gets its time here. */
void scene_add(struct record *record);

/* Ends the trace. The reader lasts until the next scene, as does the answer. */
struct trace_reader *scene_end(void);
const struct why *explain(const char *glob, u32 count);
/* As `why` prints it. Lasts until the next call. */
const char *explanation(const struct why *why);
/* For cmocka, after each test. */
int scene_free(void **state);

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Writes a trace from the kernel events that another tracer recorded. Events come in order of
 * time. The first failure of the sink is kept, and what follows it is ignored.
 */
#pragma once

#include "import/importer.h"
#include "wire/record.h"

/* The most that Linux can be built for. */
#define TRANSCRIPT_MAX_CPUS 8192
#define TRANSCRIPT_MAX_TID (1U << 22)

/* A pid of 0 and a name of NULL say that the recording does not tell. */
struct named_thread {
	u32 tid;
	u32 pid;
	const char *comm;
	s32 prio; /* the kernel's; only of switches and wake-ups */
};

/* Where and when an event happened. */
struct origin {
	u64 time;
	u32 resolution; /* of `time`, in ns */
	u32 cpu;	/* below TRANSCRIPT_MAX_CPUS, or CHUNK_NO_CPU */
	/* Tracers note names late, so this one's counts only for a thread that has none. */
	struct named_thread current;
	enum wake_context context;
	/* Of a recording with several buffers, only one gives each of the scheduler's events. */
	u32 buffer;
};

enum wake_stage {
	WAKE_STAGE_WAKING, /* sched_waking */
	WAKE_STAGE_WOKEN,  /* sched_wakeup */
	WAKE_STAGE_NEW,	   /* sched_wakeup_new */
};

struct transcript;

struct transcript *transcript__new(struct chunk_sink sink, struct clock_evidence *evidence);
void transcript__free(struct transcript *transcript);
int transcript__error(const struct transcript *transcript);
/* What to give as the time of an event that the recording has at `time`. */
u64 transcript__time(const struct transcript *transcript, u64 time);
/* The time of the first event. */
u64 transcript__start(const struct transcript *transcript);
bool transcript__is_empty(const struct transcript *transcript);
/*
 * Writes the rest. `facts`, which may be NULL, are as for write_host_chunk() and overrule what the
 * events suggest. A trace that is not complete gets no end chunk.
 */
int transcript__finish(struct transcript *transcript, const char *const *facts, bool is_complete);

/* `state` is a switch_state. */
void transcript__switch(struct transcript *transcript, const struct origin *origin,
			const struct named_thread *prev, u32 state,
			const struct named_thread *next);
/* Of the stages of one wake-up, the first that the recording has is kept. */
void transcript__wake(struct transcript *transcript, const struct origin *origin,
		      enum wake_stage stage, const struct named_thread *woken, u32 woken_cpu);
/* The current thread makes another. A second report of the same birth only adds what it knows. */
void transcript__fork(struct transcript *transcript, const struct origin *origin,
		      const struct named_thread *child);
/* These two are of the current thread. A second report of the same exit is ignored. */
void transcript__exec(struct transcript *transcript, const struct origin *origin, u32 old_tid);
void transcript__exit(struct transcript *transcript, const struct origin *origin, bool is_last);
void transcript__rename(struct transcript *transcript, const struct origin *origin,
			const struct named_thread *thread);

/*
 * Any event, by its name and the text that the kernel, trace-cmd or perf prints for it. `system`
 * may be NULL. Changes `text`. Returns false for one of the above whose text is malformed.
 */
bool transcript__event(struct transcript *transcript, const struct origin *origin,
		       const char *system, const char *name, char *text);

/* Events of any kind are missing between this CPU's last one and its next. 0 is "some". */
void transcript__lose(struct transcript *transcript, u32 cpu, u64 count);
/* The buffers wrapped, so each CPU lacks what came before its first event. 0 is "some". */
void transcript__overwritten(struct transcript *transcript, u64 count);
/* A loss whose kind and times are known. */
void transcript__add_loss(struct transcript *transcript, const struct record_loss *loss);

/* Says what a thread is called and whose it is, from now on. Its process may be made a target. */
void transcript__describe(struct transcript *transcript, const struct named_thread *thread,
			  bool is_target);
/* The whole name of a process, of which a thread's holds only 15 bytes. */
void transcript__name_process(struct transcript *transcript, u32 pid, const char *name);
/* 0 if nothing has told. */
u32 transcript__pid_of(const struct transcript *transcript, u32 tid);
/* A finished record, such as a sample, that the current thread caused. */
void transcript__add(struct transcript *transcript, const struct origin *origin,
		     const struct record *record);
/* For frames, stacks and the like. The transcript flushes it. */
struct chunk_builder *transcript__definitions(struct transcript *transcript);

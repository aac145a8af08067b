/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Who is listening. The kernel raises a probe's semaphore while anything is attached to the probe,
 * and lowers it even if the recorder is killed. The semaphores sit side by side, so that one load
 * tells a dormant collector that it has nothing to do.
 */
#pragma once

#include <stdint.h>

#include "wire/types.h"

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define internal __attribute__((visibility("hidden")))
#define exported __attribute__((visibility("default")))
#define load(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)
#define store(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELAXED)

/* Reasons why a task cannot take the short way into the batch. */
enum detour {
	DETOUR_CLOCK = 1 << 0, /* the CPU's counter cannot be used */
	DETOUR_PAUSED = 1 << 1,
	DETOUR_DETACHED = 1 << 2, /* paused for good */
	DETOUR_STACKS = 1 << 3,	  /* each task and counter sample is followed by its stack */
	DETOUR_MOVED = 1 << 4,	  /* the folder has changed, and a thread may not have noticed */
};

/* Events that are many, and are emitted only on request. */
enum event_class {
	CLASS_SYNC,
	CLASS_HEAP,
	EVENT_CLASSES,
};

struct gate {
	union {
		struct {
			u16 batch_semaphore;
			u16 file_sink;	     /* 1 while batches also go to a folder */
			u16 event_semaphore; /* shared by the per-event probes */
			u16 marker_sink;     /* 1 while events go to trace_marker */
		};
		struct {
			u32 recorders; /* who takes batches */
			u32 tracers;   /* who takes single events */
		};
		u64 listeners;
	};
	u32 detours;
	u16 class_semaphores[EVENT_CLASSES];
	u16 file_classes[EVENT_CLASSES]; /* 1 for those that the folder wants */
};

extern internal volatile struct gate gate;

/* 0 if nobody listens, and at most ONLY_RECORDERS if no other tracer does. */
static inline u64 gate__listeners(void)
{
	return __atomic_load_n(&gate.listeners, __ATOMIC_RELAXED);
}

#define ONLY_RECORDERS __UINT32_MAX__
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "recorders must be the low half");

/* Whether no batches are wanted. Other tracers may still listen. */
static inline bool gate__is_dormant(void)
{
	return !__atomic_load_n(&gate.recorders, __ATOMIC_RELAXED);
}

static inline bool gate__has_tracers(void)
{
	return unlikely(__atomic_load_n(&gate.tracers, __ATOMIC_RELAXED));
}

static inline bool gate__has_folder(void)
{
	return __atomic_load_n(&gate.file_sink, __ATOMIC_RELAXED);
}

static inline u32 gate__detours(void)
{
	return __atomic_load_n(&gate.detours, __ATOMIC_RELAXED);
}

static inline bool gate__is_paused(void)
{
	return gate__detours() & (DETOUR_PAUSED | DETOUR_DETACHED);
}

static inline bool gate__is_open(void)
{
	return !gate__is_dormant() && !gate__is_paused();
}

static inline bool gate__is_open_to(enum event_class class)
{
	return (gate.class_semaphores[class] | gate.file_classes[class]) && gate__is_open();
}

/* For our own loader: a word that is 0 while nobody listens, to test without a call. */
exported const volatile u64 *seatrace_listeners(void);

/* Returns whether the detour was in force before. */
bool gate__set_detour(enum detour detour, bool on);

struct batch_header;

/* Fires seatrace:batch. When it returns, every attached recorder has seen the batch. */
void gate__show_batch(const struct batch_header *header);

/* These fire the per-event probes. No text may be NULL. */
void gate__show_task_begin(const char *domain, const char *name);
void gate__show_task_end(const char *domain);
void gate__show_marker(const char *domain, const char *name);
void gate__show_counter(const char *domain, const char *name, s64 value);

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Who is listening. The kernel raises a probe's semaphore while anything is attached to the probe,
 * and lowers it even if the recorder is killed. The semaphores sit side by side, so that one load
 * tells a dormant collector that it has nothing to do.
 */
#pragma once

#include "wire/types.h"

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define internal __attribute__((visibility("hidden")))
#define exported __attribute__((visibility("default")))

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
			u16 file_sink; /* 1 while batches also go to a folder */
		};
		u64 listeners;
	};
	u32 detours;
	u16 class_semaphores[EVENT_CLASSES];
	u16 file_classes[EVENT_CLASSES]; /* 1 for those that the folder wants */
};

extern internal volatile struct gate gate;

static inline bool gate__is_dormant(void)
{
	return !__atomic_load_n(&gate.listeners, __ATOMIC_RELAXED);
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

/* For our own loader: a word that is 0 while the collector is dormant, to test without a call. */
exported const volatile u64 *seatrace_listeners(void);

/* Returns whether the detour was in force before. */
bool gate__set_detour(enum detour detour, bool on);

struct batch_header;

/* Fires seatrace:batch. When it returns, every attached recorder has seen the batch. */
void gate__show_batch(const struct batch_header *header);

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
};

struct gate {
	union {
		u16 batch_semaphore;
		u64 listeners;
	};
	u32 detours;
};

extern internal volatile struct gate gate;

static inline bool gate__is_dormant(void)
{
	return !gate.listeners;
}

static inline bool gate__is_paused(void)
{
	return gate.detours & DETOUR_PAUSED;
}

static inline bool gate__is_open(void)
{
	return !gate__is_dormant() && !gate__is_paused();
}

/* Returns whether the detour was in force before. */
bool gate__set_detour(enum detour detour, bool on);

struct batch_header;

/* Fires seatrace:batch. When it returns, every attached recorder has seen the batch. */
void gate__show_batch(const struct batch_header *header);

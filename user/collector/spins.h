/* SPDX-License-Identifier: BSD-3-Clause */
/* Tells of long waits for the locks that sync calls describe, and of the holds that caused them. */
#pragma once

#include "wire/types.h"

#define HELD_LOCKS 8

/* What each thread keeps. */
struct spins {
	const void *awaited; /* the lock whose wait is being timed, or NULL */
	u64 since;
	u32 releases; /* of its slot, as the wait began */
	bool is_calm; /* nobody made it wait at its last try */
	const void *held[HELD_LOCKS];
};

void spins__prepare(const void *lock);
void spins__cancel(const void *lock);
void spins__acquire(const void *lock);
void spins__release(const void *lock);

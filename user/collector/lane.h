/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A thread's way into the folder. Its batch is the start of a mapped file, so an event is safe from
 * SIGKILL as soon as it is appended. Closed batches gather further on in that file, and go to a
 * file of events some 64 KiB at a time. When the thread ends, a later one takes the lane over.
 */
#pragma once

#include "collector/folder.h"

struct lane {
	struct folder *folder;
	u32 move; /* the folder_moves that `folder` holds for */
	u32 number;
	bool is_mapped;
	bool is_missing; /* there should be a file but is none, so each event is counted as lost */
	u64 retry_at;
};

struct thread_buffer;

/* Whether the batch must be closed because the folder has changed. */
static inline bool lane__is_stale(const struct lane *lane)
{
	return lane->move != __atomic_load_n(&folder_moves, __ATOMIC_ACQUIRE);
}

/* The steps before and after a batch is emptied. The first needs a mapped lane. */
void lane__save_batch(struct thread_buffer *buffer);
void lane__begin_batch(struct thread_buffer *buffer);
/* For a buffer that is about to be unmapped. */
void lane__retire(struct thread_buffer *buffer);
/* In a forked child, puts an empty batch in the place of the parent's. Fails without memory. */
bool lane__disown(struct thread_buffer *buffer);

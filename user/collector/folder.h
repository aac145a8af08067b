/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The folder that this process records to: what its threads share. It is made when the first of
 * them joins, so a forked child gets its own. names__lock() guards it.
 */
#pragma once

#include "collector/gate.h"
#include "wire/folder.h"

#define MAX_LANES 65536

struct folder;

/* Counts the changes of folder. It is 0 in a process that never had one. */
extern internal u32 folder_moves;

/* Records to PREFIX-PID from now on, or nowhere if the prefix is empty. */
void folder__move(const char *prefix);
/* Later events belong to the cut of this name. */
void folder__cut(const char *name);
/* Copies new names to the folder, if there is one. The caller holds the lock. */
void folder__save_names(void);
/* With no folder at hand, the count waits for the next call that has one. */
void folder__count_loss(struct folder *folder, u64 events);
bool folder__is_stopped(const struct folder *folder);
/* For a thread with a lane: a batch that began before the stop is still kept, if there is room. */
bool folder__had_stopped_by(const struct folder *folder, u64 ticks);
/* Nanoseconds from its start to `now`. */
u64 folder__age(const struct folder *folder, u64 now);
/* Whether a lane that writes to `part` has to call folder__follow(). */
bool folder__has_turned(const struct folder *folder, u32 part, u64 now);
/* Lets tasks take the short way again, once every thread is sure to notice the last move. */
void folder__settle(u64 now);

/* The rest must be called in a shelter. */

/*
 * Sets `joined`, to NULL if there is none yet, and takes a lane in it. Returns the folder_moves
 * that this holds for, or 0 if the lock is not to be had.
 */
u32 folder__join(struct folder **joined, u32 *lane);
void folder__leave(struct folder *folder, u32 lane);
int folder__map_lane(struct folder *folder, u32 number, struct folder_lane **lane);
/* Appends the lane's block to its file of events, and empties it. */
int folder__write_block(struct folder *folder, u32 number, struct folder_lane *lane);
/* Turns the ring if that is due, and points a lane with an empty block at the current part. */
void folder__follow(struct folder *folder, struct folder_lane *lane);

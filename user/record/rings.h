/* SPDX-License-Identifier: BSD-3-Clause */
/* Moves records from the per-CPU rings into chunks, along with the count of what was lost. */
#pragma once

#include "record/tally.h"
#include "record/tracer.h"
#include "store/builder.h"

struct rings_listener {
	void *context;
	/* A target forked, exec'd or exited. */
	void (*on_target)(void *context, const struct record_task *record);
};

struct rings;

int rings__new(struct tracer *tracer, struct chunk_sink sink, struct rings_listener listener,
	       struct tally *tally, struct rings **result);
void rings__free(struct rings *rings);

/* Becomes readable when a ring asks to be read. */
int rings__fd(const struct rings *rings);
/* Reads what is in the rings now. Chunks are written as they fill. */
int rings__read(struct rings *rings);
/* Has each busy CPU hand over its thread's tail. */
void rings__flush_cpus(struct rings *rings);
/* Reads the rings and writes out everything. On the last round, what is still owed is lost. */
int rings__write_all(struct rings *rings, bool is_last);
/* For loss that the recorder itself finds. */
int rings__add_loss(struct rings *rings, enum loss_kind what, u64 start, u64 count);

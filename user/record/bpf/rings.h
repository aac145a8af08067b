/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Moves records from the per-CPU rings into chunks, along with the count of what was lost. Other
 * threads do the reading, but the sink, the listener and the tally are used only within these
 * calls.
 */
#pragma once

#include "record/bpf/tracer.h"
#include "record/session/tally.h"
#include "store/builder.h"

struct rings_listener {
	void *context;
	/* A target forked, exec'd or exited. These come in order, at the end of a round. */
	void (*on_target)(void *context, const struct record_task *record);
};

struct rings;

/* A busy CPU gets a ring of `large_bytes`, if that is more than the tracer's. */
int rings__new(struct tracer *tracer, struct chunk_sink sink, struct rings_listener listener,
	       struct tally *tally, u32 large_bytes, struct rings **result);
void rings__free(struct rings *rings);
/* For a sink that keeps all that it is given: see store/name_loans.h. */
void rings__lend_names(struct rings *rings);

/* Becomes readable when rings__read is due. */
int rings__fd(const struct rings *rings);
/* Writes the chunks that have filled. */
int rings__read(struct rings *rings);
/* Has each busy CPU hand over its thread's tail. */
void rings__flush_cpus(struct rings *rings);
/* Reads the rings and writes out everything. On the last round, what is still owed is lost. */
int rings__write_all(struct rings *rings, bool is_last);
/* For loss that the recorder itself finds. */
int rings__add_loss(struct rings *rings, enum loss_kind what, u64 start, u64 count);

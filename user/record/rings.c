// SPDX-License-Identifier: BSD-3-Clause
#include "record/rings.h"

#include <sys/eventfd.h>

#include "record/cpus.h"
#include "record/procfs.h"
#include "record/readers.h"
#include "symbols/code_names.h"
#include "wire/counter.h"

#define LAST_RECORDS_PATIENCE_MS 1000

struct rings {
	struct tracer *tracer;
	struct chunk_sink sink;
	struct rings_listener listener;
	struct readers *readers;
	struct chunk_builder definitions;
	struct code_namer *namer;
	struct tally *tally;
	VEC(struct record_task) untold; /* for the listener, once no earlier one can come */
	u64 last_round;
	u32 count;
	int fds[]; /* -1 while the CPU has never been online */
};

static int take_record(void *context, const struct record *record)
{
	struct rings *rings = context;

	if (record->kind == RECORD_NAMES)
		return chunk_builder__add(&rings->definitions, record)
			       ?: code_namer__read(rings->namer, (const void *)record);
	vec_push(&rings->untold, *(const struct record_task *)record);
	return 0;
}

/* Names go out ahead of the events that use them. */
static int write_events(void *context, const struct chunk *chunk)
{
	struct rings *rings = context;

	return chunk_builder__flush(&rings->definitions) ?: chunk_sink__write(&rings->sink, chunk);
}

static int open_missing_rings(struct rings *rings)
{
	int err = 0;

	for (u32 cpu = 0; !err && cpu < rings->count; cpu++) {
		int fd;

		if (rings->fds[cpu] >= 0 || !cpu__incarnation(cpu))
			continue;
		fd = rings->fds[cpu] = tracer__add_ring(rings->tracer, cpu);
		err = fd < 0 ? fd
			     : readers__add_ring(rings->readers, cpu, fd,
						 tracer__ring_bytes(rings->tracer));
	}
	return err;
}

static int add_definition(void *context, const struct record *record)
{
	return chunk_builder__add(context, record);
}

int rings__new(struct tracer *tracer, struct chunk_sink sink, struct rings_listener listener,
	       struct tally *tally, struct rings **result)
{
	u32 count = tracer__cpu_count(tracer);
	struct rings *rings = xcalloc(1, sizeof(*rings) + count * sizeof(int));
	struct readers_output output = { rings, take_record, { write_events, rings }, tally };
	int err;

	*rings = (struct rings){
		.tracer = tracer, .sink = sink, .listener = listener, .tally = tally, .count = count
	};
	rings->last_round = read_clock(CLOCK_MONOTONIC);
	chunk_builder__init(&rings->definitions, sink, CHUNK_DEFINITIONS, CHUNK_NO_CPU);
	rings->namer = code_namer__new(
		(struct code_namer_hooks){ &rings->definitions, procfs__open_as, add_definition });
	for (u32 cpu = 0; cpu < count; cpu++)
		rings->fds[cpu] = -1;
	err = readers__new(output, &rings->readers) ?: open_missing_rings(rings);
	if (err)
		rings__free(rings);
	else
		*result = rings;
	return err;
}

void rings__free(struct rings *rings)
{
	if (!rings)
		return;
	readers__free(rings->readers);
	for (u32 cpu = 0; cpu < rings->count; cpu++)
		close_fd(&rings->fds[cpu]);
	code_namer__free(rings->namer);
	chunk_builder__deinit(&rings->definitions);
	vec_free(&rings->untold);
	free(rings);
}

int rings__fd(const struct rings *rings)
{
	return readers__fd(rings->readers);
}

int rings__read(struct rings *rings)
{
	return readers__take(rings->readers);
}

void rings__flush_cpus(struct rings *rings)
{
	for (u32 cpu = 0; cpu < rings->count; cpu++)
		if (rings->fds[cpu] >= 0 &&
		    !__atomic_load_n(&tracer__cpu_state(rings->tracer, cpu)->is_idle,
				     __ATOMIC_RELAXED))
			tracer__flush_cpu(rings->tracer, cpu);
}

static int compare_times(const void *a, const void *b)
{
	return COMPARE(((const struct record *)a)->time, ((const struct record *)b)->time);
}

/* A process can be born on one CPU and end on another, whose ring is read first. */
static void tell_listener(struct rings *rings, u64 until)
{
	size_t kept = 0;
	bool saw_exec = false;

	vec_sort(&rings->untold, compare_times);
	vec_for_each(record, &rings->untold) {
		if (record->head.time > until) {
			rings->untold.items[kept++] = *record;
			continue;
		}
		rings->listener.on_target(rings->listener.context, record);
		saw_exec |= record->head.kind == RECORD_EXEC;
	}
	rings->untold.count = kept;
	/* The new program is to be looked at now, and not a round later. */
	if (saw_exec)
		eventfd_write(rings__fd(rings), 1);
}

/* In a chunk of its own, since it tells of a time before the records that were just read. */
static int write_loss(struct rings *rings, u32 cpu, const struct record_loss *loss)
{
	struct chunk_builder builder;
	int err;

	tally__add(rings->tally, &loss->head);
	chunk_builder__init(&builder, rings->sink, CHUNK_EVENTS, cpu);
	err = chunk_builder__add(&builder, &loss->head) ?: chunk_builder__flush(&builder);
	chunk_builder__deinit(&builder);
	return err;
}

int rings__add_loss(struct rings *rings, enum loss_kind what, u64 start, u64 count)
{
	struct record_loss loss = { .head = { RECORD_HEAD(RECORD_LOSS, loss), .time = start },
				    .until = read_clock(CLOCK_MONOTONIC),
				    .count = count,
				    .what = what };

	return write_loss(rings, CHUNK_NO_CPU, &loss);
}

static int collect_losses(struct rings *rings, u32 cpu)
{
	struct cpu_state *state = tracer__cpu_state(rings->tracer, cpu);
	struct record_loss loss = { .head = { RECORD_HEAD(RECORD_LOSS, loss) } };
	u64 first = __atomic_exchange_n(&state->first_loss_time, 0, __ATOMIC_SEQ_CST);
	int err = 0;

	for (loss.what = 0; !err && loss.what < LOSS_KINDS; loss.what++) {
		loss.count = __atomic_exchange_n(&state->lost[loss.what], 0, __ATOMIC_SEQ_CST);
		loss.until = __atomic_load_n(&state->last_loss_time, __ATOMIC_SEQ_CST);
		/* The last round may have come between a loss's times and its count. */
		loss.head.time = MIN(first ?: rings->last_round, loss.until);
		if (loss.count)
			err = write_loss(rings, cpu, &loss);
	}
	return err;
}

static int write_off_debts(struct rings *rings)
{
	int err = 0;

	for (enum loss_kind what = 0; !err && what < LOSS_KINDS; what++) {
		s64 owed = 0;

		for (u32 cpu = 0; cpu < rings->count; cpu++)
			owed += tracer__cpu_state(rings->tracer, cpu)->owed[what];
		if (owed > 0)
			err = rings__add_loss(rings, what, rings->last_round, owed);
	}
	return err;
}

/*
 * A program that was preempted with a record reserved hides all that follows it in its ring. What
 * never comes out is of an unknown kind and number.
 */
static int wait_for_last_records(struct rings *rings)
{
	int err = readers__take_all(rings->readers);

	for (int waited = 0; !err && !readers__are_rings_empty(rings->readers); waited++) {
		if (waited == LAST_RECORDS_PATIENCE_MS)
			return rings__add_loss(rings, LOSS_UNREAD, rings->last_round, 1);
		usleep(1000);
		err = readers__take_all(rings->readers);
	}
	return err;
}

int rings__write_all(struct rings *rings, bool is_last)
{
	u64 start = read_clock(CLOCK_MONOTONIC);
	int err = is_last ? wait_for_last_records(rings) : open_missing_rings(rings);

	err = err ?: readers__take_all(rings->readers) ?: chunk_builder__flush(&rings->definitions);
	tell_listener(rings, start);
	for (u32 cpu = 0; !err && cpu < rings->count; cpu++)
		err = collect_losses(rings, cpu);
	if (!err && is_last)
		err = write_off_debts(rings);
	rings->last_round = start;
	return err;
}

// SPDX-License-Identifier: BSD-3-Clause
#include "record/bpf/rings.h"

#include <sys/eventfd.h>

#include "record/bpf/readers.h"
#include "record/host/cpus.h"
#include "record/host/procfs.h"
#include "store/name_loans.h"
#include "symbols/code_names.h"
#include "util/log.h"
#include "util/units.h"
#include "wire/counter.h"

#define LAST_RECORDS_PATIENCE_MS 1000

/* A CPU that fills this share of its first ring within a round gets the large one. */
#define BUSY_SHARE 8

struct ring {
	int fd; /* -1 until it is made */
	struct ring_map map;
};

struct cpu_rings {
	struct ring first; /* made once the CPU has been online */
	/* BPF then writes here. A program that was under way may still write to the first. */
	struct ring large;
	unsigned long written_at_round; /* to the first */
	bool may_grow;
};

struct rings {
	struct tracer *tracer;
	struct chunk_sink sink;
	struct rings_listener listener;
	struct readers *readers;
	struct chunk_builder definitions;
	struct name_loans loans;
	bool lends_names;
	struct code_namer *namer;
	struct tally *tally;
	VEC(struct record_task) untold; /* for the listener, once no earlier one can come */
	u64 last_round;
	u32 large_bytes;
	u32 count;
	struct cpu_rings cpus[];
};

static int take_names(struct rings *rings, const struct record_names *names)
{
	int err = rings->lends_names ? name_loans__add(&rings->loans, names)
				     : chunk_builder__add(&rings->definitions, &names->head);

	return err ? err : code_namer__read(rings->namer, names);
}

static int write_definitions(struct rings *rings)
{
	int err = name_loans__flush(&rings->loans);

	return err ? err : chunk_builder__flush(&rings->definitions);
}

static int take_record(void *context, const struct record *record)
{
	struct rings *rings = context;

	if (record->kind == RECORD_NAMES)
		return take_names(rings, (const void *)record);
	vec_push(&rings->untold, *(const struct record_task *)record);
	return 0;
}

/* Names go out ahead of the events that use them. */
static int write_events(void *context, const struct chunk *chunk)
{
	struct rings *rings = context;

	return write_definitions(rings) ?: chunk_sink__write(&rings->sink, chunk);
}

static int make_ring(struct ring *ring, u32 size)
{
	int err;

	ring->fd = tracer__make_ring(size);
	err = ring->fd < 0 ? ring->fd : ring_map__init(&ring->map, ring->fd);
	if (err)
		close_fd(&ring->fd);
	return err;
}

static int use_ring(struct rings *rings, u32 cpu, const struct ring *ring)
{
	int err = readers__add_ring(rings->readers, cpu, ring->fd, &ring->map);

	return err ? err : tracer__use_ring(rings->tracer, cpu, ring->fd);
}

static int open_missing_rings(struct rings *rings)
{
	u32 size = tracer__ring_bytes(rings->tracer);
	int err = 0;

	for (u32 cpu = 0; !err && cpu < rings->count; cpu++) {
		struct cpu_rings *own = &rings->cpus[cpu];

		if (own->first.fd >= 0 || !cpu__incarnation(cpu))
			continue;
		err = make_ring(&own->first, size);
		if (err)
			return fail(
				-err,
				"cannot make a ring of %s for CPU %u: %s; try a smaller --buffer-size",
				format_size(size).text, cpu, strerror(-err));
		own->may_grow = rings->large_bytes > size;
		err = use_ring(rings, cpu, &own->first);
	}
	return err;
}

/* Where memory is short, the first ring has to do. */
static int grow_busy_rings(struct rings *rings)
{
	int err = 0;

	for (u32 cpu = 0; !err && cpu < rings->count; cpu++) {
		struct cpu_rings *own = &rings->cpus[cpu];

		if (!own->may_grow || ring_map__written(&own->first.map) - own->written_at_round <
					      own->first.map.size / BUSY_SHARE)
			continue;
		own->may_grow = false;
		if (!make_ring(&own->large, rings->large_bytes))
			err = use_ring(rings, cpu, &own->large);
	}
	return err;
}

static int add_definition(void *context, const struct record *record)
{
	return chunk_builder__add(context, record);
}

int rings__new(struct tracer *tracer, struct chunk_sink sink, struct rings_listener listener,
	       struct tally *tally, u32 large_bytes, struct rings **result)
{
	u32 count = tracer__cpu_count(tracer);
	struct rings *rings = xcalloc(1, sizeof(*rings) + count * sizeof(*rings->cpus));
	struct readers_output output = { rings, take_record, { write_events, rings }, tally };
	int err;

	*rings = (struct rings){
		.tracer = tracer, .sink = sink, .listener = listener, .tally = tally, .count = count
	};
	rings->large_bytes = large_bytes;
	rings->loans.definitions = &rings->definitions;
	rings->last_round = read_clock(CLOCK_MONOTONIC);
	chunk_builder__init(&rings->definitions, sink, CHUNK_DEFINITIONS, CHUNK_NO_CPU);
	rings->namer = code_namer__new(
		(struct code_namer_hooks){ &rings->definitions, procfs__open_as, add_definition });
	for (u32 cpu = 0; cpu < count; cpu++)
		rings->cpus[cpu].first.fd = rings->cpus[cpu].large.fd = -1;
	err = readers__new(output, &rings->readers) ?: open_missing_rings(rings);
	if (err)
		rings__free(rings);
	else
		*result = rings;
	return err;
}

static void close_ring(struct ring *ring)
{
	ring_map__deinit(&ring->map);
	close_fd(&ring->fd);
}

void rings__free(struct rings *rings)
{
	if (!rings)
		return;
	readers__free(rings->readers);
	for (u32 cpu = 0; cpu < rings->count; cpu++) {
		close_ring(&rings->cpus[cpu].first);
		close_ring(&rings->cpus[cpu].large);
	}
	code_namer__free(rings->namer);
	name_loans__deinit(&rings->loans);
	chunk_builder__deinit(&rings->definitions);
	vec_free(&rings->untold);
	free(rings);
}

void rings__lend_names(struct rings *rings)
{
	rings->lends_names = true;
}

int rings__fd(const struct rings *rings)
{
	return readers__fd(rings->readers);
}

int rings__read(struct rings *rings)
{
	int err = grow_busy_rings(rings);

	return err ? err : readers__take(rings->readers);
}

void rings__flush_cpus(struct rings *rings)
{
	for (u32 cpu = 0; cpu < rings->count; cpu++)
		if (rings->cpus[cpu].first.fd >= 0 &&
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

	err = err ?: readers__take_all(rings->readers) ?: write_definitions(rings);
	tell_listener(rings, start);
	for (u32 cpu = 0; !err && cpu < rings->count; cpu++)
		err = collect_losses(rings, cpu);
	if (!err && is_last)
		err = write_off_debts(rings);
	for (u32 cpu = 0; cpu < rings->count; cpu++)
		if (rings->cpus[cpu].may_grow)
			rings->cpus[cpu].written_at_round =
				ring_map__written(&rings->cpus[cpu].first.map);
	rings->last_round = start;
	return err;
}

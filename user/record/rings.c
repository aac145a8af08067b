// SPDX-License-Identifier: BSD-3-Clause
#include "record/rings.h"

#include <bpf/libbpf.h>
#include <fcntl.h>
#include <sys/epoll.h>

#include "record/procfs.h"
#include "symbols/code_names.h"
#include "util/log.h"
#include "wire/counter.h"

/* What the callback returns to end a pass; no write fails with it. */
#define PASS_IS_OVER (-EALREADY)

struct ring {
	struct rings *rings;
	u32 cpu;
	int fd;
	struct ring_buffer *buffer; /* NULL while the CPU has never been online */
	struct chunk_builder builder;
};

struct rings {
	struct tracer *tracer;
	struct chunk_sink sink;
	struct rings_listener listener;
	struct chunk_builder definitions;
	struct code_namer *namer;
	struct tally *tally;
	u64 pass_start;
	u64 last_round;
	int epoll_fd;
	u32 count;
	struct ring ring[];
};

static void count_record(struct rings *rings, const struct record *record)
{
	const struct record_task *task = (const void *)record;

	tally__add(rings->tally, record);
	if (record->kind >= RECORD_FORK && record->kind <= RECORD_EXIT &&
	    task->flags & TASK_IS_TARGET)
		rings->listener.on_target(rings->listener.context, task);
}

static int take_record(void *context, void *data, size_t size)
{
	const struct record *record = data;
	struct ring *ring = context;
	struct rings *rings = ring->rings;
	int err;

	count_record(rings, record);
	err = chunk_builder__add(
		record->kind == RECORD_NAMES ? &rings->definitions : &ring->builder, record);
	if (!err && record->kind == RECORD_NAMES)
		err = code_namer__read(rings->namer, data);
	/* A CPU that fills its ring as fast as we read must not keep us from the others. */
	return err ?: record->time > rings->pass_start ? PASS_IS_OVER : 0;
}

static int open_ring(struct ring *ring)
{
	/* A ring is readable as soon as it holds anything; only its wake-ups are of interest. */
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };
	struct rings *rings = ring->rings;

	ring->fd = tracer__add_ring(rings->tracer, ring->cpu);
	if (ring->fd < 0)
		return ring->fd;
	ring->buffer = ring_buffer__new(ring->fd, take_record, ring, NULL);
	if (!ring->buffer || epoll_ctl(rings->epoll_fd, EPOLL_CTL_ADD, ring->fd, &event))
		return fail(errno,
			    "cannot read the ring of CPU %u: %s; try a smaller --buffer-size",
			    ring->cpu, strerror(errno));
	return 0;
}

/* A CPU that cannot be taken offline has no such file. */
static bool is_online(u32 cpu)
{
	char *folder = xasprintf("/sys/devices/system/cpu/cpu%u", cpu), state = '1';
	int folder_fd = open(folder, O_PATH | O_CLOEXEC);
	int fd = openat(folder_fd, "online", O_RDONLY | O_CLOEXEC);
	bool online = folder_fd >= 0 && (fd < 0 || read(fd, &state, 1) < 0 || state == '1');

	close_fd(&fd);
	close_fd(&folder_fd);
	free(folder);
	return online;
}

static int add_definition(void *context, const struct record *record)
{
	return chunk_builder__add(context, record);
}

int rings__new(struct tracer *tracer, struct chunk_sink sink, struct rings_listener listener,
	       struct tally *tally, struct rings **result)
{
	u32 count = tracer__cpu_count(tracer);
	struct rings *rings = xcalloc(1, sizeof(*rings) + count * sizeof(struct ring));
	int err = 0;

	*rings = (struct rings){
		.tracer = tracer, .sink = sink, .listener = listener, .tally = tally, .count = count
	};
	rings->last_round = read_clock(CLOCK_MONOTONIC);
	chunk_builder__init(&rings->definitions, sink, CHUNK_DEFINITIONS, CHUNK_NO_CPU);
	rings->namer = code_namer__new(
		(struct code_namer_hooks){ &rings->definitions, procfs__open_as, add_definition });
	rings->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (rings->epoll_fd < 0)
		err = fail(errno, "cannot wait for the rings: %s", strerror(errno));
	for (u32 cpu = 0; cpu < count; cpu++) {
		struct ring *ring = &rings->ring[cpu];

		*ring = (struct ring){ .rings = rings, .cpu = cpu, .fd = -1 };
		chunk_builder__init(&ring->builder, sink, CHUNK_EVENTS, cpu);
		if (!err && is_online(cpu))
			err = open_ring(ring);
	}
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
	for (u32 cpu = 0; cpu < rings->count; cpu++) {
		ring_buffer__free(rings->ring[cpu].buffer);
		close_fd(&rings->ring[cpu].fd);
		chunk_builder__deinit(&rings->ring[cpu].builder);
	}
	code_namer__free(rings->namer);
	chunk_builder__deinit(&rings->definitions);
	close_fd(&rings->epoll_fd);
	free(rings);
}

int rings__fd(const struct rings *rings)
{
	return rings->epoll_fd;
}

int rings__read(struct rings *rings)
{
	struct epoll_event events[64];

	while (epoll_wait(rings->epoll_fd, events, ARRAY_SIZE(events), 0) == ARRAY_SIZE(events))
		continue;
	rings->pass_start = read_clock(CLOCK_MONOTONIC);
	for (u32 cpu = 0; cpu < rings->count; cpu++) {
		struct ring_buffer *buffer = rings->ring[cpu].buffer;
		int result = buffer ? ring_buffer__consume(buffer) : 0;

		if (result < 0 && result != PASS_IS_OVER)
			return result;
	}
	return 0;
}

void rings__flush_cpus(struct rings *rings)
{
	for (u32 cpu = 0; cpu < rings->count; cpu++)
		if (!__atomic_load_n(&tracer__cpu_state(rings->tracer, cpu)->is_idle,
				     __ATOMIC_RELAXED))
			tracer__flush_cpu(rings->tracer, cpu);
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

static int collect_losses(struct ring *ring)
{
	struct cpu_state *state = tracer__cpu_state(ring->rings->tracer, ring->cpu);
	struct record_loss loss = { .head = { RECORD_HEAD(RECORD_LOSS, loss) } };
	u64 first = __atomic_exchange_n(&state->first_loss_time, 0, __ATOMIC_SEQ_CST);
	int err = 0;

	loss.head.time = first ?: ring->rings->last_round;
	for (loss.what = 0; !err && loss.what < LOSS_KINDS; loss.what++) {
		loss.count = __atomic_exchange_n(&state->lost[loss.what], 0, __ATOMIC_SEQ_CST);
		loss.until = __atomic_load_n(&state->last_loss_time, __ATOMIC_SEQ_CST);
		if (loss.count)
			err = write_loss(ring->rings, ring->cpu, &loss);
	}
	/* Loss where there is no ring means that the CPU has come online. */
	return err ?: first && !ring->buffer ? open_ring(ring) : 0;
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

int rings__write_all(struct rings *rings, bool is_last)
{
	int err = rings__read(rings) ?: chunk_builder__flush(&rings->definitions);

	for (u32 cpu = 0; !err && cpu < rings->count; cpu++)
		err = chunk_builder__flush(&rings->ring[cpu].builder)
			      ?: collect_losses(&rings->ring[cpu]);
	if (!err && is_last)
		err = write_off_debts(rings);
	rings->last_round = rings->pass_start;
	return err;
}

// SPDX-License-Identifier: BSD-3-Clause
#include "record/bpf/readers.h"

#include <pthread.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

#include "store/builder.h"
#include "store/codec.h"
#include "util/log.h"
#include "util/units.h"
#include "util/vec.h"
#include "wire/counter.h"

#define READERS_VARIABLE "SEATRACE_READERS"
#define RINGS_PER_READER 4
/* A reader may have to win its CPU from dozens of threads that all fill its ring. */
#define READER_NICENESS (-20)
#define MAX_BACKLOG_BYTES (64U << 20)
/* Bytes of records that are worth waking the taker for. */
#define DUE_BYTES (8U << 20)

struct ring {
	struct ring *next;
	struct reader *reader;
	const struct ring_map *map;
	struct chunk_builder builder;
};

struct backlog {
	byte_vec records;
	VEC(struct chunk *) chunks;
	struct tally tally;
};

struct reader {
	struct readers *readers;
	pthread_t thread;
	int epoll_fd;
	struct ring *rings; /* the taker adds to the front while the thread runs */
	u32 ring_count;
	/* The thread's own. */
	u64 pass_start;
	u64 round;
	struct tally tally;
};

struct readers {
	struct readers_output output;
	VEC(struct reader *) all;
	u32 ring_count;
	s64 chosen_count; /* or 0 */
	int due_fd;
	int round_fd; /* never read: each write is an edge for every reader */

	pthread_mutex_t lock;
	pthread_cond_t has_room, has_news;
	struct backlog backlog;
	size_t bytes; /* in the backlog, or taken and not yet written */
	bool is_due;
	bool is_stopping;
	u64 round;
	size_t busy; /* readers that have yet to finish that round */
};

/* These three need the lock. */
static void call_taker(struct readers *readers)
{
	if (readers->is_due)
		return;
	readers->is_due = true;
	eventfd_write(readers->due_fd, 1);
	pthread_cond_signal(&readers->has_news);
}

static void claim_room(struct readers *readers, size_t size)
{
	while (readers->bytes >= MAX_BACKLOG_BYTES && !readers->is_stopping) {
		call_taker(readers);
		pthread_cond_wait(&readers->has_room, &readers->lock);
	}
	readers->bytes += size;
}

static void hand_over_tally(struct reader *reader)
{
	struct readers *readers = reader->readers;

	tally__move(&readers->backlog.tally, &reader->tally);
	if (readers->backlog.tally.bytes >= DUE_BYTES)
		call_taker(readers);
}

static void release_room(struct readers *readers, size_t size)
{
	pthread_mutex_lock(&readers->lock);
	readers->bytes -= size;
	pthread_cond_broadcast(&readers->has_room);
	pthread_mutex_unlock(&readers->lock);
}

static size_t chunk_bytes(const struct chunk *chunk)
{
	return sizeof(*chunk) + chunk->header.stored_size;
}

static int queue_chunk(void *context, const struct chunk *chunk)
{
	struct chunk *copy = chunk__clone(chunk);
	struct ring *ring = context;
	struct readers *readers = ring->reader->readers;
	bool sink_keeps_up;

	pthread_mutex_lock(&readers->lock);
	claim_room(readers, chunk_bytes(copy));
	vec_push(&readers->backlog.chunks, copy);
	hand_over_tally(ring->reader);
	sink_keeps_up = readers->bytes < MAX_BACKLOG_BYTES / 2;
	pthread_mutex_unlock(&readers->lock);
	/* Bigger chunks are better than lost events, unless it is the sink that is slow. */
	encoder__set_hurry(ring->builder.encoder,
			   sink_keeps_up && ring_map__unread(ring->map) > ring->map->size / 4);
	return 0;
}

static void queue_record(struct reader *reader, const struct record *record)
{
	struct readers *readers = reader->readers;

	pthread_mutex_lock(&readers->lock);
	claim_room(readers, record__size(record));
	vec_append(&readers->backlog.records, record, record__size(record));
	hand_over_tally(reader);
	pthread_mutex_unlock(&readers->lock);
}

static bool tells_of_target(const struct record *record)
{
	return record->kind >= RECORD_FORK && record->kind <= RECORD_EXIT &&
	       ((const struct record_task *)record)->flags & TASK_IS_TARGET;
}

static bool take_record(void *context, const void *data)
{
	const struct record *record = data;
	struct ring *ring = context;
	struct reader *reader = ring->reader;

	tally__add(&reader->tally, record);
	if (record->kind == RECORD_NAMES || tells_of_target(record))
		queue_record(reader, record);
	if (record->kind != RECORD_NAMES)
		chunk_builder__add(&ring->builder, record);
	/* A CPU that fills its ring as fast as we read must not keep us from the others. */
	return record->time <= reader->pass_start;
}

static void read_rings(struct reader *reader, bool flush)
{
	struct ring *ring = __atomic_load_n(&reader->rings, __ATOMIC_ACQUIRE);

	reader->pass_start = read_clock(CLOCK_MONOTONIC);
	for (; ring; ring = ring->next) {
		ring_map__read(ring->map, take_record, ring);
		if (flush)
			chunk_builder__flush(&ring->builder);
	}
}

static void finish_round(struct reader *reader, u64 round)
{
	struct readers *readers = reader->readers;

	reader->round = round;
	pthread_mutex_lock(&readers->lock);
	hand_over_tally(reader);
	if (!--readers->busy)
		pthread_cond_signal(&readers->has_news);
	pthread_mutex_unlock(&readers->lock);
}

static void *work(void *context)
{
	struct reader *reader = context;
	struct readers *readers = reader->readers;

	/* On Linux this holds for the one thread. It is a wish: reading works without it. */
	setpriority(PRIO_PROCESS, 0, READER_NICENESS);
	for (;;) {
		struct epoll_event events[RINGS_PER_READER + 1];
		u64 round;

		epoll_wait(reader->epoll_fd, events, ARRAY_SIZE(events), -1);
		if (__atomic_load_n(&readers->is_stopping, __ATOMIC_ACQUIRE))
			break;
		round = __atomic_load_n(&readers->round, __ATOMIC_ACQUIRE);
		read_rings(reader, round != reader->round);
		if (round != reader->round)
			finish_round(reader, round);
	}
	encoder__leave_thread();
	return NULL;
}

/* A ring is readable as soon as it holds anything; only its wake-ups are of interest. */
static int watch(struct reader *reader, int fd)
{
	return epoll_ctl(reader->epoll_fd, EPOLL_CTL_ADD, fd,
			 &(struct epoll_event){ .events = EPOLLIN | EPOLLET });
}

static int start_reader(struct readers *readers)
{
	struct reader *reader = xmalloc(sizeof(*reader));
	int error;

	*reader = (struct reader){ .readers = readers,
				   .epoll_fd = epoll_create1(EPOLL_CLOEXEC),
				   .round = readers->round };
	error = reader->epoll_fd < 0 || watch(reader, readers->round_fd)
			? errno
			: pthread_create(&reader->thread, NULL, work, reader);
	if (!error) {
		vec_push(&readers->all, reader);
		return 0;
	}
	close_fd(&reader->epoll_fd);
	free(reader);
	return fail(
		error,
		"cannot start a thread to read the rings: %s; raise the limits on threads and open files, or ask for fewer with " READERS_VARIABLE,
		strerror(error));
}

static size_t readers_for(const struct readers *readers, u32 rings)
{
	size_t usual = MAX((rings + RINGS_PER_READER - 1) / RINGS_PER_READER, 2);

	return MIN((size_t)readers->chosen_count ?: usual, rings);
}

static void free_ring(struct ring *ring)
{
	chunk_builder__deinit(&ring->builder);
	free(ring);
}

static int give_ring(struct reader *reader, u32 cpu, int fd, const struct ring_map *map)
{
	struct ring *ring;

	if (watch(reader, fd))
		return fail(errno, "cannot wait for the ring of CPU %u: %s", cpu, strerror(errno));
	ring = xmalloc(sizeof(*ring));
	*ring = (struct ring){ .next = reader->rings, .reader = reader, .map = map };
	chunk_builder__init(&ring->builder, (struct chunk_sink){ queue_chunk, ring }, CHUNK_EVENTS,
			    cpu);
	__atomic_store_n(&reader->rings, ring, __ATOMIC_RELEASE);
	return 0;
}

static struct reader *reader_of(const struct readers *readers, u32 cpu)
{
	vec_for_each(reader, &readers->all)
		for (const struct ring *ring = (*reader)->rings; ring; ring = ring->next)
			if (ring->builder.header.cpu == cpu)
				return *reader;
	return NULL;
}

int readers__add_ring(struct readers *readers, u32 cpu, int fd, const struct ring_map *map)
{
	struct reader *reader = reader_of(readers, cpu);
	int err;

	if (reader)
		return give_ring(reader, cpu, fd, map);
	if (readers->all.count < readers_for(readers, ++readers->ring_count)) {
		err = start_reader(readers);
		if (err)
			return err;
	}
	reader = readers->all.items[0];
	vec_for_each(other, &readers->all)
		if ((*other)->ring_count < reader->ring_count)
			reader = *other;
	reader->ring_count++;
	return give_ring(reader, cpu, fd, map);
}

int readers__new(struct readers_output output, struct readers **result)
{
	const char *choice = getenv(READERS_VARIABLE);
	struct readers *readers = xmalloc(sizeof(*readers));
	int err = 0;

	*readers = (struct readers){ .output = output,
				     .due_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
				     .round_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
				     .lock = PTHREAD_MUTEX_INITIALIZER,
				     .has_room = PTHREAD_COND_INITIALIZER,
				     .has_news = PTHREAD_COND_INITIALIZER };
	if (readers->due_fd < 0 || readers->round_fd < 0)
		err = fail(errno, "cannot wait for the rings: %s", strerror(errno));
	else if (choice && *choice && !parse_integer(choice, 1, INT32_MAX, &readers->chosen_count))
		err = fail(EINVAL,
			   READERS_VARIABLE " is '%s'; give a number of threads, or unset it",
			   choice);
	if (err)
		readers__free(readers);
	else
		*result = readers;
	return err;
}

static void free_reader(struct reader *reader)
{
	pthread_join(reader->thread, NULL);
	for (struct ring *ring = reader->rings, *next; ring; ring = next) {
		next = ring->next;
		free_ring(ring);
	}
	close(reader->epoll_fd);
	free(reader);
}

void readers__free(struct readers *readers)
{
	if (!readers)
		return;
	pthread_mutex_lock(&readers->lock);
	__atomic_store_n(&readers->is_stopping, true, __ATOMIC_RELEASE);
	pthread_cond_broadcast(&readers->has_room);
	pthread_mutex_unlock(&readers->lock);
	eventfd_write(readers->round_fd, 1);
	vec_for_each(reader, &readers->all)
		free_reader(*reader);
	vec_free(&readers->all);
	vec_for_each(chunk, &readers->backlog.chunks)
		free(*chunk);
	vec_free(&readers->backlog.chunks);
	vec_free(&readers->backlog.records);
	close_fd(&readers->due_fd);
	close_fd(&readers->round_fd);
	free(readers);
}

int readers__fd(const struct readers *readers)
{
	return readers->due_fd;
}

int readers__take(struct readers *readers)
{
	const struct readers_output *output = &readers->output;
	struct backlog taken;
	int err = 0;

	eventfd_read(readers->due_fd, &(eventfd_t){ 0 });
	pthread_mutex_lock(&readers->lock);
	taken = readers->backlog;
	readers->backlog = (struct backlog){};
	readers->is_due = false;
	pthread_mutex_unlock(&readers->lock);

	tally__move(output->tally, &taken.tally);
	for (size_t at = 0; !err && at < taken.records.count;) {
		const struct record *record = (const void *)(taken.records.items + at);

		err = output->on_record(output->context, record);
		at += record__size(record);
	}
	release_room(readers, taken.records.count);
	vec_free(&taken.records);
	vec_for_each(chunk, &taken.chunks) {
		err = err ?: chunk_sink__write(&output->sink, *chunk);
		release_room(readers, chunk_bytes(*chunk));
		free(*chunk);
	}
	vec_free(&taken.chunks);
	return err;
}

int readers__take_all(struct readers *readers)
{
	bool is_over = false;
	int err = 0;

	pthread_mutex_lock(&readers->lock);
	readers->busy = readers->all.count;
	__atomic_store_n(&readers->round, readers->round + 1, __ATOMIC_RELEASE);
	pthread_mutex_unlock(&readers->lock);
	eventfd_write(readers->round_fd, 1);
	/* A reader may need room before it can finish. */
	while (!err && !is_over) {
		pthread_mutex_lock(&readers->lock);
		while (readers->busy && !readers->is_due)
			pthread_cond_wait(&readers->has_news, &readers->lock);
		is_over = !readers->busy;
		pthread_mutex_unlock(&readers->lock);
		err = readers__take(readers);
	}
	return err;
}

bool readers__are_rings_empty(const struct readers *readers)
{
	vec_for_each(reader, &readers->all)
		for (const struct ring *ring = (*reader)->rings; ring; ring = ring->next)
			if (ring_map__unread(ring->map))
				return false;
	return true;
}

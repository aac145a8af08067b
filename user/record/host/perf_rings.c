// SPDX-License-Identifier: BSD-3-Clause
#include "record/host/perf_rings.h"

#include <limits.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "util/heap.h"
#include "wire/counter.h"

struct perf_ring {
	struct heap_node node;
	int fd;
	struct perf_event_mmap_page *control; /* the page before the records, or NULL */
	struct perf_item next;		      /* the record at the tail */
	u64 last_time;
	u64 reported_losses;
};

struct perf_rings {
	VEC(struct perf_ring) rings;
	struct heap by_time;
	size_t page_size;
	u32 ring_bytes;
	int epoll_fd;
};

static int open_event(const struct perf_rings_options *options, u32 cpu)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.read_format = PERF_FORMAT_LOST,
		/* These two are what a perf_event_paranoid of 2 asks for. */
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.inherit = options->pid >= 0,
		.inherit_thread = options->pid >= 0 && !options->children,
		.mmap = options->mappings,
		.mmap2 = options->mappings,
		.context_switch = options->switches,
		.task = 1,
		.comm = 1,
		.comm_exec = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		.watermark = 1,
		.wakeup_watermark = options->is_urgent ? 1 : options->ring_bytes / 4,
	};
	long fd = syscall(SYS_perf_event_open, &attr, options->pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : (int)fd;
}

/* An event that is inherited can have a ring only if it keeps to one CPU. */
static int open_ring(struct perf_rings *rings, const struct perf_rings_options *options, u32 cpu)
{
	/* Edges only: once the first process has ended, the descriptor is ready for ever. */
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };
	struct perf_ring ring = { .fd = open_event(options, cpu),
				  .next.cpu = cpu,
				  .last_time = read_clock(CLOCK_MONOTONIC) };
	void *memory;
	int err;

	if (ring.fd < 0)
		return ring.fd == -ENODEV ? 0 : ring.fd; /* the CPU is offline */
	memory = mmap(NULL, rings->page_size + rings->ring_bytes, PROT_READ | PROT_WRITE,
		      MAP_SHARED, ring.fd, 0);
	err = memory == MAP_FAILED ? -ENOMEM : 0;
	ring.control = err ? NULL : memory;
	vec_push(&rings->rings, ring);
	return err ?: epoll_ctl(rings->epoll_fd, EPOLL_CTL_ADD, ring.fd, &event) ? -errno : 0;
}

static void close_rings(struct perf_rings *rings)
{
	vec_for_each(ring, &rings->rings) {
		if (ring->control)
			munmap(ring->control, rings->page_size + rings->ring_bytes);
		close(ring->fd);
	}
	vec_free(&rings->rings);
}

int perf_rings__new(struct perf_rings_options options, struct perf_rings **result)
{
	struct perf_rings *rings = xcalloc(1, sizeof(*rings));
	long cpus = sysconf(_SC_NPROCESSORS_CONF);
	int err;

	rings->page_size = sysconf(_SC_PAGESIZE);
	rings->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	do {
		close_rings(rings);
		rings->ring_bytes = options.ring_bytes;
		err = rings->epoll_fd < 0 ? -EMFILE : 0;
		for (long cpu = 0; !err && cpu < cpus; cpu++)
			err = open_ring(rings, &options, cpu);
		options.ring_bytes /= 2;
	} while (err == -ENOMEM && options.ring_bytes >= rings->page_size);
	if (!err && !rings->rings.count)
		err = -ENODEV;
	if (err)
		perf_rings__free(rings);
	else
		*result = rings;
	return err;
}

void perf_rings__free(struct perf_rings *rings)
{
	if (!rings)
		return;
	close_rings(rings);
	vec_free(&rings->by_time.nodes);
	close_fd(&rings->epoll_fd);
	free(rings);
}

int perf_rings__fd(const struct perf_rings *rings)
{
	return rings->epoll_fd;
}

u32 perf_rings__ring_bytes(const struct perf_rings *rings)
{
	return rings->ring_bytes;
}

/* A record can wrap around the ring's end. */
static void copy_out(const struct perf_event_mmap_page *control, u64 position, void *to,
		     size_t size)
{
	const u8 *data = (const u8 *)control + control->data_offset;
	size_t at = position & (control->data_size - 1), first = MIN(size, control->data_size - at);

	memcpy(to, data + at, first);
	memcpy((u8 *)to + first, data, size - first);
}

/* Reads the record at the tail into `next`. Returns whether there is one from before `until`. */
static bool peek(struct perf_ring *ring, u64 until)
{
	const struct perf_event_mmap_page *control = ring->control;
	struct perf_item *item = &ring->next;
	u64 tail = control->data_tail;
	size_t size;

	if (tail == __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE))
		return false;
	*item = (struct perf_item){ .cpu = item->cpu, .previous_time = ring->last_time };
	copy_out(control, tail, &item->header, sizeof(item->header));
	size = item->header.size - sizeof(item->stamp);
	copy_out(control, tail, item, MIN(size, offsetof(struct perf_item, path)));
	copy_out(control, tail + size, &item->stamp, sizeof(item->stamp));
	ring->node.key = (s64)item->stamp.time;
	return item->stamp.time < until;
}

static int visit_next(struct perf_ring *ring, perf_visitor *visit, void *context)
{
	const size_t fields = offsetof(struct perf_item, path);
	struct perf_item item = ring->next;
	char path[PATH_MAX];

	if (item.header.type == PERF_RECORD_MMAP2) {
		copy_out(ring->control, ring->control->data_tail + fields, path,
			 MIN(item.header.size - fields - sizeof(item.stamp), sizeof(path)));
		path[sizeof(path) - 1] = '\0';
		item.path = path;
	}
	return visit(context, &item);
}

static void consume(struct perf_ring *ring)
{
	const struct perf_item *item = &ring->next;

	ring->last_time = item->stamp.time;
	if (item->header.type == PERF_RECORD_LOST)
		ring->reported_losses += item->lost.count;
	__atomic_store_n(&ring->control->data_tail, ring->control->data_tail + item->header.size,
			 __ATOMIC_RELEASE);
}

int perf_rings__read(struct perf_rings *rings, u64 until, perf_visitor *visit, void *context)
{
	struct epoll_event events[64];
	struct heap_node *first;
	int err = 0;

	while (epoll_wait(rings->epoll_fd, events, ARRAY_SIZE(events), 0) == ARRAY_SIZE(events))
		continue;
	vec_for_each(ring, &rings->rings)
		if (peek(ring, until))
			heap__push(&rings->by_time, &ring->node);
	while ((first = heap__first(&rings->by_time))) {
		struct perf_ring *ring = container_of(first, struct perf_ring, node);

		err = err ?: visit_next(ring, visit, context);
		consume(ring);
		if (!err && peek(ring, until))
			heap__update(&rings->by_time, first);
		else
			heap__remove(&rings->by_time, first);
	}
	return err;
}

int perf_rings__read_last_losses(struct perf_rings *rings, u64 end, perf_visitor *visit,
				 void *context)
{
	int err = 0;

	vec_for_each(ring, &rings->rings) {
		struct perf_item item = { .header.type = PERF_RECORD_LOST,
					  .stamp.time = end,
					  .cpu = ring->next.cpu,
					  .previous_time = ring->last_time };
		struct {
			u64 value, lost;
		} counts;

		if (read(ring->fd, &counts, sizeof(counts)) != sizeof(counts) ||
		    counts.lost <= ring->reported_losses)
			continue;
		item.lost.count = counts.lost - ring->reported_losses;
		err = err ?: visit(context, &item);
	}
	return err;
}

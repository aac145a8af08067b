// SPDX-License-Identifier: BSD-3-Clause
#include "record/bpf/ring_map.h"

#include <bpf/bpf.h>
#include <sys/mman.h>

static size_t mapped_bytes(const struct ring_map *ring)
{
	return getpagesize() + ring->size + MIN(ring->size, RING_MAP_LONGEST_RECORD);
}

int ring_map__init(struct ring_map *ring, int fd)
{
	struct bpf_map_info info = {};
	u32 info_size = sizeof(info);
	int err = bpf_obj_get_info_by_fd(fd, &info, &info_size);
	void *pages;

	*ring = (struct ring_map){ .size = info.max_entries };
	if (err)
		return err;
	pages = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (pages != MAP_FAILED) {
		ring->consumer = pages;
		pages = mmap(NULL, mapped_bytes(ring), PROT_READ, MAP_SHARED, fd, getpagesize());
	}
	if (pages == MAP_FAILED) {
		err = -errno;
		ring_map__deinit(ring);
		return err;
	}
	ring->producer = pages;
	return 0;
}

void ring_map__deinit(struct ring_map *ring)
{
	if (ring->consumer)
		munmap(ring->consumer, getpagesize());
	if (ring->producer)
		munmap((void *)ring->producer, mapped_bytes(ring));
	*ring = (struct ring_map){};
}

unsigned long ring_map__written(const struct ring_map *ring)
{
	/* Pairs with the store in the kernel's __bpf_ringbuf_reserve(). */
	return __atomic_load_n(ring->producer, __ATOMIC_ACQUIRE);
}

unsigned long ring_map__unread(const struct ring_map *ring)
{
	unsigned long read = __atomic_load_n(ring->consumer, __ATOMIC_ACQUIRE);

	return ring_map__written(ring) - read;
}

void ring_map__read(const struct ring_map *ring, bool (*take)(void *context, const void *record),
		    void *context)
{
	const u8 *data = (const u8 *)ring->producer + getpagesize();
	unsigned long at = *ring->consumer, end = at;
	bool goes_on = true;

	while (goes_on) {
		const u8 *header = data + (at & (ring->size - 1));
		u32 length;

		if (at == end)
			end = ring_map__written(ring);
		if (at == end)
			return;
		/* Pairs with the exchange in the kernel's bpf_ringbuf_commit(). */
		length = __atomic_load_n((const u32 *)header, __ATOMIC_ACQUIRE);
		if (length & BPF_RINGBUF_BUSY_BIT)
			return;
		if (!(length & BPF_RINGBUF_DISCARD_BIT))
			goes_on = take(context, header + BPF_RINGBUF_HDR_SZ);
		at += ((length & ~BPF_RINGBUF_DISCARD_BIT) + BPF_RINGBUF_HDR_SZ + 7) & ~7UL;
		/* Pairs with the load in __bpf_ringbuf_reserve(). */
		__atomic_store_n(ring->consumer, at, __ATOMIC_RELEASE);
	}
}

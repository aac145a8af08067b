// SPDX-License-Identifier: BSD-3-Clause
#include "collector/thread.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "collector/folder.h"
#include "collector/memory.h"

__thread struct thread_self self;

static pthread_key_t end_key;
static bool has_end_key;

/* What goes before a buffer, so that its batch starts a page. */
static size_t buffer_padding(void)
{
	return -offsetof(struct thread_buffer, batch) & (getpagesize() - 1);
}

static struct thread_buffer *map_buffer(void)
{
	char *memory = memory__map_wiped_on_fork(buffer_padding() + sizeof(struct thread_buffer));

	return memory ? (struct thread_buffer *)(memory + buffer_padding()) : NULL;
}

static void unmap_buffer(struct thread_buffer *buffer)
{
	memory__unmap((char *)buffer - buffer_padding(), buffer_padding() + sizeof(*buffer));
}

void thread__retire_buffer(void)
{
	struct thread_buffer *buffer = self.buffer;

	if (!buffer)
		return;
	/* From here on a signal handler makes a buffer of its own, or counts what it drops. */
	self.buffer = NULL;
	if (buffer->is_announced) {
		buffer->batch.header.flags |= BATCH_RETIRED;
		gate__show_batch(&buffer->batch.header);
		lane__retire(buffer);
	}
	self.has_shared_batch = false;
	unmap_buffer(buffer);
}

static void end_thread(void *unused)
{
	self.appender = (uintptr_t)__builtin_frame_address(0);
	self.has_ended = true;
	thread__retire_buffer();
	self.appender = 0;
}

void thread__watch_ends(void)
{
	has_end_key = !pthread_key_create(&end_key, end_thread);
}

struct thread_buffer *thread__buffer(void)
{
	struct thread_buffer *none = NULL, *buffer = self.buffer;
	int saved_errno = errno;

	if (buffer && unlikely(self.has_shared_batch && !buffer->lane.is_mapped))
		return lane__disown(buffer) ? buffer : NULL;
	if (buffer)
		return buffer;
	buffer = map_buffer();
	if (!buffer)
		return NULL;
	if (!__atomic_compare_exchange_n(&self.buffer, &none, buffer, false, __ATOMIC_RELAXED,
					 __ATOMIC_RELAXED))
		unmap_buffer(buffer); /* a signal handler was quicker */
	else if (has_end_key && !self.has_ended)
		pthread_setspecific(end_key, buffer);
	errno = saved_errno;
	return self.buffer;
}

void thread__count_drop(void)
{
	struct thread_buffer *buffer = self.buffer;
	/* With no batch to carry the count, an empty one that is retired at once does. */
	struct batch_header carrier = { .magic = BATCH_MAGIC,
					.flags = BATCH_RETIRED,
					.dropped = 1 };

	if (buffer) {
		__atomic_fetch_add(buffer->is_announced ? &buffer->batch.header.dropped
							: &self.unreported_drops,
				   1, __ATOMIC_RELAXED);
		return;
	}
	gate__show_batch(&carrier);
	if (gate__has_folder())
		folder__count_loss(NULL, 1);
}

/* The name lives in the batch and not in the table of names, so that it goes with its thread. */
void thread__set_name(const char *name, size_t length)
{
	struct thread_buffer *buffer = self.has_ended ? NULL : thread__buffer();
	struct batch *batch;

	if (!buffer)
		return;
	batch = &buffer->batch;
	length = strnlen(name,
			 length < sizeof(batch->thread_name) ? length : sizeof(batch->thread_name));
	memset(batch->thread_name, 0, sizeof(batch->thread_name));
	memcpy(batch->thread_name, name, length);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	batch->header.name_version = (u16)(batch->header.name_version + 1) ?: 1;
}

// SPDX-License-Identifier: BSD-3-Clause
#include "record/stacks/stack_queue.h"

#include <poll.h>
#include <pthread.h>

#include "record/bpf/ring_map.h"
#include "record/bpf/tracer.h"
#include "util/vec.h"
#include "wire/counter.h"

/* Short, since a process's files are surest to be found while it lives. */
#define POLL_MS 10
/* Beyond this the thread waits, and BPF counts what then does not fit. */
#define MAX_QUEUED_BYTES (64U << 20)
#define STACKS_WORTH_WAKING 64

_Static_assert(sizeof(struct raw_stack) + RAW_STACK_DEEP_BYTES < RING_MAP_LONGEST_RECORD,
	       "a stack must be mapped in one piece");

typedef VEC(struct raw_stack *) raw_stack_vec;

struct stack_queue {
	struct ring_map ring;
	int ring_fd;
	pthread_t thread;
	size_t bytes; /* queued, or taken and not yet unwound */
	bool is_closed;

	pthread_mutex_t lock;
	pthread_cond_t has_passed;
	raw_stack_vec stacks;
	u64 until;
	bool has_news, is_over;
};

static size_t queued_bytes(const struct stack_queue *queue)
{
	return __atomic_load_n(&queue->bytes, __ATOMIC_RELAXED);
}

static bool copy_stack(void *context, const void *record)
{
	const struct raw_stack *raw = record;
	struct stack_queue *queue = context;
	u32 top_size = raw->top_size;
	struct raw_stack *copy;

	/* As in the ring: a shorter stack is better than a lost one. */
	if (queued_bytes(queue) > MAX_QUEUED_BYTES / 2)
		top_size = MIN(top_size, RAW_STACK_TOP_BYTES);
	copy = xmemdup(raw, sizeof(*raw) + top_size);
	copy->top_size = top_size;
	__atomic_fetch_add(&queue->bytes, sizeof(*raw) + top_size, __ATOMIC_RELAXED);
	pthread_mutex_lock(&queue->lock);
	vec_push(&queue->stacks, copy);
	/* A pass may go on for ever. */
	if (queue->stacks.count >= STACKS_WORTH_WAKING || queued_bytes(queue) >= MAX_QUEUED_BYTES) {
		queue->has_news = true;
		pthread_cond_signal(&queue->has_passed);
	}
	pthread_mutex_unlock(&queue->lock);
	while (queued_bytes(queue) >= MAX_QUEUED_BYTES)
		usleep(1000);
	return true;
}

static void *work(void *context)
{
	struct stack_queue *queue = context;

	for (;;) {
		bool is_last = __atomic_load_n(&queue->is_closed, __ATOMIC_ACQUIRE);
		/* A stack of this very moment may be on its way into the ring. */
		u64 until = read_clock(CLOCK_MONOTONIC) - NS_PER_MS;

		ring_map__read(&queue->ring, copy_stack, queue);
		pthread_mutex_lock(&queue->lock);
		queue->until = until;
		queue->has_news = true;
		queue->is_over = is_last;
		pthread_cond_signal(&queue->has_passed);
		pthread_mutex_unlock(&queue->lock);
		if (is_last)
			return NULL;
		poll(&(struct pollfd){ .fd = queue->ring_fd, .events = POLLIN }, 1, POLL_MS);
	}
}

int stack_queue__new(int ring_fd, struct stack_queue **result)
{
	struct stack_queue *queue = xmalloc(sizeof(*queue));
	int err;

	*queue = (struct stack_queue){ .ring_fd = ring_fd,
				       .lock = PTHREAD_MUTEX_INITIALIZER,
				       .has_passed = PTHREAD_COND_INITIALIZER };
	err = ring_map__init(&queue->ring, ring_fd);
	if (!err)
		err = -pthread_create(&queue->thread, NULL, work, queue);
	if (err) {
		ring_map__deinit(&queue->ring);
		free(queue);
		return err;
	}
	*result = queue;
	return 0;
}

void stack_queue__close(struct stack_queue *queue)
{
	__atomic_store_n(&queue->is_closed, true, __ATOMIC_RELEASE);
}

bool stack_queue__read(struct stack_queue *queue,
		       void (*take)(void *context, const struct raw_stack *stack), void *context,
		       u64 *until)
{
	raw_stack_vec stacks;
	bool is_over;

	pthread_mutex_lock(&queue->lock);
	while (!queue->has_news && !queue->is_over)
		pthread_cond_wait(&queue->has_passed, &queue->lock);
	stacks = queue->stacks;
	queue->stacks = (raw_stack_vec){};
	queue->has_news = false;
	*until = queue->until;
	is_over = queue->is_over;
	pthread_mutex_unlock(&queue->lock);
	vec_for_each(stack, &stacks) {
		if (take)
			take(context, *stack);
		__atomic_fetch_sub(&queue->bytes, sizeof(**stack) + (*stack)->top_size,
				   __ATOMIC_RELAXED);
		free(*stack);
	}
	vec_free(&stacks);
	return !is_over;
}

void stack_queue__free(struct stack_queue *queue)
{
	u64 until;

	if (!queue)
		return;
	stack_queue__close(queue);
	while (stack_queue__read(queue, NULL, NULL, &until))
		;
	pthread_join(queue->thread, NULL);
	ring_map__deinit(&queue->ring);
	free(queue);
}

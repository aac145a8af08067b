// SPDX-License-Identifier: BSD-3-Clause
#include "record/session/stall_watch.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>

#include "util/log.h"

#define PERIOD_MS 1000
/* Periods that a write may still hang for once the user has asked to stop. */
#define GRACE_PERIODS 2
/* Ignored by default, so a handler that does nothing takes nothing away. */
#define INTERRUPTION SIGURG

struct stall_watch {
	struct chunk_sink sink;
	const char *consequence;
	pthread_t writer, thread;
	int end_fd;
	u64 steps; /* odd during a write */
	bool is_stopping;
};

static int write_watched(void *context, const struct chunk *chunk)
{
	struct stall_watch *watch = context;
	int err;

	__atomic_fetch_add(&watch->steps, 1, __ATOMIC_RELAXED);
	err = chunk_sink__write(&watch->sink, chunk);
	__atomic_fetch_add(&watch->steps, 1, __ATOMIC_RELAXED);
	return err;
}

static bool is_stopping(const struct stall_watch *watch)
{
	sigset_t pending;

	sigpending(&pending);
	return sigismember(&pending, SIGINT) > 0 || sigismember(&pending, SIGTERM) > 0 ||
	       sigismember(&pending, SIGHUP) > 0 ||
	       __atomic_load_n(&watch->is_stopping, __ATOMIC_RELAXED);
}

static void *work(void *context)
{
	struct stall_watch *watch = context;
	struct pollfd end = { .fd = watch->end_fd, .events = POLLIN };
	bool has_warned = false;
	u64 last_steps = 0;
	u32 overdue = 0;

	while (poll(&end, 1, PERIOD_MS) <= 0) {
		u64 steps = __atomic_load_n(&watch->steps, __ATOMIC_RELAXED);
		bool is_stalled = steps % 2 && steps == last_steps;

		last_steps = steps;
		if (is_stalled && !has_warned)
			log_warning(
				"the output has stalled; %s. Check the disk, or the program that reads it",
				watch->consequence);
		has_warned |= is_stalled;
		overdue = is_stalled && is_stopping(watch) ? overdue + 1 : 0;
		if (overdue >= GRACE_PERIODS)
			pthread_kill(watch->writer, INTERRUPTION);
	}
	return NULL;
}

static void do_nothing(int number)
{
}

int stall_watch__new(struct chunk_sink sink, const char *consequence, struct stall_watch **result)
{
	struct stall_watch *watch = xmalloc(sizeof(*watch));
	int error;

	*watch = (struct stall_watch){ .sink = sink,
				       .consequence = consequence,
				       .writer = pthread_self(),
				       .end_fd = eventfd(0, EFD_CLOEXEC) };
	sigaction(INTERRUPTION, &(struct sigaction){ .sa_handler = do_nothing }, NULL);
	error = watch->end_fd < 0 ? errno : pthread_create(&watch->thread, NULL, work, watch);
	if (!error) {
		*result = watch;
		return 0;
	}
	close_fd(&watch->end_fd);
	free(watch);
	return fail(error, "cannot start a thread: %s; raise the limits on threads and open files",
		    strerror(error));
}

void stall_watch__free(struct stall_watch *watch)
{
	if (!watch)
		return;
	eventfd_write(watch->end_fd, 1);
	pthread_join(watch->thread, NULL);
	close(watch->end_fd);
	free(watch);
}

struct chunk_sink stall_watch__sink(struct stall_watch *watch)
{
	return (struct chunk_sink){ write_watched, watch };
}

void stall_watch__set_stopping(struct stall_watch *watch)
{
	__atomic_store_n(&watch->is_stopping, true, __ATOMIC_RELAXED);
}

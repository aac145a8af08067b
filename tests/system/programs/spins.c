// SPDX-License-Identifier: BSD-3-Clause
/* A request that spins, with all threads on one CPU so that the spin is interrupted many times. */
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "support.h"

static atomic_bool is_locked, is_wanted;
static sem_t is_ready;

static void lock(void)
{
	__itt_sync_prepare(&is_locked);
	while (atomic_exchange(&is_locked, true))
		is_wanted = true;
	__itt_sync_acquired(&is_locked);
}

static void unlock(void)
{
	__itt_sync_releasing(&is_locked);
	is_locked = false;
}

static void keep_waiting(void)
{
	tell("{\"holder\": %d}", gettid());
	begin("checkpoint");
	sem_post(&is_ready);
	while (!is_wanted)
		;
	compute_for_ms(30);
	end();
	unlock();
}

static void *hold(void *unused)
{
	lock();
	keep_waiting();
	return unused;
}

/* As a runtime wakes an idle worker: it releases what it has never acquired. */
static void *give_signal(void *unused)
{
	is_locked = true;
	keep_waiting();
	return unused;
}

static void request_against(void *(*other)(void *), int attribute)
{
	pthread_t thread;

	keep_to_this_cpu();
	sem_init(&is_ready, 0, 0);
	__itt_sync_create(&is_locked, "spin lock", "table", attribute);
	/* The lock has been this thread's own so far. */
	for (int i = 0; i < 3; i++) {
		lock();
		unlock();
	}
	thread = start_thread(other, NULL);
	sem_wait(&is_ready);
	begin("request");
	lock();
	unlock();
	end();
	pthread_join(thread, NULL);
}

static void held(void)
{
	request_against(hold, __itt_attr_mutex);
}

static void signalled(void)
{
	request_against(give_signal, __itt_attr_mutex);
}

static void barrier(void)
{
	request_against(hold, __itt_attr_barrier);
}

static void uncontended(void)
{
	begin("request");
	for (int i = 0; i < 100000; i++) {
		lock();
		if (i < 3)
			compute_for_ms(1);
		unlock();
	}
	end();
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = { { "held", held },
						     { "signalled", signalled },
						     { "barrier", barrier },
						     { "uncontended", uncontended } };

	return run_scenario(argv[1], scenarios, ARRAY_SIZE(scenarios));
}

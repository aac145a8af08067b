// SPDX-License-Identifier: BSD-3-Clause
/* Another thread takes a lock just before the slow request, and keeps it. */
#include <errno.h>
#include <stdatomic.h>
#include <sys/file.h>
#include <sys/mman.h>

#include "scene.h"

#define CONVOY 12
#define WAITS_FOR_HOLDER .reason = "thread", .syscall = "futex", .object = "futex"
#define HOLDER_WORKED .culprit = "holder", .culprit_task = "checkpoint", .root_reason = "work"

struct lock {
	void (*acquire)(void), (*release)(void);
};

static pthread_mutex_t own_mutex = PTHREAD_MUTEX_INITIALIZER, *mutex = &own_mutex;
static pthread_mutex_t inner_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static struct lock holders_lock, requests_lock;
static struct channel channel;
static void (*while_held)(void);

static void checkpoint(void)
{
	compute_us(delay_ms() * 1000L);
}

static void hold(void)
{
	take(&stage->go);
	holders_lock.acquire();
	begin("checkpoint");
	sem_post(&stage->held);
	take(&stage->done);
	while_held();
	end();
	holders_lock.release();
}

static void let_holder_lock(void)
{
	sem_post(&stage->go);
	take(&stage->held);
}

static void lock_briefly(int is_slow)
{
	compute_us(1000);
	if (is_slow)
		sem_post(&stage->done);
	requests_lock.acquire();
	requests_lock.release();
}

static void cast(struct lock holders, struct lock requests, void (*action)(void))
{
	holders_lock = holders;
	requests_lock = requests;
	while_held = action;
}

static void contend(struct lock holders, struct lock requests, void (*action)(void))
{
	cast(holders, requests, action);
	spawn_thread("holder", hold);
	serve(lock_briefly, let_holder_lock);
}

static void contend_with_process(struct lock lock)
{
	cast(lock, lock, checkpoint);
	spawn_process("holder", hold);
	serve(lock_briefly, let_holder_lock);
}

static void lock_mutex(void)
{
	pthread_mutex_lock(mutex);
}

static void unlock_mutex(void)
{
	pthread_mutex_unlock(mutex);
}

static const struct lock plain = { lock_mutex, unlock_mutex };

SCENE(locks, mutex)
{
	contend(plain, plain, checkpoint);
	TRUTH(WAITS_FOR_HOLDER, HOLDER_WORKED);
}

SCENE(locks, priority_inheritance)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(mutex, &attributes);
	contend(plain, plain, checkpoint);
	TRUTH(WAITS_FOR_HOLDER, HOLDER_WORKED);
}

SCENE(locks, shared_memory)
{
	pthread_mutexattr_t attributes;

	mutex = mmap(NULL, sizeof(*mutex), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		     0);
	require(mutex != MAP_FAILED);
	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_mutex_init(mutex, &attributes);
	contend_with_process(plain);
	TRUTH(WAITS_FOR_HOLDER, HOLDER_WORKED);
}

static void lock_with_retries(void)
{
	struct timespec until;

	do {
		long long ns = clock_ns(CLOCK_REALTIME) + 7 * NS_PER_MS * slowness;

		until = (struct timespec){ ns / (1000 * NS_PER_MS), ns % (1000 * NS_PER_MS) };
	} while (pthread_mutex_timedlock(mutex, &until) == ETIMEDOUT);
}

/* Timers end all its sleeps but the last. */
SCENE(locks, timed_retries)
{
	contend(plain, (struct lock){ lock_with_retries, unlock_mutex }, checkpoint);
	TRUTH(WAITS_FOR_HOLDER, HOLDER_WORKED);
}

static void lock_to_read(void)
{
	pthread_rwlock_rdlock(&rwlock);
}

static void lock_to_write(void)
{
	pthread_rwlock_wrlock(&rwlock);
}

static void unlock_rwlock(void)
{
	pthread_rwlock_unlock(&rwlock);
}

static const struct lock reading = { lock_to_read, unlock_rwlock };
static const struct lock writing = { lock_to_write, unlock_rwlock };

SCENE(locks, behind_writer)
{
	contend(writing, reading, checkpoint);
	TRUTH(WAITS_FOR_HOLDER, HOLDER_WORKED);
}

SCENE(locks, behind_reader)
{
	contend(reading, writing, checkpoint);
	TRUTH(WAITS_FOR_HOLDER, HOLDER_WORKED);
}

static sem_t connections;

static void take_connection(void)
{
	take(&connections);
}

static void return_connection(void)
{
	sem_post(&connections);
}

SCENE(locks, semaphore)
{
	struct lock pool = { take_connection, return_connection };

	sem_init(&connections, 0, 1);
	contend(pool, pool, checkpoint);
	TRUTH(WAITS_FOR_HOLDER, HOLDER_WORKED);
}

static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static bool is_taken;

static void wait_until_free(void)
{
	lock_mutex();
	while (is_taken)
		pthread_cond_wait(&changed, mutex);
	is_taken = true;
	unlock_mutex();
}

static void set_free(void)
{
	lock_mutex();
	is_taken = false;
	unlock_mutex();
	pthread_cond_broadcast(&changed);
}

static const struct lock monitor = { wait_until_free, set_free };

SCENE(locks, condition)
{
	contend(monitor, monitor, checkpoint);
	TRUTH(WAITS_FOR_HOLDER, HOLDER_WORKED);
}

static void broadcast_often(void)
{
	for (;;) {
		usleep(9000 * slowness);
		pthread_cond_broadcast(&changed);
	}
}

/* An innocent thread ends all its sleeps but the last. */
SCENE(locks, woken_in_vain)
{
	spawn_thread("heartbeat", broadcast_often);
	contend(monitor, monitor, checkpoint);
	TRUTH(WAITS_FOR_HOLDER, HOLDER_WORKED);
}

static sem_t queue_up;

static void pass_lock_on(void)
{
	take(&queue_up);
	lock_mutex();
	compute_in("append", 200);
	unlock_mutex();
}

static void form_convoy(void)
{
	let_holder_lock();
	for (int i = 0; i < CONVOY; i++)
		sem_post(&queue_up);
	/* They have a higher priority, so all wait for the lock by now. */
}

SCENE(locks, convoy)
{
	sem_init(&queue_up, 0, 0);
	cast(plain, plain, checkpoint);
	spawn_thread("holder", hold);
	take_turns(2);
	for (int i = 0; i < CONVOY; i++)
		spawn_thread("appender", pass_lock_on);
	take_turns(1);
	serve(lock_briefly, form_convoy);
	TRUTH(WAITS_FOR_HOLDER, HOLDER_WORKED, .via = "appender");
}

static void back_off(void)
{
	usleep(delay_ms() * 1000);
}

SCENE(locks, holder_sleeps)
{
	contend(plain, plain, back_off);
	TRUTH(WAITS_FOR_HOLDER, .culprit = "holder", .culprit_task = "checkpoint",
	      .root_reason = "timer", .root_object = "own timer");
}

SCENE(locks, holder_syncs)
{
	contend(plain, plain, flush_log);
	TRUTH(WAITS_FOR_HOLDER, .culprit = "holder", .culprit_task = "checkpoint",
	      .root_reason = "disk", .root_object = "/wal");
}

static void run_database(void)
{
	answer(channel.far, "query");
}

static void ask_database(void)
{
	ask(channel.near, true);
}

SCENE(locks, holder_asks_database)
{
	channel = open_tcp("127.0.0.1");
	spawn_process("database", run_database);
	contend(plain, plain, ask_database);
	TRUTH(WAITS_FOR_HOLDER, .via = "holder", .culprit = "database", .culprit_task = "query",
	      .root_reason = "work");
}

static sem_t cue;

static void rehash(void)
{
	pthread_mutex_lock(&inner_mutex);
	sem_post(&stage->held);
	take(&cue);
	step("rehash", true);
	pthread_mutex_unlock(&inner_mutex);
}

static void take_inner_lock(void)
{
	sem_post(&cue);
	pthread_mutex_lock(&inner_mutex);
	pthread_mutex_unlock(&inner_mutex);
}

SCENE(locks, nested)
{
	sem_init(&cue, 0, 0);
	spawn_thread("resizer", rehash);
	take(&stage->held);
	contend(plain, plain, take_inner_lock);
	TRUTH(WAITS_FOR_HOLDER, .via = "holder", .culprit = "resizer", .culprit_task = "rehash",
	      .root_reason = "work");
}

static void compress(void)
{
	take(&cue);
	step("compress", true);
}

static void be_preempted(void)
{
	sem_post(&cue);
	compute_us(1000);
}

SCENE(locks, priority_inversion)
{
	sem_init(&cue, 0, 0);
	become_hog();
	spawn_thread("backup", compress);
	stop_hogging();
	cast(plain, plain, be_preempted);
	spawn_thread("holder", hold);
	take_turns(3);
	serve(lock_briefly, let_holder_lock);
	TRUTH(WAITS_FOR_HOLDER, .via = "holder", .culprit = "backup", .culprit_task = "compress",
	      .root_reason = "cpu_taken");
}

static atomic_bool is_spun_on;

static void spin_lock(void)
{
	__itt_sync_prepare(&is_spun_on);
	while (atomic_exchange(&is_spun_on, true))
		;
	__itt_sync_acquired(&is_spun_on);
}

static void spin_lock_elsewhere(void)
{
	move_to(stage->other_cpu);
	spin_lock();
}

static void spin_unlock(void)
{
	__itt_sync_releasing(&is_spun_on);
	is_spun_on = false;
}

SCENE(locks, spin)
{
	__itt_sync_create(&is_spun_on, "spin lock", "table", __itt_attr_mutex);
	contend((struct lock){ spin_lock_elsewhere, spin_unlock },
		(struct lock){ spin_lock, spin_unlock }, checkpoint);
	TRUTH(.reason = "spin", HOLDER_WORKED);
}

static int lock_file;

static void open_lock_file(void)
{
	lock_file = open("sessions.lock", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	require(lock_file >= 0);
}

static void lock_with_flock(void)
{
	open_lock_file();
	require(!flock(lock_file, LOCK_EX));
}

static void lock_with_fcntl(void)
{
	open_lock_file();
	require(!fcntl(lock_file, F_SETLKW, &(struct flock){ .l_type = F_WRLCK }));
}

static void close_lock_file(void)
{
	close(lock_file);
}

SCENE(locks, flock)
{
	contend_with_process((struct lock){ lock_with_flock, close_lock_file });
	TRUTH(.reason = "thread", .syscall = "flock", .object = "/sessions.lock", HOLDER_WORKED);
}

SCENE(locks, fcntl)
{
	contend_with_process((struct lock){ lock_with_fcntl, close_lock_file });
	TRUTH(.reason = "thread", .syscall = "fcntl", .object = "/sessions.lock", HOLDER_WORKED);
}

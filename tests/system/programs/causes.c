// SPDX-License-Identifier: BSD-3-Clause
/* Each scenario plants one cause in one request. */
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "requests.h"

#define SPINNERS_PER_CPU 6

static struct {
	sem_t hog_may_start, holder_may_start, is_ready;
	pthread_barrier_t crowd;
	volatile int is_over;
} * shared;
static pthread_mutex_t journal = PTHREAD_MUTEX_INITIALIZER;
static int channel[2], file;

static void compute_in(const char *task, int ms)
{
	begin(task);
	compute_for_ms(ms);
	end();
}

static void start_process(void (*run)(void))
{
	if (!must_fork()) {
		run();
		_exit(0);
	}
	sem_wait(&shared->is_ready);
}

static void run_hog(void)
{
	take_name("backup");
	become_hog();
	sem_post(&shared->is_ready);
	sem_wait(&shared->hog_may_start);
	compute_in("compress", DELAY_MS);
}

static void just_compute(int is_slow)
{
	compute_for_ms(2);
}

static void nothing(void)
{
	serve(just_compute, NULL);
}

static void meet_hog(int is_slow)
{
	if (is_slow)
		sem_post(&shared->hog_may_start);
	compute_for_ms(2);
}

static void hog(void)
{
	keep_to_this_cpu();
	start_process(run_hog);
	serve(meet_hog, NULL);
}

static void lock_journal(void)
{
	__itt_sync_prepare(&journal);
	pthread_mutex_lock(&journal);
	__itt_sync_acquired(&journal);
}

static void unlock_journal(void)
{
	__itt_sync_releasing(&journal);
	pthread_mutex_unlock(&journal);
}

static void *run_holder(void *is_preempted)
{
	take_name("db-1");
	sem_wait(&shared->holder_may_start);
	lock_journal();
	begin("checkpoint");
	sem_post(&shared->is_ready);
	sem_wait(&shared->holder_may_start);
	if (is_preempted)
		sem_post(&shared->hog_may_start);
	compute_for_ms(is_preempted ? 1 : DELAY_MS);
	end();
	unlock_journal();
	return NULL;
}

static void let_holder_lock(void)
{
	sem_post(&shared->holder_may_start);
	sem_wait(&shared->is_ready);
}

static __attribute__((noinline)) void write_to_journal(int is_slow)
{
	compute_for_ms(2);
	if (is_slow)
		sem_post(&shared->holder_may_start);
	lock_journal();
	unlock_journal();
}

static void serve_with_holder(void *is_preempted)
{
	pthread_t holder;

	__itt_sync_create(&journal, "mutex", "journal", __itt_attr_mutex);
	take_turns(1);
	holder = start_thread(run_holder, is_preempted);
	serve(write_to_journal, let_holder_lock);
	pthread_join(holder, NULL);
}

static void mutex(void)
{
	keep_to_this_cpu();
	serve_with_holder(NULL);
}

static void preempted_holder(void)
{
	keep_to_this_cpu();
	start_process(run_hog);
	serve_with_holder("preempted");
}

static void run_producer(void)
{
	take_name("producer");
	sem_post(&shared->is_ready);
	sem_wait(&shared->holder_may_start);
	compute_in("produce", DELAY_MS);
	require(write(channel[1], "", 1) == 1);
}

static void read_pipe(int is_slow)
{
	compute_for_ms(2);
	if (is_slow)
		sem_post(&shared->holder_may_start);
	require(!is_slow || read(channel[0], &(char){ 0 }, 1) == 1);
}

static void other_process(void)
{
	keep_to_this_cpu();
	require(!pipe(channel));
	take_turns(1);
	start_process(run_producer);
	serve(read_pipe, NULL);
}

static void *be_interrupted(void *unused)
{
	take_name("bystander");
	require(!setpriority(PRIO_PROCESS, gettid(), -10));
	begin("innocent");
	while (!shared->is_over)
		;
	end();
	return NULL;
}

static void nap(int is_slow)
{
	usleep(1000 * (is_slow ? 2 + DELAY_MS : 2));
}

static void timer(void)
{
	pthread_t bystander;

	keep_to_this_cpu();
	bystander = start_thread(be_interrupted, NULL);
	serve(nap, NULL);
	shared->is_over = 1;
	pthread_join(bystander, NULL);
}

static void write_through(int is_slow)
{
	static char block[1 << 22] __attribute__((aligned(4096)));
	long long until = clock_ns(CLOCK_MONOTONIC) + DELAY_MS * NS_PER_MS;

	compute_for_ms(2);
	while (is_slow && clock_ns(CLOCK_MONOTONIC) < until)
		require(write(file, block, sizeof(block)) > 0 && !fsync(file));
}

static void disk(void)
{
	/* Unlike /tmp, this is never in memory. */
	char path[] = "/var/tmp/seatrace-test-XXXXXX";

	/*
	 * Large direct writes take little CPU time, and leave few gaps for a hypervisor to steal.
	 */
	file = mkostemp(path, O_DIRECT);
	require(file >= 0 && !unlink(path));
	serve(write_through, NULL);
}

static __attribute__((noinline)) void backtrack(int ms)
{
	long long until = clock_ns(CLOCK_THREAD_CPUTIME_ID) + ms * NS_PER_MS;

	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < until)
		for (volatile int i = 0; i < 100000; i++)
			;
}

/* The step that takes longest as a rule is not the one that is slow. */
static void take_steps(int is_slow)
{
	compute_in("render", 10);
	begin("parse");
	compute_for_ms(1);
	backtrack(is_slow ? DELAY_MS : 0);
	end();
}

static void child_task(void)
{
	serve(take_steps, NULL);
}

static void *spin_on(void *cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET((long)cpu, &cpus);
	require(!sched_setaffinity(0, sizeof(cpus), &cpus));
	pthread_barrier_wait(&shared->crowd);
	while (!shared->is_over)
		;
	return NULL;
}

static void release_crowd(void)
{
	pthread_barrier_wait(&shared->crowd);
}

static void compute_in_crowd(int is_slow)
{
	compute_for_ms(15);
	shared->is_over |= is_slow;
}

static void oversubscription(void)
{
	cpu_set_t cpus;

	require(!sched_getaffinity(0, sizeof(cpus), &cpus));
	pthread_barrier_init(&shared->crowd, NULL, CPU_COUNT(&cpus) * SPINNERS_PER_CPU + 1);
	for (long cpu = 0; cpu < CPU_SETSIZE; cpu++)
		for (int i = 0; CPU_ISSET(cpu, &cpus) && i < SPINNERS_PER_CPU; i++)
			pthread_detach(start_thread(spin_on, (void *)cpu));
	serve(compute_in_crowd, release_crowd);
}

static void set_quota(const char *quota)
{
	require(pwrite(file, quota, strlen(quota), 0) > 0);
}

static void impose_quota(void)
{
	set_quota("5000 200000");
}

static void compute_under_quota(int is_slow)
{
	compute_for_ms(20);
	if (is_slow)
		set_quota("max");
}

/* QUOTA_FILE names cpu.max of the cgroup that this runs in. */
static void throttling(void)
{
	file = open(getenv("QUOTA_FILE") ?: "", O_WRONLY | O_CLOEXEC);
	require(file >= 0);
	serve(compute_under_quota, impose_quota);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "nothing", nothing },
		{ "hog", hog },
		{ "mutex", mutex },
		{ "preempted-holder", preempted_holder },
		{ "pipe", other_process },
		{ "timer", timer },
		{ "fsync", disk },
		{ "child-task", child_task },
		{ "oversubscription", oversubscription },
		{ "throttling", throttling },
	};
	int status;

	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	require(shared != MAP_FAILED);
	sem_init(&shared->hog_may_start, 1, 0);
	sem_init(&shared->holder_may_start, 1, 0);
	sem_init(&shared->is_ready, 1, 0);
	take_precedence();
	take_name("server");
	test_domain();
	status = run_scenario(argv[1], scenarios, ARRAY_SIZE(scenarios));
	while (wait(NULL) > 0)
		;
	return status;
}

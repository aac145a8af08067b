// SPDX-License-Identifier: BSD-3-Clause
/* The request has its CPU, or is stopped. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "scene.h"

#define PAGE 4096L
#define HEAP_SIZE (1L << 30)

static char *heap;
static long faults, size;
static pid_t server;

static void map_heap(void)
{
	heap = mmap(NULL, HEAP_SIZE, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	require(heap != MAP_FAILED);
	madvise(heap, HEAP_SIZE, MADV_NOHUGEPAGE);
}

static void compute_unmarked(int is_slow)
{
	step(NULL, is_slow);
}

SCENE(running, own_code)
{
	serve(compute_unmarked, NULL);
	TRUTH(.reason = "work");
}

static void take_steps(int is_slow)
{
	compute_in("render", 8000);
	step("parse", is_slow);
}

/* The step that takes longest as a rule is not the one that is slow. */
SCENE(running, child_task)
{
	serve(take_steps, NULL);
	TRUTH(.reason = "work", .task = "parse");
}

static long count_faults(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_minflt;
}

static void touch_pages(int is_slow)
{
	long before;

	compute_us(1000);
	if (!is_slow)
		return;
	before = count_faults();
	for (long at = 0; at < size && (at % (64 * PAGE) || delay_lasts()); at += PAGE)
		heap[at] = 2;
	faults = count_faults() - before;
}

SCENE(running, fault_storm)
{
	map_heap();
	size = HEAP_SIZE;
	serve(touch_pages, NULL);
	TRUTH(.reason = "fault", .faults = faults);
}

static void keep_snapshot(void)
{
	pause();
}

/* As after Redis has forked to save its data. */
SCENE(running, copy_on_write)
{
	map_heap();
	while (size < HEAP_SIZE && delay_lasts()) {
		memset(heap + size, 1, 64 * PAGE);
		size += 64 * PAGE;
	}
	restart_delay();
	spawn_process("snapshot", keep_snapshot);
	serve(touch_pages, NULL);
	TRUTH(.reason = "fault", .faults = faults);
}

static void make_key(int is_slow)
{
	compute_us(1000);
	require(getrandom(heap, is_slow ? size : 32, 0) > 0);
}

SCENE(running, one_long_call)
{
	long long start;

	map_heap();
	memset(heap, 1, 256 * PAGE);
	start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	require(getrandom(heap, 256 * PAGE, 0) > 0);
	size = 256 * PAGE * delay_ms() * NS_PER_MS / (clock_ns(CLOCK_THREAD_CPUTIME_ID) - start);
	require(size <= HEAP_SIZE);
	memset(heap, 1, size);
	serve(make_key, NULL);
	TRUTH(.reason = "syscall", .syscall = "getrandom", .says = "one |single|1 call");
}

static void search_path(int is_slow)
{
	struct stat status;

	compute_us(1000);
	while (is_slow && delay_lasts())
		for (int i = 0; i < 16; i++)
			require(!stat("/proc/self/../self/../self/../self/../self/status",
				      &status));
}

SCENE(running, many_short_calls)
{
	serve(search_path, NULL);
	TRUTH(.reason = "syscall", .syscall = ".*stat.*", .says = "many|calls");
}

static void dump_state(int signal)
{
	compute_us(delay_ms() * 1000L);
}

static void send_signal(void)
{
	take(&stage->go);
	kill(server, SIGUSR1);
}

static void meet_signal(int is_slow)
{
	if (is_slow)
		sem_post(&stage->go);
	compute_us(1000);
}

SCENE(running, signal_handler)
{
	server = getpid();
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = dump_state }, NULL);
	become_hog();
	spawn_process("profiler", send_signal);
	stop_hogging();
	serve(meet_signal, NULL);
	TRUTH(.reason = "signal", .via = "profiler");
}

static void stop_server(void)
{
	take(&stage->go);
	kill(server, SIGSTOP);
	usleep(delay_ms() * 1000);
	kill(server, SIGCONT);
}

SCENE(running, stopped)
{
	server = getpid();
	become_hog();
	spawn_process("debugger", stop_server);
	stop_hogging();
	serve(meet_signal, NULL);
	TRUTH(.reason = "stopped", .culprit = "debugger");
}

static void compute_evenly(int is_slow)
{
	compute_in("render", 12000L * slowness);
}

SCENE(clean, computes)
{
	serve(compute_evenly, NULL);
	TRUTH(.is_clean = true, .reason = "work");
}

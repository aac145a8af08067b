// SPDX-License-Identifier: BSD-3-Clause
/* Sleeps and computes in known functions. */
#include <dlfcn.h>
#include <jitprofiling.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "support.h"

#define NAPS 20
#define DEPTH 20

/* Neither inlined nor left by a jump, so that it has a frame. */
#define framed __attribute__((noinline))
#define keep_frame() __asm__ volatile("" ::: "memory")

static char **arguments;

static long sleeps_so_far(void)
{
	struct rusage usage;

	require(!getrusage(RUSAGE_THREAD, &usage));
	return usage.ru_nvcsw;
}

/* A sleep can be over before the thread has left its CPU, so only real ones count. */
static framed void nap(void)
{
	long until = sleeps_so_far() + NAPS;

	while (sleeps_so_far() < until)
		usleep(5000);
}

static framed void rest(void)
{
	begin("rest");
	nap();
	end();
}

static framed void crunch(void)
{
	long long until;

	/* Under emulation the first ITT call alone can take as long. */
	begin("crunch");
	until = clock_ns(CLOCK_THREAD_CPUTIME_ID) + 200 * NS_PER_MS;
	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < until)
		for (volatile int i = 0; i < 100000; i++)
			;
	end();
}

static void attend(void)
{
	tell("{}");
	require(getchar() != EOF);
	rest();
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is the point
static framed void descend(int levels)
{
	char room[1000];

	__asm__ volatile("" ::"r"(room) : "memory");
	if (levels > 1)
		descend(levels - 1);
	else
		crunch();
	keep_frame();
}

static void deep(void)
{
	descend(DEPTH);
}

static void plugin(void)
{
	void *library = dlopen(arguments[2], RTLD_NOW);
	void (*enter)(void (*)(void)) = library ? dlsym(library, "enter_plugin") : NULL;

	require(enter);
	enter(nap);
	require(!dlclose(library));
}

static void brief(void)
{
	long before = sleeps_so_far();

	while (sleeps_so_far() == before)
		usleep(50);
}

static void children(void)
{
	for (int i = 0; i < NAPS; i++) {
		if (!fork()) {
			execl(arguments[0], arguments[0], "brief", NULL);
			_exit(1);
		}
		require(wait(NULL) > 0);
	}
}

/* A function with a frame pointer that calls its argument. */
#ifdef __aarch64__
static const unsigned int code[] = { 0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0 };
#else
static const unsigned char code[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3 };
#endif

/* Any further argument puts the code on the heap. */
static void *compile(void)
{
	char *page = arguments[2] ? valloc(getpagesize())
				  : mmap(NULL, 4096, PROT_READ | PROT_WRITE,
					 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	require(page && page != MAP_FAILED);
	memcpy(page, code, sizeof(code));
	require(!mprotect(page, 4096, PROT_READ | PROT_EXEC));
	__builtin___clear_cache(page, page + sizeof(code));
	return page;
}

static void run_compiled(void *method)
{
	((void (*)(void (*)(void)))method)(nap);
	keep_frame();
}

/* Two methods at one address, one after the other. */
static void itt_jit(void)
{
	void *address = compile();

	require(iJIT_IsProfilingActive() == iJIT_SAMPLING_ON);
	for (int i = 0; i < 2; i++) {
		iJIT_Method_Load method = { .method_id = iJIT_GetNewMethodID(),
					    .method_name = i ? "second" : "first",
					    .method_load_address = address,
					    .method_size = sizeof(code) };

		require(iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED, &method));
		run_compiled(address);
	}
}

/* Only for a process with a /tmp of its own. */
static void perf_jit(void)
{
	void *address = compile();
	char path[64];
	FILE *map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "w");
	require(map);
	fprintf(map, "nonsense\n\n1\n2 \n%lx %zx JS:*hot a@b.js\n3 4", (long)address, sizeof(code));
	require(!fclose(map));
	run_compiled(address);
}

/* As the JVM does with -XX:+DumpPerfMapAtExit. This too needs a /tmp of its own. */
static void late_jit(void)
{
	void *address = compile();
	char path[64];
	FILE *map;

	run_compiled(address);
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "w");
	require(map);
	fprintf(map, "%lx %zx Late.method\n", (long)address, sizeof(code));
	require(!fclose(map));
}

/* The code is loaded elsewhere, and then moved. */
static void jit_dump(void)
{
	void *address = compile();
	const uint32_t header[10] = { 0x4a695444, 1, sizeof(header) };
	const uint64_t load[9] = { sizeof(load) << 32, 1, 0, 4096, 4096, sizeof(code), 7 };
	const uint64_t move[8] = { sizeof(move) << 32 | 1, 2, 0, (long)address, 4096, (long)address,
				   sizeof(code),	   7 };
	FILE *dump = fopen("jit-1.dump", "w+");

	require(dump && fwrite(header, sizeof(header), 1, dump) && fwrite(load, 8, 7, dump) &&
		fwrite("Dumped.method\0\0", 16, 1, dump) && fwrite(move, sizeof(move), 1, dump));
	require(!fflush(dump));
	require(mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) != MAP_FAILED);
	require(!fclose(dump));
	run_compiled(address);
}

static void storm(void)
{
	long until = sleeps_so_far() + 2000;

	while (sleeps_so_far() < until)
		usleep(1);
}

static void attend_storm(void)
{
	tell("{}");
	require(getchar() != EOF);
	storm();
	tell("{}");
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "rest", rest },	   { "crunch", crunch },     { "attend", attend },
		{ "deep", deep },	   { "plugin", plugin },     { "brief", brief },
		{ "children", children },  { "itt-jit", itt_jit },   { "perf-jit", perf_jit },
		{ "storm", attend_storm }, { "late-jit", late_jit }, { "jit-dump", jit_dump },
	};

	arguments = argv;
	return run_scenario(argv[1], scenarios, ARRAY_SIZE(scenarios));
}

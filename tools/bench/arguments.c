// SPDX-License-Identifier: BSD-3-Clause
/*
 * Emits tasks flat out, each with an id, a parent, a number and a short string, and prints what
 * one cost in the CPU time of its thread, in nanoseconds.
 *
 * Usage: arguments COUNT
 */
#include <stdlib.h>
#include <string.h>

#include "markup.h"
#include "wire/counter.h"

#if defined(WITH_LTTNG)

#define make_keys()

static void emit(long id, long parent, long size, const char *path)
{
	lttng_ust_tracepoint(bench, request, id, parent, size, path);
	lttng_ust_tracepoint(bench, end);
}

#elif defined(WITH_TRACY)

#define make_keys()

/* A zone has no field for an id or a parent, so Tracy is spared both. */
static void emit(long id, long parent, long size, const char *path)
{
	TracyCZoneN(zone, "task0", 1);
	TracyCZoneValue(zone, size);
	TracyCZoneText(zone, path, strlen(path));
	TracyCZoneEnd(zone);
}

#else

static __itt_string_handle *size_key, *path_key;

static void make_keys(void)
{
	size_key = __itt_string_handle_create("size");
	path_key = __itt_string_handle_create("path");
}

static void emit(long id, long parent, long size, const char *path)
{
	__itt_id own = __itt_id_make(domain, id);

	__itt_task_begin(domain, own, __itt_id_make(domain, parent), names[0]);
	__itt_metadata_add(domain, own, size_key, __itt_metadata_s64, 1, &size);
	__itt_metadata_str_add(domain, own, path_key, path, strlen(path));
	__itt_task_end(domain);
}

#endif

int main(int argc, char **argv)
{
	static const char *const paths[] = { "/cart", "/index.html", "/api/orders", "/search" };
	long count = argc > 1 ? atol(argv[1]) : 0;
	u64 start;

	if (count < 1) {
		fputs("Usage: arguments COUNT\n", stderr);
		return 2;
	}
	set_up();
	make_keys();
	start = read_clock(CLOCK_THREAD_CPUTIME_ID);
	for (long i = 0; i < count; i++)
		emit(i + 2, i / 8 + 1, i * 7919 % 65536, paths[i % 4]);
	printf("%f\n", (double)(read_clock(CLOCK_THREAD_CPUTIME_ID) - start) / (double)count);
	return 0;
}

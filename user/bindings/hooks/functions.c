// SPDX-License-Identifier: BSD-3-Clause
/* libseatrace-functions.so: a task for each call in code built with -finstrument-functions. */
#include <errno.h>
#include <ittnotify.h>
#include <stdbool.h>
#include <stdint.h>

#define KNOWN_CALLS 192

#define hook __attribute__((visibility("default"), no_instrument_function))

hook void __cyg_profile_func_enter(void *function, void *call_site);
hook void __cyg_profile_func_exit(void *function, void *call_site);

static __itt_domain *domain;
/* A collector may call code of the program's, such as its malloc, that is instrumented too. */
static __thread volatile bool is_reporting __attribute__((tls_model("initial-exec")));
/* The outermost open calls, by which an exit shows that longjmp has skipped others. */
static __thread struct {
	uint32_t depth;
	uint32_t keys[KNOWN_CALLS];
} calls __attribute__((tls_model("initial-exec")));

__attribute__((no_instrument_function)) static uint32_t key_of(void *function, void *call_site)
{
	return (uintptr_t)function * 31 + (uintptr_t)call_site;
}

/* How many calls end with this one. */
__attribute__((no_instrument_function)) static uint32_t count_ending(uint32_t key)
{
	for (uint32_t i = calls.depth <= KNOWN_CALLS ? calls.depth : 0; i--;)
		if (calls.keys[i] == key)
			return calls.depth - i;
	return 1;
}

/* The collector is loaded now: in a hook, the program might hold a lock that dlopen needs. */
__attribute__((constructor, no_instrument_function)) static void start(void)
{
	int saved_errno = errno;

	(void)__itt_get_timestamp();
	domain = __itt_domain_create("functions");
	errno = saved_errno;
}

void __cyg_profile_func_enter(void *function, void *call_site)
{
	if (!domain || is_reporting)
		return;
	is_reporting = true;
	if (calls.depth < KNOWN_CALLS)
		calls.keys[calls.depth] = key_of(function, call_site);
	calls.depth++;
	__itt_task_begin_fn(domain, __itt_null, __itt_null, function);
	is_reporting = false;
}

void __cyg_profile_func_exit(void *function, void *call_site)
{
	if (!domain || is_reporting)
		return;
	is_reporting = true;
	for (uint32_t left = count_ending(key_of(function, call_site)); left; left--) {
		__itt_task_end(domain);
		calls.depth -= calls.depth > 0;
	}
	is_reporting = false;
}

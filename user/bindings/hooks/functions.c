// SPDX-License-Identifier: BSD-3-Clause
/* libseatrace-functions.so: a task for each call in code built with -finstrument-functions. */
#include <errno.h>
#include <ittnotify.h>
#include <stdbool.h>

#define hook __attribute__((visibility("default"), no_instrument_function))

hook void __cyg_profile_func_enter(void *function, void *call_site);
hook void __cyg_profile_func_exit(void *function, void *call_site);

static __itt_domain *domain;
/* A collector may call code of the program's, such as its malloc, that is instrumented too. */
static __thread volatile bool is_reporting __attribute__((tls_model("initial-exec")));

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
	__itt_task_begin_fn(domain, __itt_null, __itt_null, function);
	is_reporting = false;
}

void __cyg_profile_func_exit(void *function, void *call_site)
{
	if (!domain || is_reporting)
		return;
	is_reporting = true;
	__itt_task_end(domain);
	is_reporting = false;
}

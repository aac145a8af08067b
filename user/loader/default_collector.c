// SPDX-License-Identifier: BSD-3-Clause
/* All that differs between libittnotify.a and libseatrace-ittnotify.a, which pkg-config names. */
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

#include "loader/loader.h"

#ifdef DEFAULT_COLLECTOR
const char *const __itt_loader_default_collector = DEFAULT_COLLECTOR;

/* A recorder attaches to the collector's file, so that is mapped even before the first call. */
__attribute__((constructor)) static void map_default_collector(void)
{
	int saved_errno = errno;

	if (!secure_getenv(COLLECTOR_VARIABLE) &&
	    !__itt_loader_open(__itt_loader_default_collector))
		dlerror();
	errno = saved_errno;
}
#else
const char *const __itt_loader_default_collector = NULL;
#endif

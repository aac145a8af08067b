// SPDX-License-Identifier: BSD-3-Clause
/* The static part of the JIT API, which has its own variable and handshake. */
#include <dlfcn.h>
#include <errno.h>
#include <jitprofiling.h>
#include <limits.h>
#include <stdlib.h>

#include "loader/loader.h"

static pthread_once_t once = PTHREAD_ONCE_INIT;
static unsigned int (*notify)(unsigned int type, void *data);
static iJIT_IsProfilingActiveFlags mode;

static void load(void)
{
	const char *path =
		secure_getenv("INTEL_JIT_PROFILER" POINTER_BITS) ?: __itt_loader_default_collector;
	int saved_errno = errno;
	void *library = path ? __itt_loader_open(path) : NULL;
	unsigned int (*initialize)(void) = library ? dlsym(library, "Initialize") : NULL;

	notify = initialize ? dlsym(library, "NotifyEvent") : NULL;
	if (notify)
		mode = initialize();
	else if (path)
		dlerror();
	errno = saved_errno;
}

static bool lacks_ids(iJIT_JVM_EVENT type, const void *data)
{
	const iJIT_Method_Inline_Load *inlined = data;
	const unsigned int *method_id = data;

	switch (type) {
	case iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED:
	case iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED_V2:
	case iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED_V3:
	case iJVM_EVENT_TYPE_METHOD_UPDATE:
		return !data || !*method_id;
	case iJVM_EVENT_TYPE_METHOD_INLINE_LOAD_FINISHED:
		return !data || !inlined->method_id || !inlined->parent_method_id;
	default:
		return false;
	}
}

int iJIT_NotifyEvent(iJIT_JVM_EVENT type, void *data)
{
	pthread_once(&once, load);
	return notify && !lacks_ids(type, data) ? notify(type, data) : 0;
}

iJIT_IsProfilingActiveFlags iJIT_IsProfilingActive(void)
{
	pthread_once(&once, load);
	return mode;
}

unsigned int iJIT_GetNewMethodID(void)
{
	static uint64_t last_id;
	uint64_t id = __atomic_add_fetch(&last_id, 1, __ATOMIC_RELAXED);

	return id > UINT_MAX ? 0 : id;
}

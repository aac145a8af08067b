// SPDX-License-Identifier: BSD-3-Clause
/* Calls about the recording itself, and about threads. */
#include <string.h>

#include "collector/clock.h"
#include "collector/emit.h"
#include "collector/entry_point.h"
#include "collector/names.h"

#define COLLECTION_SCOPE_HOST 1

static void emit_control(enum control_action action)
{
	if (!gate__is_dormant() && !(gate__detours() & DETOUR_DETACHED))
		emit(&(struct event){ .op = OP_CONTROL, .detail = action });
}

static void pause_collection(void)
{
	if (!gate__set_detour(DETOUR_PAUSED, true))
		emit_control(CONTROL_PAUSE);
}

static void resume_collection(void)
{
	u64 never = 0;

	__atomic_compare_exchange_n(&name_table.first_resume, &never, clock__now(), false,
				    __ATOMIC_SEQ_CST, __ATOMIC_RELAXED);
	if (gate__set_detour(DETOUR_PAUSED, false) || !never)
		emit_control(CONTROL_RESUME);
}

static void detach(void)
{
	emit_control(CONTROL_DETACH);
	gate__set_detour(DETOUR_DETACHED, true);
}

static void thread_ignore(void)
{
	self.is_ignored = true;
	if (self.buffer)
		self.buffer->lifetime = 0;
}

static void pause_scoped(int scope)
{
	if (scope & COLLECTION_SCOPE_HOST)
		pause_collection();
}

static void resume_scoped(int scope)
{
	if (scope & COLLECTION_SCOPE_HOST)
		resume_collection();
}

/* OpenMP's runtime also renames the threads that merely call it, and tools name a process so. */
static bool is_openmp_caller(const char *name, size_t length)
{
	static const char *const starts[] = { "OMP Primary Thread #", "OMP Master Thread #" };

	for (size_t i = 0; i < sizeof(starts) / sizeof(*starts); i++)
		if (length >= strlen(starts[i]) && !strncmp(name, starts[i], strlen(starts[i])))
			return true;
	return false;
}

static int thr_name_set(const char *name, int length)
{
	size_t most = length > 0 ? (size_t)length : BATCH_THREAD_NAME_SIZE;

	if (!name || is_openmp_caller(name, most))
		return 0;
	thread__set_name(name, most);
	if (!gate__is_dormant())
		emit__catch_up();
	return 0;
}

static void thread_set_name(const char *name)
{
	thr_name_set(name, 0);
}

const struct entry_point control_entry_points[] = {
	ENTRY_POINT_AS("pause", pause_collection),
	ENTRY_POINT_AS("resume", resume_collection),
	ENTRY_POINT(detach),
	ENTRY_POINT(thread_ignore),
	ENTRY_POINT_AS("thr_ignore", thread_ignore),
	ENTRY_POINT(pause_scoped),
	ENTRY_POINT(resume_scoped),
	ENTRY_POINT(thread_set_name),
	ENTRY_POINT(thr_name_set),
	ENTRY_POINT_AS("api_version", __itt_api_version),
	{},
};

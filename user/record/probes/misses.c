// SPDX-License-Identifier: BSD-3-Clause
#include "record/probes/misses.h"

#include <stdarg.h>

#include "record/host/procfs.h"
#include "record/session/capture.h"
#include "util/log.h"

#define MAX_WARNINGS 5
/* After this long, a pid may be another process's. */
#define RECENT (10 * NS_PER_S)

void misses__deinit(struct misses *misses)
{
	map__free(&misses->recent);
}

static void warn(const struct misses *misses, pid_t pid, const char *text)
{
	struct target_facts facts;
	struct proc_status status;

	if (!pid)
		log_warning("%s", text);
	else if (tracer__describe_target(misses->tracer, pid, &facts))
		log_warning("process %d (%s) %s", pid, facts.comm, text);
	else if (procfs__read_status(pid, &status))
		log_warning("process %d (%s) %s", pid, status.comm, text);
	else
		log_warning("process %d %s", pid, text);
}

/* Returns false if the process is counted already. */
static bool count(struct misses *misses, pid_t pid, s64 since)
{
	s64 now = monotonic_now();

	if (now - misses->recent_since > RECENT) {
		map__free(&misses->recent);
		misses->recent_since = now;
	}
	if (pid && map__put(&misses->recent, pid, misses))
		return false;
	misses->first = misses->count++ ? MIN(misses->first, since) : since;
	return true;
}

void misses__add(struct misses *misses, pid_t pid, s64 since, const char *format, ...)
{
	char text[1024];
	va_list args;
	u64 number;

	pthread_mutex_lock(&misses->lock);
	number = count(misses, pid, since) ? ++misses->warnings : 0;
	pthread_mutex_unlock(&misses->lock);
	if (number == MAX_WARNINGS + 1)
		log_warning("further processes whose events may be missing are only counted");
	if (!number || number > MAX_WARNINGS)
		return;
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	warn(misses, pid, text);
}

void misses__add_silently(struct misses *misses, pid_t pid, s64 since)
{
	pthread_mutex_lock(&misses->lock);
	count(misses, pid, since);
	pthread_mutex_unlock(&misses->lock);
}

u64 misses__take(struct misses *misses, s64 *since)
{
	u64 taken;

	pthread_mutex_lock(&misses->lock);
	taken = misses->count;
	*since = misses->first;
	misses->count = 0;
	pthread_mutex_unlock(&misses->lock);
	return taken;
}

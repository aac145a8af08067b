// SPDX-License-Identifier: BSD-3-Clause
#include "collector/start.h"

#include <errno.h>

#include "collector/clock.h"
#include "collector/code.h"
#include "collector/flat.h"
#include "collector/names.h"
#include "collector/settings.h"
#include "collector/thread.h"

/* It must reach no cancellation point: the thread may be inside dlopen, and hold its lock. */
__attribute__((constructor)) void collector__start(void)
{
	static bool has_started;
	int saved_errno = errno;

	if (__atomic_exchange_n(&has_started, true, __ATOMIC_RELAXED))
		return;
	names__make_lock();
	clock__choose();
	thread__watch_ends();
	flat__resolve_calls();
	settings__read();
	code__prepare_stacks();
	errno = saved_errno;
}

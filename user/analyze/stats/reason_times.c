// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/stats/reason_times.h"

_Static_assert(REASONS <= 64, "each reason needs a bit in `seen`");

struct reason_times {
	u64 seen;
	u64 ns[]; /* one for each bit, in their order */
};

void reason_times__add(struct reason_times **times, enum reason reason, u64 ns)
{
	u64 bit = UINT64_C(1) << reason, seen = *times ? (*times)->seen : 0;
	size_t place;

	if (!ns || reason__is_implied(reason))
		return;
	place = __builtin_popcountll(seen & (bit - 1));
	if (unlikely(!(seen & bit))) {
		size_t count = __builtin_popcountll(seen);

		*times = xreallocarray(*times, 1, sizeof(**times) + (count + 1) * sizeof(u64));
		memmove(&(*times)->ns[place + 1], &(*times)->ns[place],
			(count - place) * sizeof(u64));
		(*times)->ns[place] = 0;
		(*times)->seen = seen | bit;
	}
	(*times)->ns[place] += ns;
}

void reason_times__add_all(struct reason_times **times, const s64 ns[REASONS])
{
	for (int reason = 0; reason < REASONS; reason++)
		if (ns[reason])
			reason_times__add(times, reason, ns[reason]);
}

struct reason_split reason_times__split(const struct reason_times *times,
					const u64 state_ns[THREAD_STATES])
{
	struct reason_split split = { { [REASON_WORK] = state_ns[STATE_RUNNING],
					[REASON_UNKNOWN] = state_ns[STATE_UNKNOWN] } };
	size_t place = 0;

	for (int reason = 0; times && reason < REASONS; reason++) {
		if (!(times->seen >> reason & 1))
			continue;
		split.ns[reason] = times->ns[place++];
		if (reason__state(reason) == STATE_RUNNING)
			split.ns[REASON_WORK] -= split.ns[reason];
	}
	return split;
}

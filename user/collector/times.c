// SPDX-License-Identifier: BSD-3-Clause
#include "collector/times.h"

#include "collector/clock.h"
#include "collector/code.h"
#include "collector/entry_point.h"
#include "collector/keys.h"
#include "collector/put.h"

struct clock {
	__itt_clock_domain domain;
	u64 base_time;	/* ours, when the program's clock read info.clock_base */
	u64 file_stamp; /* of its callback, which a plugin takes with it when it is unloaded */
	struct clock *older;
};

static struct clock *newest_clock;

u64 get_timestamp(void)
{
	return read_own_clock(CLOCK_MONOTONIC_RAW);
}

u64 own_time(const __itt_clock_domain *domain, u64 timestamp)
{
	const struct clock *clock = (const struct clock *)domain;
	u64 frequency;
	s64 ticks, time;

	if (!clock)
		return timestamp == __itt_timestamp_none ? 0 : timestamp;
	frequency = load(domain->info.clock_freq);
	ticks = (s64)(timestamp - load(domain->info.clock_base));
	if (!frequency)
		return 0;
	/* A remainder times NS_PER_S must fit in 63 bits. What this drops is under a nanosecond. */
	for (; frequency >> 33; frequency /= 2)
		ticks /= 2;
	if (__builtin_mul_overflow(ticks / (s64)frequency, NS_PER_S, &time) ||
	    __builtin_add_overflow(time, ticks % (s64)frequency * NS_PER_S / (s64)frequency,
				   &time) ||
	    __builtin_add_overflow(time, load(clock->base_time), &time))
		return ticks < 0 ? 1 : __INT64_MAX__;
	return time < 1 ? 1 : time;
}

static void synchronize(struct clock *clock)
{
	__itt_get_clock_info_fn read = __atomic_load_n(&clock->domain.fn, __ATOMIC_ACQUIRE);
	__itt_clock_info info = {};
	u64 before;

	if (!read || code__file_stamp(read) != load(clock->file_stamp))
		return;
	before = get_timestamp();
	read(&info, load(clock->domain.fn_data));
	store(clock->base_time, before + (get_timestamp() - before) / 2);
	store(clock->domain.info.clock_base, info.clock_base);
	store(clock->domain.info.clock_freq, info.clock_freq);
}

/* Runs under the table's lock, so only readers of the list can race with it. */
static void init_clock(void *handle, const struct name_entry *entry)
{
	struct clock *clock = handle;

	clock->older = newest_clock;
	__atomic_store_n(&newest_clock, clock, __ATOMIC_RELEASE);
}

static __itt_clock_domain *clock_domain_create(__itt_get_clock_info_fn read, void *data)
{
	static const struct handle_type type = { sizeof(struct clock), init_clock };
	struct name_key key = address_key(NAME_PRIVATE, (uintptr_t)read);
	char text[HEX_DIGITS];
	struct clock *clock;

	key.text = text;
	key.length = put_hex(text, (uintptr_t)data) - text;
	clock = read ? names__intern(&key, &type) : NULL;
	if (!clock)
		return NULL;
	store(clock->file_stamp, code__file_stamp(read));
	store(clock->domain.fn_data, data);
	__atomic_store_n(&clock->domain.fn, read, __ATOMIC_RELEASE);
	synchronize(clock);
	return &clock->domain;
}

static void clock_domain_reset(void)
{
	for (struct clock *clock = __atomic_load_n(&newest_clock, __ATOMIC_ACQUIRE); clock;
	     clock = clock->older)
		synchronize(clock);
}

const struct entry_point time_entry_points[] = {
	ENTRY_POINT(get_timestamp),
	ENTRY_POINT(clock_domain_create),
	ENTRY_POINT(clock_domain_reset),
	{},
};

/* SPDX-License-Identifier: BSD-3-Clause */
/* Where a session's chunks go: one file, rotated parts, or a flight buffer and its dumps. */
#pragma once

#include "analyze/stats/triggers.h"
#include "record/session/hook.h"
#include "record/session/trace_file.h"
#include "store/chunk.h"

#define DEFAULT_COOLDOWN (5 * NS_PER_S)
#define DEFAULT_HOOK_TIMEOUT (30 * NS_PER_S)

struct destination_options {
	s64 flight_ns; /* at most one of these three is set */
	u64 flight_bytes;
	u64 rotate_bytes;
	u32 keep;
	trigger_vec triggers;
	s64 cooldown;
	struct hook_options on_dump;
	const char *metrics; /* the path, or NULL */
};

static inline bool wants_flight(const struct destination_options *options)
{
	return options->flight_ns || options->flight_bytes;
}

static inline bool wants_numbered_files(const struct destination_options *options)
{
	return options->rotate_bytes || options->triggers.count || options->keep ||
	       options->on_dump.command;
}

/* Of dumps, or of rotated parts. */
struct dump_counts {
	u64 written, lost, suppressed;
};

struct destination {
	int (*write)(void *destination, const struct chunk *chunk);
	/* Frees it, too. Sets `size` to that of FILE. */
	int (*close)(struct destination *destination, u64 *size);
	/* The next two are atomic, since chunks come from any thread. */
	u64 size;	  /* written or held */
	s64 requested_at; /* of a SIGUSR2 that has not been answered, or 0 */
	/* Where to keep a copy of the counts, up to the close; or NULL. */
	struct dump_counts *counts;
};

/* The options and the files must outlive the result, which is to be closed even if these fail. */
int single_file__new(struct trace_files *files, struct destination **result);
int rotation__new(const struct destination_options *options, struct trace_files *files,
		  struct destination **result);
int flight__new(const struct destination_options *options, struct trace_files *files,
		struct destination **result);

static inline void destination__set_size(struct destination *destination, u64 size)
{
	__atomic_store_n(&destination->size, size, __ATOMIC_RELAXED);
}

static inline void destination__set_counts(struct destination *destination,
					   struct dump_counts counts)
{
	if (destination->counts)
		*destination->counts = counts;
}

/* Whether a SIGUSR2 came before `time`. It then counts as answered. */
static inline bool destination__take_request(struct destination *destination, s64 time)
{
	s64 at = __atomic_load_n(&destination->requested_at, __ATOMIC_RELAXED);

	return at && at <= time &&
	       __atomic_compare_exchange_n(&destination->requested_at, &at, 0, false,
					   __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

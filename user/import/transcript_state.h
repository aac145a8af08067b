/* SPDX-License-Identifier: BSD-3-Clause */
/* What the parts of a transcript share. */
#pragma once

#include "import/transcript.h"
#include "store/builder.h"
#include "util/map.h"

struct known_thread {
	u32 tid, pid;
	char comm[COMM_SIZE];
	u64 long_name; /* the hash of a name that `comm` cannot hold */
	bool is_target;
	bool is_news;	/* the trace has yet to be told of the above */
	bool is_forked; /* its birth is in the trace */
	bool has_run;
	bool has_exited;
	/* Of its markers. */
	u32 losses_seen;
	u64 sequence;
	u64 last_marker;
};

struct known_cpu {
	struct chunk_builder events; /* has no encoder while it is empty */
	u64 last_time;
	u64 lost; /* since then */
	u32 occupant;
	u32 losses_seen;
	bool has_begun;
	bool has_occupant;
};

/* Gathers the events of markers into batches, and their texts into tables of names. */
struct marker_batches {
	struct chunk_builder chunks;
	struct record_batch *open;
	struct map ids; /* by a hash of pid, kind and text */
	u32 last_domain, last_name;
};

struct transcript {
	struct chunk_sink sink;
	struct clock_evidence *evidence;
	int error;
	struct chunk_builder definitions;
	struct marker_batches batches;
	struct map threads;
	struct known_thread idle; /* has the machine's counters */
	struct map process_names; /* by pid */
	VEC(struct known_cpu) cpus;
	struct known_cpu no_cpu;
	u32 unflushed; /* records, of all CPUs */
	u64 start, end;

	u64 switches;
	u64 broken_switches; /* that do not start where the CPU's last one ended */
	bool has_targets;
	bool has_waking;
	bool has_old_states, has_new_states; /* as numbers, from before Linux 4.14 or since */
	u64 highest_state;
	VEC(u64) buffers; /* for each kind of event, the one that gives it, plus 1 */
	u32 losses;
	u64 overwritten;
	u64 all_begun; /* the latest of the CPUs' first events */
};

/* Takes note of an event's time, CPU and thread, and returns that thread. */
struct known_thread *transcript__enter(struct transcript *transcript, const struct origin *origin);
/* Of the current thread, which has marked something. */
void transcript__make_target(struct transcript *transcript, const struct origin *origin,
			     struct known_thread *thread);
/* What a program wrote to trace_marker. Changes `text`. Returns false if it is free text. */
bool transcript__marker(struct transcript *transcript, const struct origin *origin, char *text);
/* An event that has no meaning for us, kept as text. */
void transcript__other(struct transcript *transcript, const struct origin *origin,
		       const char *system, const char *name, const char *text);
/* `given` is a list of KEY=VALUE that ends in NULL, or is NULL. Its facts win over ours. */
int transcript__write_host(const struct transcript *transcript, const char *const *given);

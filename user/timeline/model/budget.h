/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Keeps memory and time in proportion to the size of the trace; docs/security.md has the figures.
 *
 * What a traced program asks for is charged to it, and when room runs out the greedy ones are cut
 * first. What only a made-up file can ask for gets the file refused.
 */
#pragma once

#include "util/base.h"

/* What an object is taken to cost, with what observers keep for it. */
#define TEXT_COST 64
#define DEFINITION_COST 128
#define HELD_COST 128 /* of an entry in a map */
#define LABEL_COST 256
#define PROCESS_COST 256
#define THREAD_COST 1024
#define TRACK_COST 1024

enum account {
	ACCOUNT_NAMES,	/* a process's table of names */
	ACCOUNT_EVENTS, /* what its events leave behind, and the searches that they cause */
	ACCOUNTS,
};

/* Of one program. */
struct charges {
	u64 bytes[ACCOUNTS];
};

struct budget {
	u64 trace_size; /* 0 in a live timeline */
	struct charges of_all;
	u64 thread_bytes;     /* threads, processes, and what is kept for each */
	u64 definition_bytes; /* of those that belong to no program */
	u64 name_bytes;	      /* of all texts and labels ever made */
	u64 claimed_bytes;    /* the part of that which programs have paid for */
	u64 steps;	      /* of searches that belong to no program */
	u64 program_steps;    /* of searches since the last charge */
	const char *excess;   /* why the trace is refused, or NULL */
};

bool budget__can_afford(const struct budget *budget, const struct charges *own,
			enum account account);
void budget__set_charge(struct budget *budget, struct charges *own, enum account account,
			u64 bytes);
/* Returns the cost of the names made since name_bytes was `before`, which the caller pays for. */
u64 budget__claim_names(struct budget *budget, u64 before);
/* Returns the cost of the searches since the last call. */
u64 budget__claim_steps(struct budget *budget);

/* Whether a search of this length, which can be done without, may go ahead. */
bool budget__may_search(struct budget *budget, u64 steps);
bool budget__may_search_for_program(struct budget *budget, u64 steps);
/* Whether a file asks for too much. Sets `excess`. */
bool budget__is_exceeded(struct budget *budget);

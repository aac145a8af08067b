/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Keeps the strings that many processes have, as forks of one parent do, from being written for
 * each. A later process gets a record_loan that points at the first. So that one's names must stay
 * for as long as the trace does, which they do not in a flight buffer or a live timeline.
 */
#pragma once

#include "store/builder.h"
#include "util/map.h"
#include "util/vec.h"

/* Set `definitions`, and zero the rest. */
struct name_loans {
	struct chunk_builder *definitions;
	struct map lenders;	    /* by the hash of a block's entries */
	struct record_loan pending; /* that the next may extend; of kind 0 if there is none */
	VEC(u64) rest;
};

/* Writes the names, or else a loan and what is no string. */
int name_loans__add(struct name_loans *loans, const struct record_names *names);
int name_loans__flush(struct name_loans *loans);
void name_loans__deinit(struct name_loans *loans);

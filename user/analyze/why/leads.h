/* SPDX-License-Identifier: BSD-3-Clause */
/* Groups legs into causes. Private to causes.c, which follows them. */
#pragma once

#include "analyze/why/causes.h"

/* A cause, and the evidence for it. */
struct lead {
	enum reason reason;
	enum kin kin;
	s64 ns;
	VEC(const struct slice *) legs;
};

typedef VEC(struct lead) lead_vec;

/*
 * The largest first. With `by_thread`, work outside any child is a cause for each thread. Legs
 * whose reason too few samples speak for become plain work.
 */
lead_vec leads__find(const struct window *window, history *legs, bool by_thread);
void leads__free(lead_vec *leads);
/* All but its chain, and what its party did meanwhile. */
struct cause lead__settle(const struct window *window, const struct lead *lead);

static inline bool reason__is_own_running(enum reason reason)
{
	return reason__state(reason) == STATE_RUNNING && reason != REASON_SPIN;
}

/* Equal for threads of one pool, whose names differ only in their numbers. */
u64 kin_of_name(const char *name);

/* SPDX-License-Identifier: BSD-3-Clause */
/* Which tracepoints -e names, and whose events are taken from each. */
#pragma once

#include "util/vec.h"

enum tracepoint_scope {
	TRACEPOINT_OF_TARGETS,
	TRACEPOINT_OF_MACHINE,
	TRACEPOINT_SCOPES,
};

struct chosen_tracepoint {
	char *system;
	char *name;
	enum tracepoint_scope scope;
};

typedef VEC(struct chosen_tracepoint) tracepoint_choice;

/* Each pattern must match. Tracefs must be open. */
int tracepoint_choice__add(tracepoint_choice *choice, const char *const *patterns, size_t count);
void tracepoint_choice__free(tracepoint_choice *choice);

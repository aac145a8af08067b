/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What the user says of probes, in words:
 *
 *   --probe  [BINARY:]PROVIDER:POINT [to POINT [or POINT]... [gaps]] [as NAME]
 *   -u       BINARY:FUNCTION [KEY=argN:TYPE]...
 *
 * where a POINT is PROBE [KEY=argN[:TYPE]]...
 */
#pragma once

#include "bpf/shared.h"
#include "util/vec.h"

struct probe_argument {
	const char *key;
	struct fetch fetch; /* FETCH_NOTHING if it has no type */
};

typedef VEC(struct probe_argument) argument_vec;

struct probe_point {
	const char *probe;
	argument_vec arguments;
};

struct probe_spec {
	char *words;	    /* that the texts point into */
	const char *binary; /* or NULL */
	const char *provider;
	char *name; /* of the task or marker; for -u, the function */
	/* The marker's or the begin's, and then the ends'. */
	VEC(struct probe_point) points;
	bool is_gaps;
};

/*
 * Both return NULL, or for free() what is wrong, in words that go on from the option's name. The
 * spec must be freed either way.
 */
char *probe_spec__parse(struct probe_spec *spec, const char *text);
char *probe_spec__parse_function(struct probe_spec *spec, const char *text);
void probe_spec__deinit(struct probe_spec *spec);

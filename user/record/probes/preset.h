/* SPDX-License-Identifier: BSD-3-Clause */
/* The files of --probes. A line is a comment, what --probe takes, `search GLOB` or `serves`. */
#pragma once

#include "record/probes/probe_spec.h"

/* All zero is an empty one. */
struct preset {
	VEC(struct probe_spec) specs;
	VEC(char *) places; /* globs of where the probed file is usually installed */
	bool serves;	    /* its tasks are the requests, so none need be inferred */
};

void preset__deinit(struct preset *preset);
/* `name` is that of an installed preset, or a path with a slash. */
int preset__load(struct preset *preset, const char *name);
/* A NUL must follow the text, which is changed. */
int preset__parse(struct preset *preset, const char *path, char *text, size_t size);

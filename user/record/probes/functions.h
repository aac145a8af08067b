/* SPDX-License-Identifier: BSD-3-Clause */
/* The functions of `record -u`: from what the user typed to probes, and names in the trace. */
#pragma once

#include "record/session/session.h"

struct functions;

/* Finds the files and their functions, and touches nothing yet. */
int functions__new(const struct session_options *options, const struct targets *targets,
		   struct functions **result);
void functions__free(struct functions *functions);

int functions__attach(struct functions *functions, struct tracer *tracer);
int functions__define(const struct functions *functions, struct chunk_sink sink);

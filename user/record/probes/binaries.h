/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds the programs and libraries that -u, --probe and --probes mean. */
#pragma once

#include "record/session/session.h"

struct binary_search {
	const struct session_options *options;
	const struct targets *targets;
	/* Once for each file, and takes over `fd`. `thread` is one that sees it at `path`. */
	int (*visit)(void *context, int fd, const char *path, pid_t thread);
	void *context;
};

/* The files that one BINARY stands for: each target may map its own. It is an error if none. */
int binary_search__by_name(const struct binary_search *search, const char *binary,
			   const char *option);
/* All that the running targets map, and the program of the command. */
int binary_search__in_targets(const struct binary_search *search);
/* Those of our own files that match a glob. */
int binary_search__by_glob(const struct binary_search *search, const char *pattern);

/* The targets, if probes can be confined to them; or else just ALL_PROCESSES. */
pid_vec pids_to_probe(const struct session_options *options, const struct targets *targets,
		      const struct tracer *tracer);

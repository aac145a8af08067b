/* SPDX-License-Identifier: BSD-3-Clause */
/* Looks through /proc at which collector a process has or will have, and changes nothing. */
#pragma once

#include "record/host/procfs.h"
#include "util/map.h"

enum named_file {
	NAMED_NOTHING,
	NAMED_COLLECTOR,
	NAMED_FOREIGN, /* another tool's, or no library at all */
	NAMED_MISSING,
	NAMED_UNREADABLE,
};

struct survey {
	pid_t thread;	/* through which /proc shows the process; 0 if it has ended */
	u64 lacking;	/* the capabilities without which some of it is hidden */
	bool is_hidden; /* its mappings are, for that reason or another */
	bool has_libgomp;

	char *loaded; /* the first collector that it maps, as it sees the path; or NULL */
	bool is_deleted;
	bool is_unreachable; /* we cannot open it, and go by its name */

	char *named; /* COLLECTOR_VARIABLE, as it was at exec; or NULL */
	enum named_file named_file;
};

/* `known_files` starts all zero, and spares later calls the reading of the same libraries. */
void survey__take(struct survey *survey, pid_t pid, struct map *known_files);
void survey__deinit(struct survey *survey);

/* The capabilities that would open a loaded collector that is unreachable. */
u64 survey__lacking_for_loaded(const struct survey *survey);
/* Names the capability for want of which a process's ITT events may be missed, if there is one. */
void warn_of_unreachable_collector(pid_t pid);

enum itt_loader {
	ITT_LOADER_NONE,
	ITT_LOADER_PLAIN,   /* Intel's or ours: it loads what the environment names */
	ITT_LOADER_DEFAULT, /* ours from pkg-config, which looks for the collector by itself */
};

/* Reads all the code that the process maps, so it is slow. */
enum itt_loader survey__find_loader(const struct survey *survey);
bool file_has_itt_loader(int fd);

/* SPDX-License-Identifier: BSD-3-Clause */
/* Tells the collector's file from others, and finds our own copy. */
#pragma once

#include "record/host/procfs.h"

#define COLLECTOR_VARIABLE "INTEL_LIBITTNOTIFY64"
#define COLLECTOR_VARIABLE_32 "INTEL_LIBITTNOTIFY32"
#define NO_COLLECTOR_32 \
	"seatrace has no 32-bit collector here; build one with `make lib32`, and install again"

struct file_identity {
	u64 key; /* for a struct map */
	u64 inode;
	/* When overlayfs copies a file up, probes stay with the old one, and only this changes. */
	u64 birth;
};

struct file_identity identify_file(int fd);
/* By its probe, since it may have any name. */
bool is_collector_file(int fd);
/* Whether a process's mapping of a collector is seen to have no probe in it. */
bool mapping_lacks_probe(pid_t thread, const struct mapping *mapping);
/* Whether a program or library is linked to one whose name starts so. */
bool file_needs_library(int fd, const char *prefix);

/* The absolute path of the collector that came with this program, for free(); or NULL. */
char *own_collector_path(void);
/* Likewise for 32-bit programs. It is there only after `make lib32`. */
char *own_collector32_path(void);
bool is_32_bit_process(pid_t thread);
/* The value of the variable that the process's static parts read, for free(); or NULL. */
char *named_collector(pid_t thread);
/* The one that COLLECTOR_VARIABLE names if that is a seatrace collector, or else our own. */
int choose_collector(char **path);

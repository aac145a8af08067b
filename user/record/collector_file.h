/* SPDX-License-Identifier: BSD-3-Clause */
/* Tells the collector's file from others, and finds our own copy. */
#pragma once

#include "util/base.h"

#define COLLECTOR_VARIABLE "INTEL_LIBITTNOTIFY64"

struct file_identity {
	u64 key; /* for a struct map */
	u64 inode;
	/* When overlayfs copies a file up, probes stay with the old one, and only this changes. */
	u64 birth;
};

struct file_identity identify_file(int fd);
/* By its probe, since it may have any name. */
bool is_collector_file(int fd);
/* Whether a program or library is linked to one whose name starts so. */
bool file_needs_library(int fd, const char *prefix);

/* The absolute path of the collector that came with this program, for free(); or NULL. */
char *own_collector_path(void);
/* The one that COLLECTOR_VARIABLE names if that is a seatrace collector, or else our own. */
int choose_collector(char **path);

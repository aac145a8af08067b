/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Where a collector's probes are. Any user may have made the file, so the work is bounded, and the
 * file is read and not mapped, as libbpf would: its owner could shorten it under a mapping.
 */
#pragma once

#include "util/base.h"

#define MAX_PROBE_NOTES 16

enum probe_kind {
	PROBE_BATCH,
	PROBE_SYNC,
	PROBE_HEAP,
	PROBE_KINDS,
};

struct probe_notes {
	u64 count;
	struct probe_note {
		u64 kind;      /* probe_kind */
		u64 offset;    /* in the file */
		u64 semaphore; /* likewise */
		u64 argument;  /* of PROBE_BATCH: see PROBE_ARGUMENT */
	} items[MAX_PROBE_NOTES];
};

bool is_i386_file(int fd);
/* Returns whether the file is a collector that can be probed. Equal notes have equal bytes. */
bool probe_notes__read(struct probe_notes *notes, int fd);

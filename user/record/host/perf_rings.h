/* SPDX-License-Identifier: BSD-3-Clause */
/* perf's records of one process and its descendants, which need no privilege, in order of time. */
#pragma once

#include <linux/perf_event.h>

#include "record/host/procfs.h"

struct perf_rings_options {
	pid_t pid;	/* or, with privilege, -1 for all */
	bool mappings;	/* of code */
	bool switches;	/* as well as forks, names and exits */
	bool children;	/* as well as threads */
	bool is_urgent; /* every record asks to be read */
	u32 ring_bytes; /* a power of two; halved until it is within the limit on locked memory */
};

/* What ends every record. */
struct perf_stamp {
	u32 pid, tid; /* of the thread on the CPU */
	u64 time;     /* CLOCK_MONOTONIC */
};

/* The kernel's records, as far as they are of use. */
struct perf_item {
	struct perf_event_header header;
	union {
		struct {
			u32 pid, parent_pid, tid, parent_tid;
		} task; /* PERF_RECORD_FORK and PERF_RECORD_EXIT */
		struct {
			u32 pid, tid;
			char text[16];
		} comm;
		struct {
			u64 id, count;
		} lost;
		struct {
			u32 pid, tid;
			u64 start, size, offset;
			u32 major, minor;
			u64 inode, generation;
			u32 protection, flags;
		} mmap; /* PERF_RECORD_MMAP2 */
	};
	const char *path; /* of a mapping */
	struct perf_stamp stamp;
	u32 cpu;
	u64 previous_time; /* of the CPU's record before this one */
};

/* For a PERF_RECORD_MMAP2. */
static inline struct mapping perf_item__mapping(const struct perf_item *item)
{
	return (struct mapping){ .start = item->mmap.start,
				 .end = item->mmap.start + item->mmap.size,
				 .offset = item->mmap.offset,
				 .device = (u64)item->mmap.major << 32 | item->mmap.minor,
				 .inode = item->mmap.inode,
				 .generation = item->mmap.generation,
				 .path = item->path };
}

typedef int perf_visitor(void *context, const struct perf_item *item);

struct perf_rings;

/* Prints nothing, since a recording can do without. */
int perf_rings__new(struct perf_rings_options options, struct perf_rings **result);
void perf_rings__free(struct perf_rings *rings);

/* Becomes readable when a ring asks to be read. */
int perf_rings__fd(const struct perf_rings *rings);
u32 perf_rings__ring_bytes(const struct perf_rings *rings);
/* Visits the records from before `until`, which must have passed. Stops at a visitor's failure. */
int perf_rings__read(struct perf_rings *rings, u64 until, perf_visitor *visit, void *context);
/* The kernel reports loss with the next record that fits. This visits what it has yet to report. */
int perf_rings__read_last_losses(struct perf_rings *rings, u64 end, perf_visitor *visit,
				 void *context);

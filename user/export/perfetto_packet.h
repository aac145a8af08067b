/* SPDX-License-Identifier: BSD-3-Clause */
/* The part of Perfetto's trace schema that we write, and the packets that carry it. */
#pragma once

#include "export/protobuf.h"
#include "util/output.h"

/* Field numbers, each prefixed with its message. */
enum {
	TRACE_PACKET = 1,

	PACKET_FTRACE_EVENTS = 1,
	PACKET_CLOCK_SNAPSHOT = 6,
	PACKET_TIMESTAMP = 8,
	PACKET_SEQUENCE_ID = 10,
	PACKET_TRACK_EVENT = 11,
	PACKET_INTERNED_DATA = 12,
	PACKET_SEQUENCE_FLAGS = 13,
	PACKET_SYSTEM_INFO = 45,
	PACKET_TRACK_DESCRIPTOR = 60,
	PACKET_PERF_SAMPLE = 66,

	SYSTEM_UTSNAME = 1,
	UTSNAME_SYSNAME = 1,
	UTSNAME_RELEASE = 3,
	UTSNAME_MACHINE = 4,

	SNAPSHOT_CLOCKS = 1,
	SNAPSHOT_CLOCK_ID = 1,
	SNAPSHOT_CLOCK_TIME = 2,

	INTERNED_CATEGORIES = 1,
	INTERNED_NAMES = 2,
	INTERNED_FUNCTION_NAMES = 5,
	INTERNED_FRAMES = 6,
	INTERNED_CALLSTACKS = 7,
	INTERNED_BUILD_IDS = 16,
	INTERNED_MAPPING_PATHS = 17,
	INTERNED_MAPPINGS = 19,
	INTERNED_ANNOTATION_STRINGS = 29,
	INTERNED_ENTRY_ID = 1,
	INTERNED_ENTRY_TEXT = 2,

	MAPPING_BUILD_ID = 2,
	MAPPING_START = 4,
	MAPPING_END = 5,
	MAPPING_PATH_ID = 7,
	FRAME_FUNCTION_ID = 2,
	FRAME_MAPPING_ID = 3,
	FRAME_OFFSET = 4,
	CALLSTACK_FRAME_ID = 2,

	SAMPLE_CPU = 1,
	SAMPLE_PID = 2,
	SAMPLE_TID = 3,
	SAMPLE_CALLSTACK_ID = 4,
	SAMPLE_CPU_MODE = 5,

	DESCRIPTOR_UUID = 1,
	DESCRIPTOR_NAME = 2,
	DESCRIPTOR_PROCESS = 3,
	DESCRIPTOR_THREAD = 4,
	DESCRIPTOR_PARENT = 5,
	DESCRIPTOR_COUNTER = 8,
	DESCRIPTOR_COUNTER_UNIT = 3,
	DESCRIPTOR_COUNTER_UNIT_NAME = 6,
	DESCRIPTOR_PROCESS_PID = 1,
	DESCRIPTOR_PROCESS_NAME = 6,
	DESCRIPTOR_THREAD_PID = 1,
	DESCRIPTOR_THREAD_TID = 2,
	DESCRIPTOR_THREAD_NAME = 5,

	TRACK_EVENT_CATEGORY_ID = 3,
	TRACK_EVENT_ANNOTATIONS = 4,
	TRACK_EVENT_TYPE = 9,
	TRACK_EVENT_NAME_ID = 10,
	TRACK_EVENT_TRACK = 11,
	TRACK_EVENT_CATEGORY = 22,
	TRACK_EVENT_NAME = 23,
	TRACK_EVENT_INTEGER = 30,
	TRACK_EVENT_DOUBLE = 44,
	TRACK_EVENT_FLOW = 47,

	ANNOTATION_UNSIGNED = 3,
	ANNOTATION_SIGNED = 4,
	ANNOTATION_DOUBLE = 5,
	ANNOTATION_STRING = 6,
	ANNOTATION_POINTER = 7,
	ANNOTATION_NAME = 10,
	ANNOTATION_ITEMS = 12,
	ANNOTATION_STRING_ID = 17,

	BUNDLE_CPU = 1,
	BUNDLE_EVENT = 2,
	BUNDLE_LOST_EVENTS = 3,
	BUNDLE_COMPACT = 4,

	COMPACT_SWITCH_TIME = 1,
	COMPACT_SWITCH_STATE = 2,
	COMPACT_SWITCH_TID = 3,
	COMPACT_SWITCH_PRIO = 4,
	COMPACT_COMMS = 5,
	COMPACT_SWITCH_COMM = 6,
	COMPACT_WAKING_TIME = 7,
	COMPACT_WAKING_TID = 8,
	COMPACT_WAKING_CPU = 9,
	COMPACT_WAKING_PRIO = 10,
	COMPACT_WAKING_COMM = 11,
	COMPACT_WAKING_FLAGS = 12,

	FTRACE_TIMESTAMP = 1,
	FTRACE_TID = 2,
	FTRACE_SWITCH = 4,
	FTRACE_BLOCKED = 18,
	FTRACE_WAKING = 20,
	FTRACE_NEWTASK = 235,
	FTRACE_RENAME = 236,

	FTRACE_SWITCH_PREV_COMM = 1,
	FTRACE_SWITCH_PREV_TID = 2,
	FTRACE_SWITCH_PREV_PRIO = 3,
	FTRACE_SWITCH_PREV_STATE = 4,
	FTRACE_SWITCH_NEXT_COMM = 5,
	FTRACE_SWITCH_NEXT_TID = 6,
	FTRACE_SWITCH_NEXT_PRIO = 7,
	FTRACE_WAKING_COMM = 1,
	FTRACE_WAKING_TID = 2,
	FTRACE_WAKING_PRIO = 3,
	FTRACE_WAKING_CPU = 5,
	FTRACE_BLOCKED_TID = 1,
	FTRACE_BLOCKED_IO_WAIT = 3,
	FTRACE_NEWTASK_TID = 1,
	FTRACE_NEWTASK_COMM = 2,
	FTRACE_NEWTASK_FLAGS = 3,
	FTRACE_RENAME_TID = 1,
	FTRACE_RENAME_NEW_COMM = 3,
};

#define PACKET_FLUSH_SIZE (64U << 10)

enum sequence {
	SEQUENCE_EVENTS = 1, /* which share what is interned */
	/* Apart, or Perfetto takes the last thread described for the writer of every event. */
	SEQUENCE_TRACKS = 2,
};

/* Packets on their way out. */
struct packets {
	byte_vec bytes;
	struct output *out;
};

/* Perfetto has no time before 0. */
static inline u64 packet_time(s64 time)
{
	return MAX(time, 0);
}

static inline size_t packets__begin(struct packets *packets, enum sequence sequence, s64 time)
{
	size_t packet = proto__begin(&packets->bytes, TRACE_PACKET);

	proto__integer(&packets->bytes, PACKET_TIMESTAMP, packet_time(time));
	proto__integer(&packets->bytes, PACKET_SEQUENCE_ID, sequence);
	return packet;
}

static inline void packets__flush(struct packets *packets)
{
	if (packets->bytes.count)
		output__write(packets->out, packets->bytes.items, packets->bytes.count);
	packets->bytes.count = 0;
}

static inline void packets__end(struct packets *packets, size_t packet)
{
	proto__end(&packets->bytes, packet);
	if (unlikely(packets->bytes.count >= PACKET_FLUSH_SIZE))
		packets__flush(packets);
}

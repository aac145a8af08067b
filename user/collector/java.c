// SPDX-License-Identifier: BSD-3-Clause
/*
 * The native methods of com.intel.sea.IntelSEAPI, over the flat API. They are in the collector
 * because programs that carry Intel SEAPI's own class look for them there. The little of JNI that
 * they need is declared here, so that the collector builds without a JDK.
 */
#include <stddef.h>

#include "collector/flat.h"
#include "collector/gate.h"
#include "collector/put.h"
#include "wire/batch.h"
#include "wire/event.h"

/* One more than the collector keeps, so that it sees and counts a text that is too long. */
#define MAX_UNITS (EVENT_MAX_PAYLOAD + 1)
_Static_assert(EVENT_MAX_PAYLOAD >= NAME_MAX_LENGTH, "names must fit too");

/* The JNI specification fixes each function's place in this table. */
struct jni_functions {
	void *before_164[164];
	int (*get_string_length)(void *env, void *string);
	void *before_220[55];
	void (*get_string_region)(void *env, void *string, int start, int count, u16 *units);
};

_Static_assert(offsetof(struct jni_functions, get_string_region) == 220 * sizeof(void *),
	       "misplaced JNI function");

struct utf8 {
	char bytes[MAX_UNITS * 3 + 1];
};

/* JNI's own conversion allocates, and gives invalid UTF-8 for characters beyond U+FFFF. */
static const char *utf8__read(struct utf8 *text, void *env, void *string)
{
	const struct jni_functions *jni = *(const struct jni_functions **)env;
	char *out = text->bytes;
	u16 units[MAX_UNITS];
	int count;

	if (!string)
		return NULL;
	count = jni->get_string_length(env, string);
	if (count > MAX_UNITS)
		count = MAX_UNITS;
	jni->get_string_region(env, string, 0, count, units);
	for (int i = 0; i < count; i++) {
		u32 code = units[i];

		if ((code & 0xfc00) == 0xd800 && i + 1 < count && (units[i + 1] & 0xfc00) == 0xdc00)
			code = 0x10000 + ((code & 0x3ff) << 10 | (units[++i] & 0x3ff));
		out = put_utf8(out, code);
	}
	*out = '\0';
	return text->bytes;
}

/* Java holds handles, ids and times in a `long`. */
static void *handle(u64 number)
{
	return (void *)(uintptr_t)number;
}

#define NATIVE(type, name, ...)                                                                    \
	exported type Java_com_intel_sea_IntelSEAPI_##name(void *env, void *class, ##__VA_ARGS__); \
	type Java_com_intel_sea_IntelSEAPI_##name(void *env, void *class, ##__VA_ARGS__)

NATIVE(u64, createDomain, void *name)
{
	struct utf8 text;

	return (uintptr_t)itt_create_domain(utf8__read(&text, env, name));
}

NATIVE(u64, createString, void *name)
{
	struct utf8 text;

	return (uintptr_t)itt_create_string(utf8__read(&text, env, name));
}

NATIVE(void, beginTask, u64 domain, u64 name, u64 id, u64 parent, u64 timestamp)
{
	itt_task_begin(handle(domain), id, parent, handle(name), timestamp);
}

NATIVE(void, endTask, u64 domain, u64 timestamp)
{
	itt_task_end(handle(domain), timestamp);
}

/* These five serve virtual threads, which move between the system's. */
NATIVE(void, beginOverlapped, u64 domain, u64 name, u64 id, u64 parent_domain, u64 parent)
{
	itt_task_begin_overlapped_under(handle(domain), id, handle(parent_domain), parent,
					handle(name), 0);
}

NATIVE(void, endOverlapped, u64 domain, u64 id)
{
	itt_task_end_overlapped(handle(domain), 0, id);
}

NATIVE(void, addLongTo, u64 domain, u64 id, u64 name, s64 value)
{
	itt_task_arg_int64(handle(domain), id, handle(name), value);
}

NATIVE(void, addDoubleTo, u64 domain, u64 id, u64 name, double value)
{
	itt_task_arg_double(handle(domain), id, handle(name), value);
}

NATIVE(void, addStringTo, u64 domain, u64 id, u64 name, void *value)
{
	struct utf8 text;

	if (gate__is_open())
		itt_task_arg_str(handle(domain), id, handle(name), utf8__read(&text, env, value));
}

NATIVE(void, addLong, u64 domain, u64 name, s64 value)
{
	itt_task_arg_int64(handle(domain), 0, handle(name), value);
}

NATIVE(void, addDouble, u64 domain, u64 name, double value)
{
	itt_task_arg_double(handle(domain), 0, handle(name), value);
}

NATIVE(void, addString, u64 domain, u64 name, void *value)
{
	struct utf8 text;

	if (gate__is_open())
		itt_task_arg_str(handle(domain), 0, handle(name), utf8__read(&text, env, value));
}

NATIVE(void, marker, u64 domain, u64 id, u64 name, s64 scope, u64 timestamp)
{
	itt_marker(handle(domain), id, handle(name), (int)scope, timestamp);
}

NATIVE(u64, counterCreate, u64 domain, u64 name)
{
	return (uintptr_t)itt_counter_create(handle(domain), handle(name));
}

NATIVE(void, setCounter, u64 counter, double value, u64 timestamp)
{
	itt_set_counter(handle(counter), value, timestamp);
}

NATIVE(u64, createTrack, void *group, void *name)
{
	struct utf8 group_text, name_text;

	return (uintptr_t)itt_create_track(utf8__read(&group_text, env, group),
					   utf8__read(&name_text, env, name));
}

NATIVE(void, setTrack, u64 track)
{
	itt_set_track(handle(track));
}

NATIVE(u64, getTimestamp)
{
	return itt_get_timestamp();
}

// SPDX-License-Identifier: BSD-3-Clause
#include "collector/settings.h"

#include <stdlib.h>
#include <string.h>

#include "collector/emit.h"
#include "collector/files.h"
#include "collector/filter.h"
#include "collector/handles.h"
#include "collector/marker_file.h"
#include "collector/put.h"
#include "collector/systrace.h"
#include "wire/time_sync.h"

#define CUT_KEY "__sea_cut"

struct settings settings;

/* Empty for a setuid program, whose caller must not choose what it writes, or where. */
static const char *variable(const char *name)
{
	return secure_getenv(name) ?: "";
}

/* Anything but a whole number counts as 0, which turns the setting off. */
static u32 parse_count(const char *name, const char *text)
{
	const char *at = text;
	u64 count = 0;

	for (; *at >= '0' && *at <= '9' && count <= __UINT32_MAX__; at++)
		count = count * 10 + (*at - '0');
	if (!*at && count <= __UINT32_MAX__)
		return count;
	say("%s must be a whole number, and '%s' is ignored", name, text);
	return 0;
}

static u32 count_variable(const char *name)
{
	return parse_count(name, variable(name));
}

/* As in Intel SEAPI, the words are looked for anywhere in the text. */
static void take_features(const char *text)
{
	put_text(settings.features, settings.features + sizeof(settings.features) - 1, text);
	gate__set_detour(DETOUR_STACKS, strstr(text, "stack"));
	gate__set_detour(DETOUR_PAUSED, strstr(text, "paused"));
	gate.file_classes[CLASS_SYNC] = !!strstr(text, "sync");
	gate.file_classes[CLASS_HEAP] =
		strstr(text, "heap") || strstr(text, "memcount") || strstr(text, "memstat");
	if (strstr(text, "systrace"))
		systrace__start();
}

void settings__read(void)
{
	const char *prefix = variable("INTEL_SEA_SAVE_TO");

	settings.is_verbose = *variable("INTEL_SEA_VERBOSE");
	say("collector " SEATRACE_VERSION " is loaded");
	settings.ring_seconds = count_variable("INTEL_SEA_RING");
	settings.autocut_bytes = (u64)count_variable("INTEL_SEA_AUTOCUT") << 20;
	marker_file__choose(variable(TRACE_MARKER_VARIABLE));
	take_features(variable("INTEL_SEA_FEATURES"));
	filter__load(variable("INTEL_SEA_FILTER"));
	if (*prefix)
		folder__move(prefix);
	if (*prefix || gate.marker_sink)
		marker_file__sync_time();
}

static void cut(const char *name)
{
	folder__cut(name);
	if (gate__is_open())
		emit(&(struct event){ .op = OP_MARKER,
				      .detail = SCOPE_PROCESS,
				      .domain = domain__id(domain_create(CUT_KEY)),
				      .name = string__id(string_handle_create(name)) });
}

/* The old folder ends here and the new one starts, and either may be merged with ftrace's. */
static void set_folder(const char *prefix)
{
	folder__move(prefix);
	marker_file__sync_time();
}

bool settings__take_command(const char *key, const char *text, size_t length)
{
	/* A prefix that is too long stays so. */
	char value[MAX_GIVEN_PATH + 2] = "";

	put_text(value, value + (length < sizeof(value) ? length : sizeof(value) - 1), text);
	if (!strcmp(key, CUT_KEY))
		cut(value);
	else if (!strcmp(key, "__sea_set_folder"))
		set_folder(value);
	else if (!strcmp(key, "__sea_set_ring"))
		__atomic_store_n(&settings.ring_seconds, parse_count(key, value), __ATOMIC_RELAXED);
	else if (!strcmp(key, "__sea_ftrace_sync"))
		marker_file__sync_time();
	else
		return false;
	return true;
}

// SPDX-License-Identifier: BSD-3-Clause
#include "record/tracefs/tracepoint_choice.h"

#include <fnmatch.h>

#include "record/tracefs/trace_instance.h"
#include "util/log.h"
#include "util/text.h"

#define MAX_SUGGESTIONS 5
#define MAX_TYPOS 3

typedef VEC(char *) name_vec;

/* These systems work for a process from interrupts and kernel threads. The docs list them too. */
static enum tracepoint_scope scope_of(const char *system)
{
	static const char *const shared[] = {
		"block", "ipi",	  "irq",  "irq_vectors", "jbd2", "napi",      "net",	  "nmi",
		"nvme",	 "power", "scsi", "thermal",	 "wbt",	 "workqueue", "writeback"
	};

	for (size_t i = 0; i < ARRAY_SIZE(shared); i++)
		if (!strcmp(system, shared[i]))
			return TRACEPOINT_OF_MACHINE;
	return TRACEPOINT_OF_TARGETS;
}

static const char *after_system(const char *name)
{
	const char *colon = strchr(name, ':');

	return colon ? colon + 1 : name;
}

/* The right name in a wrong system is near, and so is a name that holds the given one. */
static size_t distance_to(const char *pattern, const char *name)
{
	const char *wanted = after_system(pattern);
	size_t whole = edit_distance(pattern, name);
	size_t part = edit_distance(wanted, after_system(name)) + 1;

	if (strlen(wanted) > 2 && strstr(name, wanted))
		part = MIN(part, (size_t)MAX_TYPOS);
	return MIN(whole, part);
}

static int refuse(const char *pattern, const name_vec *available)
{
	char *near = xstrdup(""), *longer;
	size_t shown = 0;

	for (size_t distance = 1; !shown && distance <= MAX_TYPOS; distance++) {
		vec_for_each(name, available) {
			if (shown == MAX_SUGGESTIONS || distance_to(pattern, *name) != distance)
				continue;
			longer = xasprintf("%s%s%s", near, shown++ ? ", " : "", *name);
			free(near);
			near = longer;
		}
	}
	if (shown)
		log_error("no tracepoint matches '%s'; did you mean %s?", pattern, near);
	else
		log_error(
			"no tracepoint matches '%s'; -e takes SYSTEM:NAME, as listed in /sys/kernel/tracing/available_events",
			pattern);
	free(near);
	return -ENOENT;
}

static bool matches_any(const char *name, const char *const *patterns, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!fnmatch(patterns[i], name, 0))
			return true;
	return false;
}

static int check_pattern(const char *pattern, const name_vec *available)
{
	vec_for_each(name, available)
		if (strchr(pattern, ':') && matches_any(*name, &pattern, 1))
			return 0;
	return refuse(pattern, available);
}

int tracepoint_choice__add(tracepoint_choice *choice, const char *const *patterns, size_t count)
{
	char *list = trace_root__read("available_events"), *rest = list, *line;
	name_vec available = {};
	int err = 0;

	if (!list)
		return fail(errno,
			    "cannot list the tracepoints: %s; -e needs root or CAP_DAC_OVERRIDE",
			    strerror(errno));
	while ((line = strsep(&rest, "\n")))
		if (strchr(line, ':'))
			vec_push(&available, line);
	for (size_t i = 0; !err && i < count; i++)
		err = check_pattern(patterns[i], &available);
	vec_for_each(name, &available) {
		if (err || !matches_any(*name, patterns, count))
			continue;
		line = strsep(name, ":");
		vec_push(choice, (struct chosen_tracepoint){ xstrdup(line), xstrdup(*name),
							     scope_of(line) });
	}
	vec_free(&available);
	free(list);
	return err;
}

void tracepoint_choice__free(tracepoint_choice *choice)
{
	vec_for_each(chosen, choice) {
		free(chosen->system);
		free(chosen->name);
	}
	vec_free(choice);
}

// SPDX-License-Identifier: BSD-3-Clause
#include "cli/flight_options.h"

#include <limits.h>

#include "cli/command.h"
#include "util/units.h"

#define MIN_BYTES 1024
#define MAX_NS (INT64_MAX / 4)

static int parse_flight(struct destination_options *options, const char *text)
{
	bool has_unit = text[strspn(text, "0123456789.")];

	options->flight_ns = 0;
	options->flight_bytes = 0;
	if (has_unit && parse_duration(text, &options->flight_ns)) {
		if (options->flight_ns > 0)
			return STATUS_OK;
	} else if (parse_size(text, &options->flight_bytes) && options->flight_bytes >= MIN_BYTES &&
		   options->flight_bytes < INT64_MAX && has_unit) {
		return STATUS_OK;
	}
	return usage_error(
		"record",
		"--flight takes a duration or a size of at least 1K, with its unit, as in 30s or 64M, not '%s'",
		text);
}

static int check_last_trigger(const trigger_vec *triggers)
{
	if (!triggers->count || triggers->items[triggers->count - 1].limit)
		return STATUS_OK;
	return usage_error("record", "--trigger '%s' needs a limit after it, as in --over 50ms",
			   triggers->items[triggers->count - 1].glob);
}

/* A further --over is for the same tasks. */
static int parse_over(trigger_vec *triggers, const char *text)
{
	struct trigger trigger = { .measure = WHOLE_DURATION };
	const char *limit = text;

	if (!triggers->count)
		return usage_error("record", "--over needs a --trigger GLOB before it");
	if (!strncmp(text, "runnable=", strlen("runnable=")))
		trigger.measure = STATE_RUNNABLE;
	else if (!strncmp(text, "blocked=", strlen("blocked=")))
		trigger.measure = STATE_BLOCKED;
	if (trigger.measure != WHOLE_DURATION)
		limit = strchr(text, '=') + 1;
	if (!parse_duration(limit, &trigger.limit) || trigger.limit <= 0)
		return usage_error(
			"record",
			"--over takes a duration, as in 50ms, runnable=5ms or blocked=1s, not '%s'",
			text);
	trigger.glob = triggers->items[triggers->count - 1].glob;
	triggers->count -= !triggers->items[triggers->count - 1].limit;
	vec_push(triggers, trigger);
	return STATUS_OK;
}

int flight_options__parse(struct destination_options *options, int option, const char *text)
{
	int status;
	s64 keep;

	switch (option) {
	case OPT_FLIGHT:
		return parse_flight(options, text);
	case OPT_TRIGGER:
		status = check_last_trigger(&options->triggers);
		vec_push(&options->triggers, (struct trigger){ .glob = text });
		return status;
	case OPT_OVER:
		return parse_over(&options->triggers, text);
	case OPT_COOLDOWN:
		if (parse_duration(text, &options->cooldown) && options->cooldown > 0 &&
		    options->cooldown < MAX_NS)
			return STATUS_OK;
		return usage_error("record", "--cooldown takes a duration, as in 1m, not '%s'",
				   text);
	case OPT_ROTATE:
		if (parse_size(text, &options->rotate_bytes) && options->rotate_bytes >= MIN_BYTES)
			return STATUS_OK;
		return usage_error("record",
				   "--rotate takes a size of at least 1K, as in 256M, not '%s'",
				   text);
	case OPT_ON_DUMP:
		if (options->on_dump.command)
			return usage_error("record",
					   "--on-dump can be given once; join the commands with ;");
		options->on_dump.command = text;
		return *text ? STATUS_OK
			     : usage_error("record", "the command of --on-dump is empty");
	case OPT_ON_DUMP_TIMEOUT:
		if (parse_duration(text, &options->on_dump.timeout) && options->on_dump.timeout > 0)
			return STATUS_OK;
		return usage_error("record",
				   "--on-dump-timeout takes a duration, as in 5m, not '%s'", text);
	case OPT_METRICS:
		options->metrics = text;
		if (*text && strcmp(text, "-") != 0)
			return STATUS_OK;
		return usage_error("record", "--metrics takes a file, as in seatrace.prom");
	default:
		if (!parse_integer(text, 1, INT_MAX, &keep))
			return usage_error(
				"record", "--keep takes a number of files, from 1, not '%s'", text);
		options->keep = keep;
		return STATUS_OK;
	}
}

static const char *find_conflict(const struct record_options *all)
{
	const struct destination_options *options = &all->destination;

	if (wants_flight(options) && options->rotate_bytes)
		return "--flight keeps events in memory and --rotate on disk; choose one";
	if (options->triggers.count && !wants_flight(options))
		return "--trigger dumps the flight buffer; add one, as in --flight 10s";
	if (options->triggers.count > MAX_TRIGGERS)
		return "there are too many triggers; use globs";
	if (options->cooldown && !options->triggers.count)
		return "--cooldown is for --trigger, and there is none";
	if (options->keep && !wants_flight(options) && !options->rotate_bytes)
		return "--keep is for the numbered files of --flight or --rotate; add one of those";
	if (options->on_dump.command && !wants_flight(options) && !options->rotate_bytes)
		return "--on-dump is for the files of --flight or --rotate; add one of those";
	if (options->on_dump.timeout && !options->on_dump.command)
		return "--on-dump-timeout is for --on-dump, and there is none";
	if (wants_numbered_files(options) && !strcmp(all->output, "-"))
		return "--on-dump, --trigger, --rotate and --keep need numbered files; name a file with -o";
	vec_for_each(trigger, &options->triggers)
		if (trigger->measure != WHOLE_DURATION && all->session.sched == SCHED_SCOPE_NONE)
			return "--over runnable= and blocked= need scheduler events; use --sched target";
	return NULL;
}

int flight_options__finish(struct record_options *options)
{
	const char *conflict = find_conflict(options);

	options->destination.cooldown = options->destination.cooldown ?: DEFAULT_COOLDOWN;
	if (!options->destination.on_dump.timeout)
		options->destination.on_dump.timeout = DEFAULT_HOOK_TIMEOUT;
	return check_last_trigger(&options->destination.triggers)
		       ?: conflict ? usage_error("record", "%s", conflict)
				   : STATUS_OK;
}

// SPDX-License-Identifier: BSD-3-Clause
#include "import/perf_header.h"

#include <time.h>

void perf_header__deinit(struct perf_header *header)
{
	free(header->host);
	free(header->kernel);
	free(header->machine);
	free(header->cpus);
	free(header->command);
}

static enum perf_timer timer_named(const char *name)
{
	static const struct {
		const char *name;
		enum perf_timer timer;
	} timers[] = {
		{ "cpu-clock", PERF_TIMER_CPU_CLOCK }, { "task-clock", PERF_TIMER_TASK_CLOCK },
		{ "cycles", PERF_TIMER_CYCLES },       { "cpu-cycles", PERF_TIMER_CYCLES },
		{ "cpu_cycles", PERF_TIMER_CYCLES },   { "ref-cycles", PERF_TIMER_REF_CYCLES },
	};
	size_t size = strcspn(name, ":/,");

	for (size_t i = 0; i < ARRAY_SIZE(timers); i++)
		if (strlen(timers[i].name) == size && !memcmp(name, timers[i].name, size))
			return timers[i].timer;
	return PERF_TIMER_NONE;
}

enum perf_timer perf_timer__of(const char *event)
{
	const char *unit_end = event + strcspn(event, "/,");

	return timer_named(event) ?: *unit_end == '/' ? timer_named(unit_end + 1) : PERF_TIMER_NONE;
}

u32 perf_timer__hz(enum perf_timer timer, u64 period)
{
	if (!period || (timer != PERF_TIMER_CPU_CLOCK && timer != PERF_TIMER_TASK_CLOCK))
		return 0;
	return MAX((NS_PER_S + period / 2) / period, 1);
}

/* perf leaves out the attributes that are 0. */
static u64 attribute(const char *line, const char *key)
{
	const char *at = strstr(line, key);

	return at ? strtoull(at + strlen(key), NULL, 0) : 0;
}

static enum clock_name clock_of(const char *event)
{
	if (!attribute(event, ", use_clockid = "))
		return CLOCK_NAME_UNKNOWN;
	switch (attribute(event, ", clockid = ")) {
	case CLOCK_REALTIME:
		return CLOCK_NAME_REAL;
	case CLOCK_MONOTONIC:
		return CLOCK_NAME_MONOTONIC;
	case CLOCK_MONOTONIC_RAW:
		return CLOCK_NAME_RAW;
	case CLOCK_BOOTTIME:
		return CLOCK_NAME_BOOT;
	default:
		return CLOCK_NAME_UNKNOWN;
	}
}

/* The events' attributes tell the clock in every version of perf; "# clockid:" came with 5.9. */
static void read_event(struct perf_header *header, const char *event)
{
	u64 rate = attribute(event, "sample_freq } = ");
	enum perf_timer timer = perf_timer__of(event);

	header->has_events = true;
	header->clock = header->clock ?: clock_of(event);
	header->starts_at_exec |= attribute(event, ", enable_on_exec = ") != 0;
	header->hz[timer] =
		attribute(event, ", freq = ") ? MIN(rate, NS_PER_S) : perf_timer__hz(timer, rate);
}

static const char *after(const char *line, const char *start)
{
	return strncmp(line, start, strlen(start)) ? NULL : line + strlen(start);
}

static bool names_all_cpus(const char *command)
{
	for (const char *at = command; (at = strstr(at, " -")) && !after(at, " -- "); at++)
		if (after(at, " --all-cpus") || at[2 + strspn(at + 2, "gqvNRT")] == 'a')
			return true;
	return strstr(command, " sched record");
}

void perf_header__read(struct perf_header *header, const char *line)
{
	const struct {
		const char *start;
		char **value;
	} facts[] = {
		{ "# hostname : ", &header->host },   { "# os release : ", &header->kernel },
		{ "# arch : ", &header->machine },    { "# nrcpus online : ", &header->cpus },
		{ "# cmdline : ", &header->command },
	};
	const char *text = after(line, "# event : name = ");

	if (text) {
		read_event(header, text);
		header->is_in_command = false;
	}
	for (size_t i = 0; i < ARRAY_SIZE(facts); i++) {
		text = after(line, facts[i].start);
		if (!text || *facts[i].value)
			continue;
		*facts[i].value = xstrdup(text);
		header->is_in_command = facts[i].value == &header->command;
		if (header->is_in_command)
			header->names_all_cpus = names_all_cpus(text);
	}
}

bool perf_header__is_system_wide(const struct perf_header *header)
{
	/* Then any -a is an option of the command that was recorded. */
	return header->names_all_cpus && !header->starts_at_exec;
}

// SPDX-License-Identifier: BSD-3-Clause
/*
 * A collector that prints the calls it gets. VERSION picks the handshake. It declares the ABI for
 * itself, so that a mistake in seatrace's headers cannot cancel out.
 */
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#ifndef VERSION
#define VERSION 2
#endif

#define say(format, ...) dprintf(STDOUT_FILENO, format "\n", ##__VA_ARGS__)

struct id {
	unsigned long long words[3];
};

struct domain {
	int flags;
	const char *name;
	void *unused[3];
	struct domain *next;
};

struct string {
	const char *text;
	void *unused[3];
	struct string *next;
};

void __itt_task_begin(const struct domain *domain, struct id id, struct id parent,
		      const struct string *name)
{
	say("task_begin %s %llu %llu %s", domain->name, id.words[1], parent.words[1], name->text);
}

void __itt_formatted_metadata_add(const struct domain *domain, const struct string *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vdprintf(STDOUT_FILENO, format->text, arguments);
	va_end(arguments);
}

#define PRINTS_ITS_NAME(name)   \
	void __itt_##name(void) \
	{                       \
		say(#name);     \
	}

PRINTS_ITS_NAME(pause)
PRINTS_ITS_NAME(thread_ignore)
PRINTS_ITS_NAME(thr_ignore)
PRINTS_ITS_NAME(sync_prepare)
PRINTS_ITS_NAME(notify_sync_prepare)
PRINTS_ITS_NAME(sync_create)
PRINTS_ITS_NAME(sync_set_name)
PRINTS_ITS_NAME(event_start)
PRINTS_ITS_NAME(suppress_pop)
PRINTS_ITS_NAME(counter_inc)

#if VERSION >= 1
const char *__itt_api_version(void)
{
	return "printing collector";
}
#endif

#if VERSION == 2
struct entry {
	const char *name;
	void **slot;
	void *stub;
	void *fallback;
	unsigned int groups;
};

struct global {
	unsigned char magic[8];
	unsigned long major, minor, build;
	long flags[3];
	pthread_mutex_t mutex;
	void *unused[3];
	struct entry *entries;
	void *more_unused[2];
	struct domain *domains;
	struct string *strings;
};

static const struct entry *entries;

/* What it returns will do for any handle. */
static void *print_call(int index)
{
	static struct domain handle = { .flags = 1, .name = "late" };

	say("call %s %#x", entries[index].name, entries[index].groups);
	return &handle;
}

/* A function for each slot, numbered in octal. */
// clang-format off
#define TIMES_8(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define TIMES_64(X, n) TIMES_8(X, n##0) TIMES_8(X, n##1) TIMES_8(X, n##2) TIMES_8(X, n##3) \
	TIMES_8(X, n##4) TIMES_8(X, n##5) TIMES_8(X, n##6) TIMES_8(X, n##7)
#define EACH_SLOT(X) TIMES_64(X, 00) TIMES_64(X, 01) TIMES_64(X, 02) TIMES_64(X, 03)
#define DEFINE(n) static void *call_##n(void) { return print_call(n); }
#define LIST(n) call_##n,
EACH_SLOT(DEFINE)
static void *const calls[] = { EACH_SLOT(LIST) };
// clang-format on

void __itt_api_init(struct global *global, int groups)
{
	int is_valid = !memcmp(global->magic, "\xed\xab\xab\xec\x0d\xee\xda\x30", 8);

	say("init %lu.%lu %s groups %d", global->major, global->minor,
	    is_valid ? "valid" : "invalid", groups);
	for (const struct domain *domain = global->domains; domain; domain = domain->next)
		say("early domain %s", domain->name);
	for (const struct string *string = global->strings; string; string = string->next)
		say("early string %s", string->text);
	/* Gives other threads the time to run into the load. */
	usleep(10000);
	entries = global->entries;
	for (const struct entry *entry = entries; entry->name; entry++) {
		say("slot %s %#x %s", entry->name, entry->groups,
		    entry->fallback == entry->stub ? "stub" : "empty");
		*entry->slot = calls[entry - entries];
	}
}

void __itt_api_fini(struct global *global)
{
	say("fini %s", global->entries == entries ? "same" : "other");
}
#endif

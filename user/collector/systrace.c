// SPDX-License-Identifier: BSD-3-Clause
#include "collector/systrace.h"

#include <string.h>
#include <unistd.h>

#include "collector/files.h"
#include "collector/handles.h"
#include "collector/marker_file.h"
#include "collector/memory.h"
#include "collector/put.h"
#include "wire/characters.h"

/* Older kernels cut a line at 1,024 bytes, which would take its last field. */
#define DOMAIN_ROOM 200
#define NAME_ROOM 740
#define LINE_SIZE 1000

#define SPAN_SLOTS 65536
#define SPAN_SEARCH 64
/* No hash is either of these. */
#define SLOT_FREE 0
#define SLOT_BUSY 1

/* An end has only an id, and its line must repeat the name. */
struct open_span {
	u64 hash;
	const char *domain;
	const char *name;
	u64 cookie;
};

/* A fork wipes this. */
static struct {
	u32 pid;
	u32 unwritten;
	u64 last_cookie;
	struct open_span spans[SPAN_SLOTS];
} * process;

/* Ends that found tracing off. Without them, the thread's later tasks would nest in theirs. */
static __thread u32 owed_ends __attribute__((tls_model("initial-exec")));

void systrace__start(void)
{
	if (!marker_file__hold())
		return;
	process = memory__map_wiped_on_fork(sizeof(*process));
	gate.marker_sink = process != NULL;
}

static char *put_head(char *to, char letter)
{
	u32 pid = __atomic_load_n(&process->pid, __ATOMIC_RELAXED);

	if (!pid) {
		pid = getpid();
		__atomic_store_n(&process->pid, pid, __ATOMIC_RELAXED);
	}
	*to++ = letter;
	*to++ = '|';
	return put_digits(to, pid, 1);
}

static bool pay_ends(void)
{
	char line[16], *end;

	/* Each is claimed before it is written, or a signal handler could write it too. */
	for (u32 owed = __atomic_exchange_n(&owed_ends, 0, __ATOMIC_RELAXED); owed; owed--) {
		end = put_head(line, 'E');
		*end++ = '\n';
		if (!marker_file__write(line, end - line)) {
			__atomic_fetch_add(&owed_ends, owed, __ATOMIC_RELAXED);
			return false;
		}
	}
	return true;
}

static bool write_event(char letter, const char *domain, const char *name, const s64 *number)
{
	char line[LINE_SIZE], *to = put_head(line, letter);

	*to++ = '|';
	to = put_escaped(to, DOMAIN_ROOM, domain, "\\|:");
	*to++ = ':';
	to = put_escaped(to, NAME_ROOM, name, "\\|");
	if (number) {
		to = stpcpy(to, *number < 0 ? "|-" : "|");
		to = put_digits(to, *number < 0 ? -(u64)*number : (u64)*number, 1);
	}
	*to++ = '\n';
	if (pay_ends() && marker_file__write(line, to - line))
		return true;
	__atomic_fetch_add(&process->unwritten, 1, __ATOMIC_RELAXED);
	return false;
}

bool systrace__begin_task(const char *domain, const char *name)
{
	return write_event('B', domain, name, NULL);
}

void systrace__end_task(void)
{
	__atomic_fetch_add(&owed_ends, 1, __ATOMIC_RELAXED);
	pay_ends();
}

static u64 mix(u64 hash, u64 word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15;
	return (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
}

static u64 hash_span(const struct span_key *key)
{
	u64 hash = mix(mix(mix(mix(0, key->kind_and_domain), key->id[0]), key->id[1]), key->id[2]);

	return (hash ^ hash >> 32) | 1ULL << 63;
}

/* Finds a slot near the hash's own that holds `wanted`, and makes it busy. */
static struct open_span *claim_slot(u64 hash, u64 wanted)
{
	for (u32 i = 0; i < SPAN_SEARCH; i++) {
		struct open_span *span = &process->spans[(hash + i) % SPAN_SLOTS];
		u64 seen = __atomic_load_n(&span->hash, __ATOMIC_RELAXED);

		if (seen == wanted &&
		    __atomic_compare_exchange_n(&span->hash, &seen, SLOT_BUSY, false,
						__ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
			return span;
	}
	return NULL;
}

void systrace__begin_span(const struct span_key *key, const char *domain, const char *name)
{
	u64 hash = hash_span(key);
	struct open_span *span = claim_slot(hash, SLOT_FREE);

	if (!span) {
		__atomic_fetch_add(&process->unwritten, 1, __ATOMIC_RELAXED);
		return;
	}
	/* Our copies, since the client's can be unloaded before the end. */
	span->domain = *domain ? domain_create(domain)->nameA : "";
	span->name = *name ? string_handle_create(name)->strA : "";
	span->cookie = __atomic_add_fetch(&process->last_cookie, 1, __ATOMIC_RELAXED);
	if (!write_event('S', span->domain, span->name, &(s64){ (s64)span->cookie }))
		hash = SLOT_FREE;
	__atomic_store_n(&span->hash, hash, __ATOMIC_RELEASE);
}

void systrace__end_span(const struct span_key *key)
{
	u64 hash = hash_span(key);
	struct open_span *span = claim_slot(hash, hash);

	if (!span)
		return;
	write_event('F', span->domain, span->name, &(s64){ (s64)span->cookie });
	__atomic_store_n(&span->hash, SLOT_FREE, __ATOMIC_RELEASE);
}

void systrace__marker(const char *domain, const char *name)
{
	write_event('I', domain, name, NULL);
}

void systrace__counter(const char *domain, const char *name, s64 value)
{
	write_event('C', domain, name, &value);
}

__attribute__((destructor)) static void tell_of_unwritten(void)
{
	u32 count = process ? __atomic_load_n(&process->unwritten, __ATOMIC_RELAXED) : 0;

	if (count)
		say("%u events did not reach trace_marker, as when tracing is off", count);
}

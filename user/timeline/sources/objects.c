// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/sources/objects.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <seccomp.h>

#include "timeline/model/names.h"

/* Further objects go by their kind alone. */
#define MAX_NAMES 32768

void object_names__clear(struct object_names *known)
{
	map__free(&known->names);
}

const char *syscall_name(struct model *model, struct object_names *known, u8 abi, s16 number)
{
	static const u32 architectures[] = { [ABI_X86_64] = SCMP_ARCH_X86_64,
					     [ABI_X86] = SCMP_ARCH_X86,
					     [ABI_ARM64] = SCMP_ARCH_AARCH64 };
	u64 key = (u64)abi << 16 | (u16)number;
	const char *name;
	char *text;

	if (!abi || abi >= ARRAY_SIZE(architectures) || number < 0)
		return NULL;
	name = map__get(&known->names, key);
	if (name)
		return name;
	text = seccomp_syscall_resolve_num_arch(architectures[abi], number);
	name = text ? names__text(model, text, NAME_MAX_LENGTH)
		    : names__format(model, "syscall_%d", number);
	map__put(&known->names, key, (void *)name);
	free(text);
	return name;
}

struct peer_text format_peer(const struct inet_ends *ends)
{
	char address[INET6_ADDRSTRLEN];
	struct peer_text peer;
	struct in6_addr wide;
	bool is_v4;

	memcpy(&wide, ends->peer, sizeof(wide));
	is_v4 = IN6_IS_ADDR_V4MAPPED(&wide);
	inet_ntop(is_v4 ? AF_INET : AF_INET6, ends->peer + (is_v4 ? 12 : 0), address,
		  sizeof(address));
	snprintf(peer.text, sizeof(peer.text), is_v4 ? "%s:%u" : "[%s]:%u", address,
		 ends->peer_port);
	return peer;
}

struct unix_path format_unix_path(const char *data, size_t size)
{
	struct unix_path path = {};

	memcpy(path.text, data, MIN(size, sizeof(path.text) - 1));
	if (!path.text[0] && path.text[1])
		path.text[0] = '@';
	return path;
}

static const char *name_socket(struct model *model, const void *data)
{
	struct inet_ends ends;
	const char *protocol;

	memcpy(&ends, data, sizeof(ends));
	protocol = ends.protocol == IPPROTO_TCP || ends.protocol == IPPROTO_MPTCP ? "tcp"
		   : ends.protocol == IPPROTO_UDP				  ? "udp"
										  : "ip";
	if (!ends.peer_port)
		return names__format(model, "%s port %u", protocol, ends.own_port);
	return names__format(model, "%s %s", protocol, format_peer(&ends).text);
}

static const char *name_file(struct model *model, const char *before, const char *names,
			     size_t size, bool is_whole)
{
	char path[NAME_MAX_LENGTH], *start = path + sizeof(path) - 1;

	*start = '\0';
	for (size_t at = 0, length; at < size; at += length + 1) {
		length = strnlen(names + at, size - at);
		if (length >= (size_t)(start - path)) {
			is_whole = false;
			break;
		}
		start -= length;
		memcpy(start, names + at, length);
		*--start = '/';
	}
	return names__format(model, "%s%s%s", before, is_whole ? "" : "...", start);
}

static const char *name_one(struct model *model, enum object_kind kind, const char *data,
			    size_t size, bool is_whole)
{
	u64 address;

	switch (kind) {
	case OBJECT_FILE:
	case OBJECT_FILE_LOCK:
		return name_file(model, kind == OBJECT_FILE ? "" : "the lock of ", data, size,
				 is_whole);
	case OBJECT_INET:
		return size < sizeof(struct inet_ends) ? NULL : name_socket(model, data);
	case OBJECT_UNIX:
		return names__format(model, "unix %s", format_unix_path(data, size).text);
	case OBJECT_ANONYMOUS:
		return names__format(model, "%.*s", (int)strnlen(data, size), data);
	case OBJECT_MUTEX:
	case OBJECT_TIMED_MUTEX:
	case OBJECT_CONDITION:
		if (size < sizeof(address))
			return NULL;
		memcpy(&address, data, sizeof(address));
		return names__format(model, "futex 0x%" PRIx64, (uint64_t)address);
	default:
		return NULL;
	}
}

const char *object_name(struct model *model, struct object_names *known, enum object_kind kind,
			const void *data, size_t size, bool is_whole)
{
	static const char *const kinds[OBJECT_KINDS] = {
		[OBJECT_FILE] = "a file",   [OBJECT_FILE_LOCK] = "a file lock",
		[OBJECT_INET] = "a socket", [OBJECT_UNIX] = "a unix socket",
		[OBJECT_PIPE] = "a pipe",   [OBJECT_CHILD] = "a child",
		[OBJECT_MUTEX] = "a futex", [OBJECT_CONDITION] = "a futex",
		[OBJECT_GIL] = "the GIL",   [OBJECT_TIMED_MUTEX] = "a futex",
	};
	u64 key = (hash_bytes(data, size) + (u64)kind * 2 + is_whole) | UINT64_C(1) << 63;
	const char *name = map__get(&known->names, key);
	bool has_room = known->names.count < MAX_NAMES;

	if (name || kind >= OBJECT_KINDS)
		return name;
	name = size && has_room ? name_one(model, kind, data, size, is_whole) : NULL;
	if (!name && kinds[kind])
		name = names__text(model, kinds[kind], NAME_MAX_LENGTH);
	if (name && has_room)
		map__put(&known->names, key, (void *)name);
	return name;
}

const char *timer_name(struct model *model, const char *function, size_t limit)
{
	static const char *const timers[][2] = {
		{ "tcp_delack_timer", "TCP's delayed ACK timer" },
		{ "tcp_compressed_ack_kick", "TCP's delayed ACK timer" },
		{ "tcp_write_timer", "TCP's retransmission timer" },
		{ "reqsk_timer_handler", "TCP's retransmission timer" },
		{ "tcp_keepalive_timer", "TCP's keep-alive timer" },
		{ "tcp_pace_kick", "TCP's pacing timer" },
		{ "timerfd_tmrproc", "its own timerfd" },
		{ "it_real_fn", "its own timer" },
		{ "posix_timer_fn", "its own timer" },
		{ "hrtimer_wakeup", "a time-out" },
		{ "process_timeout", "a time-out" },
		{ "io_timeout_fn", "a time-out" },
		{ "io_link_timeout_fn", "a time-out" },
		{ "io_cqring_timer_wakeup", "a time-out" },
	};

	limit = strnlen(function, limit);
	for (size_t i = 0; i < ARRAY_SIZE(timers); i++)
		if (strlen(timers[i][0]) == limit && !memcmp(function, timers[i][0], limit))
			return names__text(model, timers[i][1], NAME_MAX_LENGTH);
	return names__format(model, "the kernel's timer %.*s", (int)limit, function);
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* Words for system calls, and for what a thread can wait on. All are interned. */
#pragma once

#include "timeline/model/context.h"
#include "util/map.h"

/* All zero is an empty one. It only saves the formatting. */
struct object_names {
	struct map names;
};

void object_names__clear(struct object_names *known);

/* NULL for no call. */
const char *syscall_name(struct model *model, struct object_names *known, u8 abi, s16 number);
/* `data` is as in record_wait. NULL if the kind says nothing. */
const char *object_name(struct model *model, struct object_names *known, enum object_kind kind,
			const void *data, size_t size, bool is_whole);
/* For the kernel's function that a timer runs. */
const char *timer_name(struct model *model, const char *function, size_t limit);

/* ADDRESS:PORT */
struct peer_text {
	char text[64];
};
struct peer_text format_peer(const struct inet_ends *ends);
/* An abstract one begins with @. */
struct unix_path {
	char text[SOCKET_PATH_SIZE + 1];
};
struct unix_path format_unix_path(const char *data, size_t size);

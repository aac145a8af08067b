/* SPDX-License-Identifier: BSD-3-Clause */
/* Lists the USDT probes of a file. To read their operands is left to libbpf. */
#pragma once

#include "util/vec.h"

struct usdt_note {
	char *provider; /* owns the other two */
	const char *name;
	const char *operands;
	u64 offset;    /* in the file */
	u64 semaphore; /* likewise, or 0 */
};

typedef VEC(struct usdt_note) usdt_note_vec;

/* There are none in what is no 64-bit ELF file. Those that point nowhere are left out. */
usdt_note_vec usdt_notes__read(int fd);
void usdt_notes__free(usdt_note_vec *notes);

u32 usdt_note__argument_count(const struct usdt_note *note);
/* Whether an argument can be too large for a signed number. */
bool usdt_note__is_u64(const struct usdt_note *note, u32 index);

/* SPDX-License-Identifier: BSD-3-Clause */
/* Input that may be gzip data. zlib's own reader cannot tell how much it has taken from a pipe. */
#pragma once

#include <zlib.h>

#include "util/base.h"

#define PACKED_BLOCK_SIZE (64 << 10)

struct packed_input {
	int fd; /* borrowed */
	z_stream stream;
	u64 taken; /* from `fd` */
	bool is_gzip;
	bool is_between_members;
	bool is_over;
	int read_error;
	const char *flaw; /* of the gzip data, or NULL */
	u8 buffer[PACKED_BLOCK_SIZE];
	u8 unpacked[PACKED_BLOCK_SIZE];
};

bool is_gzip(const u8 *start, size_t size);

void packed_input__init(struct packed_input *in, int fd);
void packed_input__deinit(struct packed_input *in);
/* Fills `unpacked`, all of it but at the end. Returns how much it holds. */
size_t packed_input__read(struct packed_input *in);

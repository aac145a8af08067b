/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Gives libarchive its bytes. libarchive's own gzip filter skips the checksum, and drops the last
 * 64 KiB before a cut, so zlib undoes that one layer on the way.
 */
#pragma once

#include <archive.h>
#include <zlib.h>

#include "import/importer.h"

/* Set `fd`, and zero the rest. */
struct packed_stream {
	int fd;
	u64 place, furthest; /* in the input */
	const char *flaw;    /* why the data ended early, or NULL */
	bool is_gzip;
	z_stream zlib;
	int state; /* zlib's last result */
	u8 packed[START_SIZE];
	u8 plain[START_SIZE];
};

int packed_stream__open(struct packed_stream *stream, struct archive *archive);
/* An archive's reader stops at its end mark, a little short of the checksum. */
void packed_stream__finish(struct packed_stream *stream);
void packed_stream__deinit(struct packed_stream *stream);

/* SPDX-License-Identifier: BSD-3-Clause */
/* What the fuzz targets share. */
#pragma once

#include "import/importer.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* A file in memory. */
struct scratch {
	int fd;
	char path[32];
};

struct scratch scratch__new(const void *data, size_t size);
struct chunk_sink scratch__sink(struct scratch *scratch);
void scratch__free(struct scratch *scratch);

/* Runs one of the reading commands, as the input's last byte chooses, on a file or folder. */
void read_somehow(const char *path, const u8 *data, size_t size);
/* Imports the input whatever it looks like, and reads the result. */
void import_and_read(importer_fn *import, const u8 *data, size_t size);

/* SPDX-License-Identifier: BSD-3-Clause */
/* Fetches debug files through elfutils' client, from the servers that DEBUGINFOD_URLS names. */
#pragma once

#include "util/base.h"

struct debuginfod;

/* Without that variable, nothing here loads the client or opens a connection. */
bool debuginfod_is_wanted(void);
/* Returns NULL, after a warning if it is wanted, when there is no client. */
struct debuginfod *debuginfod__new(void);
void debuginfod__free(struct debuginfod *debuginfod);
/* `build_id` is in hex, and `path` is for messages. Returns a descriptor, or a negative errno. */
int debuginfod__fetch(struct debuginfod *debuginfod, const char *build_id, const char *path);

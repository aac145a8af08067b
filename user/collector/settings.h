/* SPDX-License-Identifier: BSD-3-Clause */
/* What the INTEL_SEA_* variables and the in-band keys ask for. docs/without-root.md lists them. */
#pragma once

#include "collector/gate.h"

/* How every in-band key starts. */
#define COMMAND_PREFIX "__sea_"

struct settings {
	bool is_verbose;
	u32 ring_seconds;  /* 0 for no ring; can change at any time */
	u64 autocut_bytes; /* 0 for no limit */
	char features[128];
};

extern internal struct settings settings;

/* Reads the variables, and starts the folder or the lines for ftrace if they ask for it. */
void settings__read(void);
/*
 * Acts on text metadata with a null id, which ends at a NUL or after `length` bytes. Returns
 * whether its key was an in-band one.
 */
bool settings__take_command(const char *key, const char *text, size_t length);

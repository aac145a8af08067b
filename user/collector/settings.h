/* SPDX-License-Identifier: BSD-3-Clause */
/* What the INTEL_SEA_* variables and the in-band keys ask for. docs/without-root.md lists them. */
#pragma once

#include "collector/gate.h"

struct settings {
	bool is_verbose;
	u32 ring_seconds;  /* 0 for no ring; can change at any time */
	u64 autocut_bytes; /* 0 for no limit */
	char features[128];
};

extern internal struct settings settings;

/* False for a domain that the file INTEL_SEA_FILTER names has turned off. */
bool settings__domain_is_enabled(const char *name);
/* Acts on text metadata with a null id. Returns whether its key was an in-band one. */
bool settings__take_command(const char *key, const char *value);

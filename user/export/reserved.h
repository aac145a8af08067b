/* SPDX-License-Identifier: BSD-3-Clause */
/* Names in line formats, where some characters separate the fields. */
#pragma once

#include "util/output.h"

/*
 * Writes text as escape_terminal does, and each `reserved` character as \xNN. So goes the slash of
 * "</", since readers of such lines take "</script>" for the end of a page around them.
 */
void output__field(struct output *out, const char *text, size_t size, const char *reserved);

static inline void output__name_field(struct output *out, const char *name, const char *reserved)
{
	output__field(out, name, strlen(name), reserved);
}

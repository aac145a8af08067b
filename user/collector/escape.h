/* SPDX-License-Identifier: BSD-3-Clause */
/* Keeps a program's text inside one field of one line, with the escapes of the systrace export. */
#pragma once

#include "wire/types.h"

/* Writes as many whole characters as fit in `room` bytes, and returns their end. */
char *put_escaped(char *to, size_t room, const char *text, const char *reserved);

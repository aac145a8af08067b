/* SPDX-License-Identifier: BSD-3-Clause */
/* C++ names. */
#pragma once

#define MAX_PLAIN_LENGTH 65536

/* Takes over `name`. Returns it as it is unless it is mangled and of a sane length both ways. */
char *demangle(char *name);
